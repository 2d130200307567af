"""The RDFS as `graphlocator graph` prints it."""

from typing import BinaryIO

from core.rdfs.graph import Rdfs
from core.rdfs.model import Vertex


def as_json(rdfs: Rdfs) -> dict[str, object]:
    return {
        "vertices": [
            {"id": vertex.id, **_attributes(vertex)}
            | ({"spans": vertex.spans} if len(vertex.spans) > 1 else {})
            for vertex in rdfs.vertices()
        ],
        "edges": rdfs.edges(),
        "problems": rdfs.catalogue.problems,
    }


def write_graphml(rdfs: Rdfs, file: BinaryIO) -> None:
    import networkx as nx  # late, as every command imports this module

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    graph.add_nodes_from((vertex.id, _attributes(vertex)) for vertex in rdfs.vertices())
    # GraphML takes the key as the edge's id, which must be unique in the whole file.
    for key, edge in enumerate(rdfs.edges()):
        graph.add_edge(edge.source, edge.target, key, type=edge.type.value, certain=edge.certain)
    nx.write_graphml(graph, file)


def _attributes(vertex: Vertex) -> dict[str, object]:
    return {
        "type": vertex.type.value,
        "layer": vertex.type.layer,
        "path": vertex.path,
        "start_line": vertex.span[0],
        "end_line": vertex.span[1],
    }
