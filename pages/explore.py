"""Step through an exploration."""

import streamlit as st

from service.rendering.assets import asset
from ui.explore import (
    causes,
    controls,
    details,
    edited,
    explanation,
    following,
    lists,
    neighbourhood,
    reviewing,
    toolbar,
    unfinished,
)
from ui.explore.opening import open_tab
from ui.explore.tab import Tab
from ui.panels import nothing_yet


@st.fragment
def _views(tab: Tab) -> None:
    """All that follows the selection, so that selecting redraws nothing else."""
    if tab.explorer.step is None:
        unfinished.show_prompt(tab)
        return
    shown = reviewing.preview(tab)
    left, right = st.columns([52, 48], gap="xsmall")
    with left, st.container(gap="xsmall"):
        causes.show(shown.backdrop(until="merge"))
        with st.container(key="lower"):
            if not (reviewing.show(tab, shown) or unfinished.show_neighbours(tab)):
                around, listed = st.columns(
                    [58, 42] if tab.is_presenting else [63, 37], gap="xsmall"
                )
                with around:
                    neighbourhood.show(tab.backdrop(until="reason"))
                with listed:
                    lists.show(tab.backdrop(until="merge"))
    with right:
        if tab.part and not unfinished.is_waiting(tab):
            explanation.show(tab)
        elif not unfinished.show_prompt(tab):
            details.show(shown)


tab = open_tab() or nothing_yet()
with st.container(key="explore", gap="xsmall"):
    top = st.container(key="top", gap="xsmall")
    _views(tab)  # first, so that Mermaid lays the graph out while the rest is made
    with top:
        controls.show(tab)
if tab.explorer.step:
    toolbar.show(tab)
following.watch(tab)
edited.watch(tab)
if tab.is_presenting:
    st.html(f"<style>{asset('styles/presenting.css')}</style>")
