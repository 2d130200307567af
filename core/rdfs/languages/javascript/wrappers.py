"""Finds the functions that a call wraps, as in `memo(() => …)`, and a store's actions."""

from collections.abc import Iterator

from tree_sitter import Node

from core.rdfs.languages.queried.syntax import Wrapped, operands, text_of, words

_FUNCTIONS = words("arrow_function function_expression generator_function")
_AROUND = words("parenthesized_expression as_expression satisfies_expression non_null_expression")
# The library's own. They use a function at once or later, and give back data.
_CONSUMERS = words(
    """map flatMap filter find findLast findIndex findLastIndex some every forEach reduce
    reduceRight sort toSorted from groupBy replace replaceAll then catch finally parse stringify
    setTimeout setInterval setImmediate requestAnimationFrame listen on addEventListener
    import require"""
)
_CHOICES = words("binary_expression ternary_expression")
_DEEPEST = 24


def wrapped(value: Node) -> Wrapped:
    passed = list(_passed(value, _DEEPEST))
    functions = [node for node in passed if node.type in _FUNCTIONS]
    names = [node for node in passed if node.type == "identifier"]
    return Wrapped(functions, names, [store for it in functions for store in _stores(it)])


def _inside(node: Node) -> Node:
    while node.type in _AROUND and (inner := operands(node)):
        node = inner[0]
    return node


def _passed(node: Node, depth: int) -> Iterator[Node]:
    """The arguments of a call, of the calls among them, and of those before it in its chain."""
    call = _inside(node)
    if call.type in _CHOICES:  # as in `isSupported && function () {}`
        yield from (it for it in map(_inside, operands(call)) if it.type in _FUNCTIONS)
    callee = call.child_by_field_name("function")
    arguments = call.child_by_field_name("arguments")
    if not (depth and callee and arguments):
        return
    if text_of(callee.child_by_field_name("property") or callee) in _CONSUMERS:
        return
    for argument in operands(arguments):
        yield _inside(argument)
        yield from _passed(argument, depth - 1)
    yield from _passed(callee.child_by_field_name("object") or callee, depth - 1)


def _stores(function: Node) -> Iterator[Node]:
    """The object that it does nothing but return, if that has functions."""
    body = function.child_by_field_name("body")
    for result in operands(body) if body and body.type == "statement_block" else [body]:
        if result and result.type == "return_statement":
            result = next(iter(operands(result)), None)
        elif result is not body:
            return
        if result and (store := _inside(result)).type == "object" and _has_functions(store):
            yield store


def _has_functions(literal: Node, depth: int = 3) -> bool:
    for member in operands(literal):
        value = member.child_by_field_name("value") or member
        if value.type in _FUNCTIONS or value.type == "method_definition":
            return True
        if value.type == "object" and depth and _has_functions(value, depth - 1):
            return True
        if any(node.type in _FUNCTIONS for node in _passed(value, _DEEPEST)):
            return True
    return False
