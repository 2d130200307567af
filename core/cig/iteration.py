"""One iteration, in its four parts: choose, observe, propose, merge.

A symptom search takes the same path, with nothing chosen and nothing observed.
"""

from dataclasses import replace
from time import perf_counter

import networkx as nx

from core.cig.graph import ROOT, CausalEdge, Cig, Lead, Status, SubIssue
from core.cig.neighbourhood import neighbours
from core.cig.proposal import Case, Observation, Proposal, Reasoner
from core.cig.steps import Change, Draft, Kind
from core.cig.summaries import summary_of
from core.errors import UserError

DEFAULT_ITERATIONS = 20
# A hub with thousands of users must not flood a prompt or a picture.
MOST_OBSERVED = 24
MOST_LEADS = 150


def advance(case: Case, reasoner: Reasoner, chosen: str | None) -> Change:
    """The last three parts with no pause between them, where there is only one branch."""
    draft = Draft(reasoner.name, chosen, observe(case, chosen) if chosen else None)
    return merge(case.cig, propose(case, draft, reasoner), len(case.cig.sub_issues) + 1)


def choose(cig: Cig, out_of_turn: str | None = None) -> str:
    """The unexpanded sub-issue with the highest Ψ, unless the person names another."""
    if out_of_turn is None:
        if not cig.queue:
            raise UserError("The queue is empty. Search again, or restore a pruned sub-issue.")
        return cig.queue[0]
    if cig.status(out_of_turn) in (Status.PRUNED, Status.CUT_OFF):
        raise UserError(f"{out_of_turn} is not live. Restore what was pruned, then expand it.")
    return out_of_turn


def observe(case: Case, chosen: str) -> Observation:
    """The one-hop neighbours of φ(chosen), less the vertices already mapped or ruled out."""
    cig = case.cig
    present = [id_ for id_ in cig[chosen].vertices if id_ in case.rdfs]
    fresh = [
        neighbour
        for neighbour in neighbours(case.relevance, present)
        if neighbour.vertex.id not in cig.mapped and neighbour.vertex.id not in cig.ruled_out
    ]
    return Observation(tuple(fresh[:MOST_OBSERVED]), len(fresh[MOST_OBSERVED:]))


def propose(case: Case, draft: Draft, reasoner: Reasoner) -> Draft:
    started = perf_counter()
    if draft.chosen is None:
        proposal = reasoner.search(case)
    elif draft.observation and draft.observation.neighbours:
        proposal = reasoner.propose(case, case.cig[draft.chosen], draft.observation)
    else:
        proposal = Proposal()
    # Replies that were saved earlier came at once this time, but took their time then.
    seconds = perf_counter() - started + sum(exchange.seconds for exchange in draft.exchanges)
    exchanges = tuple(case.transcript.exchanges)
    return replace(draft, proposal=proposal, exchanges=exchanges, pending=None, seconds=seconds)


def merge(cig: Cig, draft: Draft, first_number: int) -> Change:
    """Adds the proposal. New sub-issues count from `first_number`, which no branch has used."""
    assert draft.proposal is not None
    proposal = draft.proposal
    grown = _grown(cig, proposal, first_number)
    sub_issues = tuple(
        _revised(cig, sub_issue, proposal, draft.chosen) for sub_issue in grown.sub_issues
    )
    added = tuple(sub_issue.id for sub_issue in sub_issues[len(cig.sub_issues) :])
    after = replace(grown, sub_issues=sub_issues, leads=_best(cig.leads + proposal.leads))
    return Change(
        kind=Kind.SEARCH if draft.chosen is None else Kind.ITERATION,
        summary=summary_of(cig, draft, [after[id_] for id_ in added]),
        cig=after,
        author=draft.reasoner,
        subject=draft.chosen,
        queue=tuple((id_, cig.influence(id_)) for id_ in cig.queue) if draft.chosen else (),
        observation=draft.observation,
        added=added,
        reasoning=proposal.reasoning,
        exchanges=draft.exchanges,
        seconds=draft.seconds,
    )


def _grown(cig: Cig, proposal: Proposal, first_number: int) -> Cig:
    """Whatever was proposed, the graph stays acyclic and each new sub-issue reaches the issue."""
    new = [
        replace(sub_issue, mappings=kept)
        for sub_issue in proposal.sub_issues
        if (kept := tuple(m for m in sub_issue.mappings if m.vertex.id not in cig.pruned_code))
    ]
    trial = replace(cig, sub_issues=(*cig.sub_issues, *new))
    usable = cig.live | {sub_issue.id for sub_issue in new}
    for edge in proposal.edges:
        is_usable = edge.cause != ROOT and {edge.cause, edge.effect} <= usable
        if is_usable and not trial.would_cycle(edge.cause, edge.effect):
            trial = replace(trial, edges=_with_edge(trial.edges, edge))

    reaching = nx.ancestors(trial.digraph, ROOT)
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


def _with_edge(edges: tuple[CausalEdge, ...], new: CausalEdge) -> tuple[CausalEdge, ...]:
    by_ends = {(edge.cause, edge.effect): edge for edge in edges}
    ends = (new.cause, new.effect)
    by_ends[ends] = replace(by_ends.get(ends, new), estimate=new.estimate)
    return tuple(by_ends.values())


def _revised(cig: Cig, sub_issue: SubIssue, proposal: Proposal, chosen: str | None) -> SubIssue:
    roles = proposal.roles | {vertex: verdict.role for vertex, verdict in cig.verdicts.items()}
    mappings = tuple(
        replace(
            m, role=roles.get(m.vertex.id, m.role), score=proposal.scores.get(m.vertex.id, m.score)
        )
        for m in sub_issue.mappings
    )
    if sub_issue.id == chosen:
        text = sub_issue.text if sub_issue.reworded else proposal.restated or sub_issue.text
        sub_issue = replace(sub_issue, text=text, expanded=True)
    return replace(sub_issue, mappings=mappings)


def _best(leads: tuple[Lead, ...]) -> tuple[Lead, ...]:
    newest = {(lead.vertex.id, lead.via): lead for lead in leads}
    return tuple(sorted(newest.values(), key=lambda lead: -lead.score)[:MOST_LEADS])
