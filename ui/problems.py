"""The files that were skipped or read in part."""

import streamlit as st

from core.rdfs.graph import Rdfs
from core.words import counted
from ui.panels import panel


def show_problems(rdfs: Rdfs | None) -> None:
    if rdfs and (problems := rdfs.catalogue.problems):
        label = f"{counted(len(problems), 'file')} not fully read"
        menu = st.popover(
            label, icon=":material/report:", type="tertiary", size="small", on_change="rerun"
        )
        if menu.open:
            with menu:
                panel("problems", problems=problems)
