"""The SearchAgent's two tools, run by hand."""

import streamlit as st

from core.rdfs.graph import Rdfs
from core.rdfs.model import EdgeType, VertexType
from core.rdfs.search import ANY, is_misspelt, search_edge, search_text, search_vertex
from service.repositories.browsing import holding
from ui.panels import OnPick, panel

MOST_RESULTS = 200


def show(rdfs: Rdfs, centre: str, on_pick: OnPick) -> None:
    tool = st.segmented_control(
        "Tool",
        ["search_vertex", "search_edge"],
        default="search_vertex",
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )
    if tool == "search_edge":
        source, source_type = _end("Source")
        relation = st.selectbox("Relation", [ANY, *EdgeType])
        target, target_type = _end("Target")
        query = (source or ANY, source_type, relation, target or ANY, target_type)
        names = [source, target]
        is_asked = set(query) != {ANY}
        found: list[object] = [*search_edge(rdfs, *query)] if is_asked else []
    else:
        name, type_ = _end("Name")
        search = search_text if st.checkbox("Look in the code's text") else search_vertex
        names = [name] * (search is search_vertex)
        is_asked = bool(name) or type_ != ANY
        is_part = bool(names) and is_misspelt(rdfs, name)
        if found := [*holding(rdfs, name, type_)] if is_part else []:
            names = []
        elif is_asked:
            found = [*search(rdfs, name or ANY, type_)]
    panel(
        "results",
        on_pick=on_pick,
        found=found[:MOST_RESULTS],
        count=len(found),
        is_asked=is_asked,
        unknown=[name for name in names if is_misspelt(rdfs, name)],
        centre=centre,
    )


def _end(label: str) -> tuple[str, str]:
    with st.container(horizontal=True, gap="xsmall"):
        name = st.text_input(label, placeholder="Such as Cart.total", max_chars=500)
        return name.strip(), st.selectbox(
            "Type", [ANY, *VertexType], key=f"type-of-{label}", width=120
        )
