"""Shortens code to the lines that bear on the issue."""

import re
from collections.abc import Mapping
from textwrap import dedent

from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, Vertex
from core.rdfs.terms import Term, text_terms
from core.reasoners.agents.budget import tokens

LONGEST_LINE = 160
CONTEXT = 5  # lines on each side: passages read better than scattered lines
_GAP = "…"
_GAP_TOKENS = 2
_DOCSTRING = re.compile(r'^( *)[ru]?("""|\'\'\')\s*([^\n]*?)(?:\2|\n.*?\2) *$', re.M | re.S)
_DECLARATION = re.compile(r"\s*(async def|def|class) ")


def excerpt(rdfs: Rdfs, vertex: Vertex, words: Mapping[Term, float], room: int) -> tuple[str, bool]:
    """The code within `room` tokens, and whether lines were cut. Docstrings keep one line."""
    code = _DOCSTRING.sub(_first_line, rdfs.code(vertex))
    lines = [line.rstrip() for line in dedent(code).split("\n") if line.strip()]
    is_whole = all(len(line) <= LONGEST_LINE for line in lines)
    lines = [line[:LONGEST_LINE] + _GAP * (len(line) > LONGEST_LINE) for line in lines]
    costs = [tokens(line.strip()) + 1 + len(line) // 64 for line in lines]
    if sum(costs) <= room:
        return "\n".join(lines), is_whole

    kept: set[int] = set()
    room -= _GAP_TOKENS
    for at in _by_worth(vertex, lines, words):
        cost = costs[at] + _GAP_TOKENS * kept.isdisjoint((at - 1, at + 1))
        if cost <= room:
            kept.add(at)
            room -= cost
    shown = (line if at in kept else _GAP for at, line in enumerate(lines) if {at, at - 1} & kept)
    return "\n".join(shown), False


def _first_line(docstring: re.Match[str]) -> str:
    indent, quotes, line = docstring.groups()
    has_more = docstring[0].replace(quotes, "").strip(" \nru") != line.strip(" ru")
    return f"{indent}{quotes}{line}{f' {_GAP}' * has_more}{quotes}"


def _by_worth(vertex: Vertex, lines: list[str], words: Mapping[Term, float]) -> list[int]:
    """The declaration, then lines near the issue's words. A class's outline comes before both."""
    matches = [sum(words.get(term, 0) for term in set(text_terms(line))) for line in lines]
    declarations = [at for at, line in enumerate(lines) if _DECLARATION.match(line)]
    outline = set(declarations[:1] if vertex.type in FUNCTIONS else declarations)

    def worth(at: int) -> tuple[bool, bool, float]:
        around = range(max(at - CONTEXT, 0), min(at + CONTEXT + 1, len(lines)))
        nearby = sum(matches[other] * (CONTEXT + 1 - abs(other - at)) for other in around)
        is_comment = lines[at].lstrip().startswith("#")
        return at in declarations[:1], at in outline, nearby * (0.4 if is_comment else 1)

    return sorted(range(len(lines)), key=worth, reverse=True)
