"""Describes a language's syntax, and parses a file into the matches of its query."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor

Captures = dict[str, list[Node]]

# A query's time grows with the cube of a tree's depth, so a deeper tree is queried in bands.
MAX_QUERY_DEPTH = 200
BAND_DEPTH = 40
_QUERIES = Path(__file__).parents[1]
_ALL_BUT_BRACES = re.compile(rb"[^{}]")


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


class _Attempt(NamedTuple):
    grammar: Grammar
    source: bytes
    root: Node


def parse(text: str, syntax: Syntax) -> tuple[Groups, str | None]:
    """The matches by group, and what is wrong with the file if anything is."""
    failed = []
    for source in _source_variants(text, syntax):
        for grammar in syntax.grammars:
            attempt = _attempt(grammar, source)
            if not attempt.root.has_error:
                return _grouped(attempt), None
            failed.append((_errors(attempt.root), attempt))
    errors, attempt = min(failed, key=lambda it: sum(e.end_byte - e.start_byte for e in it[0]))
    row = min(error.start_point[0] for error in errors if not _broken_children(error))
    # An error over several lines swallows nearby definitions. Dropping its line restores them.
    if any(error.start_point[0] != row or error.end_point[0] != row for error in errors):
        clean = (it for it in _without_line(attempt, row) if not it.root.has_error)
        attempt = next(clean, attempt)
    return _grouped(attempt), f"syntax error at line {row + 1}; indexed in part"


def _source_variants(text: str, syntax: Syntax) -> Iterator[bytes]:
    yield text.encode()
    if (rewritten := syntax.rewrite_unsupported(text)) != text:
        yield rewritten.encode()


def _attempt(grammar: Grammar, source: bytes) -> _Attempt:
    return _Attempt(grammar, source, Parser(load_grammar(grammar)).parse(source).root_node)


def _errors(root: Node) -> list[Node]:
    errors = []
    pending = [root]
    while pending:
        node = pending.pop()
        inner = _broken_children(node)
        pending += inner
        if node.is_error or not inner:
            errors.append(node)
    return errors


def _broken_children(node: Node) -> list[Node]:
    return [child for child in node.children if child.has_error]


def _without_line(attempt: _Attempt, row: int) -> Iterator[_Attempt]:
    """Tries this line and the one before, as the parser often reports an error a line late.

    The line's braces are kept at first, because it may open a block.
    """
    lines = attempt.source.split(b"\n")
    for at in dict.fromkeys((row, max(row - 1, 0))):
        braces = _ALL_BUT_BRACES.sub(b"", lines[at])
        for placeholder in dict.fromkeys((braces, braces + b"{", b"")):
            source = b"\n".join([*lines[:at], placeholder, *lines[at + 1 :]])
            yield _attempt(attempt.grammar, source)


def _grouped(attempt: _Attempt) -> Groups:
    query, patterns = _compiled(attempt.grammar)
    groups: Groups = {"define": [], "scope": [], "mark": [], "use": [], "is": []}
    for rank, captures in _matches(query, attempt.root):
        pattern = patterns[rank]
        groups[pattern.group].append((pattern, captures))
    return groups


def _matches(query: Query, root: Node) -> list[tuple[int, Captures]]:
    cursor = QueryCursor(query)
    if not _descendants_at([root], MAX_QUERY_DEPTH):
        return cursor.matches(root)
    cursor.set_max_start_depth(BAND_DEPTH - 1)
    matches = []
    tops = [root]
    while tops:
        matches += [match for top in tops for match in cursor.matches(top)]
        tops = _descendants_at(tops, BAND_DEPTH)
    return matches


def _descendants_at(nodes: list[Node], levels: int) -> list[Node]:
    while nodes and levels:
        nodes = [
            child for node in nodes if node.descendant_count > levels for child in node.children
        ]
        levels -= 1
    return nodes


@cache
def load_grammar(grammar: Grammar) -> Language:
    return Language(getattr(import_module(grammar.module), grammar.function)())


@cache
def _compiled(grammar: Grammar) -> tuple[Query, list[Pattern]]:
    source = b"".join((_QUERIES / name).read_bytes() for name in grammar.queries)
    query = Query(load_grammar(grammar), source.decode())
    names = [query.capture_name(index) for index in range(query.capture_count)]
    patterns = []
    for rank in range(query.pattern_count):
        written = source[query.start_byte_for_pattern(rank) : query.end_byte_for_pattern(rank)]
        tokens = written.decode().replace(")", " ").split()
        (capture,) = (name for name in names if "." in name and f"@{name}" in tokens)
        group, role = capture.split(".")
        patterns.append(Pattern(rank, capture, group, role, query.pattern_settings(rank)))
    return query, patterns
