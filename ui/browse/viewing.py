"""One vertex: its neighbourhood, its edges and its code."""

from collections import defaultdict

import streamlit as st

from core.exploration.steps import Snapshot
from core.rdfs.graph import Rdfs
from core.rdfs.model import EdgeType, Vertex, snippet
from service.exploring.nearby_code import VertexStatus
from service.repositories.browsing import around, calls_itself, users_through_bases
from ui.code import code_context
from ui.code_graph import MORE_AT_A_TIME, Picture, draw
from ui.panels import OnPick, panel

NEIGHBOURS_AT_REST = 60
_LAYERS = {"Folders": 1, "Files": 2, "Classes": 3, "Members": 4}


def show(snapshot: Snapshot, rdfs: Rdfs, centre: Vertex, on_pick: OnPick) -> None:
    with st.container(key="filters", horizontal=True, horizontal_alignment="distribute"):
        layers = _filter("Layers", list(_LAYERS))
        relations = _filter("Edges", [type_.value for type_ in EdgeType])
    neighbours = around(rdfs, centre, [_LAYERS[name] for name in layers], relations)
    of, extra = st.session_state.get("extra_neighbours", ("", 0))
    extra = extra if of == centre.id else 0
    shown = neighbours[: NEIGHBOURS_AT_REST + extra]
    hidden = len(neighbours) - len(shown)

    def pick(picked: dict[str, str]) -> None:
        if "vertex" in picked:
            on_pick(picked)
        elif "all" in picked or "more" in picked:
            more = extra + MORE_AT_A_TIME if hidden or "more" in picked else 0
            st.session_state["extra_neighbours"] = (centre.id, more)
        else:
            on_pick({"vertex": picked["neighbour"]})

    picture = Picture(
        key=f"{snapshot.id} {centre.id} {layers} {relations}",
        title=f"Around {'the root' if centre.name == '.' else centre.name}",
        centre=[centre],
        neighbours=shown,
        standings=defaultdict(lambda: VertexStatus.NEIGHBOUR, {centre.id: VertexStatus.MAPPED}),
        selected=centre.id,
        more=f"{hidden:,} more" if hidden else "Fewer" if extra else "",
        is_browsing=True,
    )
    draw(picture, pick)
    panel(
        "browsed",
        on_pick=pick,
        edges=[edge for neighbour in neighbours for edge in neighbour.edges],
        most=NEIGHBOURS_AT_REST + extra,
        is_recursive=calls_itself(rdfs, centre),
        through_bases=users_through_bases(rdfs, centre),
        **code_context(
            snapshot, centre, snippet(centre, rdfs.read(centre.digest)), cells=rdfs.cells(centre)
        ),
    )


def _filter(label: str, options: list[str]) -> list[str]:
    return st.pills(
        label, options, selection_mode="multi", default=options, label_visibility="collapsed"
    )
