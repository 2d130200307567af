"""Finds the functions that a call wraps, as in `memo(() => …)`, and a store's actions."""

from collections.abc import Iterator

from tree_sitter import Node

from core.rdfs.languages.queried.syntax import Wrapped, operands, text_of, word_set

_FUNCTIONS = word_set("arrow_function function_expression generator_function")
_TRANSPARENT_NODES = word_set(
    "parenthesized_expression as_expression satisfies_expression non_null_expression"
)
# Standard functions that take a callback and return data, and so are not wrappers.
_CONSUMERS = word_set(
    """map flatMap filter find findLast findIndex findLastIndex some every forEach reduce
    reduceRight sort toSorted from groupBy replace replaceAll then catch finally parse stringify
    setTimeout setInterval setImmediate requestAnimationFrame listen on addEventListener
    import require"""
)
_CHOICES = word_set("binary_expression ternary_expression")
_MAX_DEPTH = 24


def wrapped(value: Node) -> Wrapped:
    """The functions that a call wraps, as in `memo(() => …)`, and a store's actions."""
    passed = list(_passed_arguments(value, _MAX_DEPTH))
    functions = [node for node in passed if node.type in _FUNCTIONS]
    names = [node for node in passed if node.type == "identifier"]
    return Wrapped(functions, names, [store for it in functions for store in _stores(it)])


def _unwrapped(node: Node) -> Node:
    while node.type in _TRANSPARENT_NODES and (inner := operands(node)):
        node = inner[0]
    return node


def _passed_arguments(node: Node, depth: int) -> Iterator[Node]:
    """The arguments of a call, of the calls among them, and of those before it in its chain."""
    call = _unwrapped(node)
    if call.type in _CHOICES:  # as in `isSupported && function () {}`
        yield from (it for it in map(_unwrapped, operands(call)) if it.type in _FUNCTIONS)
    callee = call.child_by_field_name("function")
    arguments = call.child_by_field_name("arguments")
    if not (depth and callee and arguments):
        return
    if text_of(callee.child_by_field_name("property") or callee) in _CONSUMERS:
        return
    for argument in operands(arguments):
        yield _unwrapped(argument)
        yield from _passed_arguments(argument, depth - 1)
    yield from _passed_arguments(callee.child_by_field_name("object") or callee, depth - 1)


def _stores(function: Node) -> Iterator[Node]:
    """The object literal that the function only returns, if that object contains functions."""
    body = function.child_by_field_name("body")
    for result in operands(body) if body and body.type == "statement_block" else [body]:
        if result and result.type == "return_statement":
            result = next(iter(operands(result)), None)
        elif result is not body:
            return
        if result and (store := _unwrapped(result)).type == "object" and _has_functions(store):
            yield store


def _has_functions(literal: Node, depth: int = 3) -> bool:
    for member in operands(literal):
        value = member.child_by_field_name("value") or member
        if value.type in _FUNCTIONS or value.type == "method_definition":
            return True
        if value.type == "object" and depth and _has_functions(value, depth - 1):
            return True
        if any(node.type in _FUNCTIONS for node in _passed_arguments(value, _MAX_DEPTH)):
            return True
    return False
