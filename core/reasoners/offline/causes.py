"""Picks the observed neighbours that may be a sub-issue's causes."""

from core.cig.graph import ROOT, SubIssue
from core.cig.neighbourhood import GUESSED, Neighbour
from core.cig.proposal import Case
from core.rdfs.model import FUNCTIONS, VARIABLES, EdgeType, Vertex, VertexType
from core.reasoners.offline.suspicion import Suspicion
from core.reasoners.offline.uses import positions_of, used_by
from core.retrieval.relevance import rounded

MOST_CAUSES = 3
CAUSE_SHARE = 0.15  # a cause needs this share of the best one beside it
# Below this share of the best score anywhere, a trail has gone cold. The likeliest code that a
# sub-issue uses is followed further, since a chain may run through code that matches nothing.
COLD_SHARE = 0.01
COLD_CHAIN = 0.001
# A helper's other users are not on the way from it to the symptom.
TURNING_BACK = 0.2
CLASS_PART = 0.3  # a class explains less than a function that scores the same


def causes_of(
    case: Case, suspicion: Suspicion, chosen: SubIssue, observed: list[Neighbour]
) -> list[Neighbour]:
    cig = case.cig
    effects = (cig[edge.effect] for edge in cig.effects(chosen.id) if edge.effect != ROOT)
    users = (user for effect in effects for user in effect.vertices)
    is_helper = any(
        id_ in chosen.vertices for user in users for id_ in used_by(case, user, guesses=True)
    )

    def priority(neighbour: Neighbour) -> float:
        vertex, edge = neighbour.vertex, neighbour.edges[0]
        found = float(suspicion.share_with_inflow(positions_of(case, [vertex.id]))[0])
        if vertex.type not in FUNCTIONS:
            found = _share_behind(case, suspicion, vertex, found)
        is_user = edge.type is EdgeType.USED_BY and edge.target == vertex.id
        found *= 1 if edge.certain else GUESSED
        return rounded(found * (TURNING_BACK if is_user and is_helper else 1))

    priorities = {neighbour: priority(neighbour) for neighbour in observed}
    best = max(priorities.values(), default=0)
    overall = float(suspicion.shares.max())
    ordered = sorted(priorities, key=lambda neighbour: -priorities[neighbour])
    least = max(COLD_SHARE * overall, CAUSE_SHARE * best)
    warm = [neighbour for neighbour in ordered if priorities[neighbour] >= least]
    used = {id_ for vertex in chosen.vertices for id_ in used_by(case, vertex)}
    onward = [n for n in ordered if n.vertex.id in used and priorities[n] >= COLD_CHAIN * overall]
    # What only a run shows to be called, such as a plug-in, no flow of suspicion reaches.
    onward += [
        n
        for n in ordered
        if n.vertex.id not in used and any(e.source == n.vertex.id for e in n.calls)
    ]
    # An interface's method does nothing itself, so its trail goes on in what implements it.
    declared = {m.vertex.id for m in chosen.mappings if _is_in_interface(case, m.vertex)}
    implementing = [
        neighbour
        for neighbour in ordered
        if any(e.type is EdgeType.IMPLEMENTED_BY and e.source in declared for e in neighbour.edges)
    ]
    return list(dict.fromkeys([*implementing, *warm]))[:MOST_CAUSES] or onward[:1]


def _is_in_interface(case: Case, vertex: Vertex) -> bool:
    is_method = vertex.type in FUNCTIONS and vertex.module in case.rdfs.positions
    return is_method and case.rdfs[vertex.module or ""].type is VertexType.INTERFACE


def _share_behind(case: Case, suspicion: Suspicion, vertex: Vertex, own: float) -> float:
    """A variable leads on only if it holds functions. A class must be a match itself."""
    if vertex.type not in VARIABLES:
        return CLASS_PART * float(suspicion.shares[case.rdfs.positions[vertex.id]])
    entries = [id_ for id_ in used_by(case, vertex.id) if case.rdfs[id_].type in FUNCTIONS]
    return own + float(suspicion.shares[positions_of(case, entries)].sum()) if entries else 0
