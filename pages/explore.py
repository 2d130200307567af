"""Step through an exploration."""

import streamlit as st

from ui.explore import causes, code_graph, controls, details, lists
from ui.explore.desk import open_desk
from ui.panels import panel

desk = open_desk()
if desk is None:
    with st.container(key="narrow"):
        panel("nothing_yet")
        st.page_link("pages/start.py", label="Start an exploration", icon=":material/play_arrow:")
    st.stop()

with st.container(key="desk", gap="xsmall"):
    controls.show(desk)
    if desk.explorer.step:
        with st.container(key="graphs"):
            left, right = st.columns([11, 9], gap="xsmall")
            with left:
                causes.show(desk)
            with right:
                code_graph.show(desk)
        with st.container(key="lists"):
            left, middle, right = st.columns([15, 60, 25], gap="xsmall")
            with left:
                lists.show_queue(desk)
            with middle:
                details.show(desk)
            with right:
                lists.show_locations(desk)
