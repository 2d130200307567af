"""The ranked locations, the queue and the answers. A presenter has the report and the fix too."""

import streamlit as st

from core.cig.ranking import LEVEL_NAMES
from service.exploring.locations import listed_locations
from ui.components import panel
from ui.explore import question
from ui.explore.tab import Tab


def show(tab: Tab) -> None:
    def pick(picked: dict[str, str]) -> None:
        for name in ("level", "list"):
            if name in picked:
                st.session_state[name] = picked[name]
        question.handle_answer(tab, picked)
        tab.handle_pick(picked)

    cig, levels = tab.cig, tab.step.ranking.levels
    counts: dict[str, int | None] = {"Locations": None, "Queue": len(cig.queue)}
    if cig.evidence.answers:
        counts["Answers"] = len(cig.evidence.answers)
    exploration = tab.explorer.exploration
    if tab.is_presenting:
        counts = {"Report": None, **({"Fix": None} if exploration.patch else {}), **counts}
    chosen = st.session_state.get("list")
    level = st.session_state.get("level", "functions" if levels["functions"] else "files")
    panel(
        "lists",
        on_pick=pick,
        counts=counts,
        chosen=chosen if chosen in counts else next(iter(counts)),
        exploration=exploration,
        level=level,
        names=LEVEL_NAMES,
        step=tab.step.number,
        locations=listed_locations(cig) if level == "functions" else levels[level],
        truth=tab.truth,
        cig=cig,
        selection=tab.selection,
    )
