"""Shows code in a prompt: lists of vertices with excerpts, or one vertex a page at a time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import dedent

from core.cig.iteration import Case
from core.cig.neighbourhood import Neighbour
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, EdgeType, Vertex, snippet
from core.rdfs.text_index import Term, text_terms
from core.reasoners.agents.token_budget import count_tokens, items_that_fit, keep_start

LONGEST_LINE = 160
CONTEXT_LINES = 5  # on each side of a match, as passages read better than scattered lines

EXCERPT_TOKENS = 340
BEST_SHOWN = 3
SHORT_LINES = 6

_GAP = "…"
_GAP_TOKENS = 2
_DOCSTRING = re.compile(r'^( *)[ru]?("""|\'\'\')\s*([^\n]*?)(?:\2|\n.*?\2) *$', re.M | re.S)
_DECLARATION = re.compile(r"\s*(async def|def|class) ")

# How a neighbour relates to the chosen code: when it is the edge's target, and when its source.
_RELATIONS = {
    EdgeType.USED_BY: ("uses it", "used by it"),
    EdgeType.HAS_MEMBER: ("its member", "holds it"),
    EdgeType.IMPORTED_BY: ("imports it", "imported by it"),
    EdgeType.EXTENDED_BY: ("extends it", "its base"),
    EdgeType.IMPLEMENTED_BY: ("implements it", "implemented by it"),
}


@dataclass(frozen=True)
class Listing:
    text: str
    listed: list[Vertex]  # the leading vertices that fitted
    left_out: list[str]


class CodeLister:
    def __init__(self, case: Case) -> None:
        self.case = case

    def vertices(
        self,
        vertices: Sequence[Vertex],
        room: int,
        each: int | None = None,
        relations: Mapping[str, str] | None = None,
    ) -> Listing:
        """Lists them in order: with their code while there is room, and then by name alone."""
        headings = [f"- {self.heading(v, (relations or {}).get(v.id))}" for v in vertices]
        headings = items_that_fit(headings, max(room * 2 // 5, min(room, 60))) or headings[:1]
        room -= count_tokens("\n".join(headings))
        # A neighbouring file or class is context: its outline would crowd out the functions.
        listed = list(vertices[: len(headings)])
        wanted = [vertex for vertex in listed if vertex.type.layer == 4 or each]
        codes: dict[Vertex, str] = {}
        shortened = []
        # The best few and short functions go first, since short code is cheap to show whole.
        for vertex in sorted(
            wanted, key=lambda v: wanted.index(v) >= BEST_SHOWN and not _is_short(v)
        ):
            if room > 40:
                code, is_whole = _excerpt(
                    self.case.rdfs, vertex, self._issue_words, min(each or EXCERPT_TOKENS, room) - 8
                )
                codes[vertex] = f"\n{code_fence(code)}" if code else ""
                room -= count_tokens(codes[vertex])
                if not is_whole:
                    shortened.append(vertex.name)
        blocks = [heading + codes.get(v, "") for heading, v in zip(headings, listed, strict=True)]
        missing = {
            "Some lines of": shortened,
            "The code of": [vertex.name for vertex in listed if vertex not in codes],
            "All of": [vertex.name for vertex in vertices[len(headings) :]],
        }
        left_out = [f"{what} {', '.join(names)}" for what, names in missing.items() if names]
        return Listing("\n".join(blocks), listed, left_out)

    def neighbours(self, neighbours: Sequence[Neighbour], room: int) -> Listing:
        relations = {it.vertex.id: _relation(it) for it in neighbours}
        return self.vertices([it.vertex for it in neighbours], room, relations=relations)

    def heading(self, vertex: Vertex, relation: str | None = None) -> str:
        """The vertex's id, and what the runs, the good version and the person say of it."""
        runs, changes = self.case.relevance.runs, self.case.relevance.changes
        facts = [vertex.type, relation, changes.describe_change(vertex.id) if changes else None]
        if cell := self.case.rdfs.cells(vertex).cell(vertex.span[0]):
            if vertex.id != vertex.path:
                facts.append(f"in cell {cell}")
            facts.append("numbered as cell:line")
        if runs and vertex.type in FUNCTIONS:
            facts.append("ran" if any(vertex.id in run.ran for run in runs) else "did not run")
        if vertex.id in self.case.cig.ruled_out:
            facts.append("ruled out by the person")
        return f"{vertex.id} ({', '.join(filter(None, facts))})"

    @cached_property
    def _issue_words(self) -> dict[Term, float]:
        case = self.case
        text = "\n".join([case.relevance.report.text[:20_000], *case.cig.evidence.favoured_words])
        return {term: case.rdfs.postings.rarity(term) for term in set(text_terms(text))}


def code_page(rdfs: Rdfs, vertex: Vertex, first: int, room: int) -> tuple[str, int | None]:
    """The lines from `first` on that fit in `room` tokens, and the number of the next one."""
    numbered = [
        it for it in _numbered_lines(rdfs, vertex, short_docstrings=False) if it[0] >= first
    ]
    label = rdfs.cells(vertex).label
    lines = [f"{label(number)} {line}" for number, line in numbered]
    shown = items_that_fit(lines, room)
    if lines and not shown:
        start = keep_start(lines[0], room - 20)
        shown = [f"{start}{_GAP} ({len(lines[0]) - len(start):,} more characters in this line)"]
    return "\n".join(shown), next((number for number, _ in numbered[len(shown) :]), None)


def code_fence(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _excerpt(
    rdfs: Rdfs, vertex: Vertex, words: Mapping[Term, float], room: int
) -> tuple[str, bool]:
    """The lines that bear most on the issue, within `room` tokens, and whether that is all.

    A docstring is cut to its first line.
    """
    numbered = _numbered_lines(rdfs, vertex, short_docstrings=True)
    is_whole = all(len(line) <= LONGEST_LINE for _, line in numbered)
    code = [it if len(it) <= LONGEST_LINE else it[:LONGEST_LINE] + _GAP for _, it in numbered]
    label = rdfs.cells(vertex).label
    lines = [f"{label(number)} {line}" for (number, _), line in zip(numbered, code, strict=True)]
    costs = [count_tokens(line) + 1 for line in lines]
    if sum(costs) <= room:
        return "\n".join(lines), is_whole

    kept: set[int] = set()
    room -= _GAP_TOKENS
    for at in _lines_by_priority(vertex, code, words):
        cost = costs[at] + (_GAP_TOKENS if kept.isdisjoint((at - 1, at + 1)) else 0)
        if cost <= room:
            kept.add(at)
            room -= cost
    shown = (line if at in kept else _GAP for at, line in enumerate(lines) if {at, at - 1} & kept)
    return "\n".join(shown), False


def _numbered_lines(rdfs: Rdfs, vertex: Vertex, *, short_docstrings: bool) -> list[tuple[int, str]]:
    """The vertex's lines, without blank ones or the indentation that all share."""
    numbered = snippet(vertex, rdfs.read(vertex.digest))
    code = "\n".join(line for _, line in numbered)
    if short_docstrings:
        code = _DOCSTRING.sub(_shorten_docstring, code)
    lines = zip(numbered, dedent(code).split("\n"), strict=False)
    return [(number, line.rstrip()) for (number, _), line in lines if line.strip()]


def _shorten_docstring(docstring: re.Match[str]) -> str:
    """Keeps the first line. The others become blank, so that later lines keep their numbers."""
    indent, quotes, line = docstring.groups()
    has_more = docstring[0].replace(quotes, "").strip(" \nru") != line.strip(" ru")
    shown = f"{line} {_GAP}" if has_more else line
    return f"{indent}{quotes}{shown}{quotes}" + "\n" * docstring[0].count("\n")


def _lines_by_priority(vertex: Vertex, lines: list[str], words: Mapping[Term, float]) -> list[int]:
    """The declaration first, then a class's outline, then the lines near the issue's words."""
    matches = [sum(words.get(term, 0) for term in set(text_terms(line))) for line in lines]
    declarations = [at for at, line in enumerate(lines) if _DECLARATION.match(line)]
    outline = set(declarations[:1] if vertex.type in FUNCTIONS else declarations)

    def priority(at: int) -> tuple[bool, bool, float]:
        around = range(max(at - CONTEXT_LINES, 0), min(at + CONTEXT_LINES + 1, len(lines)))
        nearby = sum(matches[other] * (CONTEXT_LINES + 1 - abs(other - at)) for other in around)
        is_comment = lines[at].lstrip().startswith("#")
        return at in declarations[:1], at in outline, nearby * (0.4 if is_comment else 1)

    return sorted(range(len(lines)), key=priority, reverse=True)


def _is_short(vertex: Vertex) -> bool:
    return vertex.type in FUNCTIONS and vertex.span[1] - vertex.span[0] < SHORT_LINES


def _relation(neighbour: Neighbour) -> str:
    edge = neighbour.edges[0]
    relation = _RELATIONS[edge.type][edge.source == neighbour.vertex.id]
    return relation if edge.certain else f"perhaps {relation}"
