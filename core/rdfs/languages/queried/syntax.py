"""Describes a language's syntax, and parses a file into the matches of its query."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

Captures = dict[str, list[Node]]


class Grammar(NamedTuple):
    module: str
    function: str
    queries: tuple[str, ...]


class Pattern(NamedTuple):
    """A pattern's one dotted capture says what it is: `@define.class` is a group and a role."""

    rank: int  # where two patterns claim one node, the earlier wins
    capture: str
    group: str
    role: str
    settings: Mapping[str, str | None]


class Wrapped(NamedTuple):
    """What an initialiser passes to the calls around it."""

    functions: Sequence[Node] = ()
    names: Sequence[Node] = ()  # which may be those of functions
    stores: Sequence[Node] = ()  # objects of functions, which one of `functions` only returns


Match = tuple[Pattern, Captures]
Groups = dict[str, list[Match]]


@dataclass(frozen=True)
class Syntax:
    grammars: tuple[Grammar, ...]  # tried in order, until one finds no error
    literals: Mapping[str, str]  # the foreign type of each kind of literal node
    vague_types: frozenset[str] = frozenset()  # names that say nothing, such as `var`
    lambdas: frozenset[str] = frozenset()  # kinds of function that keep the outer `this`
    hoists: bool = False  # a local is visible before its declaration
    overloads: bool = False  # parameter types are part of a method's name
    implicit_this: bool = False  # members are visible by their bare names
    # From a definition's captures: each parameter's type as spelled, and its node.
    signature: Callable[[Captures], list[tuple[str, Node]]] = field(default=lambda _: [])
    first_node: Callable[[Node], Node] = field(default=lambda node: node)  # of a definition
    wrapped: Callable[[Node], Wrapped] = field(default=lambda _: Wrapped())
    # Rewrites valid code that the grammar rejects, and keeps its line numbers.
    rewrite_unsupported: Callable[[str], str] = field(default=lambda text: text)


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]
