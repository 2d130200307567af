"""The code around a sub-issue, and where each vertex in it stands."""

from dataclasses import dataclass
from enum import StrEnum

from core.cig.graph import ROOT
from core.cig.neighbourhood import Neighbour, ranked
from core.exploration.steps import Marker, StepKind
from core.rdfs.model import Vertex
from service.exploring.explorer import Explorer
from service.exploring.stored_code import neighbours_of


class Standing(StrEnum):
    NEW = "new"  # mapped by this very step
    MAPPED = "mapped"
    RULED_OUT = "ruled out"
    PASSED_OVER = "passed over"  # observed, and not kept
    NEIGHBOUR = "neighbour"  # not observed yet


@dataclass(frozen=True)
class Surroundings:
    centre: list[Vertex]
    neighbours: list[Neighbour]  # the most promising first
    standings: dict[str, Standing]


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

    def standing(id_: str) -> Standing:
        if id_ in cig.ruled_out:
            return Standing.RULED_OUT
        if id_ in cig.mapped:
            return Standing.NEW if id_ in new else Standing.MAPPED
        return Standing.PASSED_OVER if id_ in observed else Standing.NEIGHBOUR

    standings = {id_: standing(id_) for id_ in (*centre, *around)}
    return Surroundings(list(centre.values()), ranked(around.values()), standings)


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
