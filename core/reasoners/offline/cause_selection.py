"""Selects which of a sub-issue's neighbours the offline reasoner proposes as its causes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from core.cig.graph import SubIssue
from core.cig.iteration import Case
from core.cig.neighbourhood import Neighbour
from core.evidence.report.graph_features import graph_features_of
from core.evidence.report.relevance import round_score, top_positions
from core.rdfs.model import FUNCTIONS, MODULES, VARIABLES, EdgeType, Vertex
from core.reasoners.offline.explanations import facts_about
from core.reasoners.offline.suspicion import Suspicion
from core.reasoners.offline.use_graph import (
    MAX_USE_DISTANCE,
    positions_of,
    use_distances,
    vertices_used_by,
)

MOST_CAUSES = 3
# A candidate is among this many best vertices.
MOST_CANDIDATES = 10
# Its share of the best score must reach the first, or the second if some fact supports it.
EVIDENT_SHARE, SUPPORTED_SHARE = 0.15, 0.005
CLASS_SHARE = 0.3  # a class explains less than a function that scores the same
# Code that matches nothing is kept when this share of the best score flows into it, from code that
# calls at most FEW_CALLEES functions. With more, it is only one helper among many.
RELIED_ON_SHARE = 0.12
FEW_CALLEES = 3


@dataclass(frozen=True)
class Cause:
    neighbour: Neighbour
    leads_to: Vertex | None = None  # set if it is kept only as a step towards this candidate


def unmapped_candidates(case: Case, suspicion: Suspicion) -> list[Vertex]:
    """The code that deserves a sub-issue and has none yet, best first."""
    shares = suspicion.shares

    def is_worth_it(vertex: Vertex) -> bool:
        share = shares[case.rdfs.positions[vertex.id]] / shares.max()
        if vertex.type in MODULES:
            return bool(share >= CLASS_SHARE)
        return bool(
            share >= EVIDENT_SHARE or (share >= SUPPORTED_SHARE and facts_about(case, vertex))
        )

    best = map(case.rdfs.vertex_at, top_positions(shares, MOST_CANDIDATES).tolist())
    return [it for it in best if it.id not in case.cig.mapped and is_worth_it(it)]


def select_causes(
    case: Case, suspicion: Suspicion, chosen: SubIssue, observed: list[Neighbour]
) -> list[Cause]:
    """Neighbours that are candidates, that lead to one, or that `chosen` delegates its work to."""
    ran = [run.ran for run in case.relevance.runs]
    is_function = all(mapping.vertex.type in FUNCTIONS for mapping in chosen.mappings)
    if ran and is_function and all(it.isdisjoint(chosen.vertices) for it in ran):
        # The chosen code did not run. Any neighbour that did was called from elsewhere, and belongs
        # on that other chain.
        observed = [n for n in observed if not any(n.vertex.id in it for it in ran)]
    around = {it.vertex.id: it for it in _by_expansion_value(case, suspicion, observed)}
    wanted = unmapped_candidates(case, suspicion)
    found = [Cause(around[it.id]) for it in wanted if it.id in around]
    dependencies = [it for it in around.values() if _is_dependency(it)]
    waiting = (case.cig[id_] for id_ in case.cig.queue if id_ != chosen.id)
    reached = [*(it.neighbour.vertex.id for it in found), *(v for x in waiting for v in x.vertices)]
    for vertex in (it for it in wanted if it.id not in around):
        if way := _next_step_towards(case, vertex, dependencies, reached):
            found.append(Cause(way, vertex))
            reached.append(way.vertex.id)
    found += map(Cause, _relied_on(case, suspicion, chosen, dependencies))
    distinct = {it.neighbour.vertex.id: it for it in reversed(found)}
    kept = [it for it in found if distinct[it.neighbour.vertex.id] is it][:MOST_CAUSES]
    # Suspicion flows along static edges, so it misses a call that only a run shows, such as a plug-
    # in's.
    known = {id_ for vertex in chosen.vertices for id_ in vertices_used_by(case, vertex)}
    return kept or [Cause(it) for it in dependencies if it.calls and it.vertex.id not in known][:1]


def likeliest_used(
    case: Case, suspicion: Suspicion, observed: list[Neighbour], kept: list[Cause]
) -> list[Cause]:
    """The best of the other code that is used, for a person who wants to follow a trail further."""
    rest = (it for it in observed if all(cause.neighbour != it for cause in kept))
    used = (it for it in rest if _is_dependency(it) and _has_behaviour(case, it.vertex))
    return [
        Cause(it) for it in _by_expansion_value(case, suspicion, used)[: MOST_CAUSES - len(kept)]
    ]


def _by_expansion_value(
    case: Case, suspicion: Suspicion, found: Iterable[Neighbour]
) -> list[Neighbour]:
    positions = case.rdfs.positions
    return sorted(
        found, key=lambda it: -round_score(suspicion.expansion_value[positions[it.vertex.id]])
    )


def _has_behaviour(case: Case, vertex: Vertex) -> bool:
    """Whether it is a function, or a variable that holds functions, as a dispatch table does."""
    entries = vertices_used_by(case, vertex.id) if vertex.type in VARIABLES else [vertex.id]
    return any(case.rdfs[id_].type in FUNCTIONS for id_ in entries)


def _is_dependency(neighbour: Neighbour) -> bool:
    """Whether the chosen code uses it or is implemented by it. Faults travel from there."""
    edge = neighbour.edges[0]
    if edge.type is EdgeType.USED_BY:
        return edge.source == neighbour.vertex.id
    return edge.type is EdgeType.IMPLEMENTED_BY and edge.target == neighbour.vertex.id


def _next_step_towards(
    case: Case, vertex: Vertex, dependencies: list[Neighbour], reached: Iterable[str]
) -> Neighbour | None:
    """The neighbour nearest to `vertex`, unless a sub-issue in the queue is just as near."""
    distance_to = use_distances(case, case.rdfs.positions[vertex.id])
    ways = [it for it in dependencies if it.edges[0].certain and it.vertex.type not in MODULES]
    distances = distance_to[positions_of(case, (it.vertex.id for it in ways))]
    nearest = distance_to[positions_of(case, reached)].min(initial=MAX_USE_DISTANCE)
    return ways[int(distances.argmin())] if len(ways) and distances.min() < nearest else None


def _relied_on(
    case: Case, suspicion: Suspicion, chosen: SubIssue, dependencies: list[Neighbour]
) -> list[Neighbour]:
    rdfs, least = case.rdfs, RELIED_ON_SHARE * suspicion.shares.max()
    # An interface's method does nothing itself, so its trail goes on in what implements it.
    declares = np.any(graph_features_of(rdfs).is_declaration[positions_of(case, chosen.vertices)])
    used = {id_ for vertex in chosen.vertices for id_ in vertices_used_by(case, vertex)}
    delegates = sum(rdfs[id_].type in FUNCTIONS for id_ in used) <= FEW_CALLEES

    def is_relied_on(neighbour: Neighbour) -> bool:
        vertex = neighbour.vertex
        if neighbour.edges[0].type is EdgeType.IMPLEMENTED_BY:
            return bool(declares)
        is_fed = bool(suspicion.inflow[rdfs.positions[vertex.id]] >= least)
        return delegates and is_fed and _has_behaviour(case, vertex)

    return list(filter(is_relied_on, dependencies))
