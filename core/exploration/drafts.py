"""Carries a draft to the change that it makes, with the review that a person may give it."""

from collections.abc import Collection
from dataclasses import replace
from time import perf_counter

from core.cig.graph import ROOT, Cig, Role, SubIssue, node_name
from core.cig.iteration import Case, Observation, Proposal, Reasoner, propose
from core.cig.merge import merge_proposal
from core.cig.roles import assign_roles
from core.debugging.derived_edges import with_derived_edges
from core.exploration.steps import Change, Draft, StepKind
from core.reasoners.transcript import Transcript, UsesModel
from core.text import counted, listed, score_in_words

NOTABLE = 0.02  # the least change in a score that is worth a line


def with_proposal(case: Case, draft: Draft, reasoner: Reasoner, transcript: Transcript) -> Draft:
    started = perf_counter()
    activity = f"Expanding {draft.chosen}" if draft.chosen else "Searching for symptoms"
    transcript.progress(activity, None)
    if isinstance(reasoner, UsesModel):
        reasoner = reasoner.with_transcript(transcript)
    proposal = propose(case, reasoner, draft.chosen, draft.observation)
    # Replies that were saved earlier came at once this time, but took their time then.
    seconds = perf_counter() - started + sum(exchange.seconds for exchange in draft.exchanges)
    exchanges = tuple(transcript.exchanges)
    return replace(draft, proposal=proposal, exchanges=exchanges, pending=None, seconds=seconds)


def merge_draft(cig: Cig, draft: Draft, first_number: int) -> Change:
    assert draft.proposal is not None
    proposal = draft.proposal
    after = _graph_after(cig, draft, first_number)
    added = tuple(id_ for id_ in after.by_id if id_ not in cig.by_id)
    return Change(
        kind=StepKind.SEARCH if draft.chosen is None else StepKind.ITERATION,
        summary=_summary(cig, draft, [after[id_] for id_ in added]),
        cig=after,
        author=draft.reasoner,
        subject=draft.chosen,
        queue=tuple((id_, cig.influence(id_)) for id_ in cig.queue) if draft.chosen else (),
        observation=draft.observation,
        added=added,
        reasoning=proposal.reasoning,
        exchanges=draft.exchanges,
        seconds=draft.seconds,
        is_settled=proposal.is_settled,
    )


def without_unticked(observation: Observation, vertices: Collection[str]) -> Observation:
    ids = [neighbour.vertex.id for neighbour in observation.neighbours]
    return replace(
        observation,
        neighbours=tuple(n for n in observation.neighbours if n.vertex.id not in vertices),
        unticked=(*observation.unticked, *(id_ for id_ in ids if id_ in vertices)),
    )


def apply_review(
    proposal: Proposal, rejected: Collection[str], accepts_revisions: bool
) -> Proposal:
    """A rejected sub-issue arrives pruned: the reasoner is told, and it can be restored."""
    sub_issues = tuple(replace(x, pruned=x.id in rejected) for x in proposal.sub_issues)
    if accepts_revisions:
        return replace(
            proposal, sub_issues=sub_issues, is_settled=proposal.is_settled and not rejected
        )
    new = {x.id for x in sub_issues}
    new_code = {vertex for x in sub_issues for vertex in x.vertices}
    return replace(
        proposal,
        sub_issues=sub_issues,
        edges=tuple(edge for edge in proposal.edges if edge.cause in new),
        roles={id_: role for id_, role in proposal.roles.items() if id_ in new_code},
        scores={},
        restated="",
        citations={},
        is_settled=False,
    )


def reason_not_to_accept(cig: Cig, draft: Draft) -> str | None:
    """Why the proposal cannot be accepted, after the edits that were made while it waited."""
    if draft.chosen is None or draft.chosen in cig.live:
        return None
    if draft.chosen in cig.by_id:
        return f"{draft.chosen} is no longer live. Restore what was pruned, or discard its causes."
    return (
        f"{draft.chosen} is no longer in the graph. Go back to where it is, or discard its causes."
    )


def pending_ids(proposal: Proposal, change: Change) -> dict[str, str]:
    """For each proposed sub-issue that the merge keeps, the id that it gets there."""
    ids, added = {}, [change.cig[id_] for id_ in change.added]
    for x in proposal.sub_issues:  # which the merge keeps in their order
        if added and added[0].text == x.text and set(added[0].vertices) <= set(x.vertices):
            ids[x.id] = added.pop(0).id
    return ids


def describe_revisions(cig: Cig, draft: Draft) -> list[str]:
    """What accepting would visibly change in the graph so far."""
    after = _graph_after(cig, draft, cig.unused_number)
    told = []
    for edge in (edge for edge in after.edges if edge.cause in cig.by_id):
        effect = edge.effect if edge.effect in (ROOT, *cig.by_id) else "a new one"
        if not cig.has_edge(edge.cause, edge.effect):
            told.append(f"{edge.cause} also causes {node_name(effect)}, with ψ {edge.psi:.2f}.")
        elif (psi := cig.edge(edge.cause, effect).psi) != edge.psi:
            told.append(f"ψ({edge.cause}, {effect}) goes from {psi:.2f} to {edge.psi:.2f}.")
    for edge in (edge for edge in after.edges if cig.has_edge(edge.cause, edge.effect)):
        if edge.basis is not cig.edge(edge.cause, edge.effect).basis:
            link = f"The link from {edge.cause} to {node_name(edge.effect)}"
            told.append(f"{link} becomes {edge.basis}.")
    for x in cig.live_sub_issues:
        for old, new in zip(x.mappings, after[x.id].mappings, strict=True):
            name = old.vertex.name
            if new.role is not old.role:
                told.append(
                    f"{name} {'leaves' if old.role is Role.CHANGE else 'joins'} the answer."
                )
            elif abs(new.score - old.score) >= NOTABLE and old.vertex.id not in cig.verdicts:
                was, now = score_in_words(old.score), score_in_words(new.score)
                if was != now:
                    told.append(f"The score of {name} goes from {was} to {now}.")
        if after[x.id].text != x.text:
            told.append(f"{x.id} reads “{after[x.id].text}”")
        if (cited := after[x.id].citation) and cited != x.citation:
            told.append(f"{x.id} cites {cited.path} of call {cited.call}.")
    return list(dict.fromkeys(told))


def _graph_after(cig: Cig, draft: Draft, first_number: int) -> Cig:
    assert draft.proposal is not None
    merged = merge_proposal(cig, draft.proposal, draft.reasoner, first_number, draft.chosen)
    derived = with_derived_edges(merged)
    return merged if derived is merged else assign_roles(derived)


def _summary(before: Cig, draft: Draft, added: list[SubIssue]) -> str:
    rejected = [sub_issue.id for sub_issue in added if sub_issue.pruned]
    review = f" You rejected {listed(rejected)}." if rejected else ""
    if draft.chosen is None or draft.observation is None:
        again = " again" if before.sub_issues else ""
        return f"searched{again} for the symptoms and found {len(added) or 'none'}.{review}"
    turn = "" if before.queue[:1] == [draft.chosen] else " out of turn"
    expanded = f"expanded {draft.chosen} (Ψ {before.influence(draft.chosen):.2f}){turn}"
    observed = {neighbour.vertex.id for neighbour in draft.observation.neighbours}
    if unticked := draft.observation.unticked:
        expanded += f" without the {len(unticked)} that you unticked"
    if not observed and not added:
        return f"{expanded}, which has no neighbours left to look at."
    kept = observed.intersection(id_ for sub_issue in added for id_ in sub_issue.vertices)
    left_out = draft.observation.left_out
    looked = f"the best {len(observed)} of " if left_out else ""
    looked += counted(len(observed) + left_out, "neighbour")
    others = [sub_issue.id for sub_issue in added if observed.isdisjoint(sub_issue.vertices)]
    also = f" It added {listed(others)} from further away." if others else ""
    return f"{expanded}, looked at {looked} and kept {len(kept) or 'none'}.{also}{review}"
