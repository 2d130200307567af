"""A vertex's code, with its links and its marks."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from core.exploration.steps import Snapshot
from core.rdfs.model import Vertex
from core.rdfs.notebook_cells import NO_CELLS, Cells
from service.rendering.highlighting import highlighted
from service.repositories.links import editor_link, github_link
from ui.resources import host, workspace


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
        "listing": None if lines is None else highlighted(vertex, lines, pointed, cells),
        "ran": set(ran),
        "names": names or {},
        "editor": not host() and editor_link(workspace(), snapshot, vertex),
        "github": github_link(snapshot, vertex),
    }
