"""What all sessions share, as this session may see it."""

import streamlit as st

from service.hosting.classroom import classroom
from service.hosting.visits import Host
from service.jobs import Jobs
from service.workspace import Workspace, default_home
from ui.gate import visitor_in


@st.cache_resource(show_spinner=False)
def host() -> Host | None:
    """None where the app is one person's tool."""
    room = classroom()
    return Host(room) if room else None


def workspace() -> Workspace:
    hosting = host()
    return hosting.workspace_of(_visitor()) if hosting else _own_workspace()


def jobs() -> Jobs:
    return _jobs_of(_visitor() if host() else "")


@st.cache_resource(show_spinner=False)
def _own_workspace() -> Workspace:
    return Workspace()


@st.cache_resource(show_spinner=False)
def _jobs_of(visitor: str) -> Jobs:
    return Jobs(default_home())


def _visitor() -> str:
    visitor = visitor_in(st.context.cookies)
    if visitor is None:  # since this tab came through the gate
        st.rerun()  # the whole page, whose frame then says so
    return visitor
