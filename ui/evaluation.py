"""The Evaluate page: choosing a dataset, running it in the background, and the report."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.cig.ranking import LEVEL_NAMES
from core.errors import UserError
from core.evaluation.metrics import METRICS
from core.sources.addresses import source_label
from service.evaluation.datasets import Dataset, clones_folder, demo_dataset, read_dataset
from service.evaluation.results import Outcome, Results, as_csv
from service.evaluation.runs import EvaluationRun, run_id
from service.evaluation.store import Evaluations, RunPlan
from service.evaluation.worker_pools import ProcessPool
from service.exploring.explorer import new_token
from service.inputs.files import decode_text
from service.jobs import Job
from service.reasoner_choice import Choice
from ui.components import panel, show_error, upload
from ui.reasoner_settings import current_choice, show_destination, show_reasoner_menu
from ui.session import jobs, show_progress, workspace

MAX_RUNS_LISTED = 8
MAX_ROWS_SHOWN = 100
REFRESH_SECONDS = 2
_FILTERS: dict[str, Callable[[Outcome], bool]] = {
    "All": lambda row: True,
    "Found": lambda row: bool(row.scores) and not _is_missed(row),
    "Missed": lambda row: _is_missed(row),
    "Failed": lambda row: bool(row.error),
}


def show_setup() -> None:
    about = (
        "Run issues whose fixes are known, and see how often the answer is the code that really "
        "changed. The reasoner never sees a fix."
    )
    panel("title", title="Evaluate", about=about)
    own, others = st.columns([3, 2], gap="large")
    with own, st.container(gap="xsmall"):
        _show_dataset_form()
    with others, st.container(gap="xsmall"):
        with st.container(border=True, gap="xsmall"):
            demos = demo_dataset()
            panel("evaluate_demos", count=len(demos.rows))
            st.button(
                "Evaluate the demos", size="medium", on_click=_start_run, args=(demos, Choice())
            )
        _show_earlier_runs()


def show_report(id_: str) -> None:
    store, running = Evaluations(workspace()), _is_running(id_)
    job = _started_runs().get(id_)
    results = store.results(id_)
    with st.container(key="evaluation", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", key="evaluation-bar"):
            st.button(
                "All evaluations",
                icon=":material/arrow_back:",
                type="tertiary",
                on_click=st.query_params.clear,
            )
            if job and running:
                show_progress(job)
                st.button("Stop", on_click=job.stopping.set)
            elif results:
                _show_actions(id_, store, results)
        if job and job.error:
            show_error(str(job.error))
        if results or running:
            st.fragment(_show_results, run_every=REFRESH_SECONDS if running else None)(id_, store)
        elif not job:
            show_error(
                "There is no such evaluation here. Go back, and run or load one.", key="unknown"
            )


@st.cache_resource(show_spinner=False)
def _started_runs() -> dict[str, Job]:
    """By the run's id, so that any tab finds them, also after a reload."""
    return {}


def _is_running(id_: str) -> bool:
    return id_ in _started_runs() and not _started_runs()[id_].finished.is_set()


def _start_run(
    dataset: Dataset, choice: Choice, clones: str | None = None, fresh: bool = False
) -> None:
    home = workspace()
    run = EvaluationRun(
        home, dataset, home.preferences.completed(choice)
    )  # picks up a corrected key

    def work(job: Job) -> None:
        if fresh:
            run.start_over()
        run.finish(ProcessPool(home.home), clones, job.progress)

    if not _is_running(run.id):
        _started_runs()[run.id] = jobs().submit(new_token(), work)
    st.query_params["run"] = run.id


def _show_dataset_form() -> None:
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
        is_started = st.button("Run the evaluation", type="primary")
        show_reasoner_menu()
        fresh = st.checkbox("Run finished rows again")
    show_destination("destination")
    if is_started:
        try:
            if file is None:
                raise UserError("There is no dataset yet. Upload one, or evaluate the demos.")
            dataset = read_dataset(file.getvalue(), file.name)
            _start_run(dataset, current_choice(), clones_folder(clones), fresh)
            st.rerun()
        except UserError as error:
            show_error(str(error), key="refusal")


@st.cache_data(max_entries=4, show_spinner=False)
def _encoding_warning(file_id: str, _file: UploadedFile) -> str:
    """Shown before the run, since starting it leaves this page. Errors wait until then."""
    warnings: list[str] = []
    with suppress(UserError):
        decode_text(_file.getvalue(), _file.name, warnings.append)
    return " ".join(warnings)


def _show_earlier_runs() -> None:
    store = Evaluations(workspace())
    with st.container(border=True, gap="xsmall"):
        count = store.count()
        shown = count if st.session_state.get("lists-all-runs") else MAX_RUNS_LISTED
        panel(
            "evaluate_runs",
            on_pick=lambda picked: st.query_params.update(run=picked["run"]),
            runs=store.latest(shown),
            is_running=store.is_running,
        )
        if count > MAX_RUNS_LISTED:
            st.toggle(f"Show all {count:,}", key="lists-all-runs")
        with st.popover("Load results", icon=":material/upload:"):
            if file := upload("Results that were saved as JSON", "results-file"):
                try:
                    st.query_params["run"] = store.load(file.getvalue(), file.name)
                    st.rerun()
                except UserError as error:
                    show_error(str(error), key="unloaded")


def _is_missed(row: Outcome) -> bool:
    """Judged at the finest level that has a true location."""
    return any(not scores["sl"] for scores in [*row.scores.values()][-1:])


def _show_actions(id_: str, store: Evaluations, results: Results) -> None:
    st.space("stretch")
    is_unfinished = len(results.rows) < results.issues
    if (is_unfinished or results.failed) and not store.is_running(id_):
        _show_resume_button(id_, store.plan(id_), is_unfinished)
    downloads = {"json": lambda: store.export(results), "csv": lambda: as_csv(results)}
    for suffix, content in downloads.items():
        st.download_button(
            suffix.upper(),
            content,
            f"evaluation-{id_}.{suffix}",
            icon=":material/download:",
            on_click="ignore",
        )
    if st.button("Delete", icon=":material/delete:"):
        _confirm_delete(id_, store, results)


def _show_resume_button(id_: str, plan: RunPlan | None, is_unfinished: bool) -> None:
    if plan is None:
        return
    # Its model need not be the one that is chosen now.
    show_destination("destination", workspace().preferences.completed(plan.choice))
    label = "Go on" if is_unfinished else "Retry the failed rows"
    # After an upgrade the same plan is another run, which cannot use this one's rows.
    is_same = run_id(plan.dataset, plan.choice) == id_
    st.button(
        label if is_same else "Run all rows again",
        type="primary" if is_unfinished else "secondary",
        on_click=_start_run,
        args=(plan.dataset, plan.choice, plan.clones),
    )


@st.dialog("Delete this evaluation?")
def _confirm_delete(id_: str, store: Evaluations, results: Results) -> None:
    panel("delete_evaluation", results=results)
    with st.container(horizontal=True):
        is_confirmed = st.button("Delete for good", type="primary")
        if st.button("Keep it"):
            st.rerun()
    if is_confirmed:
        try:
            store.delete(id_)
            _started_runs().pop(id_, None)
            st.query_params.clear()
            st.rerun()
        except UserError as error:
            show_error(str(error), key="undeleted")


def _show_results(id_: str, store: Evaluations) -> None:
    if (results := store.results(id_)) is None:
        return
    panel(
        "evaluate_summary",
        results=results,
        metrics=METRICS,
        names=LEVEL_NAMES,
        is_running=_is_running(id_) or store.is_running(id_),
    )
    if not results.rows:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = st.segmented_control(
            "Show",
            list(_FILTERS),
            default="All",
            required=True,
            label_visibility="collapsed",
            key=f"row-filter-{id_}",
            persist_state="session",
        )
        placeholder = "Search ids, titles and repositories"
        query = st.text_input(
            "Search",
            placeholder=placeholder,
            label_visibility="collapsed",
            live=True,
            key=f"row-search-{id_}",
            persist_state="session",
        )
    if picked := st.session_state.pop("picked-row", None):
        _open_exploration(store, [row for row in results.rows if row.id == picked])
    words = query.casefold().split()
    rows = [
        row
        for row in sorted(results.rows, key=lambda row: not row.error)
        if _FILTERS[shown](row)
        and all(word in f"{row.id} {row.title} {row.source}".casefold() for word in words)
    ]
    panel(
        "evaluate_rows",
        on_pick=lambda picked: st.session_state.update({"picked-row": picked["row"]}),
        rows=rows[:MAX_ROWS_SHOWN],
        more=len(rows[MAX_ROWS_SHOWN:]),
        label=source_label,
        names=LEVEL_NAMES,
    )


def _open_exploration(store: Evaluations, rows: list[Outcome]) -> None:
    for row in rows:
        try:
            with st.spinner("Opening the repository…"):
                id_ = store.open_exploration(row)
            st.switch_page("pages/explore.py", query_params={"id": id_})
        except UserError as error:
            show_error(str(error), key="unopened")
