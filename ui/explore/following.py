"""Keeps the tab up with the steps and the work that come from elsewhere."""

from time import monotonic

import streamlit as st

from core.reasoners.spending import CallEnding
from core.text import counted
from service.exploring.explorer import Explorer
from service.repositories.demos import RECORDED
from ui.dialogs import has_dialog
from ui.explore.address import go_to
from ui.explore.tab import Tab
from ui.resources import jobs
from ui.waiting import forget_job, leave_if_closed

POLL_SECONDS = 0.8


def note_place(tab: Tab) -> None:
    """A tab follows from the head of a branch, until it is moved."""
    if not tab.ahead and not tab.is_mid_explanation:
        st.session_state["head"] = _place(tab.explorer)
    elif not _follows(tab.explorer):
        st.session_state.pop("head", None)


def caught_up(explorer: Explorer) -> Explorer:
    """Past all that was added since this tab was at the head, even while it showed another page."""
    if not _follows(explorer):
        return explorer
    tip = explorer.at_tip()
    if tip.number is not None and tip is not explorer:
        go_to(tip.number)
        st.session_state["head"] = _place(tip)  # though yet another step may have come by now
    return tip


def job_at(explorer: Explorer) -> str | None:
    """The token of a job at work on this very step. Any other must not take the tab away."""
    token = jobs().running_on(explorer.exploration.id)
    job = jobs().get(token or "")
    where = job and (job.reached or job.on)
    return token if where and where.number == explorer.number else None


def watch(tab: Tab) -> None:
    with st.container(key="follower"):
        if not tab.running:  # a job of this process is watched more closely
            _poll(tab, monotonic())


@st.fragment(run_every=POLL_SECONDS)
def _poll(tab: Tab, since: float) -> None:
    explorer = tab.explorer
    # A fragment also runs once with the page, when nothing can be new.
    if monotonic() - since < POLL_SECONDS / 2:
        return
    leave_if_closed(explorer)
    if has_dialog():
        return
    has_news = explorer.newest != (tab.markers[-1].number if tab.markers else None)
    # An agent's proposal that is held for review adds no step.
    has_news |= (
        tab.is_reviewing and not tab.draft and not tab.is_run_elsewhere and bool(explorer.draft)
    )
    is_behind = tab.ahead and _follows(explorer)
    has_work_changed = explorer.is_running != tab.is_run_elsewhere or job_at(explorer)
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


def _follows(explorer: Explorer) -> bool:
    return bool(st.session_state.get("head") == _place(explorer))


def offer_newest(tab: Tab) -> None:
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
            on_click=go_to,
            args=(newer[-1].number,),
        )
