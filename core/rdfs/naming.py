"""The one vertex that a person means by an id or a name."""

from collections.abc import Iterable

from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.rdfs.languages import is_test_path
from core.rdfs.model import Vertex
from core.rdfs.search import ends_with, named, search_vertex
from core.words import clipped

MAX_LISTED = 12


def vertex_named(rdfs: Rdfs, name: str) -> Vertex:
    """The one vertex with this id or name. Raises if there is none, or if there are several."""
    name = name.strip().strip("`")
    if found := _unambiguous([rdfs.vertex_at(position) for position in named(rdfs, name)], name):
        return found
    nearest = ", ".join(vertex.id for vertex in search_vertex(rdfs, name[-200:])[:3])
    advice = f"The nearest: {nearest}" if nearest else "Give an id or a name."
    raise UserError(f"There is no code called “{clipped(name, 150)}”. {advice}")


def vertex_among(vertices: Iterable[Vertex], name: str) -> Vertex | None:
    return _unambiguous([vertex for vertex in vertices if ends_with(vertex.id, name)], name)


def _unambiguous(found: list[Vertex], name: str) -> Vertex | None:
    if len(found) < 2:
        return next(iter(found), None)
    ids = [vertex.id for vertex in sorted(found, key=lambda vertex: is_test_path(vertex.path))]
    more = f" and {len(ids) - MAX_LISTED:,} more" if len(ids) > MAX_LISTED else ""
    raise UserError(f"{name} is ambiguous. Give one of: {', '.join(ids[:MAX_LISTED])}{more}")
