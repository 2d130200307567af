"""Finds vertices and edges by name or text. Any argument may be `*`, and a name may contain one."""

import re
from collections.abc import Iterable
from enum import StrEnum
from fnmatch import translate
from posixpath import basename, dirname
from typing import TypeVar

import numpy as np

from core.errors import UserError
from core.rdfs.graph import EDGE_TYPES, Rdfs
from core.rdfs.languages import ANY_SUFFIX, SUFFIXES, is_test_path, language_of, module_path
from core.rdfs.model import (
    FOLDERS,
    Edge,
    EdgeType,
    Vertex,
    VertexType,
    last_name,
    snippet,
    vertex_id,
)
from core.rdfs.text_index import Flags, text_terms
from core.text import clipped

ANY = "*"
MAX_SUGGESTIONS = 5

_SUFFIX_OR_PARAMETERS = re.compile(rf"{ANY_SUFFIX}(?=:|$)|\([^/()]*\)$")

_Kind = TypeVar("_Kind", bound=StrEnum)


def search_vertex(rdfs: Rdfs, name: str, type: str = ANY) -> list[Vertex]:
    """The vertices of that name, qualified or not; failing that, the nearest by edit distance."""
    return [rdfs.vertex_at(at) for at in _matches(rdfs, name, type)]


def search_text(rdfs: Rdfs, text: str, type: str = ANY) -> list[Vertex]:
    """The vertices whose own code holds `text`, whole words and in any case."""
    allowed = _of_type(rdfs, type) & ~rdfs.of_type(FOLDERS)
    terms = set(text_terms(text))
    if not terms:
        return []
    matching = np.flatnonzero(allowed)
    for term in terms:
        matching = np.intersect1d(matching, rdfs.postings.holders(term)[0])
    wanted = " ".join(text.lower().split())
    vertices = [rdfs.vertex_at(position) for position in matching.tolist()]
    texts = {digest: rdfs.read(digest) for digest in {vertex.digest for vertex in vertices}}

    def contains_text(vertex: Vertex) -> bool:
        lines = snippet(vertex, texts[vertex.digest])
        return wanted in " ".join(word for _, line in lines for word in line.lower().split())

    return list(filter(contains_text, vertices))


def search_edge(
    rdfs: Rdfs,
    source: str = ANY,
    source_type: str = ANY,
    relation: str = ANY,
    target: str = ANY,
    target_type: str = ANY,
) -> list[Edge]:
    table = rdfs.edge_table
    relations = [EDGE_TYPES.index(type_) for type_ in _kinds(EdgeType, relation)]
    matching = (
        np.isin(table.sources, _matches(rdfs, source, source_type))
        & np.isin(table.types, relations)
        & np.isin(table.targets, _matches(rdfs, target, target_type))
    )
    return rdfs.edges(np.flatnonzero(matching))


def named(rdfs: Rdfs, name: str) -> list[int]:
    """The positions of the vertices that `name` names exactly, in any of the usual spellings."""
    if name in rdfs:
        return [rdfs.positions[name]]
    parts = _parts(name)
    if not parts:
        return []
    last = (parts[-1], *(parts[-1] + suffix for suffix in SUFFIXES))
    candidates = sorted(at for spelling in last for at in rdfs.by_name.get(spelling, ()))
    found = [at for at in candidates if _ends_with(rdfs.ids[at], parts)]
    # Brackets hold either parameter types, which select an overload, or arguments to ignore.
    parameters = "".join(name.partition("(")[2].split())
    return [at for at in found if rdfs.ids[at].endswith(f"({parameters}")] or found


def ends_with(id_: str, name: str) -> bool:
    return bool(parts := _parts(name)) and _ends_with(id_, parts)


def _ends_with(id_: str, parts: list[str]) -> bool:
    path, _, name = id_.partition("::")
    matching = [path, module_path(path)]
    if name and (language := language_of(path)) and language.is_named_by_folder:
        matching.append(dirname(path))
    return any(_parts(vertex_id(holder, name))[-len(parts) :] == parts for holder in matching)


def _parts(name: str) -> list[str]:
    """`shop/cart.py::Cart.total` and `shop.cart.Cart.total()` have the same parts."""
    return re.findall(r"[^./\\:]+", _SUFFIX_OR_PARAMETERS.sub("", name))


def _matches(rdfs: Rdfs, name: str, type_: str) -> list[int]:
    allowed = _of_type(rdfs, type_)
    name = name.strip()
    if name == ANY:
        return [*np.flatnonzero(allowed).tolist()]
    if ANY in name:
        return [at for at in _wildcard_matches(rdfs, name) if allowed[at]]
    if exact := [position for position in named(rdfs, name) if allowed[position]]:
        return exact
    return _nearest(rdfs, name, np.flatnonzero(allowed).tolist())


def _wildcard_matches(rdfs: Rdfs, pattern: str) -> list[int]:
    """`*` is any run of characters. A definition's path counts only if the pattern has one."""
    fits = re.compile(translate(pattern.replace("[", "[[]"))).match

    def spellings(id_: str) -> tuple[str, ...]:
        name = id_.partition("::")[2]
        if not name:
            return id_, basename(id_)
        return name.partition("(")[0], last_name(name), id_ if "::" in pattern else ""

    return [at for at, id_ in enumerate(rdfs.ids) if any(map(fits, filter(None, spellings(id_))))]


def is_misspelt(rdfs: Rdfs, name: str) -> bool:
    """Whether no vertex has this name, so that a search returns the nearest names instead."""
    return bool(name) and ANY not in name and not named(rdfs, name)


def _nearest(rdfs: Rdfs, name: str, positions: Iterable[int]) -> list[int]:
    # Imported late, as only a mistyped name needs them.
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    parts = _parts(name)
    if not parts:
        return []
    # Compare equally many parts: `Cart.totl` with the last two parts of each id.
    tails = {at: ".".join(_parts(rdfs.ids[at])[-len(parts) :]).lower() for at in positions}
    query = ".".join(parts).lower()
    nearest = process.extract(query, tails, scorer=Levenshtein.distance, limit=MAX_SUGGESTIONS)
    return [position for _, _, position in nearest]


def _of_type(rdfs: Rdfs, type_: str) -> Flags:
    return rdfs.of_type(_kinds(VertexType, type_))


def _kinds(kinds: type[_Kind], wanted: str) -> list[_Kind]:
    found = [kind for kind in kinds if wanted.strip().lower() in (ANY, kind.lower())]
    if not found:
        raise UserError(f"{wanted!r} is not a type. Use * or one of {', '.join(kinds)}.")
    return found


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
