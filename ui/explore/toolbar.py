"""The switches and menus beside the navigation."""

from functools import partial

import streamlit as st

from service.exports import Format, export
from ui.explore import fix, timeline
from ui.explore.desk import PARTS, Desk, show_part
from ui.panels import panel
from ui.resources import host

_REVIEW = "Holds each step's proposals until you accept or reject them."
_EXPORTS = {
    Format.MARKDOWN: "Markdown, for an issue or a coding agent",
    Format.HTML: "HTML that replays the steps offline",
    Format.MERMAID: "Mermaid text",
    Format.JSON: "JSON with every branch, to import",
}


def show(desk: Desk) -> None:
    menu = partial(st.popover, type="tertiary", size="small", on_change="rerun")
    with st.container(
        key="toolbar", horizontal=True, vertical_alignment="center", gap="medium", width="content"
    ):
        st.toggle(
            "Explain",
            key="explains",
            persist_state="session",
            on_change=show_part,
            args=(PARTS[0],),
        )
        if not desk.is_presenting:
            st.toggle("Review", key="reviews", persist_state="session", help=_REVIEW)
            # A closed menu draws nothing, so it costs a click nothing.
            if (opened := menu("Branches", icon=":material/fork_right:", key="branch-menu")).open:
                with opened:
                    timeline.show_branches(desk)
            if (
                opened := menu(
                    "Share" if host() else "Export", icon=":material/ios_share:", key="export-menu"
                )
            ).open:
                with opened:
                    _exports(desk)
        if st.button("Real fix", type="tertiary", size="small", icon=":material/flag:"):
            fix.show(desk)
        if st.button("Help", type="tertiary", size="small", icon=":material/help:"):
            _show_terms()
        st.button(
            "Leave" if desk.is_presenting else "Present",
            key="present",
            type="tertiary",
            size="small",
            icon=":material/co_present:",
            on_click=partial(_present, not desk.is_presenting),
        )


def _present(on: bool) -> None:
    if on:
        st.query_params["view"] = "present"
    else:
        del st.query_params["view"]


def _exports(desk: Desk) -> None:
    for format_, about in _EXPORTS.items():
        name = f"exploration-{desk.explorer.exploration.id}.{format_.suffix}"
        made = partial(export, desk.explorer, format_)
        st.download_button(
            about, made, name, on_click="ignore", type="tertiary", icon=":material/download:"
        )
    store, id_ = desk.explorer.workspace.explorations, desk.explorer.exploration.id
    if host() and (is_shared := store.sharing(id_)) is not None:
        st.toggle(
            "Others with this page's link can open it and add steps",
            is_shared,
            key=f"shared-{id_}",
            on_change=lambda: store.share(id_, st.session_state[f"shared-{id_}"]),
        )


@st.dialog("Terms and keys", width="medium")
def _show_terms() -> None:
    panel("terms")
