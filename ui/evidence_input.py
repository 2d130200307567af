"""The fields on Start for what a person has beyond the report: runs, and a good version."""

from collections.abc import Mapping

import streamlit as st

from core.exploration.commands import AddEvidence, AddRun, SetGoodVersion
from core.sources.versions import version_that_worked
from service.exploring.reasoner_choice import ReasonerKind
from service.exploring.runs import TRACE_COMMAND
from ui.reasoner_choice import current_choice
from ui.resources import host
from ui.uploads import is_lost, uploads


def show(defaults: Mapping[str, str]) -> list[AddEvidence] | None:
    """The evidence that is given, or none while a file that the page lists is lost."""
    st.markdown("**Have a script or a test that fails?** Record it, and drop the file below.")
    st.code(TRACE_COMMAND, language=None)
    runs, good = st.columns([2, 1], gap="xsmall")
    with runs:
        about = "A recording or, in any language, a coverage file of the failing test alone."
        failing, passing = uploads("Failing run", "failing-runs", about), []
        if failing or is_lost("failing-runs"):
            passing = uploads("A run that works, if you have one", "passing-runs")
    version = good.text_input(
        "Last good version",
        defaults.get("good", ""),
        key="good",
        placeholder="A tag or a commit",
        help="Code that has changed since then rises. For a pypi: source, an earlier version.",
        persist_state="session",
        disabled=bool(host()),
    )
    worked = version_that_worked(st.session_state["issue"])
    if worked and not version and not host():
        good.button(
            f"The report says {worked} worked",
            type="tertiary",
            size="small",
            icon=":material/add:",
            on_click=st.session_state.update,
            kwargs={"good": worked},
        )
    if failing and current_choice().kind is not ReasonerKind.OFFLINE:
        st.caption("A recording holds data from the program. Some of it goes to the model.")
    if is_lost("failing-runs") or is_lost("passing-runs"):
        return None
    given: list[AddEvidence] = [AddRun(file.name, file.getvalue()) for file in failing]
    given += [AddRun(file.name, file.getvalue(), passing=True) for file in passing]
    return [*given, SetGoodVersion(version.strip())] if version.strip() else given
