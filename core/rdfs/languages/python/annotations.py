"""What an annotation says. Python's own parser reads it, as it may be quoted in part or whole."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from core.rdfs.languages.python.chains import IN_CALL, IN_DICT, IN_LIST, INSTANCE, Chain

# Stands for the class of the method that is annotated.
SELF_TYPE: Chain = ("Self", INSTANCE)

_UNINFORMATIVE = frozenset({"Any", "object", "Final", "ClassVar", "TypeAlias", "type", "Type"})
_FIRST_ARGUMENT = frozenset({"Optional", "Final", "ClassVar", "Annotated", "InitVar", "Awaitable"})
_LISTS = frozenset(
    {
        *("list", "set", "frozenset", "deque", "sequence", "mutablesequence", "collection"),
        *("abstractset", "mutableset", "iterable", "iterator", "generator", "contextmanager"),
        *("asynciterable", "asynciterator", "asyncgenerator"),
    }
)
_DICTS = frozenset({"dict", "defaultdict", "ordereddict", "mapping", "mutablemapping"})


class Annotation(NamedTuple):
    names: tuple[Chain, ...]  # every name that it mentions
    values: tuple[Chain, ...]  # what a variable with this annotation may hold


@lru_cache(maxsize=4096)
def read_annotation(text: str) -> Annotation:
    """Uses Python's own parser, because an annotation may be quoted in part or as a whole."""
    try:
        tree = _parse_annotation(text)
        return Annotation(tuple(_annotation_names(tree)), tuple(_annotated_values(tree)))
    except (RecursionError, MemoryError):  # the parser's two ways to say "too deep"
        return Annotation((), ())


def _parse_annotation(text: str) -> ast.expr:
    try:
        return ast.parse(f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError):
        return ast.Constant(None)


def _ast_chain(node: ast.AST) -> Chain:
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(value, name) if before := _ast_chain(value):
            return (*before, name)
    return ()


def _type_arguments(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) and node.elts else [node]


def _annotation_names(node: ast.AST, quoted: bool = True) -> Iterator[Chain]:
    """`quoted` is whether a string here is a type."""
    match node:
        case ast.Constant(str(text)) if quoted:
            yield from _annotation_names(_parse_annotation(text))
        case ast.Subscript(value, inside) if _ast_chain(value)[-1:] in (
            ("Literal",),
            ("Annotated",),
        ):
            for position, argument in enumerate(_type_arguments(inside)):
                yield from _annotation_names(
                    argument, position == 0 and _ast_chain(value)[-1] == "Annotated"
                )
        case _ if chain := _ast_chain(node):
            yield chain
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _annotation_names(child, quoted)


def _annotated_values(node: ast.expr) -> list[Chain]:
    match node:
        case ast.Constant(str(text)):
            return _annotated_values(_parse_annotation(text))
        case ast.BinOp(left, ast.BitOr(), right):
            return _annotated_values(left) + _annotated_values(right)
        case ast.Subscript(value, inside) if chain := _ast_chain(value):
            return _generic_values(chain, _type_arguments(inside))
        case _ if (chain := _ast_chain(node)) and chain[-1] not in _UNINFORMATIVE:
            return [SELF_TYPE if chain[-1] == "Self" else (*chain, INSTANCE)]
    return []


def _generic_values(chain: Chain, arguments: list[ast.expr]) -> list[Chain]:
    name, first, last = chain[-1], arguments[0], arguments[-1]
    if name == "Union":
        return [
            value_chain for argument in arguments for value_chain in _annotated_values(argument)
        ]
    if name in _FIRST_ARGUMENT:
        return _annotated_values(first)
    name = name.lower()
    if name == "type":
        return [(*value_chain, "__class__") for value_chain in _annotated_values(first)]
    inside: list[Chain] = []
    if name in _LISTS or (name == "tuple" and getattr(last, "value", None) is ...):
        inside = [(*value_chain, IN_LIST) for value_chain in _annotated_values(first)]
    elif name in _DICTS or name == "callable":
        inside = [
            (*value_chain, IN_DICT if name in _DICTS else IN_CALL)
            for value_chain in _annotated_values(last)
        ]
    return inside or [(*chain, INSTANCE)]
