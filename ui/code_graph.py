"""Views of the code graph (RDFS): a neighbourhood, a vertex's code, and the files left out.

A neighbourhood has a column for each layer. The centre's users lie above it and what it uses
below, as effects lie above their causes. A container spans the rows of its members, so HasMember
needs no line.
"""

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

# How many more neighbours one click shows. This many can be drawn without a noticeable wait.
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
    vertex: Vertex | None  # None for a cell that is only a container in this band


@dataclass(frozen=True)
class GraphView:
    key: str  # the view keeps its zoom and place while this stays the same
    title: str
    centre: Sequence[Vertex]
    neighbours: Sequence[Neighbour]
    statuses: Mapping[str, VertexStatus]
    selected: str | None
    more: str  # the label of the button that shows more, or fewer
    badges: Mapping[str, str] = field(default_factory=dict)
    truth: Truth = field(default_factory=Truth)
    has_calls: bool = False  # a recording's calls can be shown in place of the graph
    is_large: bool = False
    is_browsing: bool = False  # without an issue: every cell can be clicked


# What a neighbour is to the centre, where that is more than a plain use.
_ROLES = {
    (EdgeType.EXTENDED_BY, Band.USED): "base",
    (EdgeType.EXTENDED_BY, Band.USERS): "extends",
    (EdgeType.IMPLEMENTED_BY, Band.USED): "base",
    (EdgeType.IMPLEMENTED_BY, Band.USERS): "implements",
}


def show_graph(view: GraphView, on_pick: OnPick) -> None:
    network = _build_network(view)
    data = {
        "html": render("code_graph", is_browsing=view.is_browsing),
        "title": view.title,
        "more": view.more,
        "hasCalls": view.has_calls,
        "nodes": network.nodes,
        "edges": network.edges,
        "selected": view.selected,
        "viewKey": view.key,
        "isLarge": view.is_large,
    }
    key = "browsed-graph" if view.is_browsing else "code-graph"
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
                panel("unread_files", catalogue=rdfs.catalogue)


def warn_of_unread_files(rdfs: Rdfs | None, issue: str) -> None:
    if rdfs and (warning := describe_unread_in_report(rdfs.catalogue, issue)):
        panel("caution", "unread", message=warning)


def lay_out(centre: Sequence[Vertex], neighbours: Sequence[Neighbour]) -> list[Cell]:
    cells: list[Cell] = []
    for band in Band:
        own = [n.vertex for n in neighbours if any(_band_of(n, edge) is band for edge in n.edges)]
        linked = centre if band is Band.CENTRE else own
        vertices = [*centre, *own] if band is Band.CENTRE else own
        cells += _lay_out_band(band, vertices, {vertex.id for vertex in linked}, _end_row(cells))
    return cells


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
        end = row + 1 if has_own_row else row
        for member in sorted(members[id_], key=members[id_].__getitem__):
            inside += (cells := place(member, end))
            end += cells[0].rows
        return [Cell(id_, band, *labels[id_], row, end - row, has_own_row, by_id.get(id_)), *inside]

    band_cells: list[Cell] = []
    for folder in members[""]:
        band_cells += place(folder, _end_row(band_cells) or top)
    return band_cells


def _end_row(cells: Iterable[Cell]) -> int:
    return max((cell.row + cell.rows for cell in cells), default=0)


def _ancestry(vertex: Vertex) -> list[tuple[str, str, int]]:
    """The id, label and column of each cell from the vertex's folder to the vertex."""
    layer = vertex.type.layer
    folder = vertex.path if layer == 1 else posixpath.dirname(vertex.path) or ROOT_DIR
    cells = [(folder, "(root)" if folder == ROOT_DIR else folder, 0)]
    if layer > 1:
        cells.append((vertex.path, posixpath.basename(vertex.path), 1))
    if vertex.module and vertex.module.startswith(f"{vertex.path}::"):  # not always so in Go
        cells.append((vertex.module, vertex.module.removeprefix(f"{vertex.path}::"), 2))
    if layer == 4:
        inside = f"{cells[-1][0]}." if len(cells) == 3 else f"{vertex.path}::"
        cells.append((vertex.id, vertex.id.removeprefix(inside), 3))
    return cells


def _build_network(view: GraphView) -> Network:
    shown, statuses = view.neighbours, view.statuses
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
    for cell in lay_out(view.centre, shown):
        vertex, role = cell.vertex, roles.get((cell.id, cell.band), "")
        status = statuses[cell.id] if vertex else None
        is_in_fix = cell.id in view.truth
        tooltip: list[str | None] = [vertex.type, role] if vertex else []
        if not view.is_browsing:
            tooltip += [status, "the real fix changes it" if is_in_fix else None]
        network.add_node(
            f"{cell.band} {cell.id}",
            label=f"⚑ {cell.label}" if is_in_fix else cell.label,
            vertex=cell.id,
            band=cell.band,
            column=cell.column,
            row=cell.row,
            rows=cell.rows,
            ownRow=cell.has_own_row,
            status=status,
            badge=view.badges.get(cell.id, role) if vertex else "",
            isCentre=cell.band is Band.CENTRE and vertex in view.centre,
            isClickable=bool(vertex) or view.is_browsing,
            hint=f"{cell.id}\n{', '.join(filter(None, tooltip))}".strip(),
        )
    mapped_statuses = (VertexStatus.NEW, VertexStatus.MAPPED)
    for edge, (neighbour, band) in links.items():
        is_used = band is Band.USED
        network.add_edge(
            f"{band if is_used else Band.CENTRE} {edge.source}",
            f"{Band.CENTRE if is_used else band} {edge.target}",
            dashes=not edge.certain,
            isCall=edge in neighbour.calls,
            isMapped=all(statuses[id_] in mapped_statuses for id_ in (edge.source, edge.target)),
        )
    return network


@cache
def _vis_network() -> ComponentRenderer:
    """The library that pyvis bundles. As a component that never changes, it is sent once."""
    library = files("pyvis").joinpath("lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    announce = 'window.dispatchEvent(new Event("vis-ready")); export default () => {};'
    source = f"{library.rpartition('//# sourceMappingURL')[0]}\n;{announce}"
    return st.components.v2.component("vis_network", js=source)
