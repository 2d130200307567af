"""Picks the observed neighbours that there is a reason to keep as a sub-issue's causes."""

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
# A candidate is one of so many best. By its share of the very best, it needs no other reason to
# be kept, or it needs one that can be told.
MOST_CANDIDATES = 10
EVIDENT_SHARE, SUPPORTED_SHARE = 0.15, 0.005
CLASS_SHARE = 0.3  # a class explains less than a function that scores the same
# Code that matches nothing is kept when this share of the best score flows into it, from
# code that calls no more than so many functions. With more, it is only one helper among many.
RELIED_ON_SHARE = 0.12
FEW_CALLEES = 3


@dataclass(frozen=True)
class Cause:
    neighbour: Neighbour
    leads_to: Vertex | None = None  # the candidate that it is only the way to


def unmapped_candidates(case: Case, suspicion: Suspicion) -> list[Vertex]:
    """The code that is worth a sub-issue of its own and has none, best first."""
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
    """A candidate, the way to one, or the code that `chosen` leaves its work to."""
    ran = [run.ran for run in case.relevance.runs]
    is_function = all(mapping.vertex.type in FUNCTIONS for mapping in chosen.mappings)
    if ran and is_function and all(it.isdisjoint(chosen.vertices) for it in ran):
        # What did run was called from somewhere else, and belongs on that chain.
        observed = [n for n in observed if not any(n.vertex.id in it for it in ran)]
    around = {it.vertex.id: it for it in _by_promise(case, suspicion, observed)}
    wanted = unmapped_candidates(case, suspicion)
    found = [Cause(around[it.id]) for it in wanted if it.id in around]
    onward = [it for it in around.values() if _is_dependency(it)]
    waiting = (case.cig[id_] for id_ in case.cig.queue if id_ != chosen.id)
    reached = [*(it.neighbour.vertex.id for it in found), *(v for x in waiting for v in x.vertices)]
    for vertex in (it for it in wanted if it.id not in around):
        if way := _next_step_towards(case, vertex, onward, reached):
            found.append(Cause(way, vertex))
            reached.append(way.vertex.id)
    found += map(Cause, _relied_on(case, suspicion, chosen, onward))
    distinct = {it.neighbour.vertex.id: it for it in reversed(found)}
    kept = [it for it in found if distinct[it.neighbour.vertex.id] is it][:MOST_CAUSES]
    # What only a run shows to be called, such as a plug-in, no flow of suspicion reaches.
    known = {id_ for vertex in chosen.vertices for id_ in vertices_used_by(case, vertex)}
    return kept or [Cause(it) for it in onward if it.calls and it.vertex.id not in known][:1]


def likeliest_used(
    case: Case, suspicion: Suspicion, observed: list[Neighbour], kept: list[Cause]
) -> list[Cause]:
    """With no reason but that they are used, for a person who wants to follow a trail further."""
    rest = (it for it in observed if all(cause.neighbour != it for cause in kept))
    used = (it for it in rest if _is_dependency(it) and _has_behaviour(case, it.vertex))
    return [Cause(it) for it in _by_promise(case, suspicion, used)[: MOST_CAUSES - len(kept)]]


def _by_promise(case: Case, suspicion: Suspicion, found: Iterable[Neighbour]) -> list[Neighbour]:
    positions = case.rdfs.positions
    return sorted(found, key=lambda it: -round_score(suspicion.promise[positions[it.vertex.id]]))


def _has_behaviour(case: Case, vertex: Vertex) -> bool:
    """A variable leads on only if it holds functions, as a dispatch table does."""
    entries = vertices_used_by(case, vertex.id) if vertex.type in VARIABLES else [vertex.id]
    return any(case.rdfs[id_].type in FUNCTIONS for id_ in entries)


def _is_dependency(neighbour: Neighbour) -> bool:
    """Faults travel from what is used, or what implements, to the user."""
    edge = neighbour.edges[0]
    if edge.type is EdgeType.USED_BY:
        return edge.source == neighbour.vertex.id
    return edge.type is EdgeType.IMPLEMENTED_BY and edge.target == neighbour.vertex.id


def _next_step_towards(
    case: Case, vertex: Vertex, onward: list[Neighbour], reached: Iterable[str]
) -> Neighbour | None:
    """The neighbour nearest to it, unless a sub-issue still to be expanded is as near."""
    away = use_distances(case, case.rdfs.positions[vertex.id])
    ways = [it for it in onward if it.edges[0].certain and it.vertex.type not in MODULES]
    distances = away[positions_of(case, (it.vertex.id for it in ways))]
    nearest = away[positions_of(case, reached)].min(initial=MAX_USE_DISTANCE)
    return ways[int(distances.argmin())] if len(ways) and distances.min() < nearest else None


def _relied_on(
    case: Case, suspicion: Suspicion, chosen: SubIssue, onward: list[Neighbour]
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

    return list(filter(is_relied_on, onward))
