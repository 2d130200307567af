"""Starts an exploration, and applies commands to it."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import assert_never

from core.cig import loop
from core.cig.graph import Cig
from core.cig.iteration import Reasoner
from core.errors import UserError
from core.exploration import commands
from core.exploration.apply_edit import check_author
from core.exploration.branches import branch_of
from core.exploration.commands import Command, ReasonerCommand
from core.exploration.steps import (
    Change,
    Exploration,
    stop_at,
    title_for,
)
from core.progress import Progress, silent
from core.reasoners.offline.reasoner import OfflineReasoner
from core.reasoners.spending import Limits, minimum_spent
from service.exploring import drafts, edits, first_matches, source_change
from service.exploring.cursor import Cursor
from service.exploring.stored_code import OvertakenError, PendingStep
from service.workspace import Workspace

OFFLINE_REASONER = OfflineReasoner()


def new_token() -> str:
    return secrets.token_hex(8)


def new_id() -> str:
    return secrets.token_hex(4)


def start(
    workspace: Workspace,
    source: str,
    issue: str,
    progress: Progress = silent,
    rev: str | None = None,
    evidence: Sequence[commands.AddEvidence] = (),
) -> "Explorer":
    """Indexes the source and saves a new exploration, ready for its symptom search."""
    from service.inputs.issues import clean_issue, mask_issue  # late, as its patterns are slow

    issue = mask_issue(clean_issue(issue), evidence, is_visitors=bool(workspace.visitor))
    explorations = workspace.explorations
    snapshot, _ = workspace.repositories.open(source, progress, rev)
    exploration = Exploration(new_id(), title_for(issue), issue, snapshot, datetime.now(UTC))
    explorations.create(exploration)
    explorer = Explorer(workspace, exploration, None)
    try:
        for command in evidence:
            explorer = explorer.apply(command, progress=progress)
    except BaseException:
        explorations.delete(exploration.id)
        raise
    return explorer


def resume(workspace: Workspace, id_: str, number: int | None = None) -> "Explorer":
    """At the given step, or else at the newest."""
    store = workspace.explorations
    exploration = store.get(id_.strip())
    step = store.head(exploration.id) if number is None else store.step(exploration.id, number)
    return Explorer(workspace, exploration, step)


@dataclass(frozen=True)
class Explorer(Cursor):
    """A command adds a step after this one, and gives the explorer at the new step."""

    def apply(
        self,
        command: Command,
        reasoner: Reasoner = OFFLINE_REASONER,
        progress: Progress = silent,
        token: str | None = None,
    ) -> "Explorer":
        """The one way to change an exploration. Repeated with the same token, it adds nothing."""
        check_author(command)
        if token and (
            done := self.workspace.explorations.step_for_token(self.exploration.id, token)
        ):
            return replace(self, step=done)
        if isinstance(command, commands.Label):
            _label(self, command)
            return replace(self, exploration=self.workspace.explorations.get(self.exploration.id))
        if isinstance(command, commands.Edit | commands.Undo):
            return self._save(self.past_background_steps, partial(_edit, command, progress), token)
        if isinstance(command, commands.ChangeSource):
            pending = source_change.change_source(self.past_background_steps(), command, progress)
        elif isinstance(command, commands.ListMatches):
            pending = first_matches.list_matches(self, command, progress)
        else:
            is_new = isinstance(command, ReasonerCommand) and self.draft is None
            here = self.past_background_steps() if is_new else self
            pending = drafts.advance_draft(here, command, reasoner, progress)
        return replace(self, step=pending.save(token or new_token())) if pending else self

    def apply_to_newest(self, command: commands.Edit, progress: Progress = silent) -> "Explorer":
        """For work that goes on while the person answers. It follows them, and starts no branch."""

        def in_background(here: Cursor) -> PendingStep:
            pending = _edit(command, progress, here)

            def change(first_number: int) -> Change:
                made = pending.change(first_number)
                return replace(made, kind=made.kind.in_background)

            return replace(pending, change=change)

        return self._save(lambda: self.at(self.newest), in_background, None)

    def _save(
        self, parent: Callable[[], Cursor], make: Callable[[Cursor], PendingStep], token: str | None
    ) -> "Explorer":
        """If another step is added meanwhile, this one's parent is looked for again."""
        pending, start = None, None
        while True:
            newest, here = self.newest, parent()
            if pending is None or here.number != start:
                pending, start = make(here), here.number
            with suppress(OvertakenError):
                step = pending.save(token or new_token(), 0 if newest is None else newest + 1)
                return replace(self, step=step)

    def run(
        self, limits: Limits, reasoner: Reasoner = OFFLINE_REASONER, progress: Progress = silent
    ) -> Iterator[tuple["Explorer", str | None]]:
        """Each step of the loop, with the reason why it ends there, if it does."""
        stepper = _Stepper(self, limits, reasoner, progress, {it.id for it in self.model_calls})
        with self.workspace.activity.running(self.exploration.id):
            for reason in loop.run(stepper):
                yield stepper.here, reason
                stepper.here = stepper.here.at_tip()  # past what others have added meanwhile


@dataclass
class _Stepper:
    """Saves each step of the loop."""

    here: Explorer
    limits: Limits
    reasoner: Reasoner
    progress: Progress
    earlier_calls: set[str]  # which do not count against this loop's budget

    @property
    def cig(self) -> Cig:
        return self.here.cig

    @property
    def has_searched(self) -> bool:
        return self.here.has_searched

    def search(self) -> bool:
        return self._step(commands.Search())

    def iterate(self) -> bool:
        return self._step(commands.Expand())

    def stop(self) -> loop.Stop | None:
        return stop_at(self.here.step) if self.here.step else None

    def limit_reached(self) -> str | None:
        spent = minimum_spent(it for it in self.here.model_calls if it.id not in self.earlier_calls)
        return self.limits.reached(self.here.iterations, spent)

    def _step(self, command: ReasonerCommand) -> bool:
        before, self.here = self.here, self.here.apply(command, self.reasoner, self.progress)
        return self.here.step is not before.step


def _edit(command: commands.Edit | commands.Undo, progress: Progress, here: Cursor) -> PendingStep:
    if isinstance(command, commands.Undo):
        return edits.undo(here, command)
    return source_change.in_current_code(edits.edit(here, command, progress))


def _label(here: Cursor, command: commands.Label) -> None:
    """These commands describe an exploration or a step, and make no step themselves."""
    store, id_ = here.workspace.explorations, here.exploration.id
    match command:
        case commands.Note(text):
            store.annotate(id_, _number(here), note=text.strip())
        case commands.NameBranch(name):
            first = branch_of(here.markers, _number(here)).first
            store.annotate(id_, first.number, branch_name=name.strip())
        case commands.Rename(title):
            store.rename(id_, title)
        case commands.AttachFix(patch):
            store.attach_fix(id_, patch or "", {} if patch is None else _changed_by(here, patch))
        case commands.SetReview(on):
            store.set_review(id_, on)
        case commands.Share(shared):
            store.share(id_, shared)
        case _:
            assert_never(command)


def _number(here: Cursor) -> int:
    if here.number is None:
        raise UserError("This exploration has no step yet. Let it search for symptoms first.")
    return here.number


def _changed_by(here: Cursor, patch: str) -> dict[str, tuple[str, ...]]:
    from core.evaluation.ground_truth import (
        true_locations,  # late, as no other command reads a patch
    )

    truth = true_locations(patch, here.rdfs())
    if not truth.files:
        raise UserError("That patch changes none of the indexed code. Attach the fix itself.")
    return truth.levels
