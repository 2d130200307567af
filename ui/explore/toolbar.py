"""The switches and menus beside the navigation."""

from functools import partial

import streamlit as st

from service.demos import bundled_demo
from service.exports import Format, export
from ui.explore import timeline
from ui.explore.desk import PARTS, Desk, show_part
from ui.panels import panel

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
            if (opened := menu("Export", icon=":material/ios_share:", key="export-menu")).open:
                with opened:
                    _exports(desk)
        demo = bundled_demo(desk.explorer.snapshot.source)
        if demo and st.button(
            "The real fix", type="tertiary", size="small", icon=":material/difference:"
        ):
            _show_fix(demo.fix)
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


@st.dialog("The real fix", width="medium")
def _show_fix(patch: str) -> None:
    st.code(patch, language="diff")


@st.dialog("Terms and keys", width="medium")
def _show_terms() -> None:
    panel("terms")
