"""One iteration, in its four parts: choose, observe, propose, merge.

A symptom search takes the same path, with nothing chosen and nothing observed.
"""

from dataclasses import replace
from time import perf_counter

from core.cig.graph import Cig, Status
from core.cig.merge import merge_proposal
from core.cig.neighbourhood import Neighbour, neighbours, with_calls
from core.cig.proposal import Case, Observation, Proposal, Reasoner
from core.errors import UserError
from core.exploration.drafts import summary_of
from core.exploration.steps import Change, Draft, StepKind

# A hub with thousands of users must not flood a prompt or a picture.
MOST_OBSERVED = 24


def advance(case: Case, reasoner: Reasoner, chosen: str | None) -> Change:
    """The last three parts with no pause between them, where there is only one branch."""
    draft = Draft(reasoner.name, chosen, observe(case, chosen) if chosen else None)
    return merge_draft(case.cig, propose(case, draft, reasoner), len(case.cig.sub_issues) + 1)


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
    fresh = fresh_neighbours(case, chosen)
    return Observation(tuple(fresh[:MOST_OBSERVED]), len(fresh[MOST_OBSERVED:]))


def fresh_neighbours(case: Case, chosen: str) -> list[Neighbour]:
    """The one-hop neighbours of φ(chosen), less the vertices already mapped or ruled out."""
    cig = case.cig
    present = [id_ for id_ in cig[chosen].vertices if id_ in case.rdfs]
    relevance, settled = case.relevance, cig.mapped.keys() | cig.ruled_out
    around = with_calls(neighbours(relevance, present), present, relevance.runs, relevance.score)
    return [
        replace(neighbour, vertex=case.rdfs[id_])  # a run may be of the code as it was
        for neighbour in around
        if (id_ := neighbour.vertex.id) not in settled and id_ in case.rdfs
    ]


def propose(case: Case, draft: Draft, reasoner: Reasoner) -> Draft:
    started = perf_counter()
    activity = f"Expanding {draft.chosen}" if draft.chosen else "Searching for symptoms"
    case.transcript.progress(activity, None)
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


def merge_draft(cig: Cig, draft: Draft, first_number: int) -> Change:
    assert draft.proposal is not None
    proposal = draft.proposal
    after = merge_proposal(cig, proposal, draft.reasoner, first_number, draft.chosen)
    added = tuple(id_ for id_ in after.by_id if id_ not in cig.by_id)
    return Change(
        kind=StepKind.SEARCH if draft.chosen is None else StepKind.ITERATION,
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
        is_settled=proposal.is_settled,
    )
