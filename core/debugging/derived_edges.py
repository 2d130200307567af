"""The edges that follow from the person's answers and confirmations, and from an experiment.

They are worked out anew at every step and replace nothing. A guess that one stands in for is only
hidden, so taking the answer back shows the graph as it was.
"""

from dataclasses import replace

from core.cig.authors import EXPERIMENT, OFFLINE, PERSON
from core.cig.basis import as_estimate
from core.cig.graph import ROOT, Basis, CausalEdge, Cig

DERIVED_PSI = 0.95


def with_derived_edges(cig: Cig) -> Cig:
    return _with_stranded_causes_joined(_with_calls_chained(without_derived_edges(cig)))


def without_derived_edges(cig: Cig) -> Cig:
    """The graph as the reasoners and the person's edits made it."""
    cig = _without_experiments_bases(cig)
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


def _with_calls_chained(cig: Cig) -> Cig:
    """An origin is a cause of the call with the bad part, and a wrong call of the one above it."""
    edges, shown = _answers_edges(cig), _standing_edges(cig, _experiment_edges(cig))
    if not (edges or shown):
        return cig
    causes = {edge.cause for edge in (*edges, *shown)}
    hidden = tuple(
        edge
        for edge in cig.edges
        if edge.cause in causes and (edge.cause, ROOT) not in cig.removed_edges
        if edge.added_by == OFFLINE and edge.correction is None
    )
    cig = replace(cig, edges=tuple(e for e in cig.edges if e not in hidden), hidden_edges=hidden)
    chain = Cig(edges=tuple(shown))
    for edge in edges:
        # An estimate that the one leads to the other adds nothing to a chain that shows how.
        is_shown = edge.cause in chain.leading_to(edge.effect)
        if is_shown and edge.basis is Basis.ESTIMATED and not edge.value:
            continue
        if edge.effect != ROOT or not cig.effects(edge.cause):
            cig = _with_edge_if_possible(cig, edge)
    for edge in shown:
        cig = _with_basis_of(_with_edge_if_possible(cig, edge), edge)
    for edge in (*edges, *shown):
        if not cig.effects(edge.cause):
            cig = _with_edge_if_possible(cig, _derived_edge(edge.cause, ROOT))
    return cig


def _experiment_edges(cig: Cig) -> list[CausalEdge]:
    """The tested one from the changed definitions to the issue, and those along the chain."""
    chain = cig.evidence.experiment.chain if cig.evidence.experiment else ()
    ids = [*(link.sub_issue for link in chain), ROOT]
    if not chain:
        return []
    tested = CausalEdge(ids[0], ROOT, 1.0, None, EXPERIMENT, EXPERIMENT, True, Basis.TESTED)
    edges = [tested]
    for link, effect in zip(chain, ids[1:], strict=True) if chain[1:] else ():
        edge = replace(tested, cause=link.sub_issue, effect=effect, estimate=DERIVED_PSI)
        observed = replace(edge, basis=Basis.OBSERVED, value=link.value)
        edges.append(observed if link.is_observed else as_estimate(edge))
    return edges


def _standing_edges(cig: Cig, edges: list[CausalEdge]) -> list[CausalEdge]:
    """What an experiment showed of some code says nothing of a sub-issue that has lost it."""
    standing = {ROOT} | {
        link.sub_issue
        for link in (cig.evidence.experiment.chain if cig.evidence.experiment else ())
        if link.sub_issue in cig.by_id
        if all(it.id in cig[link.sub_issue].vertices for it in link.code)
    }
    return [edge for edge in edges if standing.issuperset((edge.cause, edge.effect))]


def _without_experiments_bases(cig: Cig) -> Cig:
    """An edge of a model's or the person's only borrows how it is known."""
    ends = {
        (it.cause, it.effect) for it in _experiment_edges(cig) if it.basis is not Basis.ESTIMATED
    }
    if not ends:
        return cig
    edges = (as_estimate(it) if (it.cause, it.effect) in ends else it for it in cig.edges)
    return replace(cig, edges=tuple(edges))


def _with_basis_of(cig: Cig, shown: CausalEdge) -> Cig:
    """An edge that was there already keeps its ψ, and gains how it is known."""
    if shown.basis is Basis.ESTIMATED:
        return cig
    edges = (
        replace(it, basis=shown.basis, value=shown.value)
        if (it.cause, it.effect) == (shown.cause, shown.effect)
        else it
        for it in cig.edges
    )
    return replace(cig, edges=tuple(edges))


def _with_stranded_causes_joined(cig: Cig) -> Cig:
    """A wrong call or confirmed code stays a cause of the issue when its effect is pruned."""
    if len(cig.live) > len(cig.sub_issues):
        return cig
    import networkx as nx  # late, as it is slow to import

    wrong = {edge.cause for edge in _answers_edges(cig)}
    # Effects come before their causes, since joining one brings its causes back too.
    for id_ in reversed(list(nx.lexicographical_topological_sort(cig.digraph))):
        if id_ in cig.live or cig[id_].pruned:
            continue
        confirmed = (it for it in cig[id_].vertices if cig.is_confirmed(it))
        if id_ in wrong or any(it in cig.pruned_code for it in confirmed):
            cig = _with_edge_if_possible(cig, _derived_edge(id_, ROOT))
    return cig


def _answers_edges(cig: Cig) -> list[CausalEdge]:
    """Those of the origins come first, as they say more."""
    answers = cig.evidence.answers
    edges = [
        _derived_edge(origin.sub_issue, it.sub_issue or ROOT, it.is_origin_observed, origin.value)
        for it in answers
        if (origin := it.origin) and origin.sub_issue
    ]
    edges += [
        _derived_edge(it.sub_issue, it.effect or ROOT, it.is_observed)
        for it in answers
        if it.sub_issue
    ]
    return [edge for edge in edges if edge.cause in cig.by_id]


def _derived_edge(
    cause: str, effect: str, is_observed: bool = False, value: str = ""
) -> CausalEdge:
    basis = Basis.OBSERVED if is_observed else Basis.ESTIMATED
    return CausalEdge(cause, effect, DERIVED_PSI, DERIVED_PSI, PERSON, PERSON, True, basis, value)


def _with_edge_if_possible(cig: Cig, edge: CausalEdge) -> Cig:
    """An edge that is there already stands, and so does the person's removal of one."""
    ends = (edge.cause, edge.effect)
    if not all(end == ROOT or end in cig.by_id for end in ends) or cig.has_edge(*ends):
        return cig
    if ends in cig.removed_edges or cig.would_cycle(*ends):
        return cig
    return replace(cig, edges=(*cig.edges, edge))
