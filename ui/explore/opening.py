"""Finds the exploration and the step that this tab is to show."""

import streamlit as st

from core.errors import UserError
from service.exploring import history
from service.exploring.explorer import Explorer, new_token, resume
from ui.dialogs import forget_dialog
from ui.explore import following
from ui.explore.forks import note_forks
from ui.explore.tab import Tab
from ui.resources import workspace
from ui.waiting import followed_job


def open_tab() -> Tab | None:
    """The exploration in the URL; failing that, where this tab was, or the latest one."""
    forget_dialog()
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
    job, is_running = followed_job()
    if job and (explorer := job.reached or job.on):
        explorer.check_access()
        note_forks(job.on or explorer, explorer)
    else:
        explorer, missing = _resumed(id_, number)
        explorer, fault = following.caught_up(explorer), missing or fault
    if not is_running and (token := following.job_at(explorer)):
        st.query_params["job"] = token
        job, is_running = followed_job()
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
    following.note_place(tab)
    return tab


def _resumed(id_: str, number: str | None) -> tuple[Explorer, UserError | None]:
    try:
        return resume(workspace(), id_, None if number is None else int(number)), None
    except (ValueError, OverflowError, UserError):
        missing = UserError(f"This exploration has no step {number}, so here is its newest.")
        return resume(workspace(), id_), missing
