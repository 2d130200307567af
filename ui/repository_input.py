"""The fields that name a repository. Their values are `source` and `rev` in the session."""

from collections.abc import Mapping

import streamlit as st

from core.sources.naming import label
from service.exploring.history import recent_sources
from service.repositories.demos import DEMO, demos
from ui.panels import panel
from ui.resources import host, workspace

MOST_RECENT = 4


def show(defaults: Mapping[str, str]) -> None:
    if hosting := host():
        offered = list(hosting.repositories.offered)
        if st.session_state.get("source") not in offered:
            st.session_state["source"] = offered[0]
        st.selectbox(
            "Repository", offered, format_func=label, key="source", persist_state="session"
        )
        return
    with st.container(horizontal=True, gap="xsmall"):
        placeholder = "A folder, a git URL, an archive, or pypi:django==4.2"
        st.text_input(
            "Repository",
            defaults.get("source", ""),
            key="source",
            placeholder=placeholder,
            persist_state="session",
        )
        st.text_input(
            "Revision",
            defaults.get("rev", ""),
            key="rev",
            placeholder="As it is now",
            persist_state="session",
            width=130,
        )


def show_recent(*, with_demos: bool = False) -> None:
    if host():
        return
    sources = [source for source in recent_sources(workspace()) if not source.startswith(DEMO)]
    examples = [demo.source for demo in demos() if demo.is_bundled and with_demos]
    panel(
        "recent",
        on_pick=lambda picked: st.session_state.update(source=picked["source"], rev=""),
        groups={"Recent": sources[:MOST_RECENT], "Demos": examples},
        label=label,
    )


def typed() -> dict[str, str]:
    return {name: st.session_state.get(name, "") for name in ("source", "rev")}
