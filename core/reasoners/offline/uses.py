"""Asks the RDFS what uses what."""

from collections.abc import Iterable

import numpy as np

from core.cig.proposal import Case
from core.rdfs.graph import EDGE_TYPES
from core.rdfs.model import EdgeType
from core.rdfs.postings import Ints
from core.retrieval.structure import structure_of


def lies_behind(case: Case, id_: str, users: list[str], hops: int) -> bool:
    links = structure_of(case.rdfs).used_by
    reached = np.zeros(len(case.rdfs), dtype=bool)
    reached[case.rdfs.positions[id_]] = True
    for _ in range(hops):
        reached[links.targets[reached[links.sources] & links.certain]] = True
    return bool(reached[positions_of(case, (user for user in users if user in case.rdfs))].any())


def positions_of(case: Case, ids: Iterable[str]) -> Ints:
    return np.array([case.rdfs.positions[id_] for id_ in ids], dtype=np.intp)


def used_by(case: Case, user: str, *, guesses: bool = False) -> list[str]:
    if user not in case.rdfs:
        return []
    table = case.rdfs.edge_table
    rows = table.entering(case.rdfs.positions[user])
    rows = rows[
        (table.types[rows] == EDGE_TYPES.index(EdgeType.USED_BY)) & (table.certain[rows] | guesses)
    ]
    return [case.rdfs.ids[at] for at in table.sources[rows].tolist()]
