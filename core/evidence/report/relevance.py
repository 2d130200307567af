"""Gives each vertex one score: by a search of all, then by a reading of the best."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from core.diff.model import Changes
from core.evidence.report.graph_features import Signals, graph_features_of
from core.evidence.report.mentions import Mentions, find_mentions
from core.evidence.report.parser import Report, read_report
from core.evidence.report.repo_match import repo_match_signals
from core.evidence.report.signals import SHORTLIST_SIZE, reading_signals, search_signals
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, VertexType
from core.rdfs.text_index import Flags, Floats, Ints
from core.rdfs.unread_files import unread_files_in_report
from core.recording.run import Run

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
ORIGIN = "fitted_on"  # the part of that file that names the data and the code behind the rest

# By stage, then by signal.
Weights = Mapping[str, Mapping[str, float]]


@cache
def fitted_weights() -> Weights:
    document = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return {stage: weights for stage, weights in document.items() if stage != ORIGIN}


def weighted_sum(signals: Signals, weights: Mapping[str, float]) -> Floats:
    return sum((weights[name] * values for name, values in signals.items()), np.zeros(1))


def softmax(odds: Floats) -> Floats:
    """A softmax."""
    raised = np.exp(odds - odds.max())
    return np.asarray(raised / raised.sum())


def logistic(signals: Signals, weights: Mapping[str, float]) -> Floats:
    """A logistic regression."""
    return np.asarray(1 / (1 + np.exp(-weights["base"] - weighted_sum(signals, weights))))


# These are set rather than fitted, in the same unit as the weights.
TEST_PENALTY = 4.0  # the fixes that the weights are fitted on leave tests out
FILE_PENALTY = 3.0  # a definition says more than the file around it
ERASED_PENALTY = 1.5  # a type is short and full of names, so it matches well and does nothing
# Below this chance of being about the repository, a report gives no lead.
LEAST_REPO_MATCH = 0.25
# Where a trace leads into a file that was not read, the fault is more likely there than in any
# code that was. So no score reaches that of a strong lead.
CHANCE_IN_INDEXED_CODE = 0.45


@dataclass(frozen=True, eq=False)
class Relevance:
    rdfs: Rdfs
    report: Report
    mentions: Mentions
    weights: Weights
    scores: Floats  # by position; they add up to 1
    matches: Flags  # whether anything in the report or a hint points at the vertex
    quoted: Flags  # whether the report repeats one of its messages
    copied: Flags  # whether the report repeats some of its code
    belonging: float = 1  # the chance that the report is about this repository
    runs: tuple[Run, ...] = ()  # the failing ones that the scores take in
    changes: Changes | None = None  # since the last good version
    leads_to_unindexed: bool = False  # the report gives a line of a file that was not read

    @property
    def is_unrelated(self) -> bool:
        """By the report alone."""
        return self.belonging < LEAST_REPO_MATCH

    @property
    def trust(self) -> float:
        """What is left of each chance. A run or a good version is always about this code."""
        left = self.belonging if self.is_unrelated and not (self.runs or self.changes) else 1
        return left * self.reach

    @property
    def reach(self) -> float:
        """The chance that the fault lies in code that was read."""
        return CHANCE_IN_INDEXED_CODE if self.leads_to_unindexed else 1

    @cached_property
    def scores_via_variables(self) -> Floats:
        """A variable, such as a dispatch table, is as promising as the entries that it leads to."""
        structure = graph_features_of(self.rdfs)
        used, users = structure.used_by.sources, structure.used_by.targets
        behind = np.bincount(users, self.scores[used], len(self.rdfs))
        return self.scores + behind * structure.is_variable

    def score(self, id_: str) -> float:
        return round_score(self.scores[self.rdfs.positions[id_]]) if id_ in self.rdfs else 0

    def best(self, count: int) -> list[int]:
        return [*top_positions(self.scores * self.matches, count).tolist()]


def round_score(score: float) -> float:
    """To fewer digits than machines differ in, so that the same input gives the same steps."""
    return min(float(f"{score:.4g}"), 1.0)


def top_positions(scores: Floats, count: int) -> Ints:
    """The positions of the best scores above zero, best first. A tie goes to the earlier."""
    kept = np.flatnonzero(scores > 0)
    if count < len(kept):
        kept = kept[scores[kept] >= -np.partition(-scores[kept], count)[count]]
    return kept[np.argsort(-scores[kept].astype(np.float32), kind="stable")[:count]]


def retrieve(rdfs: Rdfs, issue: str, weights: Weights | None = None) -> Relevance:
    found = score_all(rdfs, issue, weights or fitted_weights())
    return rerank(found, *read_shortlist(found))


def score_all(rdfs: Rdfs, issue: str, weights: Weights) -> Relevance:
    report = read_report(issue)
    mentions = find_mentions(rdfs, report)
    signals, structure = search_signals(rdfs, report, mentions), graph_features_of(rdfs)
    odds = weighted_sum(signals, weights["search"]) - TEST_PENALTY * ~structure.is_product
    odds -= ERASED_PENALTY * structure.is_erased
    odds -= FILE_PENALTY * rdfs.of_type({VertexType.FILE})
    odds[rdfs.of_type(FOLDERS)] = -np.inf
    belonging = repo_match_signals(rdfs, report, mentions)
    pointers = ("words_report", "named", "file_named", "near_raise", "line_referenced")
    return Relevance(
        rdfs,
        report,
        mentions,
        weights,
        scores=softmax(odds),
        matches=np.any([signals[name] > 0 for name in pointers], axis=0),
        quoted=signals["message_quoted"] > 1,
        copied=np.zeros(len(rdfs), dtype=bool),
        belonging=round_score(logistic(belonging, weights["belonging"])[0]),
        leads_to_unindexed=bool(unread_files_in_report(rdfs.catalogue, issue, at_line=True)),
    )


def read_shortlist(found: Relevance) -> tuple[Ints, Signals]:
    shortlist = top_positions(found.scores, SHORTLIST_SIZE)
    return shortlist, reading_signals(found.rdfs, found.report, shortlist, found.scores[shortlist])


def rerank(found: Relevance, shortlist: Ints, read: Signals) -> Relevance:
    """The shortlist's share of the score is divided among it anew."""
    scores, copied = found.scores.copy(), found.copied.copy()
    scores[shortlist] = scores[shortlist].sum() * softmax(
        weighted_sum(read, found.weights["reading"])
    )
    copied[shortlist] = read["code_quoted"] > 0.75
    return replace(found, scores=scores, copied=copied)
