"""The tools that search and read code and values, for the two agents and for an outside one.

A large result is ordered by its relevance to the issue, and says how to get its next page.
"""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Any

import msgspec

from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.rdfs.model import Edge, Vertex
from core.rdfs.search import ANY, named, search_edge, search_text, search_vertex, vertex_named
from core.reasoners.agents.call_listing import (
    DATA_NOTICE,
    describe_part,
    list_matches,
    run_in_prompts,
)
from core.reasoners.agents.code_listing import EXCERPT_TOKENS, CodeLister, code_fence, code_page
from core.reasoners.agents.replies import ToolCall, convert_to
from core.reasoners.agents.token_budget import (
    count_tokens,
    items_that_fit,
    keep_start,
    next_page_hint,
)
from core.reasoners.channel import ReplyNotes, UnusableReplyError
from core.recording.call_text import call_name
from core.recording.run import Run
from core.text import clipped, counted, listed

MOST_VERTICES = 8
MOST_EDGES = 15
FOOTER_TOKENS = 25  # tokens

MOST_CALLS = 4  # in one turn

_CALL_NUMBER = re.compile(r"(?:^|call )([0-9]{1,9}) ", re.MULTILINE)
_Count = Annotated[int, msgspec.Meta(ge=0)]

_ToolOutput = tuple[
    str, list[str], list[str]
]  # the outcome, the parts of the body, and the ids shown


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


class _CodeRead(msgspec.Struct, forbid_unknown_fields=True):
    vertex: str
    line: _Count = 0


class _ValueRead(msgspec.Struct, forbid_unknown_fields=True):
    call: _Count
    path: str = ANY
    skip: _Count = 0


class _CallSearch(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    skip: _Count = 0


@dataclass(frozen=True)
class ToolResult:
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


def run_tool(lister: CodeLister, call: ToolCall, room: int) -> ToolResult:
    """Runs one call, and fits its result into about `room` tokens."""
    shape, run = _TOOLS[call.tool]
    arguments, as_written = convert_to(call.arguments, shape), _format_call(call)
    try:
        outcome, parts, shown = run(
            lister, arguments, room - count_tokens(as_written) - FOOTER_TOKENS
        )
    except UserError as error:
        raise UnusableReplyError(str(error)) from error
    return ToolResult(as_written, outcome, "\n".join(filter(None, parts)), shown)


def run_calls(
    lister: CodeLister,
    calls: Sequence[ToolCall],
    tools: Collection[str],
    room: int,
    notes: ReplyNotes,
) -> list[ToolResult]:
    """Runs the calls of one turn, and fits all their results into `room` tokens."""
    run, dropped = calls[:MOST_CALLS], calls[MOST_CALLS:]
    if unknown := next((call.tool for call in run if call.tool not in tools), None):
        raise UnusableReplyError(
            f"There is no tool {clipped(unknown, 40)}. Use {listed([*tools])}."
        )
    notices = []
    if dropped:
        notes.mended.append(f"Ran only the first {MOST_CALLS} of {len(calls)} calls.")
        why = f"was not run: a turn takes {MOST_CALLS} calls. Call again what you still need."
        notices = [ToolResult(clipped(", ".join(map(_format_call, dropped)), 200), why, "", [])]
    each = (room * 9 // 10 - sum(count_tokens(it.text) for it in notices)) // max(len(run), 2)
    results = [run_tool(lister, call, each) for call in run]
    notes.tool_calls += [result.summary for result in results]
    return results + notices


def _format_call(call: ToolCall) -> str:
    # Defaults are left out, and a call's number has none.
    given = (it for it in call.arguments.items() if it[0] == "call" or it[1] not in (ANY, False))
    arguments = (f"{name}={json.dumps(it, ensure_ascii=False)}" for name, it in given)
    return clipped(f"{call.tool}({', '.join(arguments)})", 200)


def _search_vertices(lister: CodeLister, search: _VertexSearch, room: int) -> _ToolOutput:
    case = lister.case
    found = (search_text if search.in_text else search_vertex)(case.rdfs, search.name, search.type)
    if len(found) > MOST_VERTICES or search.in_text:
        found.sort(key=lambda vertex: -case.relevance.score(vertex.id))
    is_near = not search.in_text and _nearest_names(case.rdfs, search.name, search.type)
    near = (
        f"{_no_such_name(search.name, search.type)} These are the nearest names." if is_near else ""
    )
    room -= count_tokens(near) + FOOTER_TOKENS
    kept = found[search.skip :][:MOST_VERTICES]
    listing = lister.vertices(kept, room, max(room // max(len(kept), 1), EXCERPT_TOKENS // 2))
    parts = [near, listing.text, next_page_hint(len(found), search.skip + len(listing.listed))]
    shown = [vertex.id for vertex in listing.listed]
    return _outcome(len(found), search.skip, len(shown)), parts, shown


def _search_edges(lister: CodeLister, search: _EdgeSearch, room: int) -> _ToolOutput:
    case = lister.case

    def relevance(edge: Edge) -> float:
        return case.relevance.score(edge.source) * case.relevance.score(edge.target)

    found = search_edge(case.rdfs, *msgspec.structs.astuple(search)[:-1])
    substitutions = [
        f"{_no_such_name(name, type_)} "
        f"The nearest names stood in: {', '.join(v.name for v in near)}."
        for name, type_ in (
            (search.source, search.source_type),
            (search.target, search.target_type),
        )
        if (near := _nearest_names(case.rdfs, name, type_))
    ]
    best = sorted(found, key=relevance, reverse=True)[search.skip :][:MOST_EDGES]
    lines = [f"{e.source} {e.type} {e.target}{'' if e.certain else ' (a guess)'}" for e in best]
    lines = (
        items_that_fit(lines, room - count_tokens(" ".join(substitutions)) - FOOTER_TOKENS)
        or lines[:1]
    )
    parts = [*substitutions, *lines, next_page_hint(len(found), search.skip + len(lines))]
    shown = [id_ for edge in best[: len(lines)] for id_ in (edge.source, edge.target)]
    return _outcome(len(found), search.skip, len(lines)), parts, shown


def _read_code(lister: CodeLister, reading: _CodeRead, room: int) -> _ToolOutput:
    vertex = vertex_named(lister.case.rdfs, reading.vertex)
    first, last = min(vertex.spans)[0], max(vertex.spans)[1]
    if reading.line > last:
        raise UserError(
            f"{vertex.id} has lines {first} to {last}, not {reading.line}. For the lines around "
            f"it, read {vertex.path}."
        )
    heading, ran = lister.heading(vertex), _lines_that_ran(lister, vertex)
    room -= count_tokens(heading + ran) + FOOTER_TOKENS
    code, following = code_page(lister.case.rdfs, vertex, reading.line, max(room, 40))
    words = lister.case.rdfs.cells(vertex).words
    more = f"It goes on to {words(last)}: add line={following}." if following else ""
    outcome = f"gave {words(max(reading.line, first), following - 1 if following else last)}"
    return outcome, [heading, code_fence(code), ran, more], [vertex.id]


def _read_value(lister: CodeLister, reading: _ValueRead, room: int) -> _ToolOutput:
    run, at = run_in_prompts(lister.case), reading.call
    if run is None or at >= len(run.calls):
        raise UserError(f"The run has no call {at}. Each line of it starts with its call's number.")
    try:
        page = describe_part(run, at, reading.path, room, reading.skip)
    except UserError as error:  # A path is often a guess, and this says which parts there are.
        return "found nothing", [keep_start(str(error), room)], []
    return f"opened that of {call_name(run, at)}", [DATA_NOTICE, page], _code_named_in(run, page)


def _find_calls(lister: CodeLister, search: _CallSearch, room: int) -> _ToolOutput:
    run = run_in_prompts(lister.case)
    assert run is not None  # the tool is offered only with one
    found, page = list_matches(run, search.text, room, search.skip)
    return f"gave {counted(found, 'call')}", [DATA_NOTICE, page], _code_named_in(run, page)


def _code_named_in(run: Run, page: str) -> list[str]:
    """A strict schema lets a model map only the code that it was shown."""
    calls = (int(it) for it in _CALL_NUMBER.findall(page))
    vertices = (run.vertex_of(at) for at in calls if at < len(run.calls))
    return [*dict.fromkeys(vertex.id for vertex in vertices if vertex)]


def _lines_that_ran(lister: CodeLister, vertex: Vertex) -> str:
    lines = sorted({line for run in lister.case.relevance.runs for line in run.lines_in(vertex)})
    stretches = (
        [line for _, line in stretch]
        for _, stretch in groupby(enumerate(lines), lambda it: it[1] - it[0])
    )
    ranges = ", ".join(f"{it[0]}-{it[-1]}" if it[1:] else str(it[0]) for it in stretches)
    return f"Lines that ran: {clipped(ranges, 200)}" if lines and vertex.type.layer == 4 else ""


def _nearest_names(rdfs: Rdfs, name: str, type_: str) -> list[Vertex]:
    """What a search returns when no vertex of that type has the name. Empty if one has it."""
    if ANY in name:
        return []
    found, exact = search_vertex(rdfs, name, type_), named(rdfs, name.strip())
    return [] if any(rdfs.positions[vertex.id] in exact for vertex in found) else found


def _no_such_name(name: str, type_: str) -> str:
    return f"No {'vertex' if type_.strip() == ANY else type_} is called {clipped(name, 80)}."


def _outcome(found: int, skipped: int, kept: int) -> str:
    part = f", of which {kept} after the first {skipped:,}" if skipped else ""
    if kept < found and not skipped:
        part = f", of which the {kept} most relevant"
    return f"gave {counted(found, 'result')}{part}"


_TOOLS: dict[str, tuple[type[msgspec.Struct], Callable[[CodeLister, Any, int], _ToolOutput]]] = {
    "search_vertex": (_VertexSearch, _search_vertices),
    "search_edge": (_EdgeSearch, _search_edges),
    "read_code": (_CodeRead, _read_code),
    "read_value": (_ValueRead, _read_value),
    "find_calls": (_CallSearch, _find_calls),
}
