"""The Causes pane: the causal issue graph (CIG), drawn by Mermaid."""

import json
from typing import Any
from zlib import crc32

import networkx as nx
import streamlit as st
from streamlit_mermaid import st_mermaid

from core.cig.authors import EXPERIMENT, OFFLINE
from core.cig.graph import ROOT, Basis, CausalEdge, Status, Verdict, node_name
from core.debugging.derived_edges import cut_off_by_pruning
from core.debugging.session import DebugSession
from core.mermaid import bare_flowchart, edge_label
from core.recording.call_text import call_name, call_sentence
from core.text import counted
from service.exploring.runs import did_not_run
from service.rendering import cig_layout
from service.rendering.cig_layout import (
    Shape,
    nodes_without_guesses,
    path_to_issue,
    shape_for,
    smallest_shape,
    visible_nodes,
)
from service.rendering.templates import render
from ui.components import mount
from ui.explore.tab import Tab

_QUESTION_ID = "Q"  # the open question's node, drawn where the answer "wrong" would put it
_QUESTION_EDGE: dict[str, object] = {
    "labels": ["because?", "?"],
    "tooltip": "Your answer decides this link.",
}
_MEANINGS = {
    Basis.ESTIMATED: "It is thought to be so, and nothing has shown it.",
    Basis.OBSERVED: "The recording shows the cause making the value that the effect used.",
    Basis.TESTED: "Undoing the cause removed the effect.",
}
# For where there is no room for the word. The legend in causes.js explains them.
_SIGNS = {Basis.OBSERVED: "●", Basis.TESTED: "✓"}


def show(tab: Tab) -> None:
    cig, change, id_ = tab.cig, tab.step.change, tab.explorer.exploration.id
    selected = tab.selection.sub_issue
    added = () if tab.about_to_expand else change.added
    recent = [*added, *filter(None, [tab.about_to_expand or change.subject])]
    shows_all = st.session_state.get("shows_all_causes") == id_
    unfolded = _visible_nodes(tab, recent)
    shown = {ROOT, *cig.by_id} if shows_all else unfolded
    would_be_cut_off = cut_off_by_pruning(cig, selected) if selected and selected != ROOT else []

    session = tab.explorer.debug_session
    question = _open_question(tab)
    # A call that an answer has led to has its own node, which then stands for the question.
    own = session.sub_issue_of(question) if session and question is not None else None
    asked = own if own and own in shown else _QUESTION_ID

    def pick(picked: dict[str, str]) -> None:
        if "all" in picked:
            st.session_state["shows_all_causes"] = not shows_all and id_
        tab.handle_pick({"question": ""} if picked.get("subIssue") == asked else picked)

    nodes = {it: _node_data(tab, it, shown) for it in sorted(shown)}
    for it, node in nodes.items():
        if it in added:
            node["tags"].append("pending" if tab.is_preview else "new")
        if it in would_be_cut_off:
            node["tags"].append("doomed")
        if it == asked:
            node["tags"].append("inputs" if session and question == session.scope else "question")
    graph = _drawn_graph(tab, shown)
    shape = shape_for(graph, _pane_sizes(tab)) or smallest_shape(graph)
    # Drawing is slow, so the chart holds only the shape. The script adds the words and verdicts.
    edges = {
        (it.cause, it.effect): _edge_data(it)
        for it in cig.edges
        if it.cause in shown and it.effect in shown
    }
    path = path_to_issue(cig, selected) if selected else []
    if session and question is not None and _QUESTION_ID in graph:
        run, (effect,) = session.tree.run, graph[_QUESTION_ID]
        edges[_QUESTION_ID, effect] = _QUESTION_EDGE
        nodes[_QUESTION_ID] = {
            **_name_parts(call_name(run, question)),
            "text": call_sentence(run, question, 200),
            "tags": ["question"],
        }
        if tab.selection.call == question:
            selected, path = _QUESTION_ID, [_QUESTION_ID, *path_to_issue(cig, effect)]
    ids = [it for it in (ROOT, *cig.by_id) if it in shown]
    chart = bare_flowchart(ids, edges, "BT" if shape.is_upright else "LR")
    code = f"%%{{init: {json.dumps(_mermaid_settings(shape))}}}%%\n{chart}"
    signature = f"chart{crc32(code.encode())}"
    folded = len(cig.by_id) + 1 - len(unfolded)
    folded_label = (
        f"{folded} {'guess' if folded == 1 else 'guesses'}" if tab.is_questioning else folded
    )
    data = {
        "signature": signature,
        "html": render("causes"),
        "nodes": nodes,
        "edges": {"-".join(ends): it for ends, it in edges.items()},
        "more": "" if not folded else "Fold" if shows_all else f"{folded_label} folded: show all",
        "shape": {"isUpright": shape.is_upright, "width": shape.width, "lines": shape.lines},
        "isLarge": tab.is_presenting,
        "selected": selected,
        "path": path,
        "anchor": change.subject or ROOT,
        "focus": recent,
        "place": tab.key("causes"),
        "exploration": id_,
    }
    mount(("pane", "viewport", "edge_routes", "causes"), "causes", data, pick)
    # Mermaid draws in a hidden frame, and causes.js copies each finished picture into the pane.
    with st.container(key="mermaid"):
        st_mermaid(f"{code}\n  class {ROOT} {signature}", height="1px", key="mermaid-frame")


def _visible_nodes(tab: Tab, recent: list[str]) -> set[str]:
    """While the graph keeps its shape, what was in view stays in view."""
    cig, selected = tab.cig, tab.selection.sub_issue
    if tab.is_questioning:
        return nodes_without_guesses(cig, selected)
    shape = (tab.explorer.exploration.id, set(cig.digraph.edges))
    last_shape, last = st.session_state.get("visible_causes", (None, None))
    previous = last if shape == last_shape else None
    shown = visible_nodes(
        cig,
        recent,
        selected,
        previous,
        lambda ids: bool(shape_for(_drawn_graph(tab, ids), _pane_sizes(tab))),
    )
    st.session_state["visible_causes"] = (shape, shown)
    return shown


def _pane_sizes(tab: Tab) -> cig_layout.PaneSizes:
    return cig_layout.PRESENTER_PANE if tab.is_presenting else cig_layout.APP_PANE


def _open_question(tab: Tab) -> int | None:
    session = tab.explorer.debug_session
    # While an answer is being explained, the next question is not given away.
    is_withheld = tab.selection.shows_lesson
    if not (session and tab.is_questioning) or is_withheld:
        return None
    # An experiment's result comes first, until the person turns to a call.
    has_result = tab.cig.tested and session.is_at_start and tab.selection.call is None
    return None if has_result else session.question


def _drawn_graph(tab: Tab, shown: set[str]) -> "nx.DiGraph[str]":
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_node(ROOT)
    graph.add_edges_from(ends for ends in tab.cig.digraph.edges if shown.issuperset(ends))
    session, question = tab.explorer.debug_session, _open_question(tab)
    if session and question is not None and session.sub_issue_of(question) not in shown:
        above = session.wrong_call_above(question)
        effect = ROOT if above is None else session.sub_issue_of(above)
        graph.add_edge(_QUESTION_ID, effect if effect and effect in shown else ROOT)
    return graph


def _node_data(tab: Tab, id_: str, shown: set[str]) -> dict[str, Any]:
    cig = tab.cig
    folded = 0 if tab.is_questioning else len(set(cig.digraph.predecessors(id_)) - shown)
    if id_ == ROOT:
        title = tab.explorer.exploration.title
        return {"id": "Issue", "name": "", "text": title, "tags": ["issue"], "folded": folded}
    sub_issue = cig[id_]
    others = len(sub_issue.mappings) - 1
    vertex = sub_issue.mappings[0].vertex
    parts = _name_parts(vertex.name) if vertex.type.layer > 2 else {"name": vertex.name}
    if others:
        parts["name"] += f" and {counted(others, 'other')}"
    return {
        "id": id_,
        **parts,
        "score": f"Ψ {cig.influence(id_):.2f}",
        "text": sub_issue.text.replace("`", "")
        if sub_issue.text_by in (OFFLINE, EXPERIMENT)
        else sub_issue.text,
        "tags": _tags(tab, id_) + _answer_tags(tab.explorer.debug_session, id_),
        "isInFix": any(vertex in tab.truth for vertex in sub_issue.vertices),
        "folded": folded,
    }


def _name_parts(name: str) -> dict[str, str]:
    owner, dot, last = name.rpartition(".")
    return {"owner": owner + dot, "name": last}


def _edge_data(edge: CausalEdge) -> dict[str, object]:
    label = edge_label(edge)
    psi, is_estimate = f"{edge.psi:.2f}", edge.basis is Basis.ESTIMATED and not edge.value
    known = f"estimated, ψ {psi}" if is_estimate else label
    # The ψ of an edge that follows from an answer is a constant, and tells nothing.
    is_answered = edge.is_derived and is_estimate
    return {
        "basis": edge.basis,
        # From the longest to the shortest. The page shows the first that fits.
        "labels": [
            "because (estimated)" if is_answered else label,
            edge.basis if is_answered or not is_estimate else psi,
            _SIGNS.get(edge.basis, psi),
        ],
        "tooltip": f"{edge.cause} → {node_name(edge.effect)}, {known}\n{_MEANINGS[edge.basis]}",
    }


def _mermaid_settings(shape: Shape) -> dict[str, object]:
    """Every label has one size, whatever its text and font, so that a step moves little."""
    label = f"display:block;width:{shape.width}px;height:{cig_layout.LINE_HEIGHT * shape.lines}px"
    spacing = {
        "nodeSpacing": cig_layout.SIBLING_GAP,
        "rankSpacing": (cig_layout.ROW_GAP if shape.is_upright else cig_layout.COLUMN_GAP) - 2,
        "padding": cig_layout.PADDING,
        "curve": "linear",  # so that an edge's path lists the points that it was led through
    }
    weight = "display:block;width:2px;height:2px;overflow:hidden"
    return {"flowchart": spacing, "themeCSS": f".nodeLabel{{{label}}}span.edgeLabel{{{weight}}}"}


def _tags(tab: Tab, id_: str) -> list[str]:
    cig = tab.cig
    status, vertices, is_live = cig.status(id_), cig[id_].vertices, id_ in cig.live
    conditions = {
        "cleared": is_live and cig.ruled_out.issuperset(vertices),
        "next": status is Status.QUEUED and cig.queue[0] == id_,
        "change": is_live and cig[id_].must_change,
        "confirmed": is_live and Verdict.CONFIRMED in map(cig.verdicts.get, vertices),
        "did_not_run": did_not_run(tab.explorer, cig[id_]),
    }
    return [status.value, *(tag for tag, applies in conditions.items() if applies)]


def _answer_tags(session: DebugSession | None, id_: str) -> list[str]:
    """What the answers say of the recorded call that the sub-issue stands for, if any."""
    if session is None:
        return []
    calls = [it.call for it in session.answers if it.sub_issue == id_]
    calls += [
        origin.call
        for it in session.answers
        if (origin := it.origin) and origin.sub_issue == id_ and origin.call is not None
    ]
    if not calls:
        return []
    conditions = {
        "wrong": calls[0] in session.wrong,
        "at_fault": calls[0] in session.at_fault,
        "bad_input": session.status(calls[0]) == "bad input",
        "right": bool(session.cleared[calls[0]]),
    }
    return ["call", *(tag for tag, applies in conditions.items() if applies)]
