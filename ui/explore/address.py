"""What this tab's URL holds: the step, the modes, and the part that is being explained."""

import streamlit as st

from service.exploring.explorer import new_token
from ui.waiting import forget_job

# The parts of an iteration, as Explain walks through them.
PARTS = ("choose", "observe", "reason", "merge")


def is_on(mode: str) -> bool:
    """`explain`, `review` or `present`. They are in the URL, so a reload keeps them."""
    return mode in st.query_params


def switch(mode: str) -> None:
    if st.query_params.pop(mode, None) is None:
        st.query_params[mode] = "on"
    if mode == "explain":
        show_part(PARTS[0])


def go_to(number: int, part: str | None = None) -> None:
    forget_job()
    st.query_params["step"] = str(number)
    show_part(part)
    st.session_state["visit"] = new_token()


def show_part(part: str | None) -> None:
    if part and is_on("explain"):
        st.query_params["part"] = part
    elif "part" in st.query_params:
        del st.query_params["part"]
