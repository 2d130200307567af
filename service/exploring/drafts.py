"""Carries a search or an iteration through its parts. Between them it is saved as a draft."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar, assert_never

import msgspec

from core.cig.authors import AS_PAPER, OFFLINE, PERSON
from core.cig.graph import ROOT, Cig
from core.cig.iteration import Reasoner, choose, observe
from core.cig.ranking import rank
from core.errors import UserError
from core.exploration import commands
from core.exploration.commands import Command, DraftCommand, ReasonerCommand
from core.exploration.drafts import (
    apply_review,
    merge_draft,
    reason_not_to_accept,
    with_proposal,
    without_unticked,
)
from core.exploration.steps import Change, Draft
from core.progress import Progress, silent
from core.reasoners.spending import ModelCall
from core.reasoners.transcript import Exchange, ReplyNeededError, Transcript
from service.exploring.cursor import Cursor
from service.exploring.source_change import up_to_date
from service.exploring.stored_code import PendingStep
from service.reasoner_choice import Choice, ReasonerKind
from service.repositories.snapshots import SnapshotGoneError

_Here = TypeVar("_Here", bound=Cursor)


def advance_draft(
    here: Cursor,
    command: ReasonerCommand | DraftCommand,
    reasoner: Reasoner,
    progress: Progress,
) -> PendingStep | None:
    """None where it stops as a draft."""
    if (
        isinstance(command, ReasonerCommand | commands.Observe)
        and (held := here.draft)
        and held.proposal
    ):
        if isinstance(command, ReasonerCommand) and command.review:  # a repeated click on Step
            return None
        raise UserError("A proposal waits for review. Accept or discard it in the app first.")
    match command:
        case commands.Search() | commands.Expand():
            return _run_reasoner(here, command, reasoner, progress)
        case commands.Observe(sub_issue):
            chosen = choose(here.cig, sub_issue)
            _save(here, Draft(PERSON, chosen, observe(here.case(here.cig, progress), chosen)))
        case commands.Reply():
            return _take_reply(here, command, progress)
        case commands.Propose():
            return _take_proposal(here, command, progress)
        case commands.Untick(rejected, with_revisions):
            acceptance = commands.Accept(rejected, with_revisions)
            here.workspace.explorations.save_acceptance(
                here.exploration.id, here.number, acceptance
            )
        case commands.Accept():
            if (draft := here.draft) is None or draft.proposal is None:
                raise UserError("That proposal has been accepted or discarded already.")
            if reason := reason_not_to_accept(here.cig, draft):
                raise UserError(reason)
            return PendingStep(
                here, here.snapshot, partial(_accept, here, draft, command, progress)
            )
        case commands.Discard():
            here.check_access()
            here.workspace.explorations.drop_draft(here.exploration.id, here.number)
        case _:
            assert_never(command)
    return None


def preview_accepted(here: _Here, draft: Draft, acceptance: commands.Accept) -> _Here:
    """This step as it would be with the proposal merged. Nothing is saved."""
    assert here.step is not None
    first = here.workspace.explorations.next_sub_issue(here.exploration.id)
    change = _accept(here, draft, acceptance, silent, first)
    return replace(here, step=replace(here.step, change=change, ranking=rank(change.cig)))


def on_top_of_edits(here: Cursor, draft: Draft) -> Draft:
    """The draft, without the parts of its proposal that later edits have outdated."""
    assert draft.proposal is not None
    if not _is_edited_since(here, draft):
        return draft
    proposal = replace(draft.proposal, is_settled=False)
    if draft.reasoner == OFFLINE:  # whose revisions follow from the evidence as it was
        edges = (it for it in proposal.edges if not here.cig.has_edge(it.cause, it.effect))
        proposal = replace(proposal, scores={}, edges=tuple(edges))
    return replace(draft, proposal=proposal)


def _is_edited_since(here: Cursor, draft: Draft) -> bool:
    return here.number is not None and here.number >= draft.since


def _accept(
    here: Cursor, draft: Draft, acceptance: commands.Accept, progress: Progress, first: int
) -> Change:
    draft = on_top_of_edits(here, draft)
    assert draft.proposal is not None
    proposal = apply_review(draft.proposal, acceptance.rejected, acceptance.with_revisions)
    change = replace(
        merge_draft(here.cig, replace(draft, proposal=proposal), first), command=acceptance
    )
    if _is_edited_since(here, draft):
        with suppress(SnapshotGoneError):  # the scores then follow at the next iteration
            return up_to_date(here, change, first, progress)
    return change


def _next_number(newest: int | None) -> int:
    return 0 if newest is None else newest + 1


def _take_reply(here: Cursor, command: commands.Reply, progress: Progress) -> PendingStep | None:
    from core.reasoners.channel import NoUsableReplyError
    from core.reasoners.paste import read_pasted_reply

    draft = here.draft
    if draft is None or draft.pending is None or draft.pending.text != command.prompt:
        raise UserError("That prompt has been answered or discarded already.")
    exchange = read_pasted_reply(draft.pending, command.reply, _last_exchange(here, draft))
    _save(here, replace(draft, exchanges=(*draft.exchanges, exchange), pending=None))
    call = ModelCall(draft.reasoner, exchange.prompt.title, exchange.usage)
    here.workspace.ledger.enter(here.exploration.id, call)
    reasoner = Choice(ReasonerKind.PASTE, as_paper=draft.reasoner.endswith(AS_PAPER)).reasoner()
    try:
        return _run_reasoner(here, draft.command, reasoner, progress)
    except NoUsableReplyError:  # only the person gives up, so the first prompt waits again
        return _run_reasoner(here, draft.command, reasoner, progress)


def _last_exchange(here: Cursor, draft: Draft) -> Exchange | None:
    if draft.exchanges:
        return draft.exchanges[-1]
    made = (here.at(it.number).step for it in reversed(here.line) if it.author == draft.reasoner)
    return next((it.change.exchanges[-1] for it in made if it and it.change.exchanges), None)


def _take_proposal(
    here: Cursor, command: commands.Propose, progress: Progress
) -> PendingStep | None:
    from core.reasoners.agents.proposals import read_proposal

    newest, case, is_held = here.newest, here.case(here.cig, progress), here.exploration.review
    if is_held and (begun := here.draft) and (begun.proposal or begun.exchanges or begun.pending):
        raise UserError("Other work waits for the person at this step. Propose once it is settled.")
    chosen = None if command.sub_issue == ROOT else choose(here.cig, command.sub_issue)
    observation = observe(case, chosen) if chosen else None
    proposal, exchange = read_proposal(
        case, command.author, chosen or ROOT, observation, command.findings
    )
    draft = Draft(command.author, chosen, observation, proposal, (exchange,), reviewed=is_held)
    if is_held:
        _save(here, replace(draft, since=_next_number(newest)))
        return None
    edited = here.after_edits(newest)
    on = edited if chosen is None or chosen in edited.cig.by_id else here
    made = msgspec.structs.replace(draft.command, author=command.author)
    return _pending_merge(on, case.cig if on is here else on.cig, draft, made)


def _run_reasoner(
    here: Cursor, command: ReasonerCommand, reasoner: Reasoner, progress: Progress
) -> PendingStep | None:
    draft, without = Draft(reasoner.name, None, reviewed=command.review), tuple[str, ...]()
    if isinstance(command, commands.Expand):
        chosen, without = choose(here.cig, command.sub_issue), command.without
        draft = replace(draft, chosen=chosen)
    newest, case = here.newest, here.case(here.cig, progress)

    # Work that was cut short goes on from its draft, whichever tab or process began it.
    if (saved := here.draft) and saved.chosen == draft.chosen:
        exchanges = saved.exchanges if saved.reasoner == draft.reasoner else ()
        draft = replace(draft, observation=saved.observation, exchanges=exchanges)
    if draft.chosen:
        observation = draft.observation or observe(case, draft.chosen)
        draft = replace(draft, observation=without_unticked(observation, without))
    is_slow = reasoner.name != OFFLINE  # the offline reasoner is quicker than saving a draft
    if is_slow:
        _save(here, draft)

    def keep(exchanges: tuple[Exchange, ...]) -> None:
        _save(here, replace(draft, exchanges=exchanges))

    record_call = partial(here.workspace.ledger.enter, here.exploration.id)
    transcript = Transcript(list(draft.exchanges), keep, progress, record_call)
    try:
        with here.workspace.activity.running(here.exploration.id) if is_slow else nullcontext():
            proposed = with_proposal(case, draft, reasoner, transcript)
    except ReplyNeededError as needed:
        _save(here, replace(draft, exchanges=tuple(transcript.exchanges), pending=needed.prompt))
        return None
    if draft.reviewed:
        _save(here, replace(proposed, since=_next_number(newest)))
        return None
    # What the person did while the reasoner was thinking must not be left on a side branch.
    edited = here.after_edits(newest)
    if edited is not here and (draft.chosen is None or draft.chosen in edited.cig.by_id):
        here.workspace.explorations.drop_draft(here.exploration.id, here.number)
        return _pending_merge(edited, edited.cig, proposed, command)
    return _pending_merge(here, case.cig, proposed, command)


def _pending_merge(on: Cursor, cig: Cig, draft: Draft, command: Command) -> PendingStep:
    return PendingStep(
        on, on.snapshot, lambda first: replace(merge_draft(cig, draft, first), command=command)
    )


def _save(here: Cursor, draft: Draft) -> None:
    here.workspace.explorations.save_draft(here.exploration.id, here.number, draft)
