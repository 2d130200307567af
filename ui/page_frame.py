"""What surrounds every page: the styles, the login check and the display of errors."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from core.errors import UserError
from service.disk_errors import as_user_error, explain_disk_errors
from service.hosting.classroom import classroom
from service.rendering.assets import ASSETS, asset
from service.workspace import default_home
from ui.components import mount, panel, show_error
from ui.login import VISITOR_PATH, visitor_from_cookies

APP_NAME = "GraphLocator Explorer"
_STYLES = ("page", "panels", "graphs", "code", "question", "values", "reruns")


@contextmanager
def page_frame() -> Iterator[None]:
    logo = str(ASSETS / "logo.svg")
    st.set_page_config(page_title=APP_NAME, page_icon=logo, layout="wide")
    st.logo(logo)
    st.html(f"<style>{''.join(asset(f'styles/{name}.css') for name in _STYLES)}</style>")
    visitor = visitor_from_cookies(st.context.cookies) if classroom() else None
    with st.container(key="navigation"):
        mount(("history",), "browser-history", {}, None)
        if classroom():
            mount(("login",), "login", {"path": VISITOR_PATH, "visitor": visitor}, None)
    if classroom() and not visitor:
        panel("logged_out")
        st.stop()
    try:
        with explain_disk_errors(default_home()):
            yield
    except UserError as error:
        _show_page_error(error)


def handle_script_error(error: Exception) -> bool:
    """Shows an error from a callback, a fragment or a dialog, which run outside the frame.

    Returns False for an error that the person cannot fix, so that Streamlit shows it.
    """
    user_error = error if isinstance(error, UserError) else as_user_error(default_home(), error)
    if user_error:
        _show_page_error(user_error)
    return user_error is not None


def _show_page_error(error: UserError) -> None:
    show_error(str(error), key="page-fault")
    st.page_link("pages/history.py", label="Go to History", icon=":material/history:")
