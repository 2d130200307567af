"""The rarer edits, each in a dialog. A refusal is shown there, with all that was typed."""

import streamlit as st

from core.cig.graph import ROOT, Role, SubIssue, node_name
from core.errors import UserError
from core.exploration import commands, graph_edits
from core.exploration.commands import USUAL_PSI, Command
from core.rdfs.model import Vertex
from core.rdfs.search import search_text, search_vertex
from core.text import clipped
from ui.dialogs import dialog
from ui.explore import actions
from ui.explore.tab import Tab
from ui.panels import notice

MOST_RESULTS = 50
_ROLES = {"It must change": Role.CHANGE, "It is only on the way to the cause": Role.EXPLAINS}


@dialog("Reword")
def reword(tab: Tab, sub_issue: SubIssue) -> None:
    text = st.text_area("What goes wrong there, in one sentence", sub_issue.text)
    offer(tab, "Save", commands.Reword(sub_issue.id, text))


@dialog("Edges and ψ", width="medium")
def edges(tab: Tab, sub_issue: SubIssue) -> None:
    cig, cause = tab.cig, sub_issue.id
    st.caption(f"ψ is how likely it is that {cause} brings an effect about. It is an estimate.")
    for edge in cig.effects(cause):
        effect = edge.effect
        with st.container(horizontal=True, vertical_alignment="bottom"):
            psi = _psi(f"ψ to {node_name(effect)}", edge.psi)
            offer(tab, "Set ψ", commands.Reweigh(cause, effect, psi), of=effect)
            offer(tab, "Remove", commands.Unlink(cause, effect), of=effect)
    others = [id_ for id_ in _nodes(tab) if id_ != cause and not cig.digraph.has_edge(cause, id_)]
    if others:
        st.divider()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            effect = _node(tab, "Another effect", others)
            psi = _psi("Its ψ", 0.5)
            offer(tab, "Add the edge", commands.Link(cause, effect, psi))


@dialog("Merge a duplicate")
def merge(tab: Tab, sub_issue: SubIssue) -> None:
    others = graph_edits.mergeable(tab.cig, sub_issue.id)
    if not others:
        st.write("No other live sub-issue can take this one without closing a cycle.")
        return
    into = _node(tab, f"{sub_issue.id} says the same as", others)
    st.caption(f"That one keeps its text, and gains the code and edges of {sub_issue.id}.")
    offer(tab, "Merge", commands.MergeDuplicate(sub_issue.id, into))


@dialog("Add code to the causes", width="medium")
def add(tab: Tab, vertex: Vertex | None = None) -> None:
    """From the given vertex, or else from a search."""
    vertex = vertex or _found(tab)
    if vertex is None:
        return
    nodes = _nodes(tab)
    near = tab.selection.nearest_sub_issue
    role = _ROLES[st.radio("This code", list(_ROLES), horizontal=True)]
    as_new, to_existing = st.tabs(["As a new sub-issue", "To an existing one"])
    with as_new:
        text = st.text_input("What goes wrong there", f"{vertex.name} is involved.")
        with st.container(horizontal=True):
            effect = _node(tab, "It causes", nodes, near)
            psi = _psi("With ψ", USUAL_PSI)
        offer(tab, "Add the sub-issue", commands.Add(vertex.id, text, effect, role, psi))
    with to_existing:
        if sub_issues := [id_ for id_ in nodes if id_ != ROOT]:
            id_ = _node(tab, "Sub-issue", sub_issues, near)
            offer(tab, "Map it", commands.Map(id_, vertex.id, role))


def _found(tab: Tab) -> Vertex | None:
    query = st.text_input(
        "Find code", placeholder="A name such as Cart.total, or words in the code"
    )
    if not query.strip():
        return None
    try:
        rdfs = tab.explorer.rdfs()
    except UserError as error:
        notice(f"{error} Press Step to say where it is now.", key="refusal")
        return None
    by_name = search_vertex(rdfs, query) if " " not in query.strip() else []
    found = list(dict.fromkeys([*by_name, *search_text(rdfs, query)]))[:MOST_RESULTS]
    if not found:
        notice("No code holds those words. Try fewer, or a name.", key="refusal")
        return None
    return st.selectbox("Results", found, format_func=lambda vertex: vertex.id)


def _nodes(tab: Tab) -> list[str]:
    return [ROOT, *(sub_issue.id for sub_issue in tab.cig.live_sub_issues)]


def _node(tab: Tab, label: str, ids: list[str], default: str | None = None) -> str:
    def name(id_: str) -> str:
        return "The issue" if id_ == ROOT else f"{id_}: {clipped(tab.cig[id_].text, 70)}"

    return st.selectbox(label, ids, ids.index(default) if default in ids else 0, format_func=name)


def _psi(label: str, value: float) -> float:
    # With bounds, the field would keep its old value, and the command could not refuse the new.
    return st.number_input(label, value=float(value), step=0.05, width=150)


def offer(tab: Tab, name: str, command: Command, of: str = "") -> None:
    if st.button(name, key=f"offer-{name}-{of}", type="secondary" if of else "primary"):
        settle(tab, command)


def settle(tab: Tab, command: Command, **state: object) -> None:
    """Closes the dialog and sets that state, unless the command is refused."""
    if refusal := actions.attempt(tab, command):
        notice(str(refusal), key="refusal")
    else:
        st.session_state.update(state)
        st.rerun()
