"""Finds the step that a tab shows, and keeps the tab up to date.

It polls for steps made by other tabs or the command line, and for edits to the explored folder.
"""

from dataclasses import replace
from time import monotonic

import streamlit as st

from core.debugging.compare_runs import align_runs
from core.errors import UserError
from core.exploration.commands import ChangeSource
from core.exploration.steps import StepKind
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


def open_tab() -> Tab | None:
    """Opens the exploration in the URL, or else the tab's last one, or else the newest."""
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
    error = st.session_state.pop("error", None)
    job, is_running = current_job()
    if job and (explorer := job.latest or job.origin):
        explorer.check_access()
        remember_fork(job.origin or explorer, explorer)
    else:
        explorer, missing = _resume_or_newest(id_, number)
        if number is None:  # it follows at once, since a step may come while the page opens
            st.session_state["head"] = _place(explorer)
        explorer, error = _catch_up(explorer), missing or error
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
        error = error or ended.error
    tab = Tab(explorer, job if is_running else None, ended, error)
    st.session_state.setdefault(f"first-place-{id_}", tab.place)
    _remember_head(tab)
    return tab


def watch_steps(tab: Tab) -> None:
    with st.container(key="follower"):
        if not tab.running_job:  # the progress bar already polls a running job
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
            if tab.next_step
            else f"Go to step {newer[-1].number}, which is on another branch.",
            on_click=go_to_step,
            args=(newer[-1].number,),
        )


def show_edits_notice(tab: Tab) -> None:
    def use_new_code(picked: dict[str, str]) -> None:
        if picked.get("place") == tab.place and not tab.is_busy:
            actions.send(tab, ChangeSource(tab.explorer.snapshot.source))

    if tab.edits:
        panel(
            "edited_files",
            on_pick=use_new_code,
            edits=tab.edits,
            place=tab.place,
            is_busy=tab.is_busy,
        )


def watch_files(tab: Tab) -> None:
    with st.container(key="watcher"):
        if tab.explorer.step and not tab.running_job and tab.explorer.watcher.can_change:
            _poll_files(tab, tab.edits, monotonic())


def _remember_head(tab: Tab) -> None:
    """A tab at the head of a branch follows new steps, until the person moves it."""
    if (not tab.next_step or _is_overtaken(tab)) and not tab.is_mid_explanation:
        st.session_state["head"] = _place(tab.explorer)
    elif not _is_following(tab.explorer):
        st.session_state.pop("head", None)


def _is_added_by_debug(kind: StepKind) -> bool:
    return kind.is_background or kind in (StepKind.RERUN, StepKind.VERIFY)


def _is_overtaken(tab: Tab) -> bool:
    """Whether `debug` added steps after the person's own, before the tab had shown theirs."""
    id_, head = st.session_state.get("head", ("", None))
    has_advanced = id_ == tab.explorer.exploration.id and (head or 0) < tab.step.number
    return has_advanced and all(
        _is_added_by_debug(it.kind) for it in tab.line if it.number > tab.step.number
    )


def _catch_up(explorer: Explorer) -> Explorer:
    """Moves a following tab to the tip, also past steps added while it showed another page."""
    if not _is_following(explorer):
        return explorer
    tip = explorer.at_tip()
    if tip.number is not None and tip is not explorer:
        _keep_selection(explorer, tip)
        go_to_step(tip.number)
        st.session_state["head"] = _place(tip)  # keep following, even if it is behind again
    return tip


def _keep_selection(before: Explorer, after: Explorer) -> None:
    """The steps that `debug` adds leave the person at what they were reading."""
    old, new = before.debug_session, after.debug_session
    passed = after.line[len(before.line) :]
    if not (old and new and all(_is_added_by_debug(it.kind) for it in passed)):
        return
    kept = Tab(before).selection
    if old.given.digest != new.given.digest:
        call = kept.call
        moved = None if call is None else align_runs(old.tree.run, new.tree.run).counterpart(call)
        if call is not None and moved is None:
            return
        kept = replace(kept, call=moved, came_from=None)
        earlier = {f"{new.given.digest} {moved}": f"{old.given.digest} {call}"}
        st.session_state["earlier_trees"] = earlier
    st.session_state["selection"] = (Tab(after).place, kept)


def _job_token_at(explorer: Explorer) -> str | None:
    """The token of a job running at this step. A job at another step must not move the tab."""
    token = jobs().running_token(explorer.exploration.id)
    job = jobs().get(token or "")
    job_step = job and (job.latest or job.origin)
    return token if job_step and job_step.number == explorer.number else None


@st.fragment(run_every=STEP_POLL_SECONDS)
def _poll_steps(tab: Tab, since: float) -> None:
    explorer = tab.explorer
    # A fragment also runs once with the page, when nothing can be new.
    if monotonic() - since < STEP_POLL_SECONDS / 2:
        return
    rerun_if_inaccessible(explorer)
    if is_dialog_open():
        return
    has_new_work = explorer.newest != (tab.markers[-1].number if tab.markers else None)
    # An agent's proposal that is held for review adds no step.
    has_new_work |= (
        tab.is_reviewing and not tab.draft and not tab.is_running_elsewhere and bool(explorer.draft)
    )
    is_behind = tab.next_step and _is_following(explorer)
    has_work_changed = explorer.is_running != tab.is_running_elsewhere or _job_token_at(explorer)
    if has_new_work or is_behind or has_work_changed or _has_cost_arrived(tab):
        if tab.failed_job and (has_new_work or is_behind):
            forget_job()  # the failed job would hold the tab at the step where it failed
        st.rerun()


def _has_cost_arrived(tab: Tab) -> bool:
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
    # A fragment also runs once with the page, and checking the files then would slow it down.
    if is_dialog_open() or monotonic() - since < FILE_POLL_SECONDS / 2:
        return
    if tab.explorer.watcher.edits != shown:
        st.rerun()
    tab.explorer.watcher.check_in_background()
