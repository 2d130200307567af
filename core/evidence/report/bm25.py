"""BM25 and related word scores. The report's words are looked up in the index only once."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from core.evidence.report.graph_features import graph_features_of
from core.rdfs.graph import Rdfs
from core.rdfs.text_index import IDENTIFIER, UNSPACED, Floats, Ints, stems, term

MOST_STEMS = 600
MOST_TOPICS = 20
# BM25's customary constants.
SATURATION = 1.2
LENGTH_PENALTY = 0.75


def stems_in(text: str) -> Counter[str]:
    return Counter(stem for word in IDENTIFIER.findall(text) for stem in stems(word))


def parts_in(text: str) -> list[str]:
    """The text's stems, without those that stand for a whole compound name."""
    words = ((word, stems(word)) for word in IDENTIFIER.findall(text))
    return [it for word, own in words for it in (own if UNSPACED.match(word) else own[:-1] or own)]


def scale_to_best(scores: Floats) -> Floats:
    """Divides by the best score, so that long and short reports are comparable."""
    return scores / max(float(scores.max(initial=0)), 1e-9)


@dataclass(frozen=True)
class Hits:
    """A row for each stem and each vertex that holds it, sorted by stem."""

    stems: Ints
    holders: Ints
    counts: Floats

    def where(self, rows: Ints | slice) -> "Hits":
        return Hits(self.stems[rows], self.holders[rows], self.counts[rows])

    def of(self, stem: int) -> "Hits":
        return self.where(slice(*self.stems.searchsorted([stem, stem + 1])))

    def grouped(self, groups: Ints) -> "Hits":
        """The hits of each group, such as a file, as if its text were one document."""
        keys, rows = np.unique(self.stems * len(groups) + groups[self.holders], return_inverse=True)
        counts = np.bincount(rows, self.counts).astype(float)
        return Hits(keys // len(groups), keys % len(groups), counts)


class WordIndex:
    """The stems of `text`, and where the product and the tests hold them."""

    def __init__(self, rdfs: Rdfs, text: str) -> None:
        self._rdfs = rdfs
        self._is_product = graph_features_of(rdfs).is_product
        held = (stem for stem in stems_in(text) if self._is_known(stem))
        self._numbers = dict(zip(held, range(MOST_STEMS), strict=False))
        self.in_code, self.in_tests = self._look_up("")
        self.in_names = self._look_up("name:")[0]
        self.in_files = self.in_code.grouped(rdfs.vertex_table.files)
        self.lengths = (rdfs.postings.lengths * self._is_product).astype(float)
        self.rarity = self._rarity(self.in_code, self.lengths)
        # A topic word recurs within a few files, while a word such as "think" is spread thinly.
        uses = np.bincount(self.in_code.stems, self.in_code.counts, len(self._numbers))
        self.topicality = (1 - self._holders(self.in_files) / (uses + 1)) ** 2

    def query(self, text: str) -> Floats:
        """A weight for each stem."""
        weights = np.zeros(len(self._numbers))
        for stem, count in stems_in(text).items():
            if stem in self._numbers:
                weights[self._numbers[stem]] = 1 + math.log(count)
        return weights

    def bm25(
        self, hits: Hits, lengths: Floats, queries: Iterable[Floats], saturation: float = SATURATION
    ) -> list[Floats]:
        """For each query, a score by holder."""
        mean = max(float(lengths.sum()) / max(int(np.count_nonzero(lengths)), 1), 1)
        damping = saturation * (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths / mean)
        gains = hits.counts / (hits.counts + damping[hits.holders])
        rarity = self._rarity(hits, lengths)
        return [self._summed(hits, gains * (query * rarity)[hits.stems]) for query in queries]

    def name_match(self, query: Floats) -> Floats:
        """Scores by the words of a definition's name, or of a file's path."""
        weights = query * self._rarity(self.in_names, self.lengths)
        return self._summed(self.in_names, weights[self.in_names.stems])

    def topics(self, query: Floats) -> list[tuple[int, float]]:
        """The stems that say most about what the text is about, with their weights."""
        weights = query * self.topicality * self.rarity
        best = np.argsort(-weights, kind="stable")[:MOST_TOPICS].tolist()
        return [(stem, float(weights[stem])) for stem in best if weights[stem] > 0]

    def _is_known(self, stem: str) -> bool:
        holders = self._rdfs.postings.holders
        return bool(len(holders(term(stem))[0]) or len(holders(term(f"name:{stem}"))[0]))

    def _look_up(self, prefix: str) -> tuple[Hits, Hits]:
        runs = [self._rdfs.postings.holders(term(prefix + stem)) for stem in self._numbers]
        nothing = np.zeros(0, dtype=np.int64)
        hits = Hits(
            np.repeat(np.arange(len(runs)), [len(holders) for holders, _ in runs]),
            np.concatenate([nothing, *(holders for holders, _ in runs)]),
            np.concatenate([nothing, *(counts for _, counts in runs)]).astype(float),
        )
        in_code, in_tests = self._is_product[hits.holders], self._rdfs.in_tests[hits.holders]
        return hits.where(np.flatnonzero(in_code)), hits.where(np.flatnonzero(in_tests))

    def _holders(self, hits: Hits) -> Ints:
        return np.bincount(hits.stems, minlength=len(self._numbers))

    def _rarity(self, hits: Hits, lengths: Floats) -> Floats:
        holders = self._holders(hits)
        others = np.maximum(np.count_nonzero(lengths) - holders, 0)
        return np.asarray(np.log(1 + (others + 0.5) / (holders + 0.5)))

    def _summed(self, hits: Hits, gains: Floats) -> Floats:
        return scale_to_best(np.bincount(hits.holders, gains, len(self._rdfs)).astype(float))
