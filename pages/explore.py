"""Step through an exploration."""

import streamlit as st

from service.rendering.assets import asset
from ui.explore import (
    causes,
    controls,
    details,
    explanation,
    following,
    lists,
    neighbourhood,
    toolbar,
    unfinished,
)
from ui.explore.opening import open_tab
from ui.explore.tab import Tab
from ui.panels import nothing_yet


@st.fragment
def _views(tab: Tab) -> None:
    """All that follows the selection, so that selecting redraws nothing else."""
    views = st.container(gap="xsmall")
    if tab.explorer.step:
        with views.container(key="graphs"):
            left, right = st.columns([13, 7] if tab.is_presenting else [7, 5], gap="xsmall")
            with left:
                causes.show(tab.backdrop(until="merge"))
            with right:
                neighbourhood.show(tab.backdrop(until="reason"))
    with views.container(key="lower"):
        if tab.draft and unfinished.is_waiting(tab):
            unfinished.show(tab, tab.draft)
        elif tab.part:
            explanation.show(tab)
        elif tab.explorer.step and not tab.is_presenting:
            left, middle, right = st.columns([15, 60, 25], gap="xsmall")
            with left:
                lists.show_queue(tab)
            with middle:
                details.show(tab)
            with right:
                lists.show_locations(tab)


tab = open_tab() or nothing_yet()
with st.container(key="explore", gap="xsmall"):
    controls.show(tab)
    _views(tab)
if tab.explorer.step:
    toolbar.show(tab)
following.watch(tab)
if tab.is_presenting:
    # The graphs take whatever room an explanation leaves.
    lower = 210 if tab.part or unfinished.is_waiting(tab) else 0
    st.html(
        f"<style>{asset('styles/presenting.css')} html:root {{ --gl-lists: {lower}px }}</style>"
    )
