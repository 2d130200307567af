"""The tools that search and read, for the two agents and for an outside one.

A large result is ordered by its relevance to the issue, and says how to get its next page.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Any

import msgspec

from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.rdfs.model import Edge, Vertex
from core.rdfs.search import ANY, named, search_edge, search_text, search_vertex, vertex_named
from core.reasoners.agents import budget
from core.reasoners.agents.asking import UnusableReplyError
from core.reasoners.agents.excerpts import fenced, page
from core.reasoners.agents.listing import ONE_EXCERPT, Lister
from core.reasoners.agents.replies import Call, shaped
from core.text import clipped, counted

MOST_VERTICES = 8
MOST_EDGES = 15
FOOTER = 25  # tokens

_Count = Annotated[int, msgspec.Meta(ge=0)]


class _VertexSearch(msgspec.Struct, forbid_unknown_fields=True):
    name: str = ANY
    type: str = ANY
    in_text: bool = False
    skip: _Count = 0


class _EdgeSearch(msgspec.Struct, forbid_unknown_fields=True):
    source: str = ANY
    source_type: str = ANY
    relation: str = ANY
    target: str = ANY
    target_type: str = ANY
    skip: _Count = 0


class _Reading(msgspec.Struct, forbid_unknown_fields=True):
    vertex: str
    line: _Count = 0


@dataclass(frozen=True)
class Result:
    call: str  # as it was written
    outcome: str  # such as "gave 3 results"
    body: str
    shown: list[str]  # vertex ids

    @property
    def summary(self) -> str:
        return f"{self.call} {self.outcome}"

    @property
    def text(self) -> str:
        return f"## {self.summary}\n{self.body}".strip()


_Found = tuple[str, list[str], list[str]]  # the outcome, the parts of the body, and the ids shown


def run_tool(lister: Lister, call: Call, room: int) -> Result:
    """In about `room` tokens."""
    shape, run = _TOOLS[call.tool]
    arguments, as_written = shaped(call.arguments, shape), written(call)
    try:
        outcome, parts, shown = run(lister, arguments, room - budget.tokens(as_written) - FOOTER)
    except UserError as error:
        raise UnusableReplyError(str(error)) from error
    return Result(as_written, outcome, "\n".join(filter(None, parts)), shown)


def written(call: Call) -> str:
    given = ((name, it) for name, it in call.arguments.items() if it not in (ANY, False))
    arguments = (f"{name}={json.dumps(it, ensure_ascii=False)}" for name, it in given)
    return clipped(f"{call.tool}({', '.join(arguments)})", 200)


def next_page(total: int, reached: int) -> str:
    return f"{total - reached:,} more: add skip={reached}." if reached < total else ""


def _vertices(lister: Lister, search: _VertexSearch, room: int) -> _Found:
    case = lister.case
    found = (search_text if search.in_text else search_vertex)(case.rdfs, search.name, search.type)
    if len(found) > MOST_VERTICES or search.in_text:
        found.sort(key=lambda vertex: -case.relevance.score(vertex.id))
    is_near = not search.in_text and _stand_ins(case.rdfs, search.name, search.type)
    near = f"{_lacking(search.name, search.type)} These are the nearest names." if is_near else ""
    room -= budget.tokens(near) + FOOTER
    kept = found[search.skip :][:MOST_VERTICES]
    listing = lister.vertices(kept, room, max(room // max(len(kept), 1), ONE_EXCERPT // 2))
    parts = [near, listing.text, next_page(len(found), search.skip + len(listing.listed))]
    shown = [vertex.id for vertex in listing.listed]
    return _outcome(len(found), search.skip, len(shown)), parts, shown


def _edges(lister: Lister, search: _EdgeSearch, room: int) -> _Found:
    case = lister.case

    def relevance(edge: Edge) -> float:
        return case.relevance.score(edge.source) * case.relevance.score(edge.target)

    found = search_edge(case.rdfs, *msgspec.structs.astuple(search)[:-1])
    swaps = [
        f"{_lacking(name, type_)} The nearest names stood in: {', '.join(v.name for v in near)}."
        for name, type_ in (
            (search.source, search.source_type),
            (search.target, search.target_type),
        )
        if (near := _stand_ins(case.rdfs, name, type_))
    ]
    best = sorted(found, key=relevance, reverse=True)[search.skip :][:MOST_EDGES]
    lines = [f"{e.source} {e.type} {e.target}{'' if e.certain else ' (a guess)'}" for e in best]
    lines = budget.leading(lines, room - budget.tokens(" ".join(swaps)) - FOOTER) or lines[:1]
    parts = [*swaps, *lines, next_page(len(found), search.skip + len(lines))]
    shown = [id_ for edge in best[: len(lines)] for id_ in (edge.source, edge.target)]
    return _outcome(len(found), search.skip, len(lines)), parts, shown


def _code(lister: Lister, reading: _Reading, room: int) -> _Found:
    vertex = vertex_named(lister.case.rdfs, reading.vertex)
    first, last = min(vertex.spans)[0], max(vertex.spans)[1]
    if reading.line > last:
        raise UserError(
            f"{vertex.id} has lines {first} to {last}, not {reading.line}. For the lines around "
            f"it, read {vertex.path}."
        )
    heading, ran = lister.heading(vertex), _lines_that_ran(lister, vertex)
    room -= budget.tokens(heading + ran) + FOOTER
    code, following = page(lister.case.rdfs, vertex, reading.line, max(room, 40))
    words = lister.case.rdfs.cells(vertex).words
    more = f"It goes on to {words(last)}: add line={following}." if following else ""
    outcome = f"gave {words(max(reading.line, first), following - 1 if following else last)}"
    return outcome, [heading, fenced(code), ran, more], [vertex.id]


def _lines_that_ran(lister: Lister, vertex: Vertex) -> str:
    lines = sorted({line for run in lister.case.relevance.runs for line in run.lines_in(vertex)})
    stretches = (
        [line for _, line in stretch]
        for _, stretch in groupby(enumerate(lines), lambda it: it[1] - it[0])
    )
    ranges = ", ".join(f"{it[0]}-{it[-1]}" if it[1:] else str(it[0]) for it in stretches)
    return f"Lines that ran: {clipped(ranges, 200)}" if lines and vertex.type.layer == 4 else ""


def _stand_ins(rdfs: Rdfs, name: str, type_: str) -> list[Vertex]:
    """What a search takes in place of a name that no vertex of that type has."""
    if ANY in name:
        return []
    found, exact = search_vertex(rdfs, name, type_), named(rdfs, name.strip())
    return [] if any(rdfs.positions[vertex.id] in exact for vertex in found) else found


def _lacking(name: str, type_: str) -> str:
    return f"No {'vertex' if type_.strip() == ANY else type_} is called {clipped(name, 80)}."


def _outcome(found: int, skipped: int, kept: int) -> str:
    part = f", of which {kept} after the first {skipped:,}" if skipped else ""
    if kept < found and not skipped:
        part = f", of which the {kept} most relevant"
    return f"gave {counted(found, 'result')}{part}"


_TOOLS: dict[str, tuple[type[msgspec.Struct], Callable[[Lister, Any, int], _Found]]] = {
    "search_vertex": (_VertexSearch, _vertices),
    "search_edge": (_EdgeSearch, _edges),
    "read_code": (_Reading, _code),
}
