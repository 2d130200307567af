"""Walks through one iteration in its four parts, with this step's own numbers."""

import streamlit as st

from service.exploring.locations import listed_locations
from ui.explore.address import PARTS, show_part
from ui.explore.tab import Tab
from ui.panels import panel


def show(tab: Tab) -> None:
    def pick(picked: dict[str, str]) -> None:
        show_part(picked["part"])
        st.rerun()

    panel(
        "explanation",
        on_pick=pick,
        parts=PARTS,
        part=tab.part,
        change=tab.step.change,
        before=tab.explorer.at(tab.step.parent).cig,
        after=tab.cig,
        answer=[at.vertex.name for at in listed_locations(tab.cig) if at.in_answer],
    )
