"""Step through an exploration."""

import streamlit as st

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
from ui.explore.desk import open_desk
from ui.panels import nothing_yet

desk = open_desk() or nothing_yet()

with st.container(key="desk", gap="xsmall"):
    controls.show(desk)
    if desk.explorer.step:
        with st.container(key="graphs"):
            left, right = st.columns([13, 7] if desk.is_presenting else [7, 5], gap="xsmall")
            with left:
                causes.show(desk.backdrop(until="merge"))
            with right:
                neighbourhood.show(desk.backdrop(until="reason"))
    with st.container(key="lower"):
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
if desk.explorer.step:
    toolbar.show(desk)
