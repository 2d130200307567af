"""Asks the RDFS what uses what."""

from collections.abc import Iterable

import numpy as np

from core.cig.iteration import Case
from core.evidence.report.graph_features import graph_features_of
from core.rdfs.graph import EDGE_TYPES
from core.rdfs.model import EdgeType
from core.rdfs.text_index import Ints

MAX_USE_DISTANCE = 3  # uses


def use_distances(case: Case, position: int) -> Ints:
    """By position: through how many uses it reaches that vertex, or FURTHEST_CAUSE + 1."""
    structure = graph_features_of(case.rdfs)
    used_by, implemented_by = structure.used_by, structure.implemented_by
    away = np.full(len(case.rdfs), MAX_USE_DISTANCE + 1)
    away[position] = 0
    for hops in range(1, MAX_USE_DISTANCE + 1):
        reached = away < hops
        users = used_by.targets[reached[used_by.sources] & used_by.certain]
        # A call of an interface's method is a call of what implements it.
        bases = implemented_by.sources[reached[implemented_by.targets]]
        found = np.append(users, bases[structure.is_declaration[bases]])
        away[found] = np.minimum(away[found], hops)
    return away


def positions_of(case: Case, ids: Iterable[str]) -> Ints:
    """Of those that the code still has."""
    positions = case.rdfs.positions
    return np.array([positions[id_] for id_ in ids if id_ in positions], dtype=np.intp)


def vertices_used_by(case: Case, user: str) -> list[str]:
    if user not in case.rdfs:
        return []
    table = case.rdfs.edge_table
    rows = table.entering(case.rdfs.positions[user])
    rows = rows[(table.types[rows] == EDGE_TYPES.index(EdgeType.USED_BY)) & table.certain[rows]]
    return [case.rdfs.ids[at] for at in table.sources[rows].tolist()]
