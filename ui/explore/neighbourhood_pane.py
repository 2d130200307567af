"""The code around the selection."""

from dataclasses import replace

import streamlit as st

from core.cig.graph import ROOT
from ui.code_graph import NEIGHBOUR_PAGE_SIZE, GraphView, show_graph
from ui.explore import recorded_calls
from ui.explore.tab import Tab

INITIAL_NEIGHBOURS = 8


def show(tab: Tab) -> None:
    def switch(picked: dict[str, str]) -> None:
        if "swap" in picked:
            st.session_state["shows_calls"] = not st.session_state.get("shows_calls")

    debug_session = tab.explorer.debug_session
    if debug_session and st.session_state.get("shows_calls"):
        recorded_calls.show_call_tree(tab, debug_session, switch)
        return
    selected, around = tab.selection, tab.surroundings
    # The most promising neighbours, and any that the CIG or the selection is about.
    shown = [
        neighbour
        for at, neighbour in enumerate(around.neighbours)
        if at < INITIAL_NEIGHBOURS + selected.extra
        or neighbour.vertex.id in tab.cig.mapped
        or neighbour.vertex.id == selected.vertex
    ]
    hidden = len(around.neighbours) - len(shown)
    if selected.centre == ROOT:
        title = "Code of the symptoms"
    else:
        is_lone = around.centre and selected.centre not in tab.cig.by_id
        name = around.centre[0].name if is_lone else selected.centre
        title = f"Code around {name}"

    def pick(picked: dict[str, str]) -> None:
        switch(picked)
        if "all" in picked:
            tab.select(
                replace(selected, extra=selected.extra + NEIGHBOUR_PAGE_SIZE if hidden else 0)
            )
        else:
            tab.pick(picked)

    picture = GraphView(
        key=f"{tab.explorer.exploration.id} {selected.centre} {selected.extra}",
        title=title,
        centre=around.centre,
        neighbours=shown,
        standings=around.standings,
        selected=selected.vertex,
        more=f"{hidden:,} more" if hidden else "Fewer" if selected.extra else "",
        badges=tab.cig.mapped,
        truth=tab.truth,
        has_calls=debug_session is not None,
        is_large=tab.is_presenting,
    )
    show_graph(picture, pick)
