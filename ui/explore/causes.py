"""The CIG, drawn by Mermaid."""

import json
from zlib import crc32

import streamlit as st
from streamlit_mermaid import st_mermaid

from core.cig.graph import ROOT, Cig, Role, Status
from core.cig.mermaid import escaped, flowchart
from core.words import clipped
from ui.explore.desk import Desk
from ui.panels import mount, render

LONGEST_LABEL = 130

# Every label has one size, whatever its text and font, so that a step moves as little as it can.
_SETTINGS = {
    "flowchart": {"nodeSpacing": 12, "rankSpacing": 30, "padding": 12, "curve": "basis"},
    "themeCSS": ".nodeLabel{display:block;width:166px;height:66px;overflow:hidden}"
    ".edgeLabel{font-size:13px}",
}


def show(desk: Desk) -> None:
    cig, change = desk.cig, desk.step.change
    texts = {ROOT: desk.explorer.exploration.title} | {x.id: x.text for x in cig.sub_issues}

    def label(id_: str) -> str:
        heading = "Issue" if id_ == ROOT else f"{id_} · Ψ {cig.influence(id_):.2f}"
        return f"<b>{heading}</b>{escaped(clipped(texts[id_], LONGEST_LABEL))}"

    nodes = {
        id_: {"title": text, "tags": _tags(cig, id_) + ["new"] * (id_ in change.added)}
        for id_, text in texts.items()
    }
    chart = flowchart(cig, label)
    signature = f"chart{crc32(chart.encode())}"
    data = {
        "signature": signature,
        "html": render("causes"),
        "nodes": nodes,
        "selected": desk.selection.sub_issue,
        "anchor": change.subject or ROOT,
        "focus": [*change.added, change.subject],
        "place": desk.key("causes"),
        "exploration": desk.explorer.exploration.id,
    }
    mount(("pane", "viewport", "causes"), "causes", data, desk.pick)
    # The component draws out of sight, and the script above adopts each finished picture.
    with st.container(key="mermaid"):
        code = f"%%{{init: {json.dumps(_SETTINGS)}}}%%\n{chart}\n  class {ROOT} {signature}"
        st_mermaid(code, height="auto", key="mermaid-frame")


def _tags(cig: Cig, id_: str) -> list[str]:
    if id_ == ROOT:
        return ["issue"]
    status = cig.status(id_)
    must_change = id_ in cig.live and any(m.role is Role.CHANGE for m in cig[id_].mappings)
    is_next = status is Status.QUEUED and cig.queue[0] == id_
    return [status.value, *["next"] * is_next, *["change"] * must_change]
