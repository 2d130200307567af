"""Step through an exploration."""

import streamlit as st

from service.assets import asset
from ui.explore import (
    causes,
    controls,
    details,
    explanation,
    lists,
    neighbourhood,
    toolbar,
    unfinished,
)
from ui.explore.desk import Desk
from ui.explore.opening import open_desk
from ui.panels import nothing_yet


@st.fragment
def _views(desk: Desk) -> None:
    """All that follows the selection, so that selecting redraws nothing else."""
    views = st.container(gap="xsmall")
    if desk.explorer.step:
        with views.container(key="graphs"):
            left, right = st.columns([13, 7] if desk.is_presenting else [7, 5], gap="xsmall")
            with left:
                causes.show(desk.backdrop(until="merge"))
            with right:
                neighbourhood.show(desk.backdrop(until="reason"))
    with views.container(key="lower"):
        if desk.draft and unfinished.is_waiting(desk):
            unfinished.show(desk, desk.draft)
        elif desk.part:
            explanation.show(desk)
        elif desk.explorer.step and not desk.is_presenting:
            left, middle, right = st.columns([15, 60, 25], gap="xsmall")
            with left:
                lists.show_queue(desk)
            with middle:
                details.show(desk)
            with right:
                lists.show_locations(desk)


desk = open_desk() or nothing_yet()
with st.container(key="desk", gap="xsmall"):
    controls.show(desk)
    _views(desk)
if desk.explorer.step:
    toolbar.show(desk)
if desk.is_presenting:
    # The graphs take whatever room an explanation leaves.
    lower = 210 if desk.part or unfinished.is_waiting(desk) else 0
    st.html(
        f"<style>{asset('styles/presenting.css')} html:root {{ --gl-lists: {lower}px }}</style>"
    )
