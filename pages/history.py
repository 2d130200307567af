"""The saved explorations."""

import streamlit as st

from core.rdfs.sources import label
from ui.frame import workspace
from ui.panels import panel

if opened := st.session_state.pop("opened", None):
    st.switch_page("pages/explore.py", query_params={"id": opened})

with st.container(key="narrow"):
    overviews = workspace().explorations.overviews()
    panel(
        "history",
        on_pick=lambda pick: st.session_state.update(opened=pick["exploration"]),
        overviews=overviews,
        label=label,
        home=workspace().home,
    )
    if not overviews:
        st.page_link("pages/start.py", label="Start an exploration", icon=":material/play_arrow:")
