"""Vertices and edges, as values that make sense without the graph."""

from dataclasses import dataclass
from enum import StrEnum

import msgspec

ROOT_DIR = "."

# First and last line, counted from 1.
Span = tuple[int, int]


class VertexType(StrEnum):
    DIR = "dir"
    PKG = "pkg"
    FILE = "file"
    CLASS = "class"
    INTERFACE = "interface"
    ENUM = "enum"
    METHOD = "method"
    FUNCTION = "function"
    FIELD = "field"
    GLOBAL_VAR = "global_var"

    @property
    def layer(self) -> int:
        if self in FOLDERS:
            return 1
        if self is VertexType.FILE:
            return 2
        return 3 if self in MODULES else 4


FOLDERS = frozenset({VertexType.DIR, VertexType.PKG})
MODULES = frozenset({VertexType.CLASS, VertexType.INTERFACE, VertexType.ENUM})
FUNCTIONS = frozenset({VertexType.METHOD, VertexType.FUNCTION})
VARIABLES = frozenset({VertexType.FIELD, VertexType.GLOBAL_VAR})


class EdgeType(StrEnum):
    HAS_MEMBER = "HasMember"
    IMPORTED_BY = "ImportedBy"
    USED_BY = "UsedBy"
    EXTENDED_BY = "ExtendedBy"
    IMPLEMENTED_BY = "ImplementedBy"


def last_name(qualified_name: str) -> str:
    """`add`, for `Cart.add(Item...)`."""
    return qualified_name.partition("(")[0].rpartition(".")[2]


def bare_name(id_: str) -> str:
    """`add`, for `Cart.java::Cart.add(Item,int)`."""
    return last_name(id_.rpartition("::")[2])


def vertex_id(path: str, qualified_name: str) -> str:
    return f"{path}::{qualified_name}" if qualified_name else path


@dataclass(frozen=True, slots=True)
class Vertex:
    id: str
    type: VertexType
    path: str
    spans: tuple[Span, ...]
    digest: str  # of the text that the spans refer to: the file, or a folder's listing
    module: str | None  # the class, interface or enum that this is, or lies in

    @property
    def name(self) -> str:
        """The qualified name of a definition; the last part of a file's or folder's path."""
        return self.id[len(self.path) + 2 :] or self.path.rpartition("/")[2]

    @property
    def span(self) -> Span:
        """The longest span."""
        return max(self.spans, key=lambda span: span[1] - span[0])


class Edge(msgspec.Struct, frozen=True, gc=False):
    """Reads as a sentence: source TYPE target. It is a Struct, as dataclasses are too slow here."""

    source: str
    type: EdgeType
    target: str
    certain: bool = True


def snippet(vertex: Vertex, text: str) -> list[tuple[int, str]]:
    """The numbered lines of `vertex`, given the text that its digest names."""
    # Not splitlines(): a form feed does not end a line of code.
    lines = text.split("\n")
    return [
        numbered
        for start, end in vertex.spans
        for numbered in enumerate(lines[start - 1 : end], start)
    ]
