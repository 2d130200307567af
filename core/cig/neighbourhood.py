"""The code one hop from some vertices, ranked against the issue."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import msgspec

from core.evidence.report.relevance import Relevance
from core.rdfs.model import Edge, EdgeType, Vertex
from core.recording.run import Run

# How readily a fault in the neighbour shows in the vertex, by the edge between them and by
# whether the neighbour is its source. Faults mostly travel from what is used to its user.
_CONDUCTANCE = {
    (EdgeType.USED_BY, True): 1.0,
    (EdgeType.USED_BY, False): 0.4,
    (EdgeType.IMPLEMENTED_BY, True): 0.6,
    (EdgeType.IMPLEMENTED_BY, False): 0.6,
    (EdgeType.HAS_MEMBER, True): 0.2,
    (EdgeType.HAS_MEMBER, False): 1.0,
    (EdgeType.EXTENDED_BY, True): 0.6,
    (EdgeType.EXTENDED_BY, False): 0.2,
    (EdgeType.IMPORTED_BY, True): 0.1,
    (EdgeType.IMPORTED_BY, False): 0.05,
}
GUESSED = 0.5  # what an edge conducts that is a guess from a name
OTHER_FILE = 0.5
# The square root flattens relevance, since a cause is often code that the report has no words for.
RELEVANCE_POWER = 0.5


@dataclass(frozen=True)
class Neighbour:
    vertex: Vertex
    edges: tuple[Edge, ...]  # to the vertices that it neighbours, the most telling first
    pull: float  # compares neighbours; it is not a probability
    calls: tuple[Edge, ...] = ()  # those of its edges that a run saw as a call


def neighbours(relevance: Relevance, ids: Sequence[str]) -> list[Neighbour]:
    """In both directions, the most promising first."""
    rdfs = relevance.rdfs
    graph = rdfs.neighbourhood(ids)
    paths = {rdfs[id_].path for id_ in ids}
    links: defaultdict[str, list[Edge]] = defaultdict(list)
    for source, target, link in graph.edges(data=True):
        links[target if source in ids else source].append(link["edge"])
    found = []
    for id_ in links.keys() - set(ids):
        vertex = rdfs[id_]
        edges = sorted(links[id_], key=lambda edge: (-conductance(edge, id_), edge.source != id_))
        pull = (
            conductance(edges[0], id_)
            * (1 if vertex.path in paths else OTHER_FILE)
            * math.pow(relevance.scores_via_variables[rdfs.positions[id_]], RELEVANCE_POWER)
        )
        found.append(Neighbour(vertex, tuple(edges), float(f"{pull:.4g}")))
    return sort_by_pull(found)


def with_observed_calls(
    found: Iterable[Neighbour],
    ids: Collection[str],
    runs: Iterable[Run],
    score: Callable[[str], float],
) -> list[Neighbour]:
    """Adds the calls that the runs saw, which the code graph may lack or only guess at."""
    around = {neighbour.vertex.id: neighbour for neighbour in found}
    for run in runs:
        for caller, callee in run.observed_calls:
            if (caller in ids) != (callee in ids):
                id_, call = (
                    callee if caller in ids else caller,
                    Edge(callee, EdgeType.USED_BY, caller),
                )
                known = around.get(id_) or Neighbour(run.vertices[id_], (), 0)
                others = (
                    edge
                    for edge in known.edges
                    if msgspec.structs.replace(edge, certain=True) != call
                )
                pull = conductance(call, id_) * math.pow(score(id_), RELEVANCE_POWER)
                around[id_] = Neighbour(
                    known.vertex,
                    (call, *others),
                    max(known.pull, float(f"{pull:.4g}")),
                    tuple(dict.fromkeys((*known.calls, call))),
                )
    return sort_by_pull(around.values())


def sort_by_pull(found: Iterable[Neighbour]) -> list[Neighbour]:
    return sorted(found, key=lambda neighbour: (-neighbour.pull, neighbour.vertex.id))


def conductance(edge: Edge, neighbour: str) -> float:
    return _CONDUCTANCE[edge.type, edge.source == neighbour] * (1 if edge.certain else GUESSED)
