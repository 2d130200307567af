"""Asks a classroom's visitor to log out. `ui.login` handles the form."""

import streamlit as st

from service.exploring import history
from ui.components import panel
from ui.login import LOG_OUT_PATH
from ui.session import workspace

with st.container(key="narrow"):
    count = len(history.overviews(workspace()))
    about = "So that the next person at this computer does not get your explorations."
    panel("title", title="Log out", about=about)
    panel("log_out", action=LOG_OUT_PATH, count=count)
