"""What an annotation says. Python's own parser reads it, as it may be quoted in part or whole."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from core.rdfs.languages.python.chains import IN_CALL, IN_DICT, IN_LIST, INSTANCE, Chain

# Stands for the class of the method that is annotated.
OWN_CLASS: Chain = ("Self", INSTANCE)

_SAYS_NOTHING = frozenset({"Any", "object", "Final", "ClassVar", "TypeAlias", "type", "Type"})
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
    names: tuple[Chain, ...]  # all that it mentions
    holds: tuple[Chain, ...]  # what a variable so annotated may be


@lru_cache(maxsize=4096)
def read_annotation(text: str) -> Annotation:
    try:
        tree = _parse(text)
        return Annotation(tuple(_names(tree)), tuple(_holds(tree)))
    except (RecursionError, MemoryError):  # the parser's two ways to say "too deep"
        return Annotation((), ())


def _parse(text: str) -> ast.expr:
    try:
        return ast.parse(f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError):
        return ast.Constant(None)


def _chain(node: ast.AST) -> Chain:
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(value, name) if before := _chain(value):
            return (*before, name)
    return ()


def _arguments(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) and node.elts else [node]


def _names(node: ast.AST, quoted: bool = True) -> Iterator[Chain]:
    """`quoted` is whether a string here is a type."""
    match node:
        case ast.Constant(str(text)) if quoted:
            yield from _names(_parse(text))
        case ast.Subscript(value, inside) if _chain(value)[-1:] in (("Literal",), ("Annotated",)):
            for position, argument in enumerate(_arguments(inside)):
                yield from _names(argument, position == 0 and _chain(value)[-1] == "Annotated")
        case _ if chain := _chain(node):
            yield chain
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _names(child, quoted)


def _holds(node: ast.expr) -> list[Chain]:
    match node:
        case ast.Constant(str(text)):
            return _holds(_parse(text))
        case ast.BinOp(left, ast.BitOr(), right):
            return _holds(left) + _holds(right)
        case ast.Subscript(value, inside) if chain := _chain(value):
            return _generic(chain, _arguments(inside))
        case _ if (chain := _chain(node)) and chain[-1] not in _SAYS_NOTHING:
            return [OWN_CLASS if chain[-1] == "Self" else (*chain, INSTANCE)]
    return []


def _generic(chain: Chain, arguments: list[ast.expr]) -> list[Chain]:
    name, first, last = chain[-1], arguments[0], arguments[-1]
    if name == "Union":
        return [held for argument in arguments for held in _holds(argument)]
    if name in _FIRST_ARGUMENT:
        return _holds(first)
    name = name.lower()
    if name == "type":
        return [(*held, "__class__") for held in _holds(first)]
    inside: list[Chain] = []
    if name in _LISTS or (name == "tuple" and getattr(last, "value", None) is ...):
        inside = [(*held, IN_LIST) for held in _holds(first)]
    elif name in _DICTS or name == "callable":
        inside = [(*held, IN_DICT if name in _DICTS else IN_CALL) for held in _holds(last)]
    return inside or [(*chain, INSTANCE)]
