"""Weighs the report's signals into one relevance score for each vertex.

Every vertex is scored from the index, and then a shortlist is reranked by reading its code. The
weights are fitted, and are natural logs of odds.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from core.diff.model import Changes
from core.evidence.report.graph_features import Signals, graph_features_of
from core.evidence.report.mentions import Mentions, find_mentions
from core.evidence.report.parser import Report, paths_in_traces, read_report
from core.evidence.report.repo_match import repo_match_signals
from core.evidence.report.signals import SHORTLIST_SIZE, reading_signals, search_signals
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, VertexType
from core.rdfs.text_index import Flags, Floats, Ints
from core.rdfs.unread_files import ends_in_unread_file
from core.recording.run import Run

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
ORIGIN = "fitted_on"  # the key in that file that says which data gave the weights

# These are set rather than fitted, in the same unit as the weights.
TEST_PENALTY = 4.0  # the fixes that the weights are fitted on leave tests out
FILE_PENALTY = 3.0  # a definition says more than the file around it
ERASED_PENALTY = 1.5  # a type is short and full of names, so it matches well and does nothing
# Below this chance of being about the repository, a report gives no lead.
LEAST_REPO_MATCH = 0.25
# If a trace leads into a file that was not indexed, the fault is more likely there than in indexed
# code. This factor keeps every score below that of a strong lead.
CHANCE_IN_INDEXED_CODE = 0.45


# By stage, then by signal.
Weights = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True, eq=False)
class Relevance:
    rdfs: Rdfs
    report: Report
    mentions: Mentions
    weights: Weights
    scores: Floats  # by position; they add up to 1
    matches: Flags  # whether anything in the report or a hint points at the vertex
    matches_report: Flags  # the same, by the report alone
    quoted: Flags  # whether the report repeats one of its messages
    copied: Flags  # whether the report repeats some of its code
    repo_match: float = 1  # the chance that the report is about this repository
    runs: tuple[Run, ...] = ()  # the failing runs that the scores include
    changes: Changes | None = None  # since the last good version
    leads_to_unindexed: bool = False  # a trace in the report ends in a file that was not indexed

    @property
    def is_unrelated(self) -> bool:
        """Whether the report, taken alone, seems to be about another repository."""
        return self.repo_match < LEAST_REPO_MATCH

    @property
    def confidence(self) -> float:
        """A factor on every chance. A run or a good version proves the repository right."""
        left = self.repo_match if self.is_unrelated and not (self.runs or self.changes) else 1
        return left * self.chance_indexed

    @property
    def chance_indexed(self) -> float:
        """The chance that the fault lies in code that was indexed."""
        return CHANCE_IN_INDEXED_CODE if self.leads_to_unindexed else 1

    @cached_property
    def scores_via_variables(self) -> Floats:
        """The scores, where a variable such as a dispatch table also gets those of its entries."""
        features = graph_features_of(self.rdfs)
        used, users = features.used_by.sources, features.used_by.targets
        behind = np.bincount(users, self.scores[used], len(self.rdfs))
        return self.scores + behind * features.is_variable

    def score(self, id_: str) -> float:
        return round_score(self.scores[self.rdfs.positions[id_]]) if id_ in self.rdfs else 0

    def best(self, count: int) -> list[int]:
        return [*top_positions(self.scores * self.matches, count).tolist()]


def retrieve(rdfs: Rdfs, issue: str, weights: Weights | None = None) -> Relevance:
    found = score_all(rdfs, issue, weights or fitted_weights())
    return rerank(found, *read_shortlist(found))


def score_all(rdfs: Rdfs, issue: str, weights: Weights) -> Relevance:
    report = read_report(issue)
    mentions = find_mentions(rdfs, report)
    signals, features = search_signals(rdfs, report, mentions), graph_features_of(rdfs)
    odds = weighted_sum(signals, weights["search"]) - TEST_PENALTY * ~features.is_product
    odds -= ERASED_PENALTY * features.is_erased
    odds -= FILE_PENALTY * rdfs.of_type({VertexType.FILE})
    odds[rdfs.of_type(FOLDERS)] = -np.inf
    match_signals = repo_match_signals(rdfs, report, mentions)
    pointers = ("words_report", "named", "file_named", "near_raise", "line_referenced")
    matches = np.any([signals[name] > 0 for name in pointers], axis=0)
    return Relevance(
        rdfs,
        report,
        mentions,
        weights,
        scores=softmax(odds),
        matches=matches,
        matches_report=matches.copy(),
        quoted=signals["message_quoted"] > 1,
        copied=np.zeros(len(rdfs), dtype=bool),
        repo_match=round_score(logistic(match_signals, weights["belonging"])[0]),
        leads_to_unindexed=any(
            ends_in_unread_file(rdfs.catalogue, it) for it in paths_in_traces(report)
        ),
    )


def read_shortlist(found: Relevance) -> tuple[Ints, Signals]:
    shortlist = top_positions(found.scores, SHORTLIST_SIZE)
    return shortlist, reading_signals(found.rdfs, found.report, shortlist, found.scores[shortlist])


def rerank(found: Relevance, shortlist: Ints, read: Signals) -> Relevance:
    """Redistributes the shortlist's total score by what reading its code showed."""
    scores, copied = found.scores.copy(), found.copied.copy()
    scores[shortlist] = scores[shortlist].sum() * softmax(
        weighted_sum(read, found.weights["reading"])
    )
    copied[shortlist] = read["code_quoted"] > 0.75
    return replace(found, scores=scores, copied=copied)


@cache
def fitted_weights() -> Weights:
    document = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return {stage: weights for stage, weights in document.items() if stage != ORIGIN}


def weighted_sum(signals: Signals, weights: Mapping[str, float]) -> Floats:
    return sum((weights[name] * values for name, values in signals.items()), np.zeros(1))


def softmax(odds: Floats) -> Floats:
    raised = np.exp(odds - odds.max())
    return np.asarray(raised / raised.sum())


def logistic(signals: Signals, weights: Mapping[str, float]) -> Floats:
    """The chances that a logistic regression with these weights gives."""
    return np.asarray(1 / (1 + np.exp(-weights["base"] - weighted_sum(signals, weights))))


def round_score(score: float) -> float:
    """Drops the digits in which machines differ, so that one input gives the same steps."""
    return min(float(f"{score:.4g}"), 1.0)


def top_positions(scores: Floats, count: int) -> Ints:
    """The positions of the best scores above zero, best first. A tie goes to the earlier."""
    kept = np.flatnonzero(scores > 0)
    if count < len(kept):
        kept = kept[scores[kept] >= -np.partition(-scores[kept], count)[count]]
    return kept[np.argsort(-scores[kept].astype(np.float32), kind="stable")[:count]]
