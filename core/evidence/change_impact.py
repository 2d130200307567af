"""What else must change? Scores code by its links to code that has been confirmed."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from core.evidence.report.graph_features import Signals, graph_features_of
from core.evidence.report.relevance import (
    Relevance,
    round_score,
    softmax,
    top_positions,
    weighted_sum,
)
from core.rdfs.graph import Rdfs
from core.rdfs.model import MODULES, Vertex
from core.rdfs.text_index import Flags, Floats, text_terms

RAISED = 5  # functions come next in the ranking
# Of those, only twins and likely overrides are offered. Another tie is seldom needed, however
# strong it is. Both were chosen with the benchmark below.
TWIN_LIKENESS = 0.7
OVERRIDE_SHARE = 0.2  # of the chance that is spread over all other functions
CLEAR_TIE = 0.5  # the least value of a signal that is put into words
FEW_HOLDERS = 2000  # a word in more vertices says nothing of likeness
# The chance that a fix changes any second function.
MORE_THAN_ONE = 0.4

# From `python -m benchmarks.accuracy.change_impact`, in natural log odds.
WEIGHTS = {
    "report": 0.64,
    "same_file": 1.19,
    "adjacent": 0.52,
    "overrides": 0.83,
    "alike": 4.68,
    "uses_it": 0.82,
    "used_by_it": 1.56,
    "same_data": 1.08,
}
# The most telling first.
_REASONS = {
    "overrides": "overrides the same method as {}, or is its base or its override",
    "alike": "has much the same code as {}",
    "uses_it": "uses {}",
    "used_by_it": "is used by {}",
    "same_data": "works on the same fields or types as {}",
    "adjacent": "stands beside {}",
    "same_file": "is in the same file as {}",
}


@dataclass(frozen=True)
class Companion:
    vertex: Vertex
    chance: float
    of: str  # the confirmed vertex
    reason: str
    is_offered: bool = True  # as having to change too. The others only rise in the ranking.


def companions_of(
    relevance: Relevance, confirmed: Vertex, settled: Collection[str]
) -> list[Companion]:
    rdfs, signals = relevance.rdfs, ties_to(relevance, confirmed)
    is_open = candidates(rdfs, [confirmed.id, *settled])
    if not is_open.any():
        return []
    shares = softmax(np.where(is_open, weighted_sum(signals, WEIGHTS), -np.inf))

    def reason(at: int) -> str:
        ties = (words for name, words in _REASONS.items() if signals[name][at] >= CLEAR_TIE)
        other = "matches the report" if relevance.matches_report[at] else "is the next likeliest"
        return next(ties, other).format(confirmed.name)

    is_offered = signals["alike"] >= TWIN_LIKENESS
    is_offered |= (signals["overrides"] >= CLEAR_TIE) & (shares >= OVERRIDE_SHARE)
    return [
        Companion(
            rdfs.vertex_at(at),
            round_score(MORE_THAN_ONE * shares[at]),
            confirmed.id,
            reason(at),
            bool(is_offered[at]),
        )
        for at in top_positions(shares, RAISED).tolist()
    ]


def candidates(rdfs: Rdfs, settled: Collection[str]) -> Flags:
    return graph_features_of(rdfs).is_function & ~rdfs.in_tests & ~rdfs.among(settled)


def ties_to(relevance: Relevance, confirmed: Vertex) -> Signals:
    rdfs, structure = relevance.rdfs, graph_features_of(relevance.rdfs)
    at, files = rdfs.positions[confirmed.id], rdfs.vertex_table.files
    used, users = structure.used_by.sources, structure.used_by.targets
    bases, overrides = structure.implemented_by.sources, structure.implemented_by.targets
    family = np.arange(len(rdfs)) == at
    for _ in range(3):
        family[bases[family[overrides]]] = True
    family[overrides[family[bases]]] = True
    # The fields, globals and types that it works on. One that everything uses ties nothing.
    data = (structure.is_variable | rdfs.of_type(MODULES)) & (
        np.bincount(used[users == at], minlength=len(rdfs)) > 0
    )
    sharing = np.bincount(users, data[used] / np.sqrt(structure.users[used]), len(rdfs))

    def few_of(positions: Collection[int]) -> Floats:
        """The more there are, the less it says of each."""
        values = np.zeros(len(rdfs))
        values[list(positions)] = 1 / (1 + np.log(max(len(positions), 1)) / 4)
        return values

    is_beside = (np.abs(np.arange(len(rdfs)) - at) <= 2) & (files == files[at])
    return {
        "report": np.log(relevance.scores + 1e-12),
        "same_file": (files == files[at]).astype(float),
        "adjacent": is_beside.astype(float),
        "overrides": few_of(np.flatnonzero(family).tolist()),
        "alike": _likeness(rdfs, confirmed),
        "uses_it": few_of(users[used == at].tolist()),
        "used_by_it": few_of(used[users == at].tolist()),
        "same_data": np.minimum(sharing, 1).astype(float),
    }


def _likeness(rdfs: Rdfs, vertex: Vertex) -> Floats:
    """The share of its rare words that each vertex holds too, less for one that is much longer."""
    postings, shared, total = rdfs.postings, np.zeros(len(rdfs)), 1e-9
    for term in sorted(set(text_terms(rdfs.code(vertex)))):
        if len(holders := postings.holders(term)[0]) <= FEW_HOLDERS:
            shared[holders] += postings.rarity(term)
            total += postings.rarity(term)
    longer = np.maximum(postings.lengths / max(postings.lengths[rdfs.positions[vertex.id]], 1), 1)
    return np.asarray(shared / total / longer**0.25)
