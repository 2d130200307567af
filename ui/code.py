"""A vertex's code, with its links."""

from typing import Any

from core.cig.steps import Snapshot
from core.rdfs.model import Vertex
from service.rendering.highlighting import highlighted
from service.repositories.links import editor_link, github_link
from ui.resources import host, workspace


def code_context(
    snapshot: Snapshot, vertex: Vertex, lines: list[tuple[int, str]] | None
) -> dict[str, Any]:
    """What code.html shows."""
    return {
        "vertex": vertex,
        "lines": None if lines is None else highlighted(vertex, lines),
        "editor": not host() and editor_link(workspace(), snapshot, vertex),
        "github": github_link(snapshot, vertex),
    }
