"""The RDFS as `graphlocator graph` prints it."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from typing import BinaryIO

import msgspec

from core.rdfs.graph import Rdfs
from core.rdfs.model import Edge, Span, VertexType
from core.sources.source_files import Problem


class VertexDocument(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    id: str
    type: VertexType
    layer: int
    path: str
    start_line: int
    end_line: int
    spans: tuple[Span, ...] | None = None  # only where there are several
    cell: int | None = None  # in a notebook, where lines count from the top of this cell
    cells: tuple[int | None, ...] | None = None  # of each of the spans


class GraphDocument(msgspec.Struct, forbid_unknown_fields=True):
    vertices: list[VertexDocument]
    edges: list[Edge]
    problems: list[Problem]


def as_json(rdfs: Rdfs) -> GraphDocument:
    return GraphDocument([*_documents(rdfs)], rdfs.edges(), rdfs.catalogue.problems)


def _documents(rdfs: Rdfs) -> Iterator[VertexDocument]:
    for path, vertices in groupby(rdfs.vertices(), lambda vertex: vertex.path):
        whole, *inside = vertices
        yield VertexDocument(whole.id, whole.type, whole.type.layer, path, *whole.span)
        cells = rdfs.cells(whole)
        for it in inside:
            document = VertexDocument(it.id, it.type, it.type.layer, path, *cells.span(it.span))
            document.cell = cells.cell(it.span[0])
            if it.spans[1:]:
                document.spans = tuple(map(cells.span, it.spans))
                document.cells = tuple(cells.cell(at) for at, _ in it.spans) if cells else None
            yield document


def write_graphml(rdfs: Rdfs, file: BinaryIO) -> None:
    import networkx as nx  # imported late, because every command imports this module

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    graph.add_nodes_from((vertex.id, _attributes(vertex)) for vertex in _documents(rdfs))
    # GraphML takes the key as the edge's id, which must be unique in the whole file.
    for key, edge in enumerate(rdfs.edges()):
        graph.add_edge(edge.source, edge.target, key, type=edge.type.value, certain=edge.certain)
    # A file name may contain control characters, which XML cannot represent.
    nx.write_graphml(graph, written := BytesIO())
    file.write(re.sub(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", "\ufffd".encode(), written.getvalue()))


def _attributes(vertex: VertexDocument) -> dict[str, object]:
    return {
        "type": vertex.type.value,
        "layer": vertex.layer,
        "path": vertex.path,
        "start_line": vertex.start_line,
        "end_line": vertex.end_line,
        **({"cell": vertex.cell} if vertex.cell else {}),
    }
