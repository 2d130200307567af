"""Measure localization on a dataset, or look at earlier results."""

import streamlit as st

from service.rendering.assets import asset
from ui import evaluation

st.html(f"<style>{asset('styles/evaluate.css')}</style>")
if id_ := st.query_params.get("run"):
    evaluation.show_report(id_)
else:
    with st.container(key="narrow"):
        evaluation.show_setup()
