"""The CIG, drawn by Mermaid."""

import json
from zlib import crc32

import networkx as nx
import streamlit as st
from streamlit_mermaid import st_mermaid

from core.cig.folding import AT_REST, unfolded
from core.cig.graph import ROOT, Cig, Status
from core.cig.mermaid import flowchart
from service.rendering.templates import render
from ui.explore.tab import Tab
from ui.panels import mount

# Every label has one size, whatever its text and font, so that a step moves as little as it can.
# A long, thin chain gets narrow labels, so that more of it is in view.
_WIDE = {"width": 166, "lines": 4}
_NARROW = {"width": 122, "lines": 6}
_SLIM = {"width": 90, "lines": 8}
_SPACING = {"nodeSpacing": 12, "rankSpacing": 26, "padding": 12, "curve": "basis"}


def show(tab: Tab) -> None:
    cig, change = tab.cig, tab.step.change
    selected = tab.selection.sub_issue
    added = () if tab.about_to_expand else change.added
    recent = [*added, *filter(None, [tab.about_to_expand or change.subject])]
    shows_all = st.session_state.get("shows_all_causes") == tab.explorer.exploration.id
    shown = {ROOT, *cig.by_id} if shows_all else _unfolded(tab, recent)
    texts = {ROOT: tab.explorer.exploration.title} | {x.id: x.text for x in cig.sub_issues}
    doomed = cig.cut_off_with(selected) if selected and selected != ROOT else []

    def pick(picked: dict[str, str]) -> None:
        if "all" in picked:
            st.session_state.pop("unfolded", None)
            st.session_state["shows_all_causes"] = not shows_all and tab.explorer.exploration.id
        tab.pick(picked)

    nodes = {
        id_: {
            "heading": "Issue" if id_ == ROOT else f"{id_} · Ψ {cig.influence(id_):.2f}",
            "text": texts[id_],
            "tags": _tags(cig, id_) + ["new"] * (id_ in added) + ["doomed"] * (id_ in doomed),
            "isTrue": id_ != ROOT and any(vertex in tab.truth for vertex in cig[id_].vertices),
            "folded": len(set(cig.digraph.predecessors(id_)) - shown),
        }
        for id_ in sorted(shown)
    }
    folded = len(texts) - len(shown)
    # Drawing is slow, so the chart holds only the shape. The script adds the words and verdicts.
    chart = flowchart(cig, lambda _: "<b></b>", shown, dots_dead_edges=False)
    signature = f"chart{crc32(chart.encode())}"
    columns = list(nx.topological_generations(cig.digraph.subgraph(shown).reverse()))
    size = _label_size(len(columns), max(map(len, columns)))
    data = {
        "signature": signature,
        "html": render("causes"),
        "nodes": nodes,
        "more": f"{folded} folded: show all"
        if folded
        else "Fold" * (shows_all and len(cig.by_id) > AT_REST),
        "labelSize": size,
        "isLarge": tab.is_presenting,
        "selected": selected,
        "anchor": change.subject or ROOT,
        "focus": recent,
        "place": tab.key("causes"),
        "exploration": tab.explorer.exploration.id,
    }
    mount(("pane", "viewport", "causes"), "causes", data, pick)
    # The component draws out of sight, and the script above adopts each finished picture.
    with st.container(key="mermaid"):
        code = f"%%{{init: {json.dumps(_settings(**size))}}}%%\n{chart}\n  class {ROOT} {signature}"
        st_mermaid(code, height="auto", key="mermaid-frame")


def _unfolded(tab: Tab, recent: list[str]) -> set[str]:
    """While the graph keeps its shape, what was in view stays in view."""
    cig = tab.cig
    shape = (tab.explorer.exploration.id, set(cig.digraph.edges))
    last_shape, last = st.session_state.get("unfolded", (None, None))
    shown = unfolded(cig, recent, tab.selection.sub_issue, last if shape == last_shape else None)
    st.session_state["unfolded"] = (shape, shown)
    return shown


def _label_size(columns: int, rows: int) -> dict[str, int]:
    if columns > 5 and rows <= 2:
        return _SLIM
    return _NARROW if columns > 3 and rows <= 3 else _WIDE


def _settings(width: int, lines: int) -> dict[str, object]:
    label = f"display:block;width:{width}px;height:{16 * lines + 2}px;overflow:hidden"
    return {"flowchart": _SPACING, "themeCSS": f".nodeLabel{{{label}}}.edgeLabel{{font-size:13px}}"}


def _tags(cig: Cig, id_: str) -> list[str]:
    if id_ == ROOT:
        return ["issue"]
    status = cig.status(id_)
    must_change = id_ in cig.live and cig[id_].must_change
    is_next = status is Status.QUEUED and cig.queue[0] == id_
    is_cleared = id_ in cig.live and cig.ruled_out.issuperset(cig[id_].vertices)
    return [status.value, *["cleared"] * is_cleared, *["next"] * is_next, *["change"] * must_change]
