"""The files that were not read, skipped or read in part."""

import streamlit as st

from core.rdfs.graph import Rdfs
from service.repositories.unread import in_brief, pointed_at
from ui.panels import panel


def show_problems(rdfs: Rdfs | None) -> None:
    if rdfs and (label := in_brief(rdfs.catalogue)):
        menu = st.popover(
            label, icon=":material/report:", type="tertiary", size="small", on_change="rerun"
        )
        if menu.open:
            with menu:
                panel("problems", catalogue=rdfs.catalogue)


def show_pointed_at(rdfs: Rdfs | None, issue: str) -> None:
    if rdfs and (said := pointed_at(rdfs.catalogue, issue)):
        panel("caution", "unread", message=said)
