"""Queries for browsing the code graph without an issue: neighbours, callers and names."""

import re
from collections import defaultdict
from collections.abc import Collection

from core.cig.neighbourhood import Neighbour
from core.exploration.steps import Snapshot
from core.rdfs.graph import Rdfs
from core.rdfs.languages import is_test_path
from core.rdfs.model import FUNCTIONS, Edge, EdgeType, Vertex, VertexType, bare_name
from core.rdfs.search import ANY
from service.repositories.classroom_list import OfferedRepositories
from service.repositories.snapshots import Repositories


def graph_for_link(repositories: Repositories, named: Snapshot) -> tuple[Snapshot, Rdfs] | None:
    """The graph that a link names, if it is there. A link never starts a download."""
    snapshot: Snapshot | None = named
    if isinstance(
        repositories, OfferedRepositories
    ):  # a visitor's word on the source counts for nothing
        snapshot = next((it for it in repositories.offered.values() if it.id == named.id), None)
    rdfs = repositories.indexed(snapshot.id) if snapshot else None
    return None if snapshot is None or rdfs is None else (snapshot, rdfs)


def neighbours_of(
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


def calls_itself(rdfs: Rdfs, centre: Vertex) -> bool:
    """The graph has no edge from a vertex to itself, so this goes by the text."""
    is_python_method = centre.type is VertexType.METHOD and centre.path.endswith(".py")
    receiver = r"(?:self|cls)\." if is_python_method else r"(?:this\.)?"
    call = rf"(?<![\w.])(?<!def ){receiver}{re.escape(bare_name(centre.id))}\("
    body = rdfs.code(centre).partition("(")[2]  # past its own name
    return centre.type in FUNCTIONS and re.search(call, body) is not None


def users_through_bases(rdfs: Rdfs, centre: Vertex) -> dict[str, list[str]]:
    """For each method that it overrides, however far up, the users that may reach it that way."""
    found: dict[str, list[str]] = {}
    waiting = [centre.id] if centre.type in FUNCTIONS else []
    while waiting:
        for edge in rdfs.edges_at(id_ := waiting.pop()):
            if (edge.type, edge.target) == (
                EdgeType.IMPLEMENTED_BY,
                id_,
            ) and edge.source not in found:
                uses = (it for it in rdfs.edges_at(edge.source) if it.type is EdgeType.USED_BY)
                users = {it.target for it in uses} - {edge.source, centre.id}
                found[edge.source] = sorted(users, key=lambda it: (is_test_path(rdfs[it].path), it))
                waiting.append(edge.source)
    return {base: users for base, users in found.items() if users}


def search_names(rdfs: Rdfs, part: str, type_: str) -> list[Vertex]:
    """The vertices whose name has that part, in any case: the shortest first, and tests last."""
    wanted = part.casefold()
    names = ((id_.partition("::")[2] or id_.rpartition("/")[2]).casefold() for id_ in rdfs.ids)
    found = [rdfs.vertex_at(at) for at, name in enumerate(names) if wanted in name]
    return sorted(
        (vertex for vertex in found if type_ in (ANY, vertex.type)),
        key=lambda it: (is_test_path(it.path), len(it.name)),
    )
