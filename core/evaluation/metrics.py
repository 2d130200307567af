"""How well an answer L′ and its ranking find the true locations L: per issue, then averaged."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.cig.ranking import Ranking
from core.evaluation.ground_truth import LEVELS, Truth

CUTOFFS = (1, 3, 5, 10)
# Each metric's key, and its name for people.
METRICS = {
    "sl": "SL",
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
    **{f"acc@{k}": f"Acc@{k}" for k in CUTOFFS},
    "mrr": "MRR",
}
RESAMPLES = 2000
CONFIDENCE = 0.95

Scores = dict[str, float]  # by metric, each from 0 to 1


@dataclass(frozen=True)
class Estimate:
    """A mean over issues, with its percentile bootstrap interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    issues: int  # those with a true location at this level
    metrics: dict[str, Estimate]  # empty if there are none


def score(answer: Collection[str], ranked: Sequence[str], true: Collection[str]) -> Scores:
    """Scores one issue at one level. `true` must not be empty."""
    answer, true = set(answer), set(true)
    found = len(answer & true)
    hits = [id_ in true for id_ in ranked]
    return {
        "sl": float(found == len(true)),
        "recall": found / len(true),
        "precision": found / len(answer) if answer else 0.0,
        "f1": 2 * found / (len(true) + len(answer)),
        **{f"acc@{k}": float(sum(hits[:k]) >= min(k, len(true))) for k in CUTOFFS},
        "mrr": 1 / (hits.index(True) + 1) if any(hits) else 0.0,
    }


def measure(ranking: Ranking, truth: Truth) -> dict[str, Scores]:
    return score_by_level(ranking.answer, ranking.ids, truth)


def score_by_level(
    answer: Mapping[str, list[str]], ranked: Mapping[str, list[str]], truth: Truth
) -> dict[str, Scores]:
    """A level with no true location is left out."""
    return {
        level: score(answer.get(level, []), ranked.get(level, []), true)
        for level, true in truth.levels.items()
        if true
    }


def summarise(issues: Iterable[Mapping[str, Scores]], seed: int = 0) -> dict[str, Summary]:
    """By level, from each issue's `measure`."""
    measured = list(issues)
    return {
        level: _summary([it[level] for it in measured if level in it], seed) for level in LEVELS
    }


def estimate(values: Sequence[float], seed: int = 0) -> Estimate:
    # Drawing how often each value comes up is the same as resampling, in far less memory.
    distinct, counts = np.unique(values, return_counts=True)
    drawn = np.random.default_rng(seed).multinomial(len(values), counts / len(values), RESAMPLES)
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(drawn @ distinct / len(values), [tail, 1 - tail])
    return Estimate(*(round(float(it), 6) for it in (np.mean(values), low, high)))


def _summary(scores: list[Scores], seed: int) -> Summary:
    metrics = {name: estimate([it[name] for it in scores], seed) for name in METRICS if scores}
    return Summary(len(scores), metrics)
