"""Plain BM25 over the product's functions, each with its path and its class's name."""

import numpy as np

from core.cig.ranking import RANKING_LENGTH, Location, Ranking
from core.evidence.report.bm25 import Hits, WordIndex
from core.evidence.report.graph_features import graph_features_of
from core.evidence.report.relevance import top_positions
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS


def plain_bm25(rdfs: Rdfs, issue: str) -> Ranking:
    """A file ranks by its best function."""
    words = WordIndex(rdfs, issue)
    is_function = rdfs.of_type(FUNCTIONS)
    hits = _hits_with_path_and_class(rdfs, words)
    [scores] = words.bm25(hits, words.lengths * is_function, [words.query(issue)])
    best = [rdfs.vertex_at(at) for at in top_positions(scores, 500).tolist()]

    def level(ids: list[str]) -> tuple[Location, ...]:
        distinct = list(dict.fromkeys(ids))[:RANKING_LENGTH]
        return tuple(Location(id_, 0, False, best[ids.index(id_)], ()) for id_ in distinct)

    return Ranking(files=level([v.path for v in best]), functions=level([v.id for v in best]))


def _hits_with_path_and_class(rdfs: Rdfs, words: WordIndex) -> Hits:
    structure = graph_features_of(rdfs)
    functions = np.flatnonzero(structure.is_function & structure.is_product)
    files, classes = rdfs.vertex_table.files[functions], structure.classes[functions]
    runs = [(functions[:0], functions[:0], np.zeros(0))]
    for stem in range(len(words.rarity)):
        own, named = np.zeros((2, len(rdfs)))
        own[words.in_code.of(stem).holders] = words.in_code.of(stem).counts
        named[words.in_names.of(stem).holders] = 1
        counts = own[functions] + named[files] + named[classes] * (classes != functions)
        rows = np.flatnonzero(counts)
        runs.append((np.full(len(rows), stem), functions[rows], counts[rows]))
    return Hits(*(np.concatenate(column) for column in zip(*runs, strict=True)))
