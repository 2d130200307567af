"""Runs the SearchAgent's searches, and filters large results by their relevance to the issue."""

import json
from dataclasses import dataclass

import msgspec

from core.cig.proposal import Case
from core.errors import UserError
from core.rdfs.model import Edge
from core.rdfs.search import ANY, search_edge, search_text, search_vertex
from core.reasoners.agents import budget
from core.reasoners.agents.asking import UnusableReplyError
from core.reasoners.agents.prompting import ONE_EXCERPT, Writer
from core.reasoners.agents.replies import Call, shaped
from core.words import clipped, counted

MOST_VERTICES = 8
MOST_EDGES = 15


class _VertexSearch(msgspec.Struct, forbid_unknown_fields=True):
    name: str = ANY
    type: str = ANY
    in_text: bool = False


class _EdgeSearch(msgspec.Struct, forbid_unknown_fields=True):
    source: str = ANY
    source_type: str = ANY
    relation: str = ANY
    target: str = ANY
    target_type: str = ANY


@dataclass(frozen=True)
class Result:
    summary: str
    text: str
    shown: list[str]  # vertex ids


def run_tool(case: Case, call: Call, writer: Writer, room: int) -> Result:
    arguments = (
        f"{name}={json.dumps(it, ensure_ascii=False)}" for name, it in call.arguments.items()
    )
    written = clipped(f"{call.tool}({', '.join(arguments)})", 200)
    try:
        if call.tool == "search_vertex":
            return _vertices(case, shaped(call.arguments, _VertexSearch), written, writer, room)
        if call.tool == "search_edge":
            return _edges(case, shaped(call.arguments, _EdgeSearch), written, room)
    except UserError as error:
        raise UnusableReplyError(str(error)) from error
    raise UnusableReplyError(
        f"There is no tool {call.tool}. Use search_vertex, search_edge or finish."
    )


def _vertices(case: Case, search: _VertexSearch, written: str, writer: Writer, room: int) -> Result:
    found = (search_text if search.in_text else search_vertex)(case.rdfs, search.name, search.type)
    kept = found
    if len(found) > MOST_VERTICES or search.in_text:
        kept = sorted(found, key=lambda vertex: -case.relevance.score(vertex.id))[:MOST_VERTICES]
    summary = _summary(written, len(found), len(kept))
    room -= budget.tokens(summary) + 5
    each = max(room // max(len(kept), 1), ONE_EXCERPT // 2)
    listing = writer.listing([(vertex, "") for vertex in kept], room, each)
    return Result(summary, f"## {summary}\n{listing}", [vertex.id for vertex in kept])


def _edges(case: Case, search: _EdgeSearch, written: str, room: int) -> Result:
    def relevance(edge: Edge) -> float:
        return case.relevance.score(edge.source) * case.relevance.score(edge.target)

    found = search_edge(case.rdfs, *msgspec.structs.astuple(search))
    best = sorted(found, key=relevance, reverse=True)[:MOST_EDGES]
    lines = [f"{e.source} {e.type} {e.target}{'' if e.certain else ' (a guess)'}" for e in best]
    lines = budget.leading(lines, room - budget.tokens(written) - 20)
    summary = _summary(written, len(found), len(lines))
    shown = [id_ for edge in best[: len(lines)] for id_ in (edge.source, edge.target)]
    return Result(summary, "\n".join([f"## {summary}", *lines]), shown)


def _summary(written: str, found: int, kept: int) -> str:
    filtered = f", of which the {kept} most relevant" if kept < found else ""
    return f"{written} gave {counted(found, 'result')}{filtered}"
