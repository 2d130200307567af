"""Queries on the UsedBy edges of the RDFS: what a vertex uses, and how many uses away it is."""

from collections.abc import Iterable

import numpy as np

from core.cig.iteration import Case
from core.evidence.report.graph_features import graph_features_of
from core.rdfs.graph import EDGE_TYPES
from core.rdfs.model import EdgeType
from core.rdfs.text_index import Ints

MAX_USE_DISTANCE = 3  # a cause is looked for up to this many uses away


def use_distances(case: Case, position: int) -> Ints:
    """By position: how many uses lead from each vertex to this one, or MAX_USE_DISTANCE + 1."""
    features = graph_features_of(case.rdfs)
    used_by, implemented_by = features.used_by, features.implemented_by
    distances = np.full(len(case.rdfs), MAX_USE_DISTANCE + 1)
    distances[position] = 0
    for hops in range(1, MAX_USE_DISTANCE + 1):
        reached = distances < hops
        users = used_by.targets[reached[used_by.sources] & used_by.certain]
        # A call of an interface's method is a call of what implements it.
        bases = implemented_by.sources[reached[implemented_by.targets]]
        found = np.append(users, bases[features.is_declaration[bases]])
        distances[found] = np.minimum(distances[found], hops)
    return distances


def positions_of(case: Case, ids: Iterable[str]) -> Ints:
    """The positions of those ids that the code still has."""
    positions = case.rdfs.positions
    return np.array([positions[id_] for id_ in ids if id_ in positions], dtype=np.intp)


def vertices_used_by(case: Case, user: str) -> list[str]:
    if user not in case.rdfs:
        return []
    table = case.rdfs.edge_table
    rows = table.entering(case.rdfs.positions[user])
    rows = rows[(table.types[rows] == EDGE_TYPES.index(EdgeType.USED_BY)) & table.certain[rows]]
    return [case.rdfs.ids[at] for at in table.sources[rows].tolist()]
