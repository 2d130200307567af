"""Measure localization on a dataset, or look at earlier results."""

import streamlit as st

from service.rendering.assets import asset
from ui.evaluate import report, setup

st.html(f"<style>{asset('styles/evaluate.css')}</style>")
if id_ := st.query_params.get("run"):
    report.show(id_)
else:
    with st.container(key="narrow"):
        setup.show()
