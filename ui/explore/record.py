"""How a step came about: what it chose from, and each prompt and reply."""

import streamlit as st

from core.cig.steps import Step
from core.cig.transcript import Exchange
from ui.panels import panel


@st.dialog("How this step came about", width="large")
def show_record(step: Step) -> None:
    panel("record", step=step, exchanges=step.change.exchanges)


@st.dialog("The replies so far", width="large")
def show_exchanges(exchanges: tuple[Exchange, ...]) -> None:
    panel("record", step=None, exchanges=exchanges)
