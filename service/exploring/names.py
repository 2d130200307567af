"""The names in a vertex's code that the graph resolves."""

from collections import defaultdict

from core.cig.neighbourhood import Neighbour
from core.rdfs.model import EdgeType, Vertex, bare_name
from service.exploring.explorer import Explorer
from service.exploring.stored_code import neighbours_of

_NAMING = (EdgeType.USED_BY, EdgeType.IMPORTED_BY, EdgeType.EXTENDED_BY)


def names_in_code(explorer: Explorer, vertex: Vertex) -> dict[str, Vertex]:
    """A name that may mean several things is left out, unless a run or the types settle it."""
    meanings: defaultdict[str, dict[Vertex, int]] = defaultdict(dict)
    for neighbour in neighbours_of(explorer, vertex.id):
        if neighbour.vertex.type.layer > 2 and (sureness := _sureness(neighbour, vertex)):
            meanings[bare_name(neighbour.vertex.id)][neighbour.vertex] = sureness
    names = {}
    for name, found in meanings.items():
        surest = [it for it, sureness in found.items() if sureness == max(found.values())]
        if len(surest) == 1:
            names[name] = surest[0]
    return names


def _sureness(neighbour: Neighbour, user: Vertex) -> int:
    def of_use(is_called: bool, is_certain: bool) -> int:
        return 1 + is_certain + is_called

    uses = (
        of_use(edge in neighbour.calls, edge.certain)
        for edge in neighbour.edges
        if (edge.type in _NAMING and edge.target == user.id)
        or (edge.type is EdgeType.HAS_MEMBER and edge.source == user.id)
    )
    return max(uses, default=0)
