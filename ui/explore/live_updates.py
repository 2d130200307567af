"""Finds the exploration and the step that this tab is to show."""

from time import monotonic

import streamlit as st

from core.errors import UserError
from core.exploration.commands import ChangeSource
from core.reasoners.spending import CallEnding
from core.text import counted
from service.exploring import history
from service.exploring.explorer import Explorer, new_token, resume
from service.repositories.demos import RECORDED
from service.repositories.folder_watcher import FileChanges
from ui.components import is_dialog_open, mark_dialog_closed, panel
from ui.explore import actions
from ui.explore.tab import Tab, go_to_step, remember_fork
from ui.session import current_job, forget_job, jobs, rerun_if_inaccessible, workspace

STEP_POLL_SECONDS = 0.8
FILE_POLL_SECONDS = 1.5


def watch_steps(tab: Tab) -> None:
    with st.container(key="follower"):
        if not tab.running:  # a job of this process is watched more closely
            _poll_steps(tab, monotonic())


def show_newer_steps_button(tab: Tab) -> None:
    newer = [] if tab.explorer.number is None else tab.markers[tab.explorer.number + 1 :]
    if newer and newer[-1].author != RECORDED:
        st.button(
            counted(len(newer), "newer step"),
            key="newest",
            type="tertiary",
            size="small",
            icon=":material/last_page:",
            help=f"Go to step {newer[-1].number}. Acting here instead starts a branch."
            if tab.ahead
            else f"Go to step {newer[-1].number}, which is on another branch.",
            on_click=go_to_step,
            args=(newer[-1].number,),
        )


def open_tab() -> Tab | None:
    """The exploration in the URL; failing that, where this tab was, or the latest one."""
    mark_dialog_closed()
    id_, number = st.query_params.get("id"), st.query_params.get("step") or None
    if id_ is None:
        if not (latest := history.overviews(workspace(), 1)):
            return None
        id_, number = st.session_state.get("last_place", ("", None))
        try:
            resume(workspace(), id_)
        except UserError:
            id_, number = latest[0].exploration.id, None
    fault = st.session_state.pop("fault", None)
    job, is_running = current_job()
    if job and (explorer := job.reached or job.on):
        explorer.check_access()
        remember_fork(job.on or explorer, explorer)
    else:
        explorer, missing = _resume_or_newest(id_, number)
        explorer, fault = _catch_up(explorer), missing or fault
    if not is_running and (token := _job_token_at(explorer)):
        st.query_params["job"] = token
        job, is_running = current_job()
    number = None if explorer.number is None else str(explorer.number)
    st.session_state["last_place"] = (id_, number)
    for name, value in {"id": id_, "step": number}.items():
        if value is not None and st.query_params.get(name) != value:
            st.query_params[name] = value
    ended = None if is_running else job
    if ended:
        st.session_state["visit"] = new_token()  # trying again is a new action
        fault = fault or ended.error
    tab = Tab(explorer, job if is_running else None, ended, fault)
    _remember_head(tab)
    return tab


def show_edits_notice(tab: Tab) -> None:
    def go_on(picked: dict[str, str]) -> None:
        if picked.get("place") == tab.place and not tab.is_busy:
            actions.send(tab, ChangeSource(tab.explorer.snapshot.source))

    if tab.edits:
        panel("edited", on_pick=go_on, edits=tab.edits, place=tab.place, is_busy=tab.is_busy)


def watch_files(tab: Tab) -> None:
    with st.container(key="watcher"):
        if tab.explorer.step and not tab.running and tab.explorer.watcher.can_change:
            _poll_files(tab, tab.edits, monotonic())


def _remember_head(tab: Tab) -> None:
    """A tab follows from the head of a branch, until it is moved."""
    if not tab.ahead and not tab.is_mid_explanation:
        st.session_state["head"] = _place(tab.explorer)
    elif not _is_following(tab.explorer):
        st.session_state.pop("head", None)


def _catch_up(explorer: Explorer) -> Explorer:
    """Past all that was added since this tab was at the head, even while it showed another page."""
    if not _is_following(explorer):
        return explorer
    tip = explorer.at_tip()
    if tip.number is not None and tip is not explorer:
        go_to_step(tip.number)
        st.session_state["head"] = _place(tip)  # though yet another step may have come by now
    return tip


def _job_token_at(explorer: Explorer) -> str | None:
    """The token of a job at work on this very step. Any other must not take the tab away."""
    token = jobs().running_on(explorer.exploration.id)
    job = jobs().get(token or "")
    where = job and (job.reached or job.on)
    return token if where and where.number == explorer.number else None


@st.fragment(run_every=STEP_POLL_SECONDS)
def _poll_steps(tab: Tab, since: float) -> None:
    explorer = tab.explorer
    # A fragment also runs once with the page, when nothing can be new.
    if monotonic() - since < STEP_POLL_SECONDS / 2:
        return
    rerun_if_inaccessible(explorer)
    if is_dialog_open():
        return
    has_news = explorer.newest != (tab.markers[-1].number if tab.markers else None)
    # An agent's proposal that is held for review adds no step.
    has_news |= (
        tab.is_reviewing and not tab.draft and not tab.is_run_elsewhere and bool(explorer.draft)
    )
    is_behind = tab.ahead and _is_following(explorer)
    has_work_changed = explorer.is_running != tab.is_run_elsewhere or _job_token_at(explorer)
    if has_news or is_behind or has_work_changed or _is_cost_settled(tab):
        if tab.failed and (has_news or is_behind):
            forget_job()  # which would hold the tab at the step where it failed
        st.rerun()


def _is_cost_settled(tab: Tab) -> bool:
    """A reply that comes after Stop replaces the estimate in the header."""
    is_estimate = any(call.ending is CallEnding.UNANSWERED for call in tab.model_calls)
    return is_estimate and tab.explorer.model_calls != tab.model_calls


def _place(explorer: Explorer) -> tuple[str, int | None]:
    return explorer.exploration.id, explorer.number


def _is_following(explorer: Explorer) -> bool:
    return bool(st.session_state.get("head") == _place(explorer))


def _resume_or_newest(id_: str, number: str | None) -> tuple[Explorer, UserError | None]:
    try:
        return resume(workspace(), id_, None if number is None else int(number)), None
    except (ValueError, OverflowError, UserError):
        missing = UserError(f"This exploration has no step {number}, so here is its newest.")
        return resume(workspace(), id_), missing


@st.fragment(run_every=FILE_POLL_SECONDS)
def _poll_files(tab: Tab, shown: FileChanges | None, since: float) -> None:
    # A fragment also runs once with the page, which a look would only slow down.
    if is_dialog_open() or monotonic() - since < FILE_POLL_SECONDS / 2:
        return
    if tab.explorer.watcher.edits != shown:
        st.rerun()
    tab.explorer.watcher.check_in_background()
