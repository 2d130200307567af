"""Draws a neighbourhood of the RDFS in its layers, with pyvis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

import streamlit as st
from pyvis.network import Network
from streamlit.components.v2.types import ComponentRenderer

from core.cig.neighbourhood import Neighbour
from core.evaluation.truth import Truth
from core.rdfs.model import EdgeType, Vertex
from service.exploring.nearby_code import VertexStatus
from service.rendering.templates import render
from ui.layers import Band, band_of, lay_out
from ui.panels import OnPick, mount

# A hub's neighbours come this many at a time, which draws at once.
MORE_AT_A_TIME = 200
# What a neighbour is to the centre, where that is more than a plain use.
_ROLES = {
    (EdgeType.EXTENDED_BY, Band.USED): "base",
    (EdgeType.EXTENDED_BY, Band.USERS): "extends",
    (EdgeType.IMPLEMENTED_BY, Band.USED): "base",
    (EdgeType.IMPLEMENTED_BY, Band.USERS): "implements",
}


@dataclass(frozen=True)
class Picture:
    key: str  # the view keeps its zoom and place while this stays the same
    title: str
    centre: Sequence[Vertex]
    neighbours: Sequence[Neighbour]
    standings: Mapping[str, VertexStatus]
    selected: str | None
    more: str  # the label of the button that shows more, or fewer
    badges: Mapping[str, str] = field(default_factory=dict)
    truth: Truth = field(default_factory=Truth)
    has_calls: bool = False  # a recording's, which can be shown in its place
    is_large: bool = False
    is_browsing: bool = False  # without an issue: every cell can be clicked


def draw(picture: Picture, on_pick: OnPick) -> None:
    network = _network(picture)
    data = {
        "html": render("code_graph", is_browsing=picture.is_browsing),
        "title": picture.title,
        "more": picture.more,
        "hasCalls": picture.has_calls,
        "nodes": network.nodes,
        "edges": network.edges,
        "selected": picture.selected,
        "picture": picture.key,
        "isLarge": picture.is_large,
    }
    key = "browsed-graph" if picture.is_browsing else "code-graph"
    mount(("pane", "cells", "code_graph"), key, data, on_pick)
    with st.container(key="library"):
        _vis_network()()


def _network(picture: Picture) -> Network:
    shown, standings = picture.neighbours, picture.standings
    network = Network(directed=True)
    links = {
        edge: (neighbour, band)
        for neighbour in shown
        for edge in neighbour.edges
        if (band := band_of(neighbour, edge)) is not Band.CENTRE
    }
    roles: dict[tuple[str, Band], str] = {
        (n.vertex.id, band): _ROLES.get((e.type, band), "") for e, (n, band) in links.items()
    }
    for cell in lay_out(picture.centre, shown):
        vertex, role = cell.vertex, roles.get((cell.id, cell.band), "")
        standing = standings[cell.id] if vertex else None
        is_true = cell.id in picture.truth
        about: list[str | None] = [vertex.type, role] if vertex else []
        about += [] if picture.is_browsing else [standing, "the real fix changes it" * is_true]
        network.add_node(
            f"{cell.band} {cell.id}",
            label="⚑ " * is_true + cell.label,
            vertex=cell.id,
            band=cell.band,
            column=cell.column,
            row=cell.row,
            rows=cell.rows,
            ownRow=cell.has_own_row,
            standing=standing,
            badge=picture.badges.get(cell.id, role) if vertex else "",
            isCentre=cell.band is Band.CENTRE and vertex in picture.centre,
            isClickable=bool(vertex) or picture.is_browsing,
            hint=f"{cell.id}\n{', '.join(filter(None, about))}".strip(),
        )
    kept = (VertexStatus.NEW, VertexStatus.MAPPED)
    for edge, (neighbour, band) in links.items():
        is_used = band is Band.USED
        network.add_edge(
            f"{band if is_used else Band.CENTRE} {edge.source}",
            f"{Band.CENTRE if is_used else band} {edge.target}",
            dashes=not edge.certain,
            isCall=edge in neighbour.calls,
            kept=all(standings[id_] in kept for id_ in (edge.source, edge.target)),
        )
    return network


@cache
def _vis_network() -> ComponentRenderer:
    """The library that pyvis bundles. As a component that never changes, it is sent once."""
    library = files("pyvis").joinpath("lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    announce = 'window.dispatchEvent(new Event("vis-ready")); export default () => {};'
    source = f"{library.rpartition('//# sourceMappingURL')[0]}\n;{announce}"
    return st.components.v2.component("vis_network", js=source)
