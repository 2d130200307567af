"""Browse the RDFS without an issue. The snapshot and the vertex are in the URL."""

import streamlit as st

from core.cig.steps import Snapshot
from core.rdfs.model import ROOT_DIR
from core.rdfs.sources import label
from service.explorer import new_token
from service.jobs import Job
from ui import repository_input
from ui.browse import searching, viewing
from ui.panels import notice, panel
from ui.problems import show_problems
from ui.resources import workspace
from ui.waiting import begin, followed_job, watch

repositories = workspace().repositories


def _open() -> None:
    typed = repository_input.typed()

    def work(job: Job) -> None:
        job.opened, _ = repositories.open(typed["source"], job.progress, typed["rev"] or None)

    begin(new_token(), work, typed)


def _choose(job: Job | None, is_running: bool) -> None:
    with st.container(key="narrow", gap="xsmall"):
        about = "Browse a repository's folders, files, classes and members, and what links them."
        panel("title", title="Code graph", about=about)
        repository_input.show()
        repository_input.show_recent(with_demos=True)
        if job and job.error:
            notice(str(job.error))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Open", type="primary", on_click=_open, disabled=is_running)
            if job and is_running:
                watch(job)
                st.button("Cancel", on_click=job.stopping.set)


def _move(picked: dict[str, str]) -> None:
    st.session_state.setdefault("trail", []).append(st.query_params.get("vertex", ROOT_DIR))
    st.query_params["vertex"] = picked["vertex"]


def _back() -> None:
    st.query_params["vertex"] = st.session_state["trail"].pop()


job, is_running = followed_job()
if job and job.opened:
    st.query_params.from_dict({"snapshot": job.opened.id, "source": job.opened.source})
    st.session_state.update(browsed=job.opened, trail=[])
# A link only ever shows a graph that is there. It never starts a download.
snapshot = Snapshot(st.query_params.get("snapshot", ""), st.query_params.get("source", ""))
if (browsed := st.session_state.get("browsed")) and browsed.id == snapshot.id:
    snapshot = browsed
rdfs = repositories.cache.graph(snapshot.id) if snapshot.id.isalnum() else None
if rdfs is None:
    for name, value in (job.typed if job else {"source": snapshot.source}).items():
        st.session_state.setdefault(name, value)
    _choose(job, is_running)
    st.stop()

vertex = st.query_params.get("vertex", ROOT_DIR)
centre = rdfs[vertex if vertex in rdfs else ROOT_DIR]
with st.container(key="browser", gap="xsmall"):
    with st.container(key="controls", horizontal=True, vertical_alignment="center"):
        panel("indexed", "heading", source=snapshot.source, label=label(snapshot.source), rdfs=rdfs)
        show_problems(rdfs)
        has_trail = bool(st.session_state.get("trail"))
        st.button("Back", icon=":material/chevron_left:", on_click=_back, disabled=not has_trail)
        st.button("Another repository", on_click=st.query_params.clear)
    left, right = st.columns([27, 73], gap="xsmall")
    with left, st.container(key="tools", gap="xsmall"):
        searching.show(rdfs, centre.id, _move)
    with right, st.container(gap="xsmall"):
        viewing.show(snapshot, rdfs, centre, _move)
