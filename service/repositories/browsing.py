"""Moving through the RDFS without an issue."""

from collections import defaultdict
from collections.abc import Collection

from core.cig.neighbourhood import Neighbour
from core.rdfs.graph import Rdfs
from core.rdfs.model import Edge, Vertex, is_test_path


def around(
    rdfs: Rdfs, centre: Vertex, layers: Collection[int], relations: Collection[str]
) -> list[Neighbour]:
    """With no issue to rank them by, the nearest come first and tests last."""
    edges: defaultdict[str, list[Edge]] = defaultdict(list)
    for edge in rdfs.edges_at(centre.id):
        if edge.type in relations and edge.source != edge.target:
            edges[edge.source if edge.target == centre.id else edge.target].append(edge)
    found = [Neighbour(rdfs[id_], tuple(links), 0) for id_, links in edges.items()]
    return sorted(
        (neighbour for neighbour in found if neighbour.vertex.type.layer in layers),
        key=lambda it: (it.vertex.path != centre.path, is_test_path(it.vertex.path), it.vertex.id),
    )
