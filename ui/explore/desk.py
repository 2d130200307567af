"""This tab's place in an exploration, and the actions that move it. The place is in the URL."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import streamlit as st

from core.cig.graph import Cig
from core.cig.proposal import Reasoner
from core.cig.steps import Change, Marker, Step, branch_through
from core.cig.transcript import Prompt
from core.errors import UserError
from service.explorer import Explorer, new_token, resume
from service.faults import explained
from service.jobs import Job
from service.surroundings import Surroundings, surroundings
from ui.explore import selection
from ui.explore.selection import Selection
from ui.frame import workspace
from ui.reasoner_choice import current_choice
from ui.waiting import BRIEF_WAIT, begin, followed_job, forget_job

# Offline steps take milliseconds. Run slows them to a pace that can be watched and stopped.
RUN_PACE = 0.9


@dataclass(frozen=True)
class Desk:
    explorer: Explorer
    running: Job | None
    ended: Job | None
    fault: UserError | None

    @property
    def step(self) -> Step:
        assert self.explorer.step is not None
        return self.explorer.step

    @property
    def cig(self) -> Cig:
        return self.explorer.cig

    @property
    def is_busy(self) -> bool:
        return self.running is not None

    @property
    def failed(self) -> Job | None:
        return self.ended if self.ended and self.ended.error else None

    @cached_property
    def markers(self) -> list[Marker]:
        return self.explorer.workspace.explorations.markers(self.explorer.exploration.id)

    @cached_property
    def branch(self) -> list[Marker]:
        return branch_through(self.markers, self.step.number) if self.explorer.step else []

    @cached_property
    def selection(self) -> Selection:
        place, selected = st.session_state.get("selection", (None, None))
        return selected if place == _place(self.explorer) else selection.on_arrival(self.step)

    @cached_property
    def surroundings(self) -> Surroundings:
        return surroundings(self.explorer, self.selection.centre, self.branch)

    def author_of(self, sub_issue: str) -> str:
        return next(marker.author for marker in self.markers if sub_issue in marker.added)

    def key(self, name: str) -> str:
        """A widget so keyed belongs to this step, so a late second click on it does nothing."""
        return f"{name}-{_place(self.explorer)}"

    def select(self, selected: Selection) -> None:
        st.session_state["selection"] = (_place(self.explorer), selected)

    def pick(self, picked: dict[str, str]) -> None:
        if "subIssue" in picked:
            self.select(selection.of_sub_issue(self.cig, picked["subIssue"]))
        elif "location" in picked:
            self.select(selection.of_location(self.cig, picked["location"]))
        elif "neighbour" in picked:
            self.select(selection.of_neighbour(self.cig, picked["neighbour"], self.selection))
        elif "step" in picked and not self.is_busy:
            self.go_to(int(picked["step"]))

    def go_to(self, number: int) -> None:
        forget_job()
        st.query_params["step"] = str(number)
        st.session_state["visit"] = new_token()

    def search(self) -> None:
        self._reason("search", lambda token, by, job: self.explorer.search(token, by, job.progress))

    def iterate(self, out_of_turn: str | None = None) -> None:
        def act(token: str, reasoner: Reasoner, job: Job) -> Explorer:
            return self.explorer.iterate(token, reasoner, job.progress, out_of_turn)

        self._reason(f"expand {out_of_turn or ''}", act)

    def run(self) -> None:
        limits = current_choice().limits
        # Pressed again at the limit, Run goes on for as many more.
        rounds = self.explorer.iterations // limits.iterations + 1
        limits = replace(limits, iterations=rounds * limits.iterations)

        def act(token: str, reasoner: Reasoner, job: Job) -> Explorer:
            for reached, limit in self.explorer.run(token, limits, reasoner, job.progress):
                job.reached, job.limit = reached, limit
                job.stopping.wait(RUN_PACE if reached.cig.queue and not limit else 0)
            return job.reached or self.explorer

        self._reason("run", act)

    def retry(self) -> None:
        """Does again what failed, with the reasoner as it is chosen now."""
        assert self.failed is not None
        action, _, subject = self.failed.typed.get("action", "search").partition(" ")
        if action == "expand":
            self.iterate(subject or None)
        elif action == "run":
            self.run()
        elif action == "paste":
            self._reason(
                "paste", lambda token, by, job: self.explorer.retry(token, by, job.progress)
            )
        else:
            self.search()

    def paste(self, prompt: Prompt, reply: str) -> None:
        self._work(
            "paste", lambda token, job: self.explorer.paste(token, prompt, reply, job.progress)
        )

    def discard(self) -> None:
        forget_job()
        self.explorer.discard_draft()

    def go_on_with(self, source: str) -> None:
        self._work("move", lambda token, job: self.explorer.go_on_with(token, source, job.progress))

    def edit(self, name: str, edit: Callable[[Cig], Change]) -> None:
        """An edit needs neither the repository nor a reasoner, so it is done on the spot."""
        try:
            with explained(self.explorer.workspace.home):
                edited = self.explorer.edit(self._token(name), edit)
        except UserError as error:
            st.session_state["fault"] = error
        else:
            assert edited.number is not None
            self.go_to(edited.number)
            st.session_state["selection"] = (_place(edited), self.selection)

    def _reason(self, name: str, act: Callable[[str, Reasoner, Job], Explorer]) -> None:
        choice = current_choice()

        def work(token: str, job: Job) -> Explorer:
            job.progress("Getting ready", None)
            return act(token, choice.reasoner(), job)

        self._work(name, work)

    def _work(self, name: str, act: Callable[[str, Job], Explorer]) -> None:
        token = self._token(name)

        def work(job: Job) -> None:
            job.reached = act(token, job)

        begin(token, work, {"action": name}, wait=0.1 if name == "run" else BRIEF_WAIT)

    def _token(self, action: str) -> str:
        visit = st.session_state.setdefault("visit", new_token())
        return f"{visit}-{self.explorer.number}-{action.replace(' ', '-')}"


def open_desk() -> Desk | None:
    """The exploration in the URL; failing that, where this tab was, or the latest one."""
    job, is_running = followed_job()
    id_, number = st.query_params.get("id"), st.query_params.get("step")
    if id_ is None:
        latest = (x.exploration.id for x in workspace().explorations.overviews())
        id_, number = st.session_state.get("last_place") or (next(latest, None), None)
        if id_ is None:
            return None
    if number is not None and not (number.isdecimal() and len(number) < 10):
        raise UserError(f"The step in the address, {number!r}, is not a step number.")
    explorer = job.reached if job else None
    explorer = explorer or resume(workspace(), id_, int(number) if number else None)

    number = None if explorer.number is None else str(explorer.number)
    st.session_state["last_place"] = (id_, number)
    for name, value in {"id": id_, "step": number}.items():
        if value is not None and st.query_params.get(name) != value:
            st.query_params[name] = value
    ended = None if is_running else job
    if ended:
        st.session_state["visit"] = new_token()  # trying again is a new action
    fault = st.session_state.pop("fault", None) or (ended.error if ended else None)
    return Desk(explorer, job if is_running else None, ended, fault)


def _place(explorer: Explorer) -> str:
    return f"{explorer.exploration.id}-{explorer.number}"
