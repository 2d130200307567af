"""The root-cause note: to put in one's own words, to read and to copy."""

import streamlit as st

from core.cig.authors import PERSON
from core.cig.commands import Reword
from core.cig.graph import SubIssue, Verdict
from service.exports import Format, export, notice
from ui.dialogs import dialog
from ui.explore import editors
from ui.explore.tab import Tab
from ui.panels import panel


@dialog("The root-cause note", width="large")
def show(tab: Tab) -> None:
    explorer, cig = tab.explorer, tab.cig
    confirmed = (it for it, verdict in cig.verdicts.items() if verdict is Verdict.CONFIRMED)
    if cause := next((cig[cig.mapped[it]] for it in confirmed if it in cig.mapped), None):
        _own_words(tab, cause)
    panel("note", note=export(explorer, Format.NOTE), caution=notice(explorer, Format.NOTE))


def _own_words(tab: Tab, cause: SubIssue) -> None:
    with (
        st.form("own-words", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        text = st.text_input(
            "What is wrong there, in your words",
            cause.text if cause.text_by == PERSON else "",
            key=tab.key("own-words"),
        )
        is_given = st.form_submit_button("Put it in the note")
    if is_given:
        editors.settle(tab, Reword(cause.id, text), wants_note=True)
