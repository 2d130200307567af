"""Measure localization on a dataset, or look at earlier results."""

import streamlit as st

from service.assets import asset
from ui.evaluate import report, setup
from ui.panels import panel
from ui.resources import host

st.html(f"<style>{asset('styles/evaluate.css')}</style>")
if host():
    # A dataset may name any folder or URL, and its workers would spend outside the host's budget.
    with st.container(key="narrow"):
        about = "A shared server runs no datasets. To score one issue, attach its fix in Explore."
        panel("title", title="Evaluate", about=about)
elif id_ := st.query_params.get("run"):
    report.show(id_)
else:
    with st.container(key="narrow"):
        setup.show()
