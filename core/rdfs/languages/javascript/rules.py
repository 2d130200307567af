"""JavaScript and TypeScript's rules: their syntax, wrapped functions and standard library."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.javascript.module_resolution import ModuleResolver
from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.inference import Inference
from core.rdfs.languages.query_based.symbols import File, Symbol
from core.rdfs.languages.query_based.syntax import (
    Captures,
    Grammar,
    Syntax,
    Wrapped,
    operands,
    text_of,
    word_set,
)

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
_EXPORT_TYPES = re.compile(r"\bexport +type +\*")
# The grammar takes `<T>(x: T): T` on a new line for the arguments of the type before it.
_BEFORE_GENERIC_SIGNATURE = re.compile(
    r"""([\w\]>)}'"])(?<!=>)(\n(?:\s+|//.*|/\*[\s\S]*?\*/){0,40}+<)"""
    r"(?=\s*\w+(?: extends|,| =|>\())"
)
_DECORATED = word_set("class_declaration abstract_class_declaration method_definition")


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


def _first_node(node: Node) -> Node:
    """Decorators lie before a method, and before the `export` of a class."""
    if node.type not in _DECORATED:
        return node
    first = node
    while (before := node.prev_named_sibling) and (before.type == "decorator" or before.is_extra):
        node = before
        first = first if before.is_extra else before
    return first


def _rewrite_unsupported(text: str) -> str:
    return _BEFORE_GENERIC_SIGNATURE.sub(r"\1;\2", _EXPORT_TYPES.sub("export *", text))


def _signature(captures: Captures) -> list[tuple[str, Node]]:
    """Ids do not include parameter types.

    An untyped parameter gives its own node, of unknown type.
    """
    listed = operands(captures["parameters"][0])
    return [("", it.child_by_field_name("type") or it) for it in listed]


SYNTAX = Syntax(
    # TSX reads all but the old `<Type>value` casts and `<T>(x) => x`.
    grammars=(
        Grammar(
            "tree_sitter_typescript",
            "language_tsx",
            ("javascript/javascript.scm", "javascript/jsx.scm"),
        ),
        Grammar("tree_sitter_typescript", "language_typescript", ("javascript/javascript.scm",)),
    ),
    literals={
        **dict.fromkeys(("null", "undefined"), "null"),
        **dict.fromkeys(("string", "template_string"), "string"),
        **dict.fromkeys(("true", "false"), "boolean"),
        "number": "number",
        "regex": "RegExp",
    },
    vague_types=word_set("any unknown object"),
    lambdas=word_set("arrow_function class_static_block function_type"),
    hoists=True,
    signature=_signature,
    first_node=_first_node,
    rewrite_unsupported=_rewrite_unsupported,
    wrapped=wrapped,
)


class JavaScriptRules(Inference):
    syntax = SYNTAX
    transparent_types = word_set("Partial Required Readonly NonNullable Omit Pick InstanceType")
    element_getters = word_set("get find findLast pop shift at")
    element_views = word_set("filter slice splice sort toSorted reverse concat values entries")
    library_names = (
        element_getters
        | element_views
        | word_set(
            """set has add delete clear keys size length push unshift map flatMap
            forEach reduce some every includes indexOf join split replace match test exec trim
            startsWith endsWith toString valueOf toJSON hasOwnProperty constructor call apply bind
            then catch finally resolve reject next done value name message stack type data on once
            off emit addEventListener removeEventListener dispatchEvent append appendChild remove
            removeChild insertBefore setAttribute getAttribute children parentNode style focus
            open close send write read end pipe destroy abort json text log warn error parse
            headers status url body id key target"""
        )
    )

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        super().__init__(facts, project)
        self._modules = ModuleResolver(self.files, project.settings)

    def imported(self, source: str, file: File) -> list[Symbol]:
        path = self._modules.file_of(source, file.path)
        return [self.files[path].symbols[r.EXPORTS]] if path else []


RULES = JavaScriptRules
