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
from service.explorer import Explorer
from service.faults import explained
from service.jobs import Job
from ui.explore.address import PARTS, go_to, is_on, show_part
from ui.explore.desk import Desk
from ui.reasoner_choice import current_choice
from ui.waiting import BRIEF_WAIT, begin, forget_job

# Offline steps take milliseconds. Run slows them to a pace that can be watched and stopped.
RUN_PACE = 0.9

# Takes a token, and gives the place that it reached.
Act = Callable[[str], Explorer]


# Moving


def forward(desk: Desk) -> None:
    if desk.part and desk.part != PARTS[-1]:
        show_part(PARTS[PARTS.index(desk.part) + 1])
    elif desk.ahead:
        go_to(desk.ahead.number, PARTS[0])


def back(desk: Desk) -> None:
    if desk.part and desk.part != PARTS[0]:
        show_part(PARTS[PARTS.index(desk.part) - 1])
    elif desk.explorer.step and desk.step.parent is not None:
        go_to(desk.step.parent)


def undo(desk: Desk) -> None:
    """Unlike Back, it leaves the branch: Forward then goes on where the story was."""
    if desk.step.parent is not None:
        st.session_state.pop("towards", None)
        go_to(desk.step.parent)


def press(desk: Desk, key: str) -> None:
    if desk.is_busy or desk.explorer.step is None:
        return
    selected = desk.cig.by_id.get(desk.selection.sub_issue or "")
    if key == "ArrowRight" and (desk.ahead or desk.is_mid_explanation):
        forward(desk)
    elif key in ("ArrowRight", "s") and desk.cig.queue:
        iterate(desk)
    elif key == "ArrowLeft":
        back(desk)
    elif key == "z":
        undo(desk)
    elif key == "p" and selected and not desk.is_mid_explanation:
        verdict = edits.restore if selected.pruned else edits.prune
        edit(desk, f"prune {selected.id}", lambda cig: verdict(cig, selected.id))


# Reasoning, in the background


def search(desk: Desk) -> None:
    _reason(desk, "search", lambda token, by, job: desk.explorer.search(token, by, job.progress))


def iterate(desk: Desk, out_of_turn: str | None = None) -> None:
    review = is_on("review")

    def act(token: str, reasoner: Reasoner, job: Job) -> Explorer:
        return desk.explorer.iterate(token, reasoner, job.progress, out_of_turn, review)

    show_part(None if review else PARTS[0])
    _reason(desk, f"expand {out_of_turn or ''}", act)


def run(desk: Desk) -> None:
    limits = current_choice().limits
    # Pressed again at the limit, Run goes on for as many more.
    rounds = desk.explorer.iterations // limits.iterations + 1
    limits = replace(limits, iterations=rounds * limits.iterations)

    def act(token: str, reasoner: Reasoner, job: Job) -> Explorer:
        for reached, limit in desk.explorer.run(token, limits, reasoner, job.progress):
            job.reached, job.limit, job.activity = reached, limit, "Running"
            job.stopping.wait(RUN_PACE if reached.cig.queue and not limit else 0)
        return job.reached or desk.explorer

    show_part(None)
    _reason(desk, "run", act)


def retry(desk: Desk) -> None:
    """Does again what failed, with the reasoner as it is chosen now."""
    assert desk.failed is not None
    action, _, subject = desk.failed.typed.get("action", "search").partition(" ")
    if action == "run":
        run(desk)
    elif action in ("expand", "look"):
        iterate(desk, subject or None)
    elif desk.draft:
        _reason(desk, "retry", lambda token, by, job: desk.explorer.retry(token, by, job.progress))
    else:
        search(desk)


def look_first(desk: Desk, chosen: str) -> None:
    _work(desk, f"look {chosen}", lambda _, job: desk.explorer.look_first(chosen, job.progress))


def paste(desk: Desk, prompt: Prompt, reply: str) -> None:
    _work(desk, "paste", lambda token, job: desk.explorer.paste(token, prompt, reply, job.progress))


def discard(desk: Desk) -> None:
    forget_job()
    desk.explorer.discard_draft()
    st.rerun()


def go_on_with(desk: Desk, source: str) -> None:
    _work(desk, "move", lambda token, job: desk.explorer.go_on_with(token, source, job.progress))


def _reason(desk: Desk, name: str, act: Callable[[str, Reasoner, Job], Explorer]) -> None:
    choice = current_choice()

    def work(token: str, job: Job) -> Explorer:
        job.progress("Getting ready", None)
        return act(token, desk.explorer.workspace.preferences.reasoner(choice), job)

    _work(desk, name, work)


def _work(desk: Desk, name: str, act: Callable[[str, Job], Explorer]) -> None:
    token = desk.token(name)

    def work(job: Job) -> None:
        job.reached = act(token, job)

    st.session_state["playing"] = False
    st.session_state.pop("selection", None)
    begin(token, work, {"action": name}, wait=0.1 if name == "run" else BRIEF_WAIT)
    st.rerun()


# Editing, which needs neither the repository nor a reasoner, and so is done on the spot


def apply(desk: Desk, name: str, act: Act) -> UserError | None:
    """Moves to the step that `act` makes, or else gives the reason why it made none."""
    try:
        with explained(desk.explorer.workspace.home):
            reached = Desk(act(desk.token(name)))
    except UserError as error:
        return error
    go_to(reached.step.number, PARTS[0])
    if reached.step.change.kind in _KEEP_THE_SELECTION:
        reached.select(desk.selection)
    return None


def attempt(desk: Desk, name: str, act: Act) -> None:
    st.session_state["fault"] = apply(desk, name, act)
    st.rerun()


def edit(desk: Desk, name: str, change: Callable[[Cig], Change]) -> None:
    attempt(desk, name, lambda token: desk.explorer.edit(token, change))


_KEEP_THE_SELECTION = {Kind.PRUNE, Kind.RESTORE, Kind.NOT_HERE, Kind.CONFIRM, Kind.HINT}
