"""Walks through one iteration in its four parts, with this step's own numbers."""

import streamlit as st

from service.explorer import resume
from ui.explore.address import PARTS, show_part
from ui.explore.desk import Desk
from ui.panels import panel


def show(desk: Desk) -> None:
    def pick(picked: dict[str, str]) -> None:
        show_part(picked["part"])
        st.rerun()

    explorer = desk.explorer
    panel(
        "explanation",
        on_pick=pick,
        parts=PARTS,
        part=desk.part,
        change=desk.step.change,
        before=resume(explorer.workspace, explorer.exploration.id, desk.step.parent).cig,
        after=desk.cig,
        answer=[at.vertex.name for at in desk.step.ranking.functions if at.in_answer],
    )
