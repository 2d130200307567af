"""A simulated reviewer, who knows the fix and steers until a true function is on top."""

from collections.abc import Collection
from dataclasses import replace

import networkx as nx

from core.cig.iteration import Case
from core.cig.ranking import RANKING_LENGTH, rank
from core.exploration import graph_edits
from core.exploration.in_memory import advance
from core.reasoners.offline.reasoner import OfflineReasoner

MOST_INSPECTED = RANKING_LENGTH


def reading_down(case: Case, true: Collection[str]) -> int:
    """How many locations are inspected, the first true one included. One more than MOST_INSPECTED
    stands for giving up."""
    ids = [location.id for location in rank(case.cig).functions[:MOST_INSPECTED]]
    return next((count for count, id_ in enumerate(ids, 1) if id_ in true), MOST_INSPECTED + 1)


def steering(case: Case, true: Collection[str], *, prunes: bool) -> int:
    """The same count, with "not here" and an iteration after each wrong location.

    The reviewer may also prune that location's branch, if nothing in it is true.
    """
    cig = case.cig
    for count in range(1, MOST_INSPECTED + 1):
        if not (ranked := rank(cig).functions):
            break
        if (top := ranked[0].id) in true:
            return count
        cig = graph_edits.not_here(cig, ranked[0].vertex).cig
        if prunes and (id_ := cig.mapped.get(top)):
            branch = (cig[x] for x in (id_, *nx.ancestors(cig.digraph, id_)))
            if not any(vertex in true for x in branch for vertex in x.vertices):
                cig = graph_edits.prune(cig, id_).cig
        cig = advance(replace(case, cig=cig), OfflineReasoner(), next(iter(cig.queue), None)).cig
    return MOST_INSPECTED + 1
