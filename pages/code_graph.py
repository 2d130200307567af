"""Browse the RDFS without an issue. The snapshot and the vertex are in the URL."""

import os

import streamlit as st

from core.exploration.steps import Snapshot
from core.rdfs.model import ROOT_DIR
from core.sources.addresses import source_label
from service.exploring.explorer import new_token
from service.jobs import Job
from service.repositories.graph_browser import graph_for_link
from ui import code_browser, start_form
from ui.code_graph import show_unread_files
from ui.components import panel, show_error
from ui.session import current_job, host, show_progress, start_job, workspace

_NOT_OFFERED = "The host does not offer that graph. Choose a repository from the list."
_NOT_CACHED = "That graph is no longer in the index cache. Open its repository again."

repositories = workspace().repositories


def _open_repository(form_values: dict[str, str]) -> None:
    def work(job: Job) -> None:
        job.snapshot, _ = repositories.open(
            form_values["source"], job.progress, form_values["rev"] or None
        )

    start_job(new_token(), work, form_values)


def _show_repository_form(job: Job | None, is_running: bool, form_values: dict[str, str]) -> None:
    with st.container(key="narrow", gap="xsmall"):
        about = "Browse a repository's folders, files, classes and members, and what links them."
        panel("title", title="Code graph", about=about)
        start_form.show_repository_fields(form_values)
        start_form.show_recent_repositories(with_demos=True)
        if job and job.error:
            show_error(str(job.error))
        elif not job and "snapshot" in st.query_params:
            show_error(_NOT_OFFERED if host() else _NOT_CACHED)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Open",
                type="primary",
                on_click=lambda: _open_repository(start_form.repository_values()),
                disabled=is_running,
            )
            if job and is_running:
                show_progress(job)
                st.button("Cancel", on_click=job.stopping.set)


def _go_to_vertex(picked: dict[str, str]) -> None:
    st.session_state.setdefault("trail", []).append(st.query_params.get("vertex", ROOT_DIR))
    st.query_params["vertex"] = picked["vertex"]


def _go_back() -> None:
    st.query_params["vertex"] = st.session_state["trail"].pop()


job, is_running = current_job()
if job and job.snapshot:
    opened = job.snapshot
    st.query_params.update(snapshot=opened.id, source=opened.source, rev=opened.rev or "")
    st.session_state.update(browsed=job.snapshot, trail=[])
from_url = {name: st.query_params.get(name, "") for name in ("source", "rev")}
snapshot = Snapshot(
    st.query_params.get("snapshot", ""), from_url["source"], rev=from_url["rev"] or None
)
if (browsed := st.session_state.get("browsed")) and browsed.id == snapshot.id:
    snapshot = browsed
found = graph_for_link(repositories, snapshot)
if found is None or (job and not job.snapshot):
    _show_repository_form(job, is_running, job.form_values if job else from_url)
    st.stop()

snapshot, rdfs = found
vertex = st.query_params.get("vertex", ROOT_DIR)
centre = rdfs[vertex if vertex in rdfs else ROOT_DIR]
with st.container(key="browser", gap="xsmall"):
    with st.container(key="controls", horizontal=True, vertical_alignment="center"):
        panel(
            "index_heading",
            "heading",
            snapshot=snapshot,
            label=source_label(snapshot.source),
            rdfs=rdfs,
        )
        show_unread_files(rdfs)
        has_trail = bool(st.session_state.get("trail"))
        st.button("Back", icon=":material/chevron_left:", on_click=_go_back, disabled=not has_trail)
        if os.path.isabs(snapshot.source) and not snapshot.rev and not host():
            about = "This is the code as it was when you opened it."
            st.button(
                "Index again",
                icon=":material/refresh:",
                help=about,
                on_click=_open_repository,
                args=(from_url,),
            )
        st.button("Another repository", on_click=st.query_params.clear)
    left, right = st.columns([27, 73], gap="xsmall")
    with left, st.container(key="tools", gap="xsmall"):
        code_browser.show_search(rdfs, centre.id, _go_to_vertex)
    with right, st.container(gap="xsmall"):
        code_browser.show_vertex(snapshot, rdfs, centre, _go_to_vertex)
