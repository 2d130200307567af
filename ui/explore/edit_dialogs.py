"""The dialogs that edit the CIG, including the one that words the root-cause note.

If an edit is refused, its dialog stays open with the reason and all that was typed.
"""

import streamlit as st

from core.cig.authors import PERSON
from core.cig.graph import ROOT, Cig, Role, SubIssue, node_name
from core.errors import UserError
from core.exploration import commands, graph_edits
from core.exploration.commands import USUAL_PSI, Add, Command, Reword
from core.rdfs.model import Vertex
from core.rdfs.search import search_text, search_vertex
from core.text import clipped
from service.exports import Format, export, notice
from service.exports.markdown_text import code_span
from service.exports.note import confirmed_code, own_sub_issue
from ui.components import dialog, panel, show_error
from ui.explore import actions
from ui.explore.tab import Tab

MAX_RESULTS = 50
_ROLES = {"It must change": Role.CHANGE, "It is only on the way to the cause": Role.EXPLAINS}


@dialog("Reword")
def reword(tab: Tab, sub_issue: SubIssue) -> None:
    text = st.text_area("What goes wrong there, in one sentence", sub_issue.text)
    command_button(tab, "Save", commands.Reword(sub_issue.id, text))


@dialog("Edges and ψ", width="medium")
def edit_edges(tab: Tab, sub_issue: SubIssue) -> None:
    cig, cause = tab.cig, sub_issue.id
    st.caption(f"ψ is how likely it is that {cause} brings an effect about. It is an estimate.")
    for edge in cig.effects(cause):
        effect = edge.effect
        value = f": {edge.value}" if edge.value else ""
        st.text(f"The link to {node_name(effect)} is {edge.basis}{value}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            psi = _psi_field(f"ψ to {node_name(effect)}", edge.psi)
            command_button(tab, "Set ψ", commands.Reweigh(cause, effect, psi), key_suffix=effect)
            command_button(tab, "Remove", commands.Unlink(cause, effect), key_suffix=effect)
    others = [id_ for id_ in _live_node_ids(tab) if id_ != cause and not cig.has_edge(cause, id_)]
    if others:
        st.divider()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            effect = _select_node(tab, "Another effect", others)
            psi = _psi_field("Its ψ", 0.5)
            command_button(tab, "Add the edge", commands.Link(cause, effect, psi))


@dialog("Merge a duplicate")
def merge_duplicate(tab: Tab, sub_issue: SubIssue) -> None:
    others = graph_edits.mergeable(tab.cig, sub_issue.id)
    if not others:
        st.write("No other live sub-issue can take this one without closing a cycle.")
        return
    into = _select_node(tab, f"{sub_issue.id} says the same as", others)
    st.caption(f"That one keeps its text, and gains the code and edges of {sub_issue.id}.")
    command_button(tab, "Merge", commands.MergeDuplicate(sub_issue.id, into))


@dialog("Add code to the causes", width="medium")
def add_code(tab: Tab, vertex: Vertex | None = None) -> None:
    """Adds the given vertex, or else one that the person searches for."""
    vertex = vertex or _search_for_vertex(tab)
    if vertex is None:
        return
    nodes = _live_node_ids(tab)
    near = tab.selection.nearest_sub_issue
    role = _ROLES[st.radio("This code", list(_ROLES), horizontal=True)]
    as_new, to_existing = st.tabs(["As a new sub-issue", "To an existing one"])
    with as_new:
        text = st.text_input("What goes wrong there", f"{vertex.name} is involved.")
        with st.container(horizontal=True):
            effect = _select_node(tab, "It causes", nodes, near)
            psi = _psi_field("With ψ", USUAL_PSI)
        command_button(tab, "Add the sub-issue", commands.Add(vertex.id, text, effect, role, psi))
    with to_existing:
        if sub_issues := [id_ for id_ in nodes if id_ != ROOT]:
            id_ = _select_node(tab, "Sub-issue", sub_issues, near)
            command_button(tab, "Map it", commands.Map(id_, vertex.id, role))


@dialog("The root-cause note", width="large")
def edit_root_cause_note(tab: Tab) -> None:
    explorer, cig = tab.explorer, tab.cig
    causes = confirmed_code(cig)
    for vertex in causes:
        _show_own_words_form(
            tab, vertex, f"in {code_span(vertex.name)}" if len(causes) > 1 else "there"
        )
    panel("note", note=export(explorer, Format.NOTE), caution=notice(explorer, Format.NOTE))


def command_button(tab: Tab, name: str, command: Command, key_suffix: str = "") -> None:
    if st.button(
        name, key=f"offer-{name}-{key_suffix}", type="secondary" if key_suffix else "primary"
    ):
        apply_and_close(tab, command)


def apply_and_close(tab: Tab, command: Command, **state: object) -> None:
    """Applies the command, updates the session state and closes the dialog, unless refused."""
    if refusal := actions.try_apply(tab, command):
        show_error(str(refusal), key="refusal")
    else:
        st.session_state.update(state)
        st.rerun()


def _search_for_vertex(tab: Tab) -> Vertex | None:
    query = st.text_input(
        "Find code", placeholder="A name such as Cart.total, or words in the code"
    )
    if not query.strip():
        return None
    try:
        rdfs = tab.explorer.rdfs()
    except UserError as error:
        show_error(f"{error} Press Step to say where it is now.", key="refusal")
        return None
    by_name = search_vertex(rdfs, query) if " " not in query.strip() else []
    found = list(dict.fromkeys([*by_name, *search_text(rdfs, query)]))[:MAX_RESULTS]
    if not found:
        show_error("No code holds those words. Try fewer, or a name.", key="refusal")
        return None
    return st.selectbox("Results", found, format_func=lambda vertex: vertex.id)


def _live_node_ids(tab: Tab) -> list[str]:
    return [ROOT, *(sub_issue.id for sub_issue in tab.cig.live_sub_issues)]


def _select_node(tab: Tab, label: str, ids: list[str], default: str | None = None) -> str:
    def name(id_: str) -> str:
        return "The issue" if id_ == ROOT else f"{id_}: {clipped(tab.cig[id_].text, 70)}"

    return st.selectbox(label, ids, ids.index(default) if default in ids else 0, format_func=name)


def _psi_field(label: str, value: float) -> float:
    # No bounds: Streamlit would silently keep the old value, where the command can explain.
    return st.number_input(label, value=float(value), step=0.05, width=150)


def _show_own_words_form(tab: Tab, vertex: Vertex, where: str) -> None:
    cig = tab.cig
    own = own_sub_issue(cig, vertex.id)
    with (
        st.form(f"own-words-{vertex.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        text = st.text_input(
            f"What is wrong {where}, in your words",
            _persons_words(cig, own, vertex) if own else "",
            # Not keyed by the step, so that saving one field keeps what is typed in the others.
            key=f"own-words-{tab.explorer.exploration.id}-{vertex.id}-{own.text if own else ''}",
        )
        is_submitted = st.form_submit_button("Put it in the note")
    if is_submitted and own:
        apply_and_close(tab, Reword(own.id, text), wants_note=True)
    elif is_submitted:
        # It shares a sub-issue with another cause, so its words need one of their own.
        edge = max(filter(cig.is_live, cig.effects(cig.mapped[vertex.id])), key=lambda it: it.psi)
        apply_and_close(tab, Add(vertex.id, text, edge.effect, psi=edge.psi), wants_note=True)


def _persons_words(cig: Cig, sub_issue: SubIssue, vertex: Vertex) -> str:
    """The text that the person typed, as opposed to one generated by an answer or by Confirm."""
    calls = (f"{it.text}, which is wrong." for it in cig.evidence.answers)
    is_generated = sub_issue.text in (f"{vertex.name} must change.", *calls)
    return sub_issue.text if sub_issue.text_by == PERSON and not is_generated else ""
