"""Says when the explored folder has been edited, and offers its new code."""

from time import monotonic

import streamlit as st

from core.exploration.commands import ChangeSource
from service.repositories.edits import Edits
from ui.dialogs import has_dialog
from ui.explore import actions
from ui.explore.tab import Tab
from ui.panels import panel

POLL_SECONDS = 1.5


def show(tab: Tab) -> None:
    def go_on(picked: dict[str, str]) -> None:
        if picked.get("place") == tab.place and not tab.is_busy:
            actions.send(tab, ChangeSource(tab.explorer.snapshot.source))

    if tab.edits:
        panel("edited", on_pick=go_on, edits=tab.edits, place=tab.place, is_busy=tab.is_busy)


def watch(tab: Tab) -> None:
    with st.container(key="watcher"):
        if tab.explorer.step and not tab.running and tab.explorer.watcher.can_change:
            _poll(tab, tab.edits, monotonic())


@st.fragment(run_every=POLL_SECONDS)
def _poll(tab: Tab, shown: Edits | None, since: float) -> None:
    # A fragment also runs once with the page, which a look would only slow down.
    if has_dialog() or monotonic() - since < POLL_SECONDS / 2:
        return
    if tab.explorer.watcher.edits != shown:
        st.rerun()
    tab.explorer.watcher.look_in_background()
