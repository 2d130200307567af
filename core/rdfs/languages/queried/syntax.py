"""What the reader must know of a language, and the way from bytes to its query's matches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor

Captures = dict[str, list[Node]]

_QUERIES = Path(__file__).parents[1]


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


Match = tuple[Pattern, Captures]


@dataclass(frozen=True)
class Syntax:
    grammars: tuple[Grammar, ...]  # tried in order, until one finds no error
    literals: Mapping[str, str]  # the foreign type of each kind of node that has just one
    vague_types: frozenset[str] = frozenset()  # names that say nothing, such as `var`
    lambdas: frozenset[str] = frozenset()  # kinds of function that keep the outer `this`
    hoists: bool = False  # a local is visible before its declaration
    overloads: bool = False  # parameter types are part of a method's name
    implicit_this: bool = False  # members are visible by their bare names
    # From a definition's captures: each parameter's type as spelled, and its node.
    signature: Callable[[Captures], list[tuple[str, Node]]] = field(default=lambda _: [])
    first_node: Callable[[Node], Node] = field(default=lambda node: node)  # of a definition


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def parse(text: str, syntax: Syntax) -> tuple[dict[str, list[Match]], str | None]:
    """The matches by group, and what is wrong with the file if anything is."""
    source = text.encode()
    attempts = []
    for grammar in syntax.grammars:
        root = Parser(language(grammar)).parse(source).root_node
        attempts.append((_first_error(root), grammar, root))
        if not root.has_error:
            break
    line, grammar, root = max(attempts, key=lambda attempt: (not attempt[0], attempt[0]))
    query, patterns = _compiled(grammar)
    groups: dict[str, list[Match]] = {"define": [], "scope": [], "mark": [], "use": [], "is": []}
    for rank, captures in QueryCursor(query).matches(root):
        pattern = patterns[rank]
        groups[pattern.group].append((pattern, captures))
    return groups, f"syntax error at line {line}; indexed in part" if line else None


@cache
def language(grammar: Grammar) -> Language:
    return Language(getattr(import_module(grammar.module), grammar.function)())


@cache
def _compiled(grammar: Grammar) -> tuple[Query, list[Pattern]]:
    source = b"".join((_QUERIES / name).read_bytes() for name in grammar.queries)
    query = Query(language(grammar), source.decode())
    names = [query.capture_name(index) for index in range(query.capture_count)]
    patterns = []
    for rank in range(query.pattern_count):
        written = source[query.start_byte_for_pattern(rank) : query.end_byte_for_pattern(rank)]
        words = written.decode().replace(")", " ").split()
        (capture,) = (name for name in names if "." in name and f"@{name}" in words)
        group, role = capture.split(".")
        patterns.append(Pattern(rank, capture, group, role, query.pattern_settings(rank)))
    return query, patterns


def _first_error(node: Node) -> int:
    """Its line, or 0."""
    if not node.has_error:
        return 0
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    return node.start_point[0] + 1
