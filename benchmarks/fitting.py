"""Fits the signals' weights: `python -m benchmarks.fitting DATASET` rewrites weights.json."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.dataset import Row, indexed_rows
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, VertexType
from core.rdfs.postings import Flags, Floats
from core.retrieval.mentions import find_mentions
from core.retrieval.relevance import WEIGHTS_FILE
from core.retrieval.report import read_report
from core.retrieval.signals import measure

CLOSEST = 1500
SAMPLED = 500
SHRINKAGE = 0.3
NEWTON_STEPS = 12


@dataclass(frozen=True)
class Example:
    repo: str
    names: list[str]
    signals: Floats  # a row for each candidate
    stands_for: Floats  # how many vertices each candidate stands for
    is_true: Flags


def example(row: Row, rdfs: Rdfs) -> Example | None:
    """The closest candidates and the true ones, with a sample that stands for the rest."""
    gold = row.gold["functions"] or row.gold["modules"]
    true = [rdfs.positions[id_] for id_ in gold if id_ in rdfs]
    if not true:
        return None
    report = read_report(row.problem_statement)
    signals = measure(rdfs, report, find_mentions(rdfs, report))
    eligible = np.flatnonzero(~rdfs.in_tests & ~rdfs.of_type({*FOLDERS, VertexType.FILE}))
    closeness = sum(signals[name] for name in ("words_report", "file_words_report", "named"))
    closest = np.union1d(eligible[np.argsort(-np.asarray(closeness)[eligible])[:CLOSEST]], true)
    rest = np.random.default_rng(0).permutation(np.setdiff1d(eligible, closest))
    chosen = np.append(closest, rest[:SAMPLED])
    stands_for = np.where(np.isin(chosen, closest), 1, max(len(rest) / SAMPLED, 1))
    matrix = np.stack([values[chosen] for values in signals.values()], axis=1)
    return Example(row.repo, list(signals), matrix, stands_for, np.isin(chosen, true))


def fit(examples: Sequence[Example]) -> dict[str, float]:
    """A softmax over each issue's candidates, by Newton's method with an L2 penalty."""
    names = examples[0].names
    weights = np.zeros(len(names))
    for step in range(NEWTON_STEPS):
        gradient = SHRINKAGE * weights
        hessian = SHRINKAGE * np.eye(len(names))
        for one in examples:
            odds = one.signals @ weights
            shares = np.exp(odds - odds.max()) * one.stands_for
            shares /= shares.sum()
            expected = shares @ one.signals
            gradient += expected - one.signals[one.is_true].mean(axis=0)
            hessian += (one.signals.T * shares) @ one.signals - np.outer(expected, expected)
        # Full steps overshoot while the weights are still far off.
        weights -= min(1, 0.05 * 1.6**step) * np.linalg.solve(hessian, gradient)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def examples_in(dataset: Path) -> list[Example]:
    return [found for row, rdfs in indexed_rows(dataset) if (found := example(row, rdfs))]


if __name__ == "__main__":
    fitted = fit(examples_in(Path(sys.argv[1])))
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
