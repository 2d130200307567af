"""The last part of an iteration: adds a proposal to the CIG.

Whatever is proposed, the graph stays acyclic and each new sub-issue reaches the issue.
"""

from dataclasses import replace

from core.cig.basis import with_citations
from core.cig.graph import ROOT, CausalEdge, Cig, Lead, Mapping, SubIssue
from core.cig.iteration import Proposal
from core.cig.persons_word import admissible, uphold
from core.cig.roles import assign_roles

MOST_LEADS = 150


def merge_proposal(
    cig: Cig, proposal: Proposal, author: str, first_number: int, chosen: str | None = None
) -> Cig:
    """New sub-issues count from `first_number`, which no branch has used."""
    grown = _add_nodes_and_edges(cig, admissible(proposal, cig), author, first_number)

    def revised(x: SubIssue) -> SubIssue:
        if x.id == chosen:
            x = replace(x, expanded=True)
            if proposal.restated:
                x = replace(x, text=proposal.restated, text_by=author)
        return replace(x, mappings=tuple(_revised(m, proposal, author) for m in x.mappings))

    sub_issues = tuple(map(revised, grown.sub_issues))
    if proposal.is_unrelated is not None:
        grown = replace(grown, is_unrelated=proposal.is_unrelated)
    leads = _best_leads(cig.leads + proposal.leads)
    merged = uphold(cig, replace(grown, sub_issues=sub_issues, leads=leads))
    return assign_roles(with_citations(merged, proposal))


def _add_nodes_and_edges(cig: Cig, proposal: Proposal, author: str, first_number: int) -> Cig:
    def signed(sub_issue: SubIssue) -> SubIssue:
        mappings = (
            Mapping(m.vertex, m.role, m.score, role_by=author, score_by=author)
            for m in sub_issue.mappings
        )
        return replace(sub_issue, mappings=tuple(mappings), text_by=author)

    new = [signed(sub_issue) for sub_issue in proposal.sub_issues]
    trial = replace(cig, sub_issues=(*cig.sub_issues, *new))
    usable = cig.live | {sub_issue.id for sub_issue in new}
    for edge in proposal.edges:
        ends = (edge.cause, edge.effect)
        if edge.cause != ROOT and set(ends) <= usable and not trial.would_cycle(*ends):
            trial = replace(trial, edges=_with_edge(trial.edges, edge, author))

    reaching = trial.leading_to(ROOT)
    joined = [sub_issue for sub_issue in new if sub_issue.id in reaching]
    ids = {id_: id_ for id_ in (ROOT, *cig.by_id)}
    ids |= {sub_issue.id: f"S{number}" for number, sub_issue in enumerate(joined, first_number)}
    return replace(
        cig,
        sub_issues=(*cig.sub_issues, *(replace(new, id=ids[new.id]) for new in joined)),
        edges=tuple(
            replace(edge, cause=ids[edge.cause], effect=ids[edge.effect])
            for edge in trial.edges
            if edge.cause in ids and edge.effect in ids
        ),
    )


def _with_edge(
    edges: tuple[CausalEdge, ...], new: CausalEdge, author: str
) -> tuple[CausalEdge, ...]:
    by_ends = {(edge.cause, edge.effect): edge for edge in edges}
    ends = (new.cause, new.effect)
    edge = by_ends.get(ends) or CausalEdge(*ends, new.estimate, added_by=author)
    by_ends[ends] = replace(edge, estimate=new.estimate, estimate_by=author)
    return tuple(by_ends.values())


def _revised(mapping: Mapping, proposal: Proposal, author: str) -> Mapping:
    id_ = mapping.vertex.id
    if id_ in proposal.roles:
        mapping = mapping.with_role(proposal.roles[id_], author)
    if id_ in proposal.scores:
        return replace(mapping, score=proposal.scores[id_], score_by=author)
    return mapping


def _best_leads(leads: tuple[Lead, ...]) -> tuple[Lead, ...]:
    newest = {(lead.vertex.id, lead.via): lead for lead in leads}
    return tuple(sorted(newest.values(), key=lambda lead: -lead.score)[:MOST_LEADS])
