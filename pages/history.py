"""The saved explorations: open, search, rename, delete and import."""

import streamlit as st

from core.errors import UserError
from core.exploration.commands import Rename
from core.exploration.steps import LONGEST_TITLE, Exploration
from core.sources.addresses import source_label
from core.text import counted
from service.exploring import history
from service.exploring.explorer import resume
from service.exports.archive import import_json
from ui.components import panel, show_error, upload
from ui.session import host, workspace


@st.dialog("Rename")
def _rename(exploration: Exploration) -> None:
    with st.form(f"rename-{exploration.id}", border=False):
        key = f"name-{exploration.id}"
        title = st.text_input("Name", exploration.title, max_chars=LONGEST_TITLE, key=key)
        is_saved = st.form_submit_button("Save", type="primary")
    if is_saved:
        try:
            resume(workspace(), exploration.id).apply(Rename(title))
            st.rerun()
        except UserError as error:
            show_error(str(error), key="refusal")


@st.dialog("Delete this exploration?")
def _delete(exploration: Exploration) -> None:
    panel(
        "delete_exploration",
        exploration=exploration,
        steps=len(resume(workspace(), exploration.id).markers),
    )
    with st.container(horizontal=True):
        if st.button("Delete for good", type="primary"):
            history.delete(workspace(), exploration.id)
            st.rerun()
        if st.button("Keep it"):
            st.rerun()


def _import() -> None:
    if file := upload("An exploration that was exported as JSON", "export-file"):
        try:
            imported = import_json(workspace(), file.getvalue(), file.name)
            st.switch_page("pages/explore.py", query_params={"id": imported.exploration.id})
        except UserError as error:
            show_error(str(error), key="not-imported")


picked = st.session_state.pop("picked", {})
if "exploration" in picked:
    st.switch_page("pages/explore.py", query_params={"id": picked["exploration"]})

with st.container(key="narrow"):
    total = history.count(workspace())
    location = "tied to this browser" if host() else f"kept in {workspace().home}"
    panel("title", title="History", about=f"{counted(total, 'exploration')}, {location}")
    with st.container(horizontal=True, vertical_alignment="center"):
        placeholder = "Search names, issues, repositories and the code that was found"
        query = st.text_input(
            "Search", placeholder=placeholder, label_visibility="collapsed", live=True
        )
        if not host():  # an import could name any path as its source
            with st.popover("Import", icon=":material/upload:"):
                _import()
    pager = f"page of {query}"  # so that each search starts at its first page
    page = history.page(workspace(), query, st.session_state.get(pager, 1))
    if page.pages > 1:
        st.session_state[pager] = page.number
        with st.container(horizontal_alignment="center"):
            st.pagination(page.pages, key=pager)
    panel(
        "history",
        on_pick=lambda picked: st.session_state.update(picked=picked),
        page=page,
        query=query,
        label=source_label,
    )
    if not total:
        st.page_link("pages/start.py", label="Start an exploration", icon=":material/play_arrow:")

for action, dialog in {"rename": _rename, "delete": _delete}.items():
    if action in picked:
        dialog(resume(workspace(), picked[action]).exploration)
