"""The state of one browser tab on Explore: its step, job, modes and selection.

The step, the modes and the part being explained are in the URL, so that a reload keeps them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import cast

import msgspec
import streamlit as st

from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.digests import digest_of
from core.errors import UserError
from core.evaluation.ground_truth import Truth
from core.exploration.branches import Branch, forks_since, line_through, line_to
from core.exploration.commands import AnswerQuestion, Command
from core.exploration.steps import Draft, Marker, Step, StepKind
from core.rdfs.model import Vertex
from core.reasoners.spending import ModelCall
from core.recording.failure import failure_of
from service.exploring.explorer import Explorer, new_token
from service.exploring.nearby_code import Surroundings, surroundings
from service.jobs import Job
from service.repositories.folder_watcher import FileChanges
from ui.explore import selection
from ui.explore.selection import Selection
from ui.session import forget_job

# The parts of an iteration, as Explain walks through them.
ITERATION_PARTS = ("choose", "observe", "reason", "merge")
# After a step of these kinds, the open question is selected.
_BEFORE_A_QUESTION = (
    StepKind.SEARCH,
    StepKind.ITERATION,
    StepKind.RUN,
    StepKind.GOOD,
    StepKind.ANSWER,
    StepKind.WITHDRAW,
    StepKind.NEW_SNAPSHOT,
    StepKind.UNDO,
    StepKind.RERUN,
    StepKind.VERIFY,
)
# After one of these, an experiment's result is selected, unless the person has begun to answer.
_BEFORE_A_RESULT = (StepKind.SEARCH, StepKind.RUN, StepKind.GOOD)


@dataclass(frozen=True)
class Tab:
    explorer: Explorer
    running_job: Job | None = None
    ended_job: Job | None = None
    error: UserError | None = None
    about_to_expand: str | None = None  # the sub-issue being explained; see `before_step`
    is_preview: bool = False  # shows a proposal under review, so nothing can be edited

    @property
    def step(self) -> Step:
        assert self.explorer.step is not None
        return self.explorer.step

    @property
    def cig(self) -> Cig:
        return self.explorer.cig

    @property
    def is_busy(self) -> bool:
        return self.running_job is not None or self.is_preview

    @cached_property
    def is_running_elsewhere(self) -> bool:
        """Whether the command line, another visitor or a tab at another step is running it."""
        return not self.running_job and self.explorer.is_running

    @property
    def is_reviewing(self) -> bool:
        return is_mode_on("review") or self.explorer.exploration.review

    @property
    def is_presenting(self) -> bool:
        return is_mode_on("present")

    @property
    def failed_job(self) -> Job | None:
        return self.ended_job if self.ended_job and self.ended_job.error else None

    @cached_property
    def truth(self) -> Truth:
        """Empty, unless the real fix is attached."""
        return Truth(**self.explorer.exploration.true_locations)

    @cached_property
    def draft(self) -> Draft | None:
        return None if self.is_busy or self.is_running_elsewhere else self.explorer.draft

    @cached_property
    def edits(self) -> FileChanges | None:
        """The edits to the explored folder since this step that the watcher has seen so far."""
        return self.explorer.watcher.edits

    @cached_property
    def model_calls(self) -> list[ModelCall]:
        return self.explorer.model_calls

    @cached_property
    def markers(self) -> list[Marker]:
        return self.explorer.markers

    @cached_property
    def line(self) -> list[Marker]:
        """The steps before this one, this one, and those that Forward leads to."""
        if self.explorer.step is None:
            return []
        id_, towards = st.session_state.get("towards", (None, None))
        towards = towards if id_ == self.explorer.exploration.id else None
        line = line_through(self.markers, self.step.number, towards)
        st.session_state["towards"] = (self.explorer.exploration.id, line[-1].number)
        return line

    @property
    def next_step(self) -> Marker | None:
        return next((marker for marker in self.line if marker.parent == self.explorer.number), None)

    @property
    def part(self) -> str | None:
        """The part of this step that is being explained, if it is."""
        step = self.explorer.step
        is_iteration = step and step.change.kind is StepKind.ITERATION and not self.is_preview
        if not (is_iteration and is_mode_on("explain")):
            return None
        part = st.query_params.get("part")
        return part if part in ITERATION_PARTS else ITERATION_PARTS[-1]

    @property
    def is_mid_explanation(self) -> bool:
        return self.part not in (None, ITERATION_PARTS[-1])

    def before_step(self, until: str) -> "Tab":
        """The tab as it was before this step, while the explanation has not reached `until`."""
        if self.part is None or ITERATION_PARTS.index(self.part) >= ITERATION_PARTS.index(until):
            return self
        before = self.explorer.at(self.step.parent)
        return replace(self, explorer=before, about_to_expand=self.step.change.subject)

    @cached_property
    def is_questioning(self) -> bool:
        """Whether to show questions about a recording: yes, unless the person is iterating."""
        if self.explorer.debug_session is None or self.is_preview:
            return False
        kinds = (StepKind.ITERATION, StepKind.SEARCH, StepKind.RUN, StepKind.ANSWER, StepKind.UNDO)
        deciding_steps = [
            it for it in self.line if it.kind in kinds and it.number <= self.step.number
        ]
        if not deciding_steps or deciding_steps[-1].kind is not StepKind.ITERATION:
            return True
        if self._opens_on_failure:
            return True
        is_queue_exhausted = deciding_steps[-1].number == self.step.number and not self.cig.queue
        return is_queue_exhausted and not is_mode_on("explain") and not self.about_to_expand

    @property
    def _opens_on_failure(self) -> bool:
        """Whether the tab began here, after iterations that were made elsewhere."""
        session, key = self.explorer.debug_session, f"first-place-{self.explorer.exploration.id}"
        following = self.next_step.kind if self.next_step else StepKind.ANSWER
        is_last = following is StepKind.ANSWER or following.is_background
        is_first_place = is_last and st.session_state.get(key) == self.place
        return bool(session and session.is_at_start and is_first_place) and not self.part

    @property
    def failed_call(self) -> int | None:
        """The call in which the recording failed."""
        session = self.explorer.debug_session if self.explorer.step else None
        failure = failure_of(session.tree.run) if session else None
        return failure.call if failure else None

    @property
    def explained_call(self) -> int | None:
        """The call that was just answered, whose effect Explain shows before the next question."""
        change, session = self.step.change, self.explorer.debug_session
        is_answer = isinstance(change.command, AnswerQuestion) and change.author == PERSON
        if is_answer and session and session.answers and is_mode_on("explain"):
            return session.answers[-1].call
        return None

    @property
    def selection(self) -> Selection:
        if self.about_to_expand:
            return selection.of_sub_issue(self.cig, self.about_to_expand)
        place, selected = st.session_state.get("selection", (None, None))
        if place == self.place and selected.is_in(self.cig):
            return cast(Selection, selected)
        if self.draft and self.draft.chosen and self.draft.observation:
            return selection.of_sub_issue(self.cig, self.draft.chosen)
        session, kind = self.explorer.debug_session, self._last_action.kind
        is_answering = session is not None and not session.is_at_start
        is_news = kind in _BEFORE_A_RESULT or self.step.change.kind is StepKind.EXPERIMENT
        if self.cig.experiment_chain and is_news and not is_answering:
            return selection.of_sub_issue(self.cig, self.cig.experiment_chain[0])
        if session and self.explained_call is not None:
            answered = selection.of_call(self.cig, session, self.explained_call)
            return replace(answered, shows_lesson=True)
        if kind is StepKind.NEW_SNAPSHOT and self.cig.related:
            # After a fix, the next thing to see is the confirmed code, with any offer.
            return selection.of_location(self.cig, next(iter(self.cig.related.values())).of)
        question = None
        if session and self.is_questioning and kind in _BEFORE_A_QUESTION:
            question = selection.of_question(self.cig, session)
        return question or self._default_selection

    @cached_property
    def _default_selection(self) -> Selection:
        return selection.default_for_step(self.step)

    @property
    def surroundings(self) -> Surroundings:
        return self._surroundings_of(self.selection.centre, self.selection.unmapped_vertex)

    @cached_property
    def _surroundings_of(self) -> Callable[[str, Vertex | None], Surroundings]:
        return cache(partial(surroundings, self.explorer, line=self.line))

    @property
    def vertex(self) -> Vertex | None:
        """The selected vertex."""
        around = {n.vertex.id: n.vertex for n in self.surroundings.neighbours}
        around |= {vertex.id: vertex for vertex in self.surroundings.centre}
        return (around | self.cig.vertices).get(self.selection.vertex or "")

    @property
    def place(self) -> str:
        """Identifies the exploration and the step.

        It stays while `debug` adds steps by itself, and so do the selection and what was typed.
        """
        number = self._last_action.number if self.explorer.step else None
        return f"{self.explorer.exploration.id}-{number}"

    @cached_property
    def _last_action(self) -> Marker:
        """This step, or else the last before it that did not come in the background."""
        line = line_to(self.markers, self.step.number)
        return next((it for it in reversed(line) if not it.kind.is_background), line[-1])

    def key(self, name: str) -> str:
        """A widget key tied to this step, so that a late second click does nothing."""
        return f"{name}-{self.place}"

    def token(self, command: Command | None) -> str:
        """An idempotency token, so that a command sent twice from this step makes one step."""
        visit = st.session_state.setdefault("visit", new_token())
        return f"{visit}-{self.explorer.number}-{digest_of(msgspec.json.encode(command))[:12]}"

    def select(self, selected: Selection) -> None:
        st.session_state["selection"] = (self.place, replace(selected, is_picked=True))

    def handle_pick(self, picked: dict[str, str]) -> None:
        session = self.explorer.debug_session
        if "subIssue" in picked:
            self.select(selection.of_sub_issue(self.cig, picked["subIssue"], picked.get("vertex")))
        elif "location" in picked:
            self.select(selection.of_location(self.cig, picked["location"]))
        elif "neighbour" in picked:
            self.select(selection.of_neighbour(self.cig, picked["neighbour"], self.selection))
        elif "call" in picked and session:
            called = selection.of_call(self.cig, session, int(picked["call"]))
            self.select(replace(called, came_from=self.selection if "leap" in picked else None))
        elif "question" in picked and session:
            self.select(selection.of_question(self.cig, session) or self.selection)
        elif "view" in picked:
            self.select(replace(self.selection, view=picked["view"]))
        elif "back" in picked:
            self.select(self.selection.came_from or self.selection)
        elif "step" in picked and not self.is_busy:
            go_to_step(int(picked["step"]))


def is_mode_on(mode: str) -> bool:
    """The modes are `explain`, `review` and `present`."""
    return mode in st.query_params


def toggle_mode(mode: str) -> None:
    if st.query_params.pop(mode, None) is None:
        st.query_params[mode] = "on"
    if mode == "explain":
        go_to_part(ITERATION_PARTS[0])


def go_to_step(number: int, part: str | None = None) -> None:
    forget_job()
    st.query_params["step"] = str(number)
    go_to_part(part)
    st.session_state["visit"] = new_token()


def go_to_part(part: str | None) -> None:
    if part and is_mode_on("explain"):
        st.query_params["part"] = part
    elif "part" in st.query_params:
        del st.query_params["part"]


def remember_fork(before: Explorer, after: Explorer) -> None:
    """If an action has started a branch, remembers it so that the header can say so."""
    if before.number != after.number and (
        forks := forks_since(after.markers, before.number, after.number)
    ):
        st.session_state["fork"] = (after.exploration.id, after.number, forks[-1])


def fork_at(explorer: Explorer) -> Branch | None:
    id_, number, branch = st.session_state.get("fork", (None, None, None))
    return branch if (id_, number) == (explorer.exploration.id, explorer.number) else None
