"""The rarer edits, each in a dialog. A refusal is shown there, with all that was typed."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.cig import edits, restructuring
from core.cig.graph import ROOT, Cig, Role, SubIssue, spoken
from core.cig.steps import Change
from core.errors import UserError
from core.rdfs.model import Vertex
from core.rdfs.search import search_text, search_vertex
from core.words import clipped
from ui.explore import actions
from ui.explore.tab import Tab
from ui.panels import notice

MOST_RESULTS = 50
_ROLES = {"It must change": Role.CHANGE, "It is only on the way to the cause": Role.EXPLAINS}


@st.dialog("Reword")
def reword(tab: Tab, sub_issue: SubIssue) -> None:
    text = st.text_area("What goes wrong there, in one sentence", sub_issue.text)
    _offer(tab, "Save", lambda cig: restructuring.reword(cig, sub_issue.id, text))


@st.dialog("Edges and ψ", width="medium")
def edges(tab: Tab, sub_issue: SubIssue) -> None:
    cig, cause = tab.cig, sub_issue.id
    st.caption(f"ψ is how likely it is that {cause} brings an effect about. It is an estimate.")
    for edge in cig.effects(cause):
        effect = edge.effect
        with st.container(horizontal=True, vertical_alignment="bottom"):
            psi = _psi(f"ψ to {spoken(effect)}", edge.psi)
            reweigh = partial(edits.reweigh, cause=cause, effect=effect, psi=psi)
            unlink = partial(restructuring.unlink, cause=cause, effect=effect)
            _offer(tab, "Set ψ", reweigh, of=effect)
            _offer(tab, "Remove", unlink, of=effect)
    others = [id_ for id_ in _nodes(tab) if id_ != cause and not cig.digraph.has_edge(cause, id_)]
    if others:
        st.divider()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            effect = _node(tab, "Another effect", others)
            psi = _psi("Its ψ", 0.5)
            _offer(tab, "Add the edge", lambda cig: restructuring.link(cig, cause, effect, psi))


@st.dialog("Merge a duplicate")
def merge(tab: Tab, sub_issue: SubIssue) -> None:
    others = restructuring.mergeable(tab.cig, sub_issue.id)
    if not others:
        st.write("No other live sub-issue can take this one without closing a cycle.")
        return
    into = _node(tab, f"{sub_issue.id} says the same as", others)
    st.caption(f"That one keeps its text, and gains the code and edges of {sub_issue.id}.")
    _offer(tab, "Merge", lambda cig: restructuring.merge_duplicate(cig, sub_issue.id, into))


@st.dialog("Add code to the causes", width="medium")
def add(tab: Tab, vertex: Vertex | None = None) -> None:
    """From the given vertex, or else from a search."""
    vertex = vertex or _found(tab)
    if vertex is None:
        return
    nodes = _nodes(tab)
    near = tab.selection.centre if tab.selection.centre in nodes else ROOT
    role = _ROLES[st.radio("This code", list(_ROLES), horizontal=True)]
    as_new, to_existing = st.tabs(["As a new sub-issue", "To an existing one"])
    with as_new:
        text = st.text_input("What goes wrong there", f"{vertex.name} is involved.")
        with st.container(horizontal=True):
            effect = _node(tab, "It causes", nodes, near)
            psi = _psi("With ψ", 0.8)
        adding = partial(
            restructuring.add, vertex=vertex, text=text, effect=effect, psi=psi, role=role
        )
        if st.button("Add the sub-issue", type="primary"):
            _finish(tab, "add", lambda token: tab.explorer.add(token, adding))
    with to_existing:
        if sub_issues := [id_ for id_ in nodes if id_ != ROOT]:
            id_ = _node(tab, "Sub-issue", sub_issues, near)
            _offer(tab, "Map it", lambda cig: restructuring.map_vertex(cig, id_, vertex, role))


def _found(tab: Tab) -> Vertex | None:
    query = st.text_input(
        "Find code", placeholder="A name such as Cart.total, or words in the code"
    )
    if not query.strip():
        return None
    try:
        rdfs = tab.explorer.workspace.repositories.reopen(tab.explorer.snapshot)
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
    return st.number_input(label, 0.0, 1.0, float(value), 0.05, width=150)


def _offer(tab: Tab, name: str, change: Callable[[Cig], Change], of: str = "") -> None:
    if st.button(name, key=f"offer-{name}-{of}", type="secondary" if of else "primary"):
        _finish(tab, f"{name} {of}", lambda token: tab.explorer.edit(token, change))


def _finish(tab: Tab, name: str, act: actions.Act) -> None:
    if refusal := actions.apply(tab, name, act):
        notice(str(refusal), key="refusal")
    else:
        st.rerun()
