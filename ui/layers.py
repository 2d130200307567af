"""Lays a neighbourhood out: a column for each layer, and a band for each side of the centre.

Its users lie above it and what it uses below, as effects lie above their causes. A container
spans the rows of its members, so HasMember needs no line.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from core.cig.neighbourhood import Neighbour
from core.rdfs.model import ROOT_DIR, Edge, EdgeType, Vertex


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


def band_of(neighbour: Neighbour, edge: Edge) -> Band:
    if edge.type is EdgeType.HAS_MEMBER:
        return Band.CENTRE
    return Band.USED if edge.source == neighbour.vertex.id else Band.USERS


def lay_out(centre: Sequence[Vertex], neighbours: Sequence[Neighbour]) -> list[Cell]:
    cells: list[Cell] = []
    for band in Band:
        own = [n.vertex for n in neighbours if any(band_of(n, edge) is band for edge in n.edges)]
        linked = centre if band is Band.CENTRE else own
        vertices = [*centre, *own] if band is Band.CENTRE else own
        cells += _band(band, vertices, {vertex.id for vertex in linked}, _end(cells))
    return cells


def _band(band: Band, vertices: Sequence[Vertex], linked: Collection[str], top: int) -> list[Cell]:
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
        laid += place(folder, _end(laid) or top)
    return laid


def _end(cells: Iterable[Cell]) -> int:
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
