"""What surrounds every page: the styles, the shared resources and the display of faults."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from core.errors import UserError
from service.assets import ASSETS, asset
from service.faults import explained
from service.jobs import Jobs
from service.workspace import Workspace
from ui.panels import notice

APP_NAME = "GraphLocator Explorer"
_STYLES = ("page", "panels", "graphs")


@st.cache_resource(show_spinner=False)
def workspace() -> Workspace:
    return Workspace()


@st.cache_resource(show_spinner=False)
def jobs() -> Jobs:
    return Jobs(workspace().home)


@contextmanager
def framed() -> Iterator[None]:
    logo = str(ASSETS / "logo.svg")
    st.set_page_config(page_title=APP_NAME, page_icon=logo, layout="wide")
    st.logo(logo)
    st.html(f"<style>{''.join(asset(f'styles/{name}.css') for name in _STYLES)}</style>")
    try:
        with explained(workspace().home):
            yield
    except UserError as error:
        notice(str(error), key="fault")
        st.page_link("pages/history.py", label="Go to History", icon=":material/history:")
