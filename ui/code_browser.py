"""The Code graph page: the SearchAgent's tools run by hand, and the view of one vertex."""

from collections import defaultdict

import streamlit as st

from core.exploration.steps import Snapshot
from core.rdfs.graph import Rdfs
from core.rdfs.model import EdgeType, Vertex, VertexType, snippet
from core.rdfs.search import ANY, is_misspelt, search_edge, search_text, search_vertex
from service.exploring.nearby_code import VertexStatus
from service.repositories.graph_browser import (
    calls_itself,
    neighbours_of,
    search_names,
    users_through_bases,
)
from ui.code_graph import NEIGHBOUR_PAGE_SIZE, GraphView, code_context, show_graph
from ui.components import OnPick, panel

MAX_RESULTS = 200
INITIAL_NEIGHBOURS = 60
_LAYERS = {"Folders": 1, "Files": 2, "Classes": 3, "Members": 4}


def show_search(rdfs: Rdfs, centre: str, on_pick: OnPick) -> None:
    tool = st.segmented_control(
        "Tool",
        ["search_vertex", "search_edge"],
        default="search_vertex",
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )
    if tool == "search_edge":
        source, source_type = _name_and_type_fields("Source")
        relation = st.selectbox("Relation", [ANY, *EdgeType])
        target, target_type = _name_and_type_fields("Target")
        query = (source or ANY, source_type, relation, target or ANY, target_type)
        names = [source, target]
        is_asked = set(query) != {ANY}
        found: list[object] = [*search_edge(rdfs, *query)] if is_asked else []
    else:
        name, type_ = _name_and_type_fields("Name")
        search = search_text if st.checkbox("Look in the code's text") else search_vertex
        names = [name] if search is search_vertex else []
        is_asked = bool(name) or type_ != ANY
        is_partial_name = bool(names) and is_misspelt(rdfs, name)
        if found := [*search_names(rdfs, name, type_)] if is_partial_name else []:
            names = []
        elif is_asked:
            found = [*search(rdfs, name or ANY, type_)]
    panel(
        "results",
        on_pick=on_pick,
        found=found[:MAX_RESULTS],
        count=len(found),
        is_asked=is_asked,
        unknown=[name for name in names if is_misspelt(rdfs, name)],
        centre=centre,
    )


def show_vertex(snapshot: Snapshot, rdfs: Rdfs, centre: Vertex, on_pick: OnPick) -> None:
    with st.container(key="filters", horizontal=True, horizontal_alignment="distribute"):
        layers = _filter_pills("Layers", list(_LAYERS))
        relations = _filter_pills("Edges", [type_.value for type_ in EdgeType])
    neighbours = neighbours_of(rdfs, centre, [_LAYERS[name] for name in layers], relations)
    extra_for, extra = st.session_state.get("extra_neighbours", ("", 0))
    extra = extra if extra_for == centre.id else 0
    shown = neighbours[: INITIAL_NEIGHBOURS + extra]
    hidden = len(neighbours) - len(shown)

    def pick(picked: dict[str, str]) -> None:
        if "vertex" in picked:
            on_pick(picked)
        elif "all" in picked or "more" in picked:
            more = extra + NEIGHBOUR_PAGE_SIZE if hidden or "more" in picked else 0
            st.session_state["extra_neighbours"] = (centre.id, more)
        else:
            on_pick({"vertex": picked["neighbour"]})

    view = GraphView(
        key=f"{snapshot.id} {centre.id} {layers} {relations}",
        title=f"Around {'the root' if centre.name == '.' else centre.name}",
        centre=[centre],
        neighbours=shown,
        statuses=defaultdict(lambda: VertexStatus.NEIGHBOUR, {centre.id: VertexStatus.MAPPED}),
        selected=centre.id,
        more=f"{hidden:,} more" if hidden else "Fewer" if extra else "",
        is_browsing=True,
    )
    show_graph(view, pick)
    panel(
        "vertex_details",
        on_pick=pick,
        edges=[edge for neighbour in neighbours for edge in neighbour.edges],
        most=INITIAL_NEIGHBOURS + extra,
        is_recursive=calls_itself(rdfs, centre),
        through_bases=users_through_bases(rdfs, centre),
        **code_context(
            snapshot, centre, snippet(centre, rdfs.read(centre.digest)), cells=rdfs.cells(centre)
        ),
    )


def _name_and_type_fields(label: str) -> tuple[str, str]:
    with st.container(horizontal=True, gap="xsmall"):
        name = st.text_input(label, placeholder="Such as Cart.total", max_chars=500)
        return name.strip(), st.selectbox(
            "Type", [ANY, *VertexType], key=f"type-of-{label}", width=120
        )


def _filter_pills(label: str, options: list[str]) -> list[str]:
    return st.pills(
        label, options, selection_mode="multi", default=options, label_visibility="collapsed"
    )
