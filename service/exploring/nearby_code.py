"""The code around the selection: its neighbours with their status, and the names that it uses."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from core.cig.graph import ROOT
from core.cig.neighbourhood import Neighbour, sort_by_pull
from core.exploration.steps import Marker, StepKind
from core.rdfs.model import Edge, EdgeType, Vertex, bare_name
from service.exploring.explorer import Explorer
from service.exploring.stored_code import neighbours_of

_NAMING = (EdgeType.USED_BY, EdgeType.IMPORTED_BY, EdgeType.EXTENDED_BY)


class VertexStatus(StrEnum):
    NEW = "new"  # mapped by this very step
    MAPPED = "mapped"
    RULED_OUT = "ruled out"
    PASSED_OVER = "passed over"  # observed, and not kept
    NEIGHBOUR = "neighbour"  # not observed yet


@dataclass(frozen=True)
class Surroundings:
    centre: list[Vertex]
    neighbours: list[Neighbour]  # the most promising first
    standings: dict[str, VertexStatus]


def surroundings(
    explorer: Explorer, centre_id: str, lone: Vertex | None, line: list[Marker]
) -> Surroundings:
    """Around a sub-issue or a lone vertex; for the issue itself, just its symptom vertices."""
    cig, step = explorer.cig, explorer.step
    assert step is not None
    if centre_id == ROOT:
        symptoms = (cig[edge.cause] for edge in cig.edges if edge.effect == ROOT)
        centre = {m.vertex.id: m.vertex for symptom in symptoms for m in symptom.mappings}
    elif centre_id in cig.by_id:
        centre = {mapping.vertex.id: mapping.vertex for mapping in cig[centre_id].mappings}
    else:
        vertex = cig.vertices.get(centre_id, lone)
        centre = {centre_id: vertex} if vertex else {}

    around: dict[str, Neighbour] = {}
    for id_ in centre if centre_id != ROOT else ():
        for found in neighbours_of(explorer, id_):
            if known := around.get(found.vertex.id):
                found = Neighbour(
                    found.vertex,
                    known.edges + found.edges,
                    max(known.pull, found.pull),
                    known.calls + found.calls,
                )
            around[found.vertex.id] = found

    observed = _observed(explorer, centre_id, line)
    new = {id_ for added in step.change.added for id_ in cig[added].vertices}

    def standing(id_: str) -> VertexStatus:
        if id_ in cig.ruled_out:
            return VertexStatus.RULED_OUT
        if id_ in cig.mapped:
            return VertexStatus.NEW if id_ in new else VertexStatus.MAPPED
        return VertexStatus.PASSED_OVER if id_ in observed else VertexStatus.NEIGHBOUR

    standings = {id_: standing(id_) for id_ in (*centre, *around)}
    return Surroundings(list(centre.values()), sort_by_pull(around.values()), standings)


def names_in_code(explorer: Explorer, vertex: Vertex) -> dict[str, Vertex]:
    """A name that may mean several things is left out, unless a run or the types settle it."""
    meanings: defaultdict[str, dict[Vertex, int]] = defaultdict(dict)
    for neighbour in neighbours_of(explorer, vertex.id):
        for edge in neighbour.edges:
            if _is_named_by(edge, vertex) and neighbour.vertex.type.layer > 2:
                found = meanings[bare_name(neighbour.vertex.id)]
                certainty = edge.certain + (edge in neighbour.calls)
                found[neighbour.vertex] = max(certainty, found.get(neighbour.vertex, 0))
    names = {}
    for name, found in meanings.items():
        surest = [it for it, certainty in found.items() if certainty == max(found.values())]
        if len(surest) == 1:
            names[name] = surest[0]
    return names


def _is_named_by(edge: Edge, user: Vertex) -> bool:
    if edge.type is EdgeType.HAS_MEMBER:
        return edge.source == user.id
    return edge.target == user.id and edge.type in _NAMING


def _observed(explorer: Explorer, sub_issue: str, line: list[Marker]) -> set[str]:
    assert explorer.number is not None
    expansions = (
        explorer.workspace.explorations.step(explorer.exploration.id, marker.number).change
        for marker in line
        if (marker.kind, marker.subject) == (StepKind.ITERATION, sub_issue)
        and marker.number <= explorer.number
    )
    return {
        neighbour.vertex.id
        for change in expansions
        if change.observation
        for neighbour in change.observation.neighbours
    }
