"""The edges that follow from the person's answers and confirmations.

They are worked out anew at every step and replace nothing. A guess that one stands in for is only
hidden, so taking the answer back shows the graph as it was.
"""

from dataclasses import replace

import networkx as nx

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, CausalEdge, Cig

DERIVED_PSI = 0.95


def with_derived_edges(cig: Cig) -> Cig:
    return _with_stranded_causes_joined(_with_wrong_calls_chained(without_derived_edges(cig)))


def without_derived_edges(cig: Cig) -> Cig:
    """The graph as the reasoners and the person's edits made it."""
    derived = [edge for edge in cig.edges if edge.is_derived]
    if not (derived or cig.hidden_edges):
        return cig
    own = replace(cig, edges=tuple(e for e in cig.edges if not e.is_derived), hidden_edges=())
    for edge in cig.hidden_edges:
        own = _with_edge_if_possible(own, edge)
    # An edit may have left a derived edge as a sub-issue's only way to the issue.
    for edge in derived:
        for effect in (ROOT, edge.effect):
            if not own.effects(edge.cause):
                own = _with_edge_if_possible(own, guessed_edge(edge.cause, effect))
        if not own.effects(edge.cause):
            own = replace(own, edges=(*own.edges, guessed_edge(edge.cause, ROOT)))
    return own


def guessed_edge(cause: str, effect: str) -> CausalEdge:
    """What holds a wrong call's sub-issue in the graph if its answer is withdrawn."""
    return CausalEdge(cause, effect, DERIVED_PSI, added_by=OFFLINE, estimate_by=OFFLINE)


def cut_off_by_pruning(cig: Cig, id_: str) -> list[str]:
    """The other sub-issues that a prune of this one would take with it."""
    after = with_derived_edges(cig.with_sub_issue(replace(cig[id_], pruned=True)))
    return [other for other in cig.by_id if other in cig.live - after.live - {id_}]


def _with_wrong_calls_chained(cig: Cig) -> Cig:
    """Each wrong call is a cause of the nearest wrong call above it, or else of the issue."""
    effects = _wrong_calls(cig)
    if not effects:
        return cig
    hidden = tuple(
        edge
        for edge in cig.edges
        if edge.cause in effects and (edge.cause, ROOT) not in cig.removed_edges
        if edge.added_by == OFFLINE and edge.correction is None
    )
    cig = replace(cig, edges=tuple(e for e in cig.edges if e not in hidden), hidden_edges=hidden)
    for cause, effect in effects.items():
        if effect:
            cig = _with_edge_if_possible(cig, _derived_edge(cause, effect))
        if not cig.effects(cause):
            cig = _with_edge_if_possible(cig, _derived_edge(cause, ROOT))
    return cig


def _with_stranded_causes_joined(cig: Cig) -> Cig:
    """A wrong call or confirmed code stays a cause of the issue when its effect is pruned."""
    if len(cig.live) > len(cig.sub_issues):
        return cig
    wrong = _wrong_calls(cig)
    # Effects come before their causes, since joining one brings its causes back too.
    for id_ in reversed(list(nx.lexicographical_topological_sort(cig.digraph))):
        if id_ in cig.live or cig[id_].pruned:
            continue
        confirmed = (it for it in cig[id_].vertices if cig.is_confirmed(it))
        if id_ in wrong or any(it in cig.pruned_code for it in confirmed):
            cig = _with_edge_if_possible(cig, _derived_edge(id_, ROOT))
    return cig


def _wrong_calls(cig: Cig) -> dict[str, str | None]:
    """The sub-issue of each, with that of the nearest wrong call above it."""
    answers = cig.evidence.answers
    return {it.sub_issue: it.effect for it in answers if it.sub_issue and it.sub_issue in cig.by_id}


def _derived_edge(cause: str, effect: str) -> CausalEdge:
    return CausalEdge(cause, effect, DERIVED_PSI, DERIVED_PSI, PERSON, PERSON, is_derived=True)


def _with_edge_if_possible(cig: Cig, edge: CausalEdge) -> Cig:
    """An edge that is there already stands, and so does the person's removal of one."""
    ends = (edge.cause, edge.effect)
    if not all(end in cig.digraph for end in ends) or cig.digraph.has_edge(*ends):
        return cig
    if ends in cig.removed_edges or cig.would_cycle(*ends):
        return cig
    return replace(cig, edges=(*cig.edges, edge))
