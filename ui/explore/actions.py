"""Sends commands, and moves the tab to their result. One may come from a fragment, so it reruns."""

from collections.abc import Callable

import msgspec
import streamlit as st

from core.errors import UserError
from core.exploration import commands
from core.exploration.commands import Command
from service.disk_errors import explain_disk_errors
from service.exploring.explorer import Explorer, new_token
from service.jobs import Job
from ui.explore import selection
from ui.explore.tab import PARTS, Tab, go_to_part, go_to_step, remember_fork
from ui.reasoner_settings import current_choice
from ui.session import BRIEF_WAIT, forget_job, start_job, workspace

# Offline iterations take milliseconds. Run slows them to a pace that can be watched and stopped.
RUN_PACE_SECONDS = 0.9
_KEEP_THE_SELECTION = (commands.Prune, commands.Restore, commands.NotHere)


def send(tab: Tab, command: Command) -> None:
    _dispatch(tab, command)
    st.rerun()


def try_apply(tab: Tab, command: Command) -> UserError | None:
    """Applies it on the spot, or else gives the reason why it was refused."""
    try:
        with explain_disk_errors(workspace().home):
            reached = Tab(tab.explorer.apply(command, token=tab.token(command)))
    except UserError as error:
        return error
    if isinstance(command, commands.Discard):
        forget_job()
        st.session_state["visit"] = new_token()  # asking again is a new action
    elif reached.explorer.number != tab.explorer.number:
        remember_fork(tab.explorer, reached.explorer)
        go_to_step(reached.step.number, PARTS[0])
        if isinstance(command, _KEEP_THE_SELECTION):
            reached.select(tab.selection)
        elif isinstance(command, commands.Confirm):
            is_shown = tab.selection.sub_issue and tab.selection.vertex == command.vertex
            confirmed = selection.of_location(reached.cig, command.vertex)
            reached.select(tab.selection if is_shown else confirmed)
    return None


def step_and_rerun(tab: Tab, out_of_turn: str | None = None, without: tuple[str, ...] = ()) -> None:
    step(tab, out_of_turn, without)
    st.rerun()


def step(tab: Tab, out_of_turn: str | None = None, without: tuple[str, ...] = ()) -> None:
    """For a callback outside any fragment, after which the whole page is drawn anyway."""
    go_to_part(None if tab.is_reviewing else PARTS[0])
    _dispatch(tab, commands.Expand(out_of_turn, without))


def run(tab: Tab) -> None:
    choice, home = current_choice(), workspace()
    limits = choice.limits.beyond(tab.explorer.iterations)

    def work(job: Job) -> Explorer:
        job.progress("Getting ready", None)
        reasoner = home.preferences.reasoner(choice)
        for reached, limit in tab.explorer.run(limits, reasoner, job.progress):
            job.reached, job.limit, job.activity = reached, limit, "Running"
            job.stopping.wait(RUN_PACE_SECONDS if reached.cig.queue and not limit else 0)
        return job.reached or tab.explorer

    go_to_part(None)
    _start_tab_job(tab, None, work, wait=0.1)
    st.rerun()


def retry(tab: Tab) -> None:
    """Does again what failed, with the reasoner as it is chosen now."""
    assert tab.failed is not None
    command = tab.failed.command
    if tab.failed.on and command is None:
        (step_and_rerun if tab.is_reviewing else run)(tab)
    elif tab.draft:
        send(tab, tab.draft.command)
    else:
        send(tab, command or commands.Search())


def _dispatch(tab: Tab, command: Command) -> None:
    """Whatever needs the repository or a reasoner goes to the background."""
    # Here, so that no way of asking a reasoner skips the review. The first search has no graph.
    if isinstance(command, commands.ReasonerCommand) and tab.explorer.step:
        command = msgspec.structs.replace(command, review=tab.is_reviewing)
    is_slow = isinstance(
        command,
        commands.ReasonerCommand | commands.Observe | commands.Reply | commands.ChangeSource,
    )
    if is_slow or isinstance(command, commands.EvidenceEdit):
        _apply_in_background(tab, command)
    else:
        st.session_state["fault"] = try_apply(tab, command)


def _apply_in_background(tab: Tab, command: Command) -> None:
    choice, home, token = current_choice(), workspace(), tab.token(command)

    def work(job: Job) -> Explorer:
        job.progress("Getting ready", None)
        if isinstance(command, commands.ReasonerCommand):
            return tab.explorer.apply(
                command, home.preferences.reasoner(choice), job.progress, token
            )
        return tab.explorer.apply(command, progress=job.progress, token=token)

    _start_tab_job(tab, command, work, BRIEF_WAIT)


def _start_tab_job(
    tab: Tab, command: Command | None, act: Callable[[Job], Explorer], wait: float
) -> None:
    def work(job: Job) -> None:
        job.reached = act(job)

    st.session_state["playing"] = False
    st.session_state.pop("selection", None)
    start_job(tab.token(command), work, wait=wait, on=tab.explorer, command=command)
