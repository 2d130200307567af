"""Gives each vertex one score: by a search of all, then by a reading of the best."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.diff.model import Changes
from core.evidence.report.mentions import Mentions, find_mentions
from core.evidence.report.reading import SHORTLIST, read_closely
from core.evidence.report.repo_match import belonging_signals
from core.evidence.report.report import Report, read_report
from core.evidence.report.signals import measure
from core.evidence.report.structure import Signals, structure_of
from core.evidence.report.weights import Weights, chances, fitted_weights, shares, weigh
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, VertexType
from core.rdfs.text_index import Flags, Floats, Ints
from core.rdfs.unread_files import unread_files_in_report
from core.recording.run import Run

# These are set rather than fitted, in the same unit as the weights.
TEST_PENALTY = 4.0  # the fixes that the weights are fitted on leave tests out
FILE_PENALTY = 3.0  # a definition says more than the file around it
ERASED_PENALTY = 1.5  # a type is short and full of names, so it matches well and does nothing
# Below this chance of being about the repository, a report gives no lead.
LEAST_BELONGING = 0.25
# Where a trace leads into a file that was not read, the fault is more likely there than in any
# code that was. So no score reaches that of a strong lead.
IN_READ_CODE = 0.45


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
    leads_to_unread: bool = False  # the report gives a line of a file that was not read

    @property
    def is_unrelated(self) -> bool:
        """By the report alone."""
        return self.belonging < LEAST_BELONGING

    @property
    def trust(self) -> float:
        """What is left of each chance. A run or a good version is always about this code."""
        left = self.belonging if self.is_unrelated and not (self.runs or self.changes) else 1
        return left * self.reach

    @property
    def reach(self) -> float:
        """The chance that the fault lies in code that was read."""
        return IN_READ_CODE if self.leads_to_unread else 1

    @cached_property
    def scores_through_tables(self) -> Floats:
        """A variable, such as a dispatch table, is as promising as the entries that it leads to."""
        structure = structure_of(self.rdfs)
        used, users = structure.used_by.sources, structure.used_by.targets
        behind = np.bincount(users, self.scores[used], len(self.rdfs))
        return self.scores + behind * structure.is_variable

    def score(self, id_: str) -> float:
        return rounded(self.scores[self.rdfs.positions[id_]]) if id_ in self.rdfs else 0

    def best(self, count: int) -> list[int]:
        return [*highest(self.scores * self.matches, count).tolist()]


def rounded(score: float) -> float:
    """To fewer digits than machines differ in, so that the same input gives the same steps."""
    return min(float(f"{score:.4g}"), 1.0)


def highest(scores: Floats, count: int) -> Ints:
    """The positions of the best scores above zero, best first. A tie goes to the earlier."""
    kept = np.flatnonzero(scores > 0)
    if count < len(kept):
        kept = kept[scores[kept] >= -np.partition(-scores[kept], count)[count]]
    return kept[np.argsort(-scores[kept].astype(np.float32), kind="stable")[:count]]


def retrieve(rdfs: Rdfs, issue: str, weights: Weights | None = None) -> Relevance:
    found = searched(rdfs, issue, weights or fitted_weights())
    return after_reading(found, *shortlisted(found))


def searched(rdfs: Rdfs, issue: str, weights: Weights) -> Relevance:
    report = read_report(issue)
    mentions = find_mentions(rdfs, report)
    signals, structure = measure(rdfs, report, mentions), structure_of(rdfs)
    odds = weigh(signals, weights["search"]) - TEST_PENALTY * ~structure.is_product
    odds -= ERASED_PENALTY * structure.is_erased
    odds -= FILE_PENALTY * rdfs.of_type({VertexType.FILE})
    odds[rdfs.of_type(FOLDERS)] = -np.inf
    belonging = belonging_signals(rdfs, report, mentions)
    pointers = ("words_report", "named", "file_named", "near_raise", "line_referenced")
    return Relevance(
        rdfs,
        report,
        mentions,
        weights,
        scores=shares(odds),
        matches=np.any([signals[name] > 0 for name in pointers], axis=0),
        quoted=signals["message_quoted"] > 1,
        copied=np.zeros(len(rdfs), dtype=bool),
        belonging=rounded(chances(belonging, weights["belonging"])[0]),
        leads_to_unread=bool(unread_files_in_report(rdfs.catalogue, issue, at_line=True)),
    )


def shortlisted(found: Relevance) -> tuple[Ints, Signals]:
    shortlist = highest(found.scores, SHORTLIST)
    return shortlist, read_closely(found.rdfs, found.report, shortlist, found.scores[shortlist])


def after_reading(found: Relevance, shortlist: Ints, read: Signals) -> Relevance:
    """The shortlist's share of the score is divided among it anew."""
    scores, copied = found.scores.copy(), found.copied.copy()
    scores[shortlist] = scores[shortlist].sum() * shares(weigh(read, found.weights["reading"]))
    copied[shortlist] = read["code_quoted"] > 0.75
    return replace(found, scores=scores, copied=copied)
