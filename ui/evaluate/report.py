"""One run: its progress, its table and charts, and its rows."""

from collections.abc import Callable

import streamlit as st

from core.cig.ranking import LEVEL_NAMES
from core.errors import UserError
from core.evaluation.metrics import METRICS
from core.sources.naming import label
from service.evaluation.results import Outcome, Results
from service.evaluation.spreadsheet import as_csv
from service.evaluation.store import Evaluations
from ui.evaluate.running import begun, is_running
from ui.panels import notice, panel
from ui.resources import workspace
from ui.waiting import watch

MOST_ROWS_SHOWN = 100
REFRESH_SECONDS = 2


def _is_missed(row: Outcome) -> bool:
    """At the finest level that has a true location."""
    return any(not scores["sl"] for scores in [*row.scores.values()][-1:])


_FILTERS: dict[str, Callable[[Outcome], bool]] = {
    "All": lambda row: True,
    "Found": lambda row: bool(row.scores) and not _is_missed(row),
    "Missed": _is_missed,
    "Failed": lambda row: bool(row.error),
}


def show(id_: str) -> None:
    store, running = Evaluations(workspace()), is_running(id_)
    job = begun()[id_].job if id_ in begun() else None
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
                watch(job)
                st.button("Stop", on_click=job.stopping.set)
            elif results:
                _actions(id_, store, results)
        if job and job.error:
            notice(str(job.error))
        if results or running:
            st.fragment(_results, run_every=REFRESH_SECONDS if running else None)(id_, store)
        elif not job:
            notice("There is no such evaluation here. Go back, and run or load one.", key="unknown")


def _actions(id_: str, store: Evaluations, results: Results) -> None:
    st.space("stretch")
    again = begun()[id_].again if id_ in begun() else None
    if again and len(results.rows) < results.issues:
        st.button("Go on", type="primary", on_click=again)
    elif again and results.failed:
        st.button("Retry the failed rows", on_click=again)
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
        _delete(id_, store, results)


@st.dialog("Delete this evaluation?")
def _delete(id_: str, store: Evaluations, results: Results) -> None:
    panel("evaluate_deleting", results=results)
    with st.container(horizontal=True):
        is_meant = st.button("Delete for good", type="primary")
        if st.button("Keep it"):
            st.rerun()
    if is_meant:
        try:
            store.delete(id_)
            begun().pop(id_, None)
            st.query_params.clear()
            st.rerun()
        except UserError as error:
            notice(str(error), key="undeleted")


def _results(id_: str, store: Evaluations) -> None:
    if (results := store.results(id_)) is None:
        return
    panel(
        "evaluate_summary",
        results=results,
        metrics=METRICS,
        names=LEVEL_NAMES,
        is_running=is_running(id_) or store.is_running(id_),
    )
    if not results.rows:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = st.segmented_control(
            "Show", list(_FILTERS), default="All", required=True, label_visibility="collapsed"
        )
        placeholder = "Search ids, titles and repositories"
        query = st.text_input(
            "Search", placeholder=placeholder, label_visibility="collapsed", live=True
        )
    if picked := st.session_state.pop("picked-row", None):
        _open(store, [row for row in results.rows if row.id == picked])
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
        rows=rows[:MOST_ROWS_SHOWN],
        more=len(rows[MOST_ROWS_SHOWN:]),
        label=label,
        names=LEVEL_NAMES,
    )


def _open(store: Evaluations, rows: list[Outcome]) -> None:
    for row in rows:
        try:
            with st.spinner("Opening the repository…"):
                id_ = store.open_exploration(row)
            st.switch_page("pages/explore.py", query_params={"id": id_})
        except UserError as error:
            notice(str(error), key="unopened")
