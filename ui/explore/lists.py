"""The queue and the ranked locations."""

import streamlit as st

from core.cig.ranking import LEVEL_NAMES
from ui.explore.tab import Tab
from ui.panels import panel


def show_queue(tab: Tab) -> None:
    panel("queue", on_pick=tab.pick, cig=tab.cig, selection=tab.selection)


def show_locations(tab: Tab) -> None:
    def pick(picked: dict[str, str]) -> None:
        if "level" in picked:
            st.session_state["level"] = picked["level"]
        tab.pick(picked)

    levels = tab.step.ranking.levels
    level = st.session_state.get("level", "functions" if levels["functions"] else "files")
    panel(
        "locations",
        on_pick=pick,
        level=level,
        names=LEVEL_NAMES,
        step=tab.step.number,
        locations=levels[level],
        truth=tab.truth,
        cig=tab.cig,
        selection=tab.selection,
    )
