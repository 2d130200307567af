"""A browser session's workspace and background jobs.

The token of the job that a tab follows is in its URL, so that a reload finds the job again.
"""

from collections.abc import Callable

import streamlit as st

from core.errors import UserError
from core.exploration.commands import Command
from service.disk_errors import explain_disk_errors
from service.exploring.explorer import Explorer, new_token
from service.hosting.classroom import classroom
from service.hosting.visitors import Host
from service.jobs import Job, Jobs
from service.rendering.templates import render
from service.workspace import Workspace, default_home
from ui.components import mount
from ui.login import visitor_from_cookies

# Most offline work ends within this wait, so that no progress bar flickers.
BRIEF_WAIT_SECONDS = 0.6
POLL_SECONDS = 0.25


@st.cache_resource(show_spinner=False)
def host() -> Host | None:
    """The classroom's host, or None outside hosted mode."""
    room = classroom()
    return Host(room) if room else None


def workspace() -> Workspace:
    hosting = host()
    return hosting.workspace_of(_visitor()) if hosting else _own_workspace()


def jobs() -> Jobs:
    return _jobs_of(_visitor() if host() else "")


def start_job(
    token: str,
    work: Callable[[Job], None],
    form_values: dict[str, str] | None = None,
    wait: float = BRIEF_WAIT_SECONDS,
    origin: Explorer | None = None,
    command: Command | None = None,
) -> None:
    st.query_params["job"] = token
    jobs().submit(token, work, form_values, origin, command).finished.wait(wait)


def current_job() -> tuple[Job | None, bool]:
    """The job in the URL, and whether it is still running.

    A finished job is returned only once, unless it failed: its error should survive a reload.
    """
    job = jobs().get(st.query_params.get("job", ""))
    is_running = job is not None and not job.finished.is_set()
    if not is_running and not (job and job.error):
        forget_job()
    return job, is_running


def forget_job() -> None:
    st.query_params.pop("job", None)


def rerun_if_inaccessible(explorer: Explorer) -> None:
    """Redraws the page, which says why, once the exploration is gone or is no longer shared."""
    try:
        with explain_disk_errors(workspace().home):
            explorer.check_access()
    except UserError:
        st.rerun()


@st.fragment
def show_progress(job: Job, shown: Explorer | None = None) -> None:
    """Shows the progress, and redraws the page when there is more to show.

    The browser asks again only once it has had an answer. With `run_every`, a request could cross
    `st.switch_page` and take its place, and the next page was never drawn.
    """
    if job.finished.is_set() or (job.latest and job.latest is not shown):
        st.rerun()
    if explorer := job.origin or job.latest:
        rerun_if_inaccessible(explorer)
    data = {"html": render("progress", job=job), "turn": new_token(), "seconds": POLL_SECONDS}
    mount(("progress",), "progress", data, None)


@st.cache_resource(show_spinner=False)
def _own_workspace() -> Workspace:
    return Workspace()


@st.cache_resource(show_spinner=False)
def _jobs_of(visitor: str) -> Jobs:
    return Jobs(default_home())


def _visitor() -> str:
    visitor = visitor_from_cookies(st.context.cookies)
    if visitor is None:  # logged out since this tab was opened
        st.rerun()  # the page frame then says so
    return visitor
