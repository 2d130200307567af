"""The inverted index over the vertices' text, and BM25 on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.rdfs.terms import Term

Ints = NDArray[np.integer]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# BM25's customary constants.
SATURATION = 1.2
LENGTH_PENALTY = 0.75


@dataclass(frozen=True)
class Postings:
    terms: Ints  # sorted
    offsets: Ints  # where each term's run starts in the next two
    vertices: Ints
    counts: Ints
    lengths: Ints  # by vertex

    @classmethod
    def build(cls, triples: Ints, size: int) -> "Postings":
        """From rows of vertex, term and count, over `size` vertices."""
        # A stable sort by term. With the row in the low half, it is many times faster than argsort.
        keys = triples[:, 1].astype(np.uint64) << 32 | np.arange(len(triples), dtype=np.uint64)
        keys.sort()
        vertices, terms, counts = triples.take(keys.astype(np.uint32), axis=0).T
        starts = np.flatnonzero(np.diff(terms, prepend=~terms[:1]))
        return cls(
            terms[starts],
            np.append(starts, len(terms)).astype(np.uint32),
            vertices.copy(),
            np.minimum(counts, 255).astype(np.uint8),
            np.bincount(vertices, counts, size).astype(np.uint32),
        )

    def holders(self, term: Term) -> tuple[Ints, Ints]:
        """The vertices whose own text has `term`, and how often."""
        at = int(self.terms.searchsorted(np.uint32(term)))
        found = at < len(self.terms) and self.terms[at] == term
        run = slice(self.offsets[at], self.offsets[at + 1]) if found else slice(0)
        return self.vertices[run], self.counts[run]

    def rarity(self, term: Term) -> float:
        return _idf(len(self.holders(term)[0]), len(self.lengths))

    def bm25(self, query: Mapping[Term, float], groups: Ints | None = None) -> Floats:
        """A score for each vertex; with `groups`, the score of its whole group's text."""
        size = len(self.lengths)
        lengths = self.lengths if groups is None else np.bincount(groups, self.lengths, size)
        documents = max(int(np.count_nonzero(lengths)), 1)
        mean = max(float(lengths.sum()) / documents, 1)
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths / mean)
        scores = np.zeros(size)
        for term, weight in query.items():
            holders, held = self.holders(term)
            counts: Floats = held.astype(float)
            if groups is not None:
                holders, group = np.unique(groups[holders], return_inverse=True)
                counts = np.bincount(group, counts).astype(float)
            gain = weight * _idf(len(holders), documents) * (SATURATION + 1)
            scores[holders] += gain * counts / (counts + damping[holders])
        return scores if groups is None else scores[groups]


def _idf(holders: int, documents: int) -> float:
    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))
