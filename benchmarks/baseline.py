"""Plain BM25 over functions, with tests left out. A file ranks by its best function."""

import numpy as np

from core.cig.ranking import RANKING_LENGTH, Location, Ranking
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS
from core.retrieval.relevance import highest
from core.retrieval.words import Words


def plain_bm25(rdfs: Rdfs, issue: str) -> Ranking:
    words = Words(rdfs, issue)
    is_function = rdfs.of_type(FUNCTIONS)
    hits = words.in_code.where(np.flatnonzero(is_function[words.in_code.holders]))
    [scores] = words.bm25(hits, words.lengths * is_function, [words.query(issue)])
    best = [rdfs.vertex_at(at) for at in highest(scores, 500).tolist()]

    def level(ids: list[str]) -> tuple[Location, ...]:
        distinct = list(dict.fromkeys(ids))[:RANKING_LENGTH]
        return tuple(Location(id_, 0, False, best[ids.index(id_)], ()) for id_ in distinct)

    return Ranking(files=level([v.path for v in best]), functions=level([v.id for v in best]))
