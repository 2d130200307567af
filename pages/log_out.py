"""Ends a visitor's login. The gate takes the form."""

import streamlit as st

from service.exploring import history
from ui.gate import LOG_OUT
from ui.panels import panel
from ui.resources import workspace

with st.container(key="narrow"):
    count = len(history.overviews(workspace()))
    about = "So that the next person at this computer does not get your explorations."
    panel("title", title="Log out", about=about)
    panel("log_out", action=LOG_OUT, count=count)
