"""Starts an exploration and adds steps to it."""

import secrets
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from core.cig import edits
from core.cig.branches import line_to
from core.cig.exploration import Exploration, title_for
from core.cig.graph import Cig
from core.cig.iteration import choose, merge, observe, propose
from core.cig.proposal import Case, Reasoner
from core.cig.ranking import rank
from core.cig.review import reviewed, unticked
from core.cig.steps import PERSON, Change, Draft, Kind, Marker, Snapshot, Step, spent_on
from core.cig.transcript import Exchange, Prompt, ReplyNeededError, Transcript, Usage
from core.errors import UserError
from core.progress import Progress, silent
from core.reasoners.offline.reasoner import OfflineReasoner
from service.exploring.kept_code import keep_code
from service.exploring.reasoning import Choice, Limits, ReasonerKind
from service.inputs.issues import clean_issue
from service.workspace import Workspace
from storage.contents import Contents

OFFLINE = OfflineReasoner()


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
) -> "Explorer":
    """Indexes the source and saves a new exploration, ready for its symptom search."""
    issue = clean_issue(issue)
    explorations = workspace.explorations
    snapshot, _ = workspace.repositories.open(source, progress, rev)
    exploration = Exploration(new_id(), title_for(issue), issue, snapshot, datetime.now(UTC))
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

    @property
    def markers(self) -> list[Marker]:
        """Of all the exploration's steps, whichever branch they are on."""
        return self.workspace.explorations.markers(self.exploration.id)

    @property
    def line(self) -> list[Marker]:
        """From step 0 to this one."""
        return line_to(self.markers, self.step.number) if self.step else []

    @property
    def spent(self) -> Usage:
        return spent_on(self.markers)

    @property
    def draft(self) -> Draft | None:
        """The unfinished work on this step."""
        return self.workspace.explorations.draft(self.exploration.id, self.number)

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
        review: bool = False,
    ) -> "Explorer":
        """One iteration of phase 2. For a review it stops before the merge, as a draft."""
        draft = Draft(reasoner.name, choose(self.cig, out_of_turn), reviewed=review)
        return self._finish(token, draft, reasoner, progress)

    def look_first(self, chosen: str, progress: Progress = silent) -> "Explorer":
        """Chooses and observes, and stops there, so that neighbours can be unticked."""
        chosen = choose(self.cig, chosen)
        self._save(Draft(PERSON, chosen, observe(self._case(progress), chosen)))
        return self

    def untick(self, vertices: Collection[str]) -> None:
        if (draft := self.draft) and draft.observation:
            self._save(Draft(PERSON, draft.chosen, unticked(draft.observation, vertices)))

    def accept(self, token: str, rejected: Collection[str], accepts_revisions: bool) -> "Explorer":
        """Merges the proposal that was held for review."""
        if (draft := self.draft) is None or draft.proposal is None:
            raise UserError("That proposal was settled in another tab. Reload the page.")
        settled = replace(draft, proposal=reviewed(draft.proposal, rejected, accepts_revisions))
        return self._append(token, lambda first: merge(self.cig, settled, first), self.snapshot)

    def run(
        self, token: str, limits: Limits, reasoner: Reasoner = OFFLINE, progress: Progress = silent
    ) -> Iterator[tuple["Explorer", str | None]]:
        """Searches if need be, then iterates until the queue is empty or a limit is reached.

        Each step comes with the limit that it reached, if that ends the run.
        """
        here, spent = self, Usage()
        while not here.step or (here.cig.queue and not limits.reached(here.iterations, spent)):
            act = here.iterate if here.step else here.search
            before, here = here, act(f"{token}/{here.number}", reasoner, progress)
            if here.step is None or here.step is before.step:  # it waits for a pasted reply
                return
            spent += here.step.change.usage
            yield here, limits.reached(here.iterations, spent) if here.cig.queue else None

    def retry(self, token: str, reasoner: Reasoner, progress: Progress = silent) -> "Explorer":
        """Takes up the draft again, with this reasoner or another."""
        if (draft := self.draft) is None:
            raise UserError("There is no unfinished step here. Press Step.")
        return self._finish(
            token, Draft(reasoner.name, draft.chosen, reviewed=draft.reviewed), reasoner, progress
        )

    def paste(
        self, token: str, prompt: Prompt, reply: str, progress: Progress = silent
    ) -> "Explorer":
        """Takes a chat's reply to the draft's pending prompt."""
        from core.reasoners.paste import pasted

        if (draft := self.draft) is None or draft.pending != prompt:
            raise UserError(
                "That prompt was answered or discarded in another tab. Reload the page."
            )
        self._save(
            replace(draft, exchanges=(*draft.exchanges, pasted(prompt, reply)), pending=None)
        )
        return self.retry(token, Choice(ReasonerKind.PASTE).reasoner(), progress)

    def discard_draft(self) -> None:
        self.workspace.explorations.drop_draft(self.exploration.id, self.number)

    def edit(self, token: str, edit: Callable[[Cig], Change]) -> "Explorer":
        change = edit(self.cig)
        return self._append(token, lambda _: change, self.snapshot)

    def add(self, token: str, edit: Callable[[Cig, str], Change]) -> "Explorer":
        """An edit that makes a sub-issue. It is given an id that no branch has used."""
        return self._append(token, lambda first: edit(self.cig, f"S{first}"), self.snapshot)

    def go_on_with(self, token: str, source: str, progress: Progress = silent) -> "Explorer":
        """Takes the repository as it is now at `source`. A move or other code makes a step."""
        snapshot, rdfs = self.workspace.repositories.open(source, progress)
        if (snapshot.id, snapshot.source) == (self.snapshot.id, self.snapshot.source):
            return self
        return self._append(token, lambda _: edits.go_on_with(self.cig, rdfs), snapshot)

    def _finish(
        self, token: str, draft: Draft, reasoner: Reasoner, progress: Progress
    ) -> "Explorer":
        store, id_ = self.workspace.explorations, self.exploration.id
        if done := store.step_made_by(id_, token):
            return replace(self, step=done)
        case = self._case(progress)
        progress(f"Expanding {draft.chosen}" if draft.chosen else "Searching for symptoms", None)

        # Work that was cut short goes on from its draft, whichever tab or process began it.
        if (saved := self.draft) and saved.chosen == draft.chosen:
            exchanges = saved.exchanges if saved.reasoner == draft.reasoner else ()
            draft = replace(draft, observation=saved.observation, exchanges=exchanges)
        if draft.chosen and draft.observation is None:
            draft = replace(draft, observation=observe(case, draft.chosen))
        if reasoner.name != OFFLINE.name:  # which answers sooner than a draft is saved
            self._save(draft)

        def keep(exchanges: tuple[Exchange, ...]) -> None:
            self._save(replace(draft, exchanges=exchanges))

        transcript = Transcript(list(draft.exchanges), keep, progress)
        try:
            proposed = propose(replace(case, transcript=transcript), draft, reasoner)
        except ReplyNeededError as needed:
            self._save(replace(draft, exchanges=tuple(transcript.exchanges), pending=needed.prompt))
            return self
        if draft.reviewed:
            self._save(proposed)
            return self
        return self._append(token, lambda first: merge(self.cig, proposed, first), self.snapshot)

    def _case(self, progress: Progress) -> Case:
        repositories, issue = self.workspace.repositories, self.exploration.issue
        rdfs = repositories.reopen(self.snapshot, progress)
        return Case(issue, repositories.relevance(rdfs, issue, self.cig.hints), self.cig)

    def _save(self, draft: Draft) -> None:
        self.workspace.explorations.save_draft(self.exploration.id, self.number, draft)

    def _append(self, token: str, changed: Callable[[int], Change], on: Snapshot) -> "Explorer":
        def make(number: int, first_sub_issue: int, contents: Contents) -> Step:
            change = changed(first_sub_issue)
            iterations = self.iterations + (change.kind is Kind.ITERATION)
            step = Step(number, self.number, on, iterations, change, rank(change.cig))
            keep_code(self.workspace, self.exploration, step, contents)
            return step

        step = self.workspace.explorations.append(self.exploration.id, token, make)
        return replace(self, step=step)
