"""The root-cause note: to put in one's own words, to read and to copy."""

import streamlit as st

from core.cig.authors import PERSON
from core.cig.graph import Cig, SubIssue
from core.exploration.commands import Add, Reword
from core.rdfs.model import Vertex
from service.exports import Format, export, notice
from service.exports.markdown_text import code_span
from service.exports.note import confirmed_code, own_sub_issue
from ui.dialogs import dialog
from ui.explore import editors
from ui.explore.tab import Tab
from ui.panels import panel


@dialog("The root-cause note", width="large")
def show(tab: Tab) -> None:
    explorer, cig = tab.explorer, tab.cig
    causes = confirmed_code(cig)
    for vertex in causes:
        _own_words(tab, vertex, f"in {code_span(vertex.name)}" if len(causes) > 1 else "there")
    panel("note", note=export(explorer, Format.NOTE), caution=notice(explorer, Format.NOTE))


def _own_words(tab: Tab, vertex: Vertex, where: str) -> None:
    cig = tab.cig
    own = own_sub_issue(cig, vertex.id)
    with (
        st.form(f"own-words-{vertex.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        text = st.text_input(
            f"What is wrong {where}, in your words",
            _words_in(cig, own, vertex) if own else "",
            # Not keyed by the step, so that saving one field keeps what is typed in the others.
            key=f"own-words-{tab.explorer.exploration.id}-{vertex.id}-{own.text if own else ''}",
        )
        is_given = st.form_submit_button("Put it in the note")
    if is_given and own:
        editors.settle(tab, Reword(own.id, text), wants_note=True)
    elif is_given:
        # It shares a sub-issue with another cause, so its words need one of their own.
        edge = max(filter(cig.is_live, cig.effects(cig.mapped[vertex.id])), key=lambda it: it.psi)
        editors.settle(tab, Add(vertex.id, text, edge.effect, psi=edge.psi), wants_note=True)


def _words_in(cig: Cig, sub_issue: SubIssue, vertex: Vertex) -> str:
    """An answer or a confirmation writes a sentence for the person, which is not their words."""
    calls = (f"{it.text}, which is wrong." for it in cig.evidence.answers)
    is_written_for_them = sub_issue.text in (f"{vertex.name} must change.", *calls)
    return sub_issue.text if sub_issue.text_by == PERSON and not is_written_for_them else ""
