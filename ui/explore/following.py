"""Keeps the tab up with the steps and the work that come from elsewhere."""

import streamlit as st

from core.words import counted
from service.repositories.demos import RECORDED
from ui.dialogs import has_dialog
from ui.explore.address import go_to
from ui.explore.tab import Tab
from ui.resources import jobs

POLL_SECONDS = 0.8


def watch(tab: Tab) -> None:
    with st.container(key="follower"):
        if not tab.running:  # a job of this process is watched more closely
            _poll(tab)


@st.fragment(run_every=POLL_SECONDS)
def _poll(tab: Tab) -> None:
    explorer = tab.explorer
    if has_dialog():
        return
    if explorer.newest != (tab.markers[-1].number if tab.markers else None):
        tip = explorer.at_tip()
        if not tab.ahead and tip.number is not None and tip is not explorer:
            go_to(tip.number)
        st.rerun()
    if explorer.is_running != tab.is_run_elsewhere or jobs().running_on(explorer.exploration.id):
        st.rerun()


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
