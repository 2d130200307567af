"""Step through an exploration."""

import streamlit as st

from service.rendering.assets import asset
from ui.components import show_empty_page
from ui.explore import (
    call_values,
    causal_graph,
    code_pane,
    experiment,
    header,
    live_updates,
    location_lists,
    neighbourhood_pane,
    pending_steps,
    rerun_controls,
    step_explanation,
)
from ui.explore.live_updates import open_tab
from ui.explore.tab import Tab


@st.fragment
def _show_panes(tab: Tab) -> None:
    """Everything that depends on the selection, so that selecting redraws nothing else."""
    if tab.explorer.step is None:
        pending_steps.show_prompt(tab)
        return
    shown = pending_steps.preview_proposal(tab)
    left, right = st.columns([52, 48], gap="xsmall")
    with left, st.container(gap="xsmall"):
        causal_graph.show(shown.before_step(until="merge"))
        with st.container(key="lower"):
            if not (pending_steps.show_proposal(tab, shown) or pending_steps.show_neighbours(tab)):
                around, listed = st.columns(
                    [58, 42] if tab.is_presenting else [63, 37], gap="xsmall"
                )
                with around:
                    neighbourhood_pane.show(tab.before_step(until="reason"))
                with listed:
                    location_lists.show(tab.before_step(until="merge"))
    with right:
        if tab.part and not pending_steps.is_waiting(tab):
            step_explanation.show_walkthrough(tab)
        elif not pending_steps.show_prompt(tab):
            code_pane.show(shown)


tab = open_tab() or show_empty_page()
with st.container(key="explore", gap="xsmall"):
    top = st.container(key="top", gap="xsmall")
    _show_panes(tab)  # first, so that Mermaid lays the graph out while the rest is made
    with top:
        header.show(tab)
        experiment.show(tab)
with st.container(key="value-parts"):
    if tab.explorer.step and (session := tab.explorer.debug_session):
        call_values.serve(session, rerun_controls.offers_for(tab.explorer))
live_updates.watch_steps(tab)
live_updates.watch_files(tab)
if tab.is_presenting:
    st.html(f"<style>{asset('styles/presenting.css')}</style>")
