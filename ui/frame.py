"""What surrounds every page: the styles and the display of faults."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from core.errors import UserError
from service.faults import explained
from service.rendering.assets import ASSETS, asset
from service.workspace import default_home
from ui.panels import mount, notice, panel
from ui.resources import is_logged_out

APP_NAME = "GraphLocator Explorer"
_STYLES = ("page", "panels", "graphs", "code", "question")


@contextmanager
def framed() -> Iterator[None]:
    logo = str(ASSETS / "logo.svg")
    st.set_page_config(page_title=APP_NAME, page_icon=logo, layout="wide")
    st.logo(logo)
    st.html(f"<style>{''.join(asset(f'styles/{name}.css') for name in _STYLES)}</style>")
    if is_logged_out():
        panel("logged_out")
        st.stop()
    with st.container(key="navigation"):
        mount(("history",), "browser-history", {}, None)
    try:
        with explained(default_home()):
            yield
    except UserError as error:
        notice(str(error), key="fault")
        st.page_link("pages/history.py", label="Go to History", icon=":material/history:")
