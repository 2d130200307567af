"""The queue and the ranked locations."""

import streamlit as st

from core.cig.ranking import LEVEL_NAMES
from ui.explore.desk import Desk
from ui.panels import panel


def show_queue(desk: Desk) -> None:
    panel("queue", on_pick=desk.pick, cig=desk.cig, selection=desk.selection)


def show_locations(desk: Desk) -> None:
    def pick(picked: dict[str, str]) -> None:
        if "level" in picked:
            st.session_state["level"] = picked["level"]
        desk.pick(picked)

    levels = desk.step.ranking.levels
    level = st.session_state.get("level", "functions" if levels["functions"] else "files")
    panel(
        "locations",
        on_pick=pick,
        level=level,
        names=LEVEL_NAMES,
        step=desk.step.number,
        locations=levels[level],
        truth=desk.truth,
        cig=desk.cig,
        selection=desk.selection,
    )
