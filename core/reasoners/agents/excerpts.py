"""Numbered code: shortened to the lines that bear on the issue, or whole and a page at a time."""

import re
from collections.abc import Mapping
from textwrap import dedent

from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, Vertex, snippet
from core.rdfs.text_index import Term, text_terms
from core.reasoners.agents.budget import head, leading, tokens

LONGEST_LINE = 160
CONTEXT = 5  # lines on each side: passages read better than scattered lines
_GAP = "…"
_GAP_TOKENS = 2
_DOCSTRING = re.compile(r'^( *)[ru]?("""|\'\'\')\s*([^\n]*?)(?:\2|\n.*?\2) *$', re.M | re.S)
_DECLARATION = re.compile(r"\s*(async def|def|class) ")


def excerpt(rdfs: Rdfs, vertex: Vertex, words: Mapping[Term, float], room: int) -> tuple[str, bool]:
    """The code within `room` tokens, and whether it is whole. Docstrings keep one line."""
    numbered = _numbered(rdfs, vertex, short_docstrings=True)
    is_whole = all(len(line) <= LONGEST_LINE for _, line in numbered)
    code = [line[:LONGEST_LINE] + _GAP * (len(line) > LONGEST_LINE) for _, line in numbered]
    label = rdfs.cells(vertex).label
    lines = [f"{label(number)} {line}" for (number, _), line in zip(numbered, code, strict=True)]
    costs = [tokens(line) + 1 for line in lines]
    if sum(costs) <= room:
        return "\n".join(lines), is_whole

    kept: set[int] = set()
    room -= _GAP_TOKENS
    for at in _by_worth(vertex, code, words):
        cost = costs[at] + _GAP_TOKENS * kept.isdisjoint((at - 1, at + 1))
        if cost <= room:
            kept.add(at)
            room -= cost
    shown = (line if at in kept else _GAP for at, line in enumerate(lines) if {at, at - 1} & kept)
    return "\n".join(shown), False


def page(rdfs: Rdfs, vertex: Vertex, first: int, room: int) -> tuple[str, int | None]:
    """The lines from `first` on that fit in `room` tokens, and the number of the next one."""
    numbered = [it for it in _numbered(rdfs, vertex, short_docstrings=False) if it[0] >= first]
    label = rdfs.cells(vertex).label
    lines = [f"{label(number)} {line}" for number, line in numbered]
    shown = leading(lines, room)
    if lines and not shown:
        start = head(lines[0], room - 20)
        shown = [f"{start}{_GAP} ({len(lines[0]) - len(start):,} more characters in this line)"]
    return "\n".join(shown), next((number for number, _ in numbered[len(shown) :]), None)


def fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _numbered(rdfs: Rdfs, vertex: Vertex, *, short_docstrings: bool) -> list[tuple[int, str]]:
    """Without blank lines, or the indentation that all lines share."""
    numbered = snippet(vertex, rdfs.read(vertex.digest))
    code = "\n".join(line for _, line in numbered)
    if short_docstrings:
        code = _DOCSTRING.sub(_first_line, code)
    lines = zip(numbered, dedent(code).split("\n"), strict=False)
    return [(number, line.rstrip()) for (number, _), line in lines if line.strip()]


def _first_line(docstring: re.Match[str]) -> str:
    """The other lines are left blank, so that those after it keep their numbers."""
    indent, quotes, line = docstring.groups()
    has_more = docstring[0].replace(quotes, "").strip(" \nru") != line.strip(" ru")
    return f"{indent}{quotes}{line}{f' {_GAP}' * has_more}{quotes}" + "\n" * docstring[0].count(
        "\n"
    )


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
