"""The layered neighbourhood of the selection, built with pyvis."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

import streamlit as st
from pyvis.network import Network
from streamlit.components.v2.types import ComponentRenderer

from core.cig.graph import ROOT
from core.cig.neighbourhood import Neighbour
from core.rdfs.model import EdgeType
from service.assets import render
from service.surroundings import Standing
from ui.explore.desk import Desk
from ui.layers import lay_out
from ui.panels import mount

NEIGHBOURS_AT_REST = 11
ROW_HEIGHT = 22


def show(desk: Desk) -> None:
    selected, around = desk.selection, desk.surroundings
    shown = around.neighbours if selected.shows_all else _at_rest(desk)
    centre_ids = {vertex.id for vertex in around.centre}
    others = [neighbour for neighbour in around.neighbours if neighbour.vertex.id not in centre_ids]
    network = _network(desk, shown)
    if selected.centre == ROOT:
        title = "Code of the symptoms"
    else:
        name = selected.centre if selected.centre in desk.cig.by_id else around.centre[0].name
        title = f"Code around {name}"
    hidden = len(others) - sum(neighbour.vertex.id not in centre_ids for neighbour in shown)

    def pick(picked: dict[str, str]) -> None:
        if "all" in picked:
            desk.select(replace(selected, shows_all=not selected.shows_all))
        else:
            desk.pick(picked)

    data = {
        "html": render("code_graph"),
        "title": title,
        "more": f"{hidden:,} more" if hidden else "Fewer" if selected.shows_all else "",
        "nodes": network.nodes,
        "edges": network.edges,
        "selected": selected.vertex,
        "picture": f"{desk.explorer.exploration.id} {selected.centre} {selected.shows_all}",
        "isLarge": desk.is_presenting,
        "rowHeight": ROW_HEIGHT,
    }
    mount(("pane", "cells", "code_graph"), "code-graph", data, pick)
    with st.container(key="library"):
        _vis_network()()


def _at_rest(desk: Desk) -> list[Neighbour]:
    """The most promising neighbours, and any that the CIG or the selection is about."""
    return [
        neighbour
        for at, neighbour in enumerate(desk.surroundings.neighbours)
        if at < NEIGHBOURS_AT_REST
        or neighbour.vertex.id in desk.cig.mapped
        or neighbour.vertex.id == desk.selection.vertex
    ]


def _network(desk: Desk, shown: list[Neighbour]) -> Network:
    around = desk.surroundings
    vertices = {v.id: v for v in (*around.centre, *(neighbour.vertex for neighbour in shown))}
    edges = dict.fromkeys(e for n in shown for e in n.edges if e.type is not EdgeType.HAS_MEMBER)
    linked = {id_ for edge in edges for id_ in (edge.source, edge.target)}

    network = Network(directed=True)
    for cell in lay_out(vertices.values(), linked):
        vertex = vertices.get(cell.id)
        standing = around.standings[cell.id] if vertex else None
        network.add_node(
            cell.id,
            label=cell.label,
            x=0,
            y=cell.row * ROW_HEIGHT,
            column=cell.column,
            rows=cell.rows,
            ownRow=cell.has_own_row,
            standing=standing,
            badge=desk.cig.mapped.get(cell.id, "") if vertex else "",
            isCentre=vertex in around.centre,
            hint=f"{cell.id}\n{vertex.type}, {standing}" if vertex else cell.id,
        )
    kept = (Standing.NEW, Standing.MAPPED)
    for edge in edges:
        network.add_edge(
            edge.source,
            edge.target,
            relation=edge.type,
            dashes=not edge.certain,
            kept=all(around.standings[id_] in kept for id_ in (edge.source, edge.target)),
        )
    return network


@cache
def _vis_network() -> ComponentRenderer:
    """The library that pyvis bundles. As a component that never changes, it is sent once."""
    library = files("pyvis").joinpath("lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    announce = 'window.dispatchEvent(new Event("vis-ready")); export default () => {};'
    source = f"{library.rpartition('//# sourceMappingURL')[0]}\n;{announce}"
    return st.components.v2.component("vis_network", js=source)
