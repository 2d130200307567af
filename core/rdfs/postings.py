"""The inverted index over the vertices' text."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.rdfs.terms import Term

Ints = NDArray[np.integer]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Postings:
    terms: Ints  # sorted
    offsets: Ints  # where each term's entries start in `vertices` and `counts`
    vertices: Ints
    counts: Ints
    lengths: Ints  # by vertex

    @classmethod
    def build(cls, triples: Ints, size: int) -> "Postings":
        """From rows of vertex, term and count, over `size` vertices."""
        # A stable sort by term. Sorting (term, row) as one integer is much faster than argsort.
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
        """The term's inverse document frequency, as BM25 defines it."""
        holders = len(self.holders(term)[0])
        return math.log(1 + (len(self.lengths) - holders + 0.5) / (holders + 0.5))
