"""The RDFS as `graphlocator graph` prints it."""

import re
from io import BytesIO
from typing import BinaryIO

import msgspec

from core.rdfs.graph import Rdfs
from core.rdfs.model import Edge, Span, Vertex, VertexType
from core.sources.trees import Problem


class VertexDocument(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    id: str
    type: VertexType
    layer: int
    path: str
    start_line: int
    end_line: int
    spans: tuple[Span, ...] | None = None  # only where there are several


class GraphDocument(msgspec.Struct, forbid_unknown_fields=True):
    vertices: list[VertexDocument]
    edges: list[Edge]
    problems: list[Problem]


def as_json(rdfs: Rdfs) -> GraphDocument:
    vertices = [
        VertexDocument(
            v.id, v.type, v.type.layer, v.path, *v.span, v.spans if v.spans[1:] else None
        )
        for v in rdfs.vertices()
    ]
    return GraphDocument(vertices, rdfs.edges(), rdfs.catalogue.problems)


def write_graphml(rdfs: Rdfs, file: BinaryIO) -> None:
    import networkx as nx  # late, as every command imports this module

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    graph.add_nodes_from((vertex.id, _attributes(vertex)) for vertex in rdfs.vertices())
    # GraphML takes the key as the edge's id, which must be unique in the whole file.
    for key, edge in enumerate(rdfs.edges()):
        graph.add_edge(edge.source, edge.target, key, type=edge.type.value, certain=edge.certain)
    # XML cannot hold a control character at all, and a file's name can.
    nx.write_graphml(graph, written := BytesIO())
    file.write(re.sub(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", "\ufffd".encode(), written.getvalue()))


def _attributes(vertex: Vertex) -> dict[str, object]:
    return {
        "type": vertex.type.value,
        "layer": vertex.type.layer,
        "path": vertex.path,
        "start_line": vertex.span[0],
        "end_line": vertex.span[1],
    }
