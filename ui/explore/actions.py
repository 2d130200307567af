"""What the buttons and keys do. An action may come from a fragment, so it reruns the page."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from core.cig import edits
from core.cig.graph import Cig
from core.cig.proposal import Reasoner
from core.cig.steps import Change, Kind
from core.cig.transcript import Prompt
from core.errors import UserError
from service.exploring.explorer import Explorer
from service.faults import explained
from service.jobs import Job
from ui.explore.address import PARTS, go_to, is_on, show_part
from ui.explore.tab import Tab
from ui.reasoner_choice import current_choice
from ui.waiting import BRIEF_WAIT, begin, forget_job

# Offline steps take milliseconds. Run slows them to a pace that can be watched and stopped.
RUN_PACE = 0.9

# Takes a token, and gives the place that it reached.
Act = Callable[[str], Explorer]


# Moving


def forward(tab: Tab) -> None:
    if tab.part and tab.part != PARTS[-1]:
        show_part(PARTS[PARTS.index(tab.part) + 1])
    elif tab.ahead:
        go_to(tab.ahead.number, PARTS[0])


def back(tab: Tab) -> None:
    if tab.part and tab.part != PARTS[0]:
        show_part(PARTS[PARTS.index(tab.part) - 1])
    elif tab.explorer.step and tab.step.parent is not None:
        go_to(tab.step.parent)


def undo(tab: Tab) -> None:
    """Unlike Back, it leaves the branch: Forward then goes on where the story was."""
    if tab.step.parent is not None:
        st.session_state.pop("towards", None)
        go_to(tab.step.parent)


def press(tab: Tab, key: str) -> None:
    if tab.is_busy or tab.explorer.step is None:
        return
    selected = tab.cig.by_id.get(tab.selection.sub_issue or "")
    if key == "ArrowRight" and (tab.ahead or tab.is_mid_explanation):
        forward(tab)
    elif key in ("ArrowRight", "s") and tab.cig.queue:
        iterate(tab)
    elif key == "ArrowLeft":
        back(tab)
    elif key == "z":
        undo(tab)
    elif key == "p" and selected and not tab.is_mid_explanation:
        verdict = edits.restore if selected.pruned else edits.prune
        edit(tab, f"prune {selected.id}", lambda cig: verdict(cig, selected.id))


# Reasoning, in the background


def search(tab: Tab) -> None:
    _reason(tab, "search", lambda token, by, job: tab.explorer.search(token, by, job.progress))


def iterate(tab: Tab, out_of_turn: str | None = None) -> None:
    review = is_on("review")

    def act(token: str, reasoner: Reasoner, job: Job) -> Explorer:
        return tab.explorer.iterate(token, reasoner, job.progress, out_of_turn, review)

    show_part(None if review else PARTS[0])
    _reason(tab, f"expand {out_of_turn or ''}", act)


def run(tab: Tab) -> None:
    limits = current_choice().limits
    # Pressed again at the limit, Run goes on for as many more.
    rounds = tab.explorer.iterations // limits.iterations + 1
    limits = replace(limits, iterations=rounds * limits.iterations)

    def act(token: str, reasoner: Reasoner, job: Job) -> Explorer:
        for reached, limit in tab.explorer.run(token, limits, reasoner, job.progress):
            job.reached, job.limit, job.activity = reached, limit, "Running"
            job.stopping.wait(RUN_PACE if reached.cig.queue and not limit else 0)
        return job.reached or tab.explorer

    show_part(None)
    _reason(tab, "run", act)


def retry(tab: Tab) -> None:
    """Does again what failed, with the reasoner as it is chosen now."""
    assert tab.failed is not None
    action, _, subject = tab.failed.typed.get("action", "search").partition(" ")
    if action == "run":
        run(tab)
    elif action in ("expand", "look"):
        iterate(tab, subject or None)
    elif tab.draft:
        _reason(tab, "retry", lambda token, by, job: tab.explorer.retry(token, by, job.progress))
    else:
        search(tab)


def look_first(tab: Tab, chosen: str) -> None:
    _work(tab, f"look {chosen}", lambda _, job: tab.explorer.look_first(chosen, job.progress))


def paste(tab: Tab, prompt: Prompt, reply: str) -> None:
    _work(tab, "paste", lambda token, job: tab.explorer.paste(token, prompt, reply, job.progress))


def discard(tab: Tab) -> None:
    forget_job()
    tab.explorer.discard_draft()
    st.rerun()


def go_on_with(tab: Tab, source: str) -> None:
    _work(tab, "move", lambda token, job: tab.explorer.go_on_with(token, source, job.progress))


def _reason(tab: Tab, name: str, act: Callable[[str, Reasoner, Job], Explorer]) -> None:
    choice = current_choice()

    def work(token: str, job: Job) -> Explorer:
        job.progress("Getting ready", None)
        return act(token, tab.explorer.workspace.preferences.reasoner(choice), job)

    _work(tab, name, work)


def _work(tab: Tab, name: str, act: Callable[[str, Job], Explorer]) -> None:
    token = tab.token(name)

    def work(job: Job) -> None:
        job.reached = act(token, job)

    st.session_state["playing"] = False
    st.session_state.pop("selection", None)
    begin(token, work, {"action": name}, wait=0.1 if name == "run" else BRIEF_WAIT)
    st.rerun()


# Editing, which needs neither the repository nor a reasoner, and so is done on the spot


def apply(tab: Tab, name: str, act: Act) -> UserError | None:
    """Moves to the step that `act` makes, or else gives the reason why it made none."""
    try:
        with explained(tab.explorer.workspace.home):
            reached = Tab(act(tab.token(name)))
    except UserError as error:
        return error
    go_to(reached.step.number, PARTS[0])
    if reached.step.change.kind in _KEEP_THE_SELECTION:
        reached.select(tab.selection)
    return None


def attempt(tab: Tab, name: str, act: Act) -> None:
    st.session_state["fault"] = apply(tab, name, act)
    st.rerun()


def edit(tab: Tab, name: str, change: Callable[[Cig], Change]) -> None:
    attempt(tab, name, lambda token: tab.explorer.edit(token, change))


_KEEP_THE_SELECTION = {Kind.PRUNE, Kind.RESTORE, Kind.NOT_HERE, Kind.CONFIRM, Kind.HINT}
