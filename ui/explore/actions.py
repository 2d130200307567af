"""Applies the commands that Explore sends, and moves the tab to the resulting step."""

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
from ui.explore.tab import ITERATION_PARTS, Tab, go_to_part, go_to_step, remember_fork
from ui.reasoner_settings import current_choice
from ui.session import BRIEF_WAIT_SECONDS, forget_job, start_job, workspace

# Offline iterations take milliseconds. Run slows them to a pace that can be watched and stopped.
RUN_PACE_SECONDS = 0.9
_KEEP_THE_SELECTION = (commands.Prune, commands.Restore, commands.NotHere)


def send(tab: Tab, command: Command) -> None:
    """Reruns the whole page, since the command may come from a fragment."""
    _dispatch(tab, command)
    st.rerun()


def try_apply(tab: Tab, command: Command) -> UserError | None:
    """Applies the command at once, and returns the error if it was refused."""
    try:
        with explain_disk_errors(workspace().home):
            result = Tab(tab.explorer.apply(command, token=tab.token(command)))
    except UserError as error:
        return error
    if isinstance(command, commands.Discard):
        forget_job()
        st.session_state["visit"] = new_token()  # asking again is a new action
    elif result.explorer.number != tab.explorer.number:
        remember_fork(tab.explorer, result.explorer)
        go_to_step(result.step.number, ITERATION_PARTS[0])
        if isinstance(command, _KEEP_THE_SELECTION):
            result.select(_new_question(tab, result) or tab.selection)
        elif isinstance(command, commands.Confirm):
            is_shown = tab.selection.sub_issue and tab.selection.vertex == command.vertex
            confirmed = selection.of_location(result.cig, command.vertex)
            is_marking = tab.cig.is_confirmed(command.vertex)
            result.select(tab.selection if is_shown or is_marking else confirmed)
    return None


def _new_question(before: Tab, after: Tab) -> selection.Selection | None:
    """Ruling out the code of the call on screen may bring another question."""
    was, now = before.explorer.debug_session, after.explorer.debug_session
    if before.selection.call is None or not (was and now and now.topic):
        return None
    if (now.topic, now.question) == (was.topic, was.question):
        return None
    return selection.of_question(after.cig, now)


def step_and_rerun(tab: Tab, out_of_turn: str | None = None, without: tuple[str, ...] = ()) -> None:
    step(tab, out_of_turn, without)
    st.rerun()


def step(tab: Tab, out_of_turn: str | None = None, without: tuple[str, ...] = ()) -> None:
    """Makes one iteration. For callbacks outside any fragment, which rerun the page anyway."""
    go_to_part(None if tab.is_reviewing else ITERATION_PARTS[0])
    _dispatch(tab, commands.Expand(out_of_turn, without))


def run(tab: Tab) -> None:
    choice, own_workspace = current_choice(), workspace()
    limits = choice.limits.beyond(tab.explorer.iterations)

    def work(job: Job) -> Explorer:
        job.progress("Getting ready", None)
        reasoner = own_workspace.preferences.reasoner(choice)
        for result, limit in tab.explorer.run(limits, reasoner, job.progress):
            job.latest, job.limit, job.activity = result, limit, "Running"
            job.stopping.wait(RUN_PACE_SECONDS if result.cig.queue and not limit else 0)
        return job.latest or tab.explorer

    go_to_part(None)
    _start_tab_job(tab, None, work, wait=0.1)
    st.rerun()


def retry(tab: Tab) -> None:
    """Repeats the failed job with the reasoner that is chosen now."""
    assert tab.failed_job is not None
    command = tab.failed_job.command
    if tab.failed_job.origin and command is None:
        (step_and_rerun if tab.is_reviewing else run)(tab)
    elif tab.draft:
        send(tab, tab.draft.command)
    else:
        send(tab, command or commands.Search())


def _dispatch(tab: Tab, command: Command) -> None:
    """Commands that need the repository or a reasoner run in the background."""
    # Review is set here so that no caller can skip it. The first search has no graph to review.
    if isinstance(command, commands.ReasonerCommand) and tab.explorer.step:
        command = msgspec.structs.replace(command, review=tab.is_reviewing)
    is_slow = isinstance(
        command,
        commands.ReasonerCommand | commands.Observe | commands.Reply | commands.ChangeSource,
    )
    if is_slow or isinstance(command, commands.EvidenceEdit):
        _apply_in_background(tab, command)
    else:
        st.session_state["error"] = try_apply(tab, command)


def _apply_in_background(tab: Tab, command: Command) -> None:
    choice, own_workspace, token = current_choice(), workspace(), tab.token(command)

    def work(job: Job) -> Explorer:
        job.progress("Getting ready", None)
        if isinstance(command, commands.ReasonerCommand):
            return tab.explorer.apply(
                command, own_workspace.preferences.reasoner(choice), job.progress, token
            )
        return tab.explorer.apply(command, progress=job.progress, token=token)

    _start_tab_job(tab, command, work, BRIEF_WAIT_SECONDS)


def _start_tab_job(
    tab: Tab, command: Command | None, act: Callable[[Job], Explorer], wait: float
) -> None:
    def work(job: Job) -> None:
        job.latest = act(job)

    st.session_state["playing"] = False
    st.session_state.pop("selection", None)
    start_job(tab.token(command), work, wait=wait, origin=tab.explorer, command=command)
