"""A read-only pointer to one step. `Explorer` adds the commands that change an exploration."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.cig.iteration import Case
from core.debugging.session import DebugSession, debug_session_of
from core.evidence.branch_evidence import LoadedEvidence
from core.evidence.item import Document, EvidenceStore
from core.exploration import commands
from core.exploration.branches import line_through, line_to
from core.exploration.commands import ReasonerCommand
from core.exploration.steps import (
    Draft,
    Exploration,
    Marker,
    Snapshot,
    Step,
    StepKind,
)
from core.progress import Progress, silent
from core.rdfs.graph import Rdfs
from core.reasoners.spending import ModelCall, Usage, total_usage
from service.repositories.folder_watcher import FolderWatcher, watcher_of
from service.workspace import Workspace


@dataclass(frozen=True)
class Cursor:
    """One step of a saved exploration, with all that can be read from there."""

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
        return total_usage(self.model_calls)

    @property
    def draft(self) -> Draft | None:
        """The unfinished work on this step, or a proposal that waits on top of edits."""
        return self.workspace.explorations.draft(self.exploration.id, self.number)

    @property
    def has_searched(self) -> bool:
        return any(marker.kind is StepKind.SEARCH for marker in self.line)

    @property
    def awaits_symptoms(self) -> bool:
        """Whether the graph is empty only because nobody has looked for the symptoms yet."""
        return not self.cig.sub_issues and not self.has_searched

    @property
    def next_command(self) -> ReasonerCommand | None:
        """None when the queue is empty."""
        if not self.has_searched:
            return commands.Search()
        return commands.Expand() if self.cig.queue else None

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
    def watcher(self) -> FolderWatcher:
        """Tells whether the files have been edited since this step's snapshot."""
        return watcher_of(self.workspace.repositories, self.snapshot)

    def check_access(self) -> None:
        """Raises if the exploration was deleted or is no longer shared."""
        self.workspace.explorations.get(self.exploration.id)

    def at(self, number: int | None) -> Self:
        store = self.workspace.explorations
        return replace(
            self, step=None if number is None else store.step(self.exploration.id, number)
        )

    def at_tip(self) -> Self:
        """At the end of this branch."""
        markers = self.markers
        tip = line_through(markers, self.number or 0)[-1].number if markers else None
        return self if tip == self.number else self.at(tip)

    def past_background_steps(self) -> Self:
        """At the newest step, if all that came after this one is `debug`'s own work on it."""
        later, reached = self.markers[0 if self.number is None else self.number + 1 :], self.number
        for marker in later:
            if marker.parent != reached or not marker.kind.is_background:
                return self
            reached = marker.number
        return self.at(reached) if later else self

    def after_edits(self, since: int | None) -> Self:
        """Past the edits that have been made from here, of those newer than step `since`."""
        reached = self.number
        for marker in [] if since is None else self.markers[since + 1 :]:
            is_edit = marker.author == PERSON and marker.kind is not StepKind.NEW_SNAPSHOT
            if marker.parent == reached and is_edit:
                reached = marker.number
        return self if reached == self.number else self.at(reached)

    def rdfs(self, progress: Progress = silent) -> Rdfs:
        return self.workspace.repositories.reopen(self.snapshot, progress)

    def load(self, digest: str, kind: type[Document]) -> Document:
        """The `EvidenceStore`."""
        found: Document = self.workspace.explorations.evidence(self.exploration.id, digest, kind)
        return found

    @cached_property
    def loaded_evidence(self) -> LoadedEvidence:
        """Its runs, and the changes since its good version."""
        return self.cig.evidence.load(self.load)

    @cached_property
    def debug_session(self) -> DebugSession | None:
        """The questions about its recording, if it has one."""
        return debug_session_of(self.cig, self.load)

    def case(
        self, cig: Cig, progress: Progress = silent, store: EvidenceStore | None = None
    ) -> Case:
        """What a reasoner would be given if this step had that CIG."""
        repositories, issue = self.workspace.repositories, self.exploration.issue
        loaded = cig.evidence.load(store or self.load)
        relevance, evidence = repositories.relevance(
            self.rdfs(progress), issue, cig.evidence, loaded
        )
        return Case(issue, relevance, replace(cig, evidence=evidence))
