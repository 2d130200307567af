"""Weighs the signals into one score for each vertex."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, VertexType
from core.rdfs.postings import Flags, Floats
from core.rdfs.terms import IDENTIFIER, text_terms
from core.retrieval.mentions import Mentions, find_mentions
from core.retrieval.report import Report, read_report
from core.retrieval.signals import Signals, measure, query

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# These are set rather than fitted, in the same unit as the weights: the natural log of the odds.
TEST_PENALTY = 7.0  # the fixes that the weights are fitted on leave tests out
FILE_PENALTY = 4.0  # a definition says more than the file around it
HINT_WORDS = 3.0
HINT_NAMES = 5.0


@dataclass(frozen=True, eq=False)
class Relevance:
    rdfs: Rdfs
    report: Report
    mentions: Mentions
    scores: Floats  # by position; they add up to 1
    matches: Flags  # whether anything in the report or a hint points at the vertex
    quoted: Flags  # whether the report repeats one of its messages
    hinted: Flags  # whether a hint names it

    def score(self, id_: str) -> float:
        return rounded(self.scores[self.rdfs.positions[id_]])

    def best(self, count: int) -> list[int]:
        order = np.argsort(-self.scores * self.matches, kind="stable")[:count].tolist()
        return [position for position in order if self.matches[position]]


def rounded(score: float) -> float:
    """To fewer digits than machines differ in, so that the same input gives the same steps."""
    return min(float(f"{score:.4g}"), 1.0)


@cache
def fitted_weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))


def retrieve(
    rdfs: Rdfs, issue: str, hints: tuple[str, ...] = (), weights: Mapping[str, float] | None = None
) -> Relevance:
    report = read_report(issue)
    mentions = find_mentions(rdfs, report)
    signals = measure(rdfs, report, mentions)
    hint_words, hint_names = _hints(rdfs, "\n".join(hints))
    odds = (
        _weigh(signals, weights or fitted_weights())
        + HINT_WORDS * hint_words
        + HINT_NAMES * hint_names
        - TEST_PENALTY * rdfs.in_tests
        - FILE_PENALTY * rdfs.of_type({VertexType.FILE})
    )
    odds[rdfs.of_type(FOLDERS)] = -np.inf
    scores = np.exp(odds - odds.max())
    pointers = ("words_report", "named", "in_traceback")
    matches = sum((signals[name] for name in pointers), hint_words + hint_names) > 0
    return Relevance(
        rdfs,
        report,
        mentions,
        scores=scores / scores.sum(),
        matches=matches & (scores > 0),
        quoted=signals["message_quoted"] > 1,
        hinted=hint_names > 0.5,
    )


def _weigh(signals: Signals, weights: Mapping[str, float]) -> Floats:
    return sum((weights[name] * values for name, values in signals.items()), np.zeros(1))


def _hints(rdfs: Rdfs, text: str) -> tuple[Floats, Floats]:
    names = np.zeros(len(rdfs))
    if not IDENTIFIER.search(text):
        return names, names
    mentions = find_mentions(rdfs, read_report(text))
    for found in (mentions.named, mentions.qualified):
        names[list(found)] = list(found.values())
    words = rdfs.postings.bm25(query(text_terms(text)))
    words /= max(float(words.max()), 1e-9)
    return words + np.isin(rdfs.vertex_table.files, list(mentions.files)), names
