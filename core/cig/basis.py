"""Keeps the links that citations make `observed` true, as the graph changes around them.

`core/debugging/citations.py` checks a citation against the recording. Here no recording is needed:
a link is observed only while both its ends have the very citations that were checked.
"""

from dataclasses import replace

from core.cig.graph import ROOT, Basis, CausalEdge, Cig, SubIssue
from core.cig.iteration import Proposal


def with_citations(cig: Cig, proposal: Proposal) -> Cig:
    """Takes in what was checked for a proposal whose sub-issues and edges have been added."""
    for id_, citation in proposal.citations.items():
        if id_ in cig.by_id and cig[id_].citation != citation:
            cited = replace(cig[id_], citation=citation)
            if _citation_stands(cig, cited):
                cig = _without_observed_links(cig, id_).with_sub_issue(cited)
    cig = without_lapsed_citations(cig)
    if not proposal.observed:
        return cig
    values = {(link.cause, link.effect): link.value for link in proposal.observed}

    def with_basis(edge: CausalEdge) -> CausalEdge:
        cause = cig[edge.cause].citation
        effect = None if edge.effect == ROOT else cig[edge.effect].citation
        if cause is None or (effect is None and edge.effect != ROOT):
            return edge
        if edge.is_derived or edge.basis is Basis.TESTED or (cause, effect) not in values:
            return edge
        return replace(edge, basis=Basis.OBSERVED, value=values[cause, effect])

    return replace(cig, edges=tuple(map(with_basis, cig.edges)))


def without_lapsed_citations(cig: Cig) -> Cig:
    """A citation lapses with its run, its code or its sentence, and its links are estimates."""
    for sub_issue in cig.sub_issues:
        if sub_issue.citation and not _citation_stands(cig, sub_issue):
            cig = _without_observed_links(cig, sub_issue.id)
            cig = cig.with_sub_issue(replace(sub_issue, citation=None))
    return cig


def as_estimate(edge: CausalEdge) -> CausalEdge:
    return replace(edge, basis=Basis.ESTIMATED, value="")


def _citation_stands(cig: Cig, sub_issue: SubIssue) -> bool:
    citation = sub_issue.citation
    return (
        citation is not None
        and citation.sentence == sub_issue.text
        and citation.vertex in sub_issue.vertices
        and any(run.digest == citation.run and not run.is_passing for run in cig.evidence.runs)
    )


def _without_observed_links(cig: Cig, id_: str) -> Cig:
    """The edges that follow from the person's answers rest on those, and on no citation."""

    def kept(edge: CausalEdge) -> CausalEdge:
        is_cited = edge.basis is Basis.OBSERVED and not edge.is_derived
        return as_estimate(edge) if is_cited and id_ in (edge.cause, edge.effect) else edge

    return replace(
        cig, edges=tuple(map(kept, cig.edges)), hidden_edges=tuple(map(kept, cig.hidden_edges))
    )
