"""From a file's text to the matches of its language's query."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from core.rdfs.languages.queried.syntax import Captures, Grammar, Groups, Pattern, Syntax

# A query slows with the cube of a tree's depth, so a tree deeper than this is read in bands.
TOO_DEEP = 200
BAND = 40
# Each line that is blanked costs a few more parses.
MOST_BLANKED = 3

_QUERIES = Path(__file__).parents[1]
_LOST = attrgetter("lost")
_ALL_BUT_BRACES = re.compile(rb"[^{}]")


class _Attempt(NamedTuple):
    grammar: Grammar
    source: bytes
    root: Node
    lost: int  # bytes that the parser could not place
    row: int  # of the first error


def parse(text: str, syntax: Syntax) -> tuple[Groups, str | None]:
    """The matches by group, and what is wrong with the file if anything is."""
    attempts = []
    for source in _spellings(text, syntax):
        for grammar in syntax.grammars:
            attempts.append(_attempt(grammar, source))
            if not attempts[-1].root.has_error:
                return _grouped(attempts[-1]), None
    best = min(attempts, key=_LOST)
    readings = map(_grouped, (best, *_without_broken_lines(best)))
    richest = max(readings, key=lambda groups: sum("name" in it for _, it in groups["define"]))
    return richest, f"syntax error at line {best.row + 1}; indexed in part"


def _grouped(attempt: _Attempt) -> Groups:
    query, patterns = _compiled(attempt.grammar)
    groups: Groups = {"define": [], "scope": [], "mark": [], "use": [], "is": []}
    for rank, captures in _matches(query, attempt.root):
        pattern = patterns[rank]
        groups[pattern.group].append((pattern, captures))
    return groups


def _without_broken_lines(best: _Attempt) -> Iterator[_Attempt]:
    """An error can swallow the definitions around it. Without its line they may come back."""
    for _ in range(MOST_BLANKED):
        lines = best.source.split(b"\n")
        before, broken, after = lines[: best.row], lines[best.row], lines[best.row + 1 :]
        if best.lost <= len(broken):
            break
        braces = _ALL_BUT_BRACES.sub(b"", broken)
        stand_ins = dict.fromkeys((braces, braces + b"{", b""))
        sources = (b"\n".join([*before, stand_in, *after]) for stand_in in stand_ins)
        rival = min((_attempt(best.grammar, source) for source in sources), key=_LOST)
        if rival.lost + len(broken) >= best.lost:
            break
        best = rival
        yield best


def _spellings(text: str, syntax: Syntax) -> Iterator[bytes]:
    yield text.encode()
    if (mended := syntax.mend(text)) != text:
        yield mended.encode()


def _attempt(grammar: Grammar, source: bytes) -> _Attempt:
    root = Parser(language(grammar)).parse(source).root_node
    lost, rows = 0, []
    broken = [(root, False)] if root.has_error else []
    while broken:
        node, is_counted = broken.pop()
        if node.is_error and not is_counted:
            lost += node.end_byte - node.start_byte
        elif node.is_missing and node.type == "}":
            lost += len(source)  # all that follows its block may have been drawn into it
        inner = [child for child in node.children if child.has_error]
        broken += [(child, is_counted or node.is_error) for child in inner]
        if not inner:
            rows.append(node.start_point[0])
    return _Attempt(grammar, source, root, lost, min(rows, default=0))


def _matches(query: Query, root: Node) -> list[tuple[int, Captures]]:
    cursor = QueryCursor(query)
    if not _below([root], TOO_DEEP):
        return cursor.matches(root)
    cursor.set_max_start_depth(BAND - 1)
    matches = []
    tops = [root]
    while tops:
        matches += [match for top in tops for match in cursor.matches(top)]
        tops = _below(tops, BAND)
    return matches


def _below(nodes: list[Node], levels: int) -> list[Node]:
    while nodes and levels:
        nodes = [
            child for node in nodes if node.descendant_count > levels for child in node.children
        ]
        levels -= 1
    return nodes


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
