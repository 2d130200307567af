"""Draws a neighbourhood of the RDFS in its layers, with pyvis."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st
from pyvis.network import Network
from streamlit.components.v2.types import ComponentRenderer

from core.cig.neighbourhood import Neighbour
from core.evaluation.ground_truth import Truth
from core.exploration.steps import Snapshot
from core.rdfs.graph import Rdfs
from core.rdfs.model import ROOT_DIR, Edge, EdgeType, Vertex
from core.rdfs.notebook_cells import NO_CELLS, Cells
from service.exploring.nearby_code import VertexStatus
from service.rendering.highlighting import highlight
from service.rendering.templates import render
from service.repositories.code_links import editor_link, github_link
from service.repositories.unread_warnings import describe_unread_in_report, summarise_unread
from ui.components import OnPick, mount, panel
from ui.session import host, workspace

# A hub's neighbours come this many at a time, which draws at once.
NEIGHBOUR_PAGE_SIZE = 200


class Band(StrEnum):
    USERS = "used by"
    CENTRE = "centre"
    USED = "uses"


@dataclass(frozen=True)
class Cell:
    id: str
    band: Band
    label: str
    column: int  # the layer, from 0
    row: int
    rows: int
    has_own_row: bool
    vertex: Vertex | None  # none where it only holds what belongs in this band


@dataclass(frozen=True)
class GraphView:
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


# What a neighbour is to the centre, where that is more than a plain use.
_ROLES = {
    (EdgeType.EXTENDED_BY, Band.USED): "base",
    (EdgeType.EXTENDED_BY, Band.USERS): "extends",
    (EdgeType.IMPLEMENTED_BY, Band.USED): "base",
    (EdgeType.IMPLEMENTED_BY, Band.USERS): "implements",
}


def lay_out(centre: Sequence[Vertex], neighbours: Sequence[Neighbour]) -> list[Cell]:
    cells: list[Cell] = []
    for band in Band:
        own = [n.vertex for n in neighbours if any(_band_of(n, edge) is band for edge in n.edges)]
        linked = centre if band is Band.CENTRE else own
        vertices = [*centre, *own] if band is Band.CENTRE else own
        cells += _lay_out_band(band, vertices, {vertex.id for vertex in linked}, _end_row(cells))
    return cells


def show_graph(picture: GraphView, on_pick: OnPick) -> None:
    network = _build_network(picture)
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


def code_context(
    snapshot: Snapshot,
    vertex: Vertex,
    lines: list[tuple[int, str]] | None,
    pointed: Sequence[int] = (),
    ran: Collection[int] = (),
    names: Mapping[str, Vertex] | None = None,
    cells: Cells = NO_CELLS,
) -> dict[str, Any]:
    """What code.html shows. The evidence points at the lines in `pointed`."""
    return {
        "vertex": vertex,
        "listing": None if lines is None else highlight(vertex, lines, pointed, cells),
        "ran": set(ran),
        "names": names or {},
        "editor": not host() and editor_link(workspace().repositories, snapshot, vertex),
        "github": github_link(snapshot, vertex),
    }


def show_unread_files(rdfs: Rdfs | None) -> None:
    if rdfs and (label := summarise_unread(rdfs.catalogue)):
        menu = st.popover(
            label, icon=":material/report:", type="tertiary", size="small", on_change="rerun"
        )
        if menu.open:
            with menu:
                panel("problems", catalogue=rdfs.catalogue)


def warn_of_unread_files(rdfs: Rdfs | None, issue: str) -> None:
    if rdfs and (said := describe_unread_in_report(rdfs.catalogue, issue)):
        panel("caution", "unread", message=said)


def _band_of(neighbour: Neighbour, edge: Edge) -> Band:
    if edge.type is EdgeType.HAS_MEMBER:
        return Band.CENTRE
    return Band.USED if edge.source == neighbour.vertex.id else Band.USERS


def _lay_out_band(
    band: Band, vertices: Sequence[Vertex], linked: Collection[str], top: int
) -> list[Cell]:
    """Folders and files keep the order given. Members come in the order of their lines."""
    by_id = {vertex.id: vertex for vertex in vertices}
    members: defaultdict[str, dict[str, int]] = defaultdict(dict)
    labels: dict[str, tuple[str, int]] = {}
    for vertex in vertices:
        container = ""
        for id_, label, column in _ancestry(vertex):
            line = vertex.span[0] if column > 1 else len(labels)
            members[container].setdefault(id_, line)
            labels[id_] = (label, column)
            container = id_

    def place(id_: str, row: int) -> list[Cell]:
        has_own_row = id_ in linked or not members[id_]
        inside: list[Cell] = []
        end = row + has_own_row
        for member in sorted(members[id_], key=members[id_].__getitem__):
            inside += (cells := place(member, end))
            end += cells[0].rows
        return [Cell(id_, band, *labels[id_], row, end - row, has_own_row, by_id.get(id_)), *inside]

    laid: list[Cell] = []
    for folder in members[""]:
        laid += place(folder, _end_row(laid) or top)
    return laid


def _end_row(cells: Iterable[Cell]) -> int:
    return max((cell.row + cell.rows for cell in cells), default=0)


def _ancestry(vertex: Vertex) -> list[tuple[str, str, int]]:
    """The id, label and column of each cell from the vertex's folder to the vertex."""
    layer = vertex.type.layer
    folder = vertex.path if layer == 1 else posixpath.dirname(vertex.path) or ROOT_DIR
    cells = [(folder, "(root)" if folder == ROOT_DIR else folder, 0)]
    if layer > 1:
        cells.append((vertex.path, posixpath.basename(vertex.path), 1))
    if vertex.module and vertex.module.startswith(f"{vertex.path}::"):  # in Go it may not be
        cells.append((vertex.module, vertex.module.removeprefix(f"{vertex.path}::"), 2))
    if layer == 4:
        inside = f"{cells[-1][0]}." if len(cells) == 3 else f"{vertex.path}::"
        cells.append((vertex.id, vertex.id.removeprefix(inside), 3))
    return cells


def _build_network(picture: GraphView) -> Network:
    shown, standings = picture.neighbours, picture.standings
    network = Network(directed=True)
    links = {
        edge: (neighbour, band)
        for neighbour in shown
        for edge in neighbour.edges
        if (band := _band_of(neighbour, edge)) is not Band.CENTRE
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
