"""Starts an exploration, and applies commands to it."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TypeVar

from core.cig import loop
from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.cig.loop import Limits
from core.cig.proposal import Case, Reasoner
from core.debugging.session import DebugSession, debug_session_of
from core.errors import UserError
from core.evidence.collection import EvidenceStore, LoadedEvidence
from core.exploration import commands
from core.exploration.apply import check_author
from core.exploration.branches import line_through, line_to
from core.exploration.commands import Command, ReasonerCommand
from core.exploration.steps import (
    Change,
    Draft,
    Exploration,
    Marker,
    Snapshot,
    Step,
    StepKind,
    title_for,
)
from core.progress import Progress, silent
from core.rdfs.graph import Rdfs
from core.reasoners.offline.reasoner import OfflineReasoner
from core.reasoners.spending import ModelCall, Usage, total_of
from core.reasoners.transcript import Transcript
from service.exploring import drafting, editing, labelling, new_code
from service.exploring.landing import PendingStep
from service.inputs.issues import clean_issue
from service.repositories.edits import Watcher, watcher_of
from service.workspace import Workspace

OFFLINE_REASONER = OfflineReasoner()
_Kept = TypeVar("_Kept")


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
    issue = clean_issue(issue)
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
class Explorer:
    """A pointer to one step. A command there adds a step, and gives a pointer to that one."""

    workspace: Workspace
    exploration: Exploration
    step: Step | None  # none until the first is made

    @property
    def cig(self) -> Cig:
        return self.step.cig if self.step else Cig()

    @property
    def number(self) -> int | None:
        return self.step.number if self.step else None

    @property
    def snapshot(self) -> Snapshot:
        return self.step.snapshot if self.step else self.exploration.snapshot

    @property
    def iterations(self) -> int:
        return self.step.iterations if self.step else 0

    @property
    def markers(self) -> list[Marker]:
        """Of all the exploration's steps, whichever branch they are on."""
        return self.workspace.explorations.markers(self.exploration.id)

    @property
    def line(self) -> list[Marker]:
        """From step 0 to this one."""
        return line_to(self.markers, self.step.number) if self.step else []

    @property
    def model_calls(self) -> list[ModelCall]:
        """All that were made for the exploration, whether or not a step came of them."""
        return self.workspace.ledger.calls(self.exploration.id)

    @property
    def spent(self) -> Usage:
        return total_of(self.model_calls)

    @property
    def draft(self) -> Draft | None:
        """The unfinished work on this step, or a proposal that waits on top of edits."""
        return self.workspace.explorations.draft(self.exploration.id, self.number)

    @property
    def next_command(self) -> ReasonerCommand | None:
        """None when the queue is empty."""
        has_searched = any(marker.kind is StepKind.SEARCH for marker in self.line)
        return loop.next_command(self.step if has_searched else None)

    @property
    def newest(self) -> int | None:
        """The number of the step that was added last, by anyone."""
        return self.workspace.explorations.newest(self.exploration.id)

    @property
    def is_running(self) -> bool:
        """Whether a reasoner is at work on the exploration, in this process or another."""
        return self.workspace.activity.is_running(self.exploration.id)

    @property
    def sharing(self) -> bool | None:
        """Whether it is shared; none if that is someone else's to say."""
        return self.workspace.explorations.sharing(self.exploration.id)

    @property
    def watcher(self) -> Watcher:
        """Tells whether the files have been edited since this step's snapshot."""
        return watcher_of(self.workspace.repositories, self.snapshot)

    def check_access(self) -> None:
        """A pointer outlives its exploration, and the owner's leave to see that."""
        self.workspace.explorations.get(self.exploration.id)

    def at(self, number: int | None) -> "Explorer":
        store = self.workspace.explorations
        return replace(
            self, step=None if number is None else store.step(self.exploration.id, number)
        )

    def at_tip(self) -> "Explorer":
        """At the end of this branch."""
        markers = self.markers
        tip = line_through(markers, self.number or 0)[-1].number if markers else None
        return self if tip == self.number else self.at(tip)

    def after_edits(self, since: int | None) -> "Explorer":
        """Past the edits that have been made from here, of those newer than step `since`."""
        reached = self.number
        for marker in [] if since is None else self.markers[since + 1 :]:
            is_edit = marker.author == PERSON and marker.kind is not StepKind.NEW_SNAPSHOT
            if marker.parent == reached and is_edit:
                reached = marker.number
        return self if reached == self.number else self.at(reached)

    def rdfs(self, progress: Progress = silent) -> Rdfs:
        return self.workspace.repositories.reopen(self.snapshot, progress)

    def kept(self, digest: str, kind: type[_Kept]) -> _Kept:
        found: _Kept = self.workspace.explorations.evidence(self.exploration.id, digest, kind)
        return found

    @cached_property
    def opened(self) -> LoadedEvidence:
        """Its runs, and the changes since its good version."""
        return self.cig.evidence.opened(self.kept)

    @cached_property
    def debug_session(self) -> DebugSession | None:
        """The questions about its recording, if it has one."""
        return debug_session_of(self.cig, self.kept)

    def case(
        self, cig: Cig, progress: Progress = silent, kept: EvidenceStore | None = None
    ) -> Case:
        """What a reasoner is given, had this step that CIG."""
        repositories, issue = self.workspace.repositories, self.exploration.issue
        opened = cig.evidence.opened(kept or self.kept)
        relevance, evidence = repositories.relevance(
            self.rdfs(progress), issue, cig.evidence, opened
        )
        return Case(
            issue, relevance, replace(cig, evidence=evidence), Transcript(progress=progress)
        )

    def apply(
        self,
        command: Command,
        reasoner: Reasoner = OFFLINE_REASONER,
        progress: Progress = silent,
        token: str | None = None,
    ) -> "Explorer":
        """The one way to change an exploration. Repeated with the same token, it adds nothing."""
        check_author(command)
        if token and (done := self.workspace.explorations.step_made_by(self.exploration.id, token)):
            return replace(self, step=done)
        if isinstance(command, commands.Label):
            return labelling.labelled(self, command)
        if isinstance(command, commands.ChangeSource):
            landing = new_code.gone_on(self, command, progress)
        elif isinstance(command, commands.Undo):
            landing = self._undone(command)
        elif isinstance(command, commands.Edit):
            landing = new_code.in_current_code(editing.edited(self, command, progress))
        else:
            landing = drafting.drafted(self, command, reasoner, progress)
        return replace(self, step=landing.save(token or new_token())) if landing else self

    def _undone(self, command: commands.Undo) -> PendingStep:
        """It is a step of its own, so that the newest step, which others go by, is without it."""
        undone = next((it for it in self.line[1:] if it.number == command.step), None)
        if undone is None:
            raise UserError(f"Step {command.step} cannot be undone from here.")
        before = self.at(undone.parent)
        who = "in which you" if undone.author == PERSON else "which"
        summary = f"undid step {undone.number}, {who} {undone.summary}"
        change = Change(StepKind.UNDO, summary, before.cig, command=command)
        return PendingStep(before, before.snapshot, lambda _: change)

    def run(
        self, limits: Limits, reasoner: Reasoner = OFFLINE_REASONER, progress: Progress = silent
    ) -> Iterator[tuple["Explorer", str | None]]:
        """Each step of a run, with the reason why the run ends there, if it does."""

        def take(here: Explorer, command: ReasonerCommand) -> Explorer:
            return here.apply(command, reasoner, progress)

        with self.workspace.activity.running(self.exploration.id):
            yield from loop.run(self, limits, take, lambda: self.model_calls, Explorer.at_tip)
