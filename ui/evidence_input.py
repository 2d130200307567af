"""The fields on Start for what a person has beyond the report: runs, and a good version."""

from collections.abc import Mapping

import streamlit as st

from core.changes.versions import version_that_worked
from core.cig.commands import AddRun, Bringing, GiveGood
from service.exploring.reasoning import ReasonerKind
from service.exploring.runs import TRACE_COMMAND
from ui.reasoner_choice import current_choice
from ui.resources import host


def show(defaults: Mapping[str, str]) -> None:
    st.markdown("**Have a script or a test that fails?** Record it, and drop the file below.")
    st.code(TRACE_COMMAND, language=None)
    failing, good = st.columns([2, 1], gap="xsmall")
    failing.file_uploader(
        "Failing run",
        key="failing-runs",
        accept_multiple_files=True,
        help="A recording or, in any language, a coverage file of the failing test alone.",
    )
    good.text_input(
        "Last good version",
        defaults.get("good", ""),
        key="good",
        placeholder="A tag or a commit",
        help="Code that has changed since then rises. For a pypi: source, an earlier version.",
        persist_state="session",
        disabled=bool(host()),
    )
    worked = version_that_worked(st.session_state["issue"])
    if worked and not st.session_state["good"] and not host():
        good.button(
            f"The report says {worked} worked",
            type="tertiary",
            size="small",
            icon=":material/add:",
            on_click=st.session_state.update,
            kwargs={"good": worked},
        )
    if st.session_state["failing-runs"]:
        failing.file_uploader(
            "A run that works, if you have one", key="passing-runs", accept_multiple_files=True
        )
        if current_choice().kind is not ReasonerKind.OFFLINE:
            st.caption("A recording holds data from the program. Some of it goes to the model.")


def commands() -> list[Bringing]:
    found: list[Bringing] = [
        AddRun(file.name, file.getvalue(), passing=kind == "passing")
        for kind in ("failing", "passing")
        for file in st.session_state.get(f"{kind}-runs") or ()
    ]
    good = st.session_state["good"].strip()
    return [*found, GiveGood(good)] if good else found
