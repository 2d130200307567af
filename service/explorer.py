"""Starts an exploration and adds steps to it."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from core.cig import edits
from core.cig.exploration import Exploration
from core.cig.graph import Cig
from core.cig.iteration import choose, merge, observe, propose
from core.cig.proposal import Case, Reasoner
from core.cig.ranking import rank
from core.cig.steps import Change, Draft, Kind, Snapshot, Step
from core.progress import Progress, silent
from core.reasoners.offline.reasoner import OfflineReasoner
from core.retrieval.report import title_of
from core.words import clipped
from service.issues import clean_issue
from service.shown import keep_what_is_shown
from service.workspace import Workspace
from storage.contents import Contents

OFFLINE = OfflineReasoner()
LONGEST_TITLE = 200


def new_token() -> str:
    return secrets.token_hex(8)


def start(workspace: Workspace, source: str, issue: str, progress: Progress = silent) -> "Explorer":
    """Indexes the source and saves a new exploration, ready for its symptom search."""
    issue = clean_issue(issue)
    explorations = workspace.explorations
    snapshot, _ = workspace.repositories.open(source, progress)
    title = clipped(title_of(issue), LONGEST_TITLE)
    exploration = Exploration(secrets.token_hex(4), title, issue, snapshot, datetime.now(UTC))
    explorations.create(exploration)
    return Explorer(workspace, exploration, None)


def resume(workspace: Workspace, id_: str, number: int | None = None) -> "Explorer":
    """At the given step, or else at the newest."""
    store = workspace.explorations
    exploration = store.get(id_.strip())
    step = store.head(exploration.id) if number is None else store.step(exploration.id, number)
    return Explorer(workspace, exploration, step)


@dataclass(frozen=True)
class Explorer:
    """A pointer to one step. Acting there adds a step and returns a pointer to that one.

    Every action takes a token. Repeating an action with the same token adds nothing.
    """

    workspace: Workspace
    exploration: Exploration
    step: Step | None  # none until the symptom search is done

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

    def search(
        self, token: str, reasoner: Reasoner = OFFLINE, progress: Progress = silent
    ) -> "Explorer":
        """Phase 1. On a later step it searches again, among what is left unexplored."""
        return self._finish(token, Draft(reasoner.name, None), reasoner, progress)

    def iterate(
        self,
        token: str,
        reasoner: Reasoner = OFFLINE,
        progress: Progress = silent,
        out_of_turn: str | None = None,
    ) -> "Explorer":
        """One iteration of phase 2."""
        draft = Draft(reasoner.name, choose(self.cig, out_of_turn))
        return self._finish(token, draft, reasoner, progress)

    def run(
        self, token: str, limit: int, reasoner: Reasoner = OFFLINE, progress: Progress = silent
    ) -> Iterator["Explorer"]:
        """Iterates until the queue is empty or the branch has `limit` iterations."""
        here = self
        while here.cig.queue and here.iterations < limit:
            here = here.iterate(f"{token}/{here.iterations}", reasoner, progress)
            yield here

    def edit(self, token: str, edit: Callable[[Cig], Change]) -> "Explorer":
        change = edit(self.cig)
        return self._append(token, lambda _: change, self.snapshot)

    def go_on_with(self, token: str, source: str, progress: Progress = silent) -> "Explorer":
        """Takes the repository as it is now at `source`. Other code makes a step of its own."""
        snapshot, rdfs = self.workspace.repositories.open(source, progress)
        if snapshot.id == self.snapshot.id:
            return self
        return self._append(token, lambda _: edits.go_on_with(self.cig, rdfs), snapshot)

    def _finish(
        self, token: str, draft: Draft, reasoner: Reasoner, progress: Progress
    ) -> "Explorer":
        store, id_ = self.workspace.explorations, self.exploration.id
        if done := store.step_made_by(id_, token):
            return replace(self, step=done)
        repositories, issue = self.workspace.repositories, self.exploration.issue
        rdfs = repositories.reopen(self.snapshot, progress)
        progress(f"Expanding {draft.chosen}" if draft.chosen else "Searching for symptoms", None)
        case = Case(issue, repositories.relevance(rdfs, issue, self.cig.hints), self.cig)

        # Work that was cut short goes on from its draft, whichever tab or process began it.
        for begun_by, saved in store.drafts(id_, self.number).items():
            if (saved.reasoner, saved.chosen) == (draft.reasoner, draft.chosen):
                draft = saved
                store.drop_draft(id_, begun_by)
        if draft.chosen and draft.observation is None:
            draft = replace(draft, observation=observe(case, draft.chosen))
        if draft.proposal is None:
            store.save_draft(id_, self.number, token, draft)
            draft = propose(case, draft, reasoner)
        return self._append(token, lambda first: merge(self.cig, draft, first), self.snapshot)

    def _append(self, token: str, changed: Callable[[int], Change], on: Snapshot) -> "Explorer":
        def make(number: int, first_sub_issue: int, contents: Contents) -> Step:
            change = changed(first_sub_issue)
            iterations = self.iterations + (change.kind is Kind.ITERATION)
            step = Step(number, self.number, on, iterations, change, rank(change.cig))
            keep_what_is_shown(self.workspace, self.exploration, step, contents)
            return step

        step = self.workspace.explorations.append(self.exploration.id, token, make)
        return replace(self, step=step)
