"""Choose a dataset or the demos, or results to look at."""

from contextlib import suppress

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.errors import UserError
from service.evaluation.clones import clones_folder
from service.evaluation.datasets import demo_dataset, read_dataset
from service.evaluation.store import Evaluations
from service.exploring.reasoner_choice import Choice
from service.inputs.files import decode_text
from ui.evaluate.running import begin
from ui.panels import notice, panel
from ui.reasoner_choice import current_choice, show_choice, show_destination
from ui.resources import workspace
from ui.uploads import upload

MOST_LISTED = 8


def show() -> None:
    about = (
        "Run issues whose fixes are known, and see how often the answer is the code that really "
        "changed. The reasoner never sees a fix."
    )
    panel("title", title="Evaluate", about=about)
    own, others = st.columns([3, 2], gap="large")
    with own, st.container(gap="xsmall"):
        _dataset()
    with others, st.container(gap="xsmall"):
        with st.container(border=True, gap="xsmall"):
            demos = demo_dataset()
            panel("evaluate_demos", count=len(demos.rows))
            st.button("Evaluate the demos", size="medium", on_click=begin, args=(demos, Choice()))
        _earlier()


def _dataset() -> None:
    file = upload("Dataset", "dataset-file")
    if file and (warning := _encoding_warning(file.file_id, file)):
        panel("caution", "dataset-encoding", message=warning)
    panel("evaluate_fields")
    clones = st.text_input(
        "Folder of clones",
        placeholder="Optional. Used in place of the network, with folders named owner__name",
        key="clones",
        persist_state="session",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        starts = st.button("Run the evaluation", type="primary")
        show_choice()
        fresh = st.checkbox("Run finished rows again")
    show_destination("destination")
    if starts:
        try:
            if file is None:
                raise UserError("There is no dataset yet. Upload one, or evaluate the demos.")
            dataset = read_dataset(file.getvalue(), file.name)
            begin(dataset, current_choice(), clones_folder(clones), fresh)
            st.rerun()
        except UserError as error:
            notice(str(error), key="refusal")


@st.cache_data(max_entries=4, show_spinner=False)
def _encoding_warning(file_id: str, _file: UploadedFile) -> str:
    """Said before the run, which leaves this page. What cannot be read is refused then."""
    warnings: list[str] = []
    with suppress(UserError):
        decode_text(_file.getvalue(), _file.name, warnings.append)
    return " ".join(warnings)


def _earlier() -> None:
    store = Evaluations(workspace())
    with st.container(border=True, gap="xsmall"):
        count = store.count()
        shown = count if st.session_state.get("lists-all-runs") else MOST_LISTED
        panel(
            "evaluate_runs",
            on_pick=lambda picked: st.query_params.update(run=picked["run"]),
            runs=store.latest(shown),
            is_running=store.is_running,
        )
        if count > MOST_LISTED:
            st.toggle(f"Show all {count:,}", key="lists-all-runs")
        with st.popover("Load results", icon=":material/upload:"):
            if file := upload("Results that were saved as JSON", "results-file"):
                try:
                    st.query_params["run"] = store.load(file.getvalue(), file.name)
                    st.rerun()
                except UserError as error:
                    notice(str(error), key="unloaded")
