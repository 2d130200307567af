"""Lays vertices out in layers: a column for each layer, a band for each file.

A container spans the rows of its members, so HasMember needs no line. Every vertex with another
kind of edge gets a row of its own, at whose end the edges are drawn as arcs.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from core.rdfs.model import ROOT_DIR, Vertex


@dataclass(frozen=True)
class Cell:
    id: str
    label: str
    column: int  # the layer, from 0
    row: int
    rows: int
    has_own_row: bool


def lay_out(vertices: Iterable[Vertex], linked: Collection[str]) -> list[Cell]:
    """Folders and files keep the order given. Members come in the order of their lines."""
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
        return [Cell(id_, *labels[id_], row, end - row, has_own_row), *inside]

    laid: list[Cell] = []
    for folder in members[""]:
        laid += place(folder, max((cell.row + cell.rows for cell in laid), default=0))
    return laid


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
