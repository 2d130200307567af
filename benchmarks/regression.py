"""The two regressions behind the weights, by Newton's method with an L2 penalty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.rdfs.postings import Flags, Floats
from core.retrieval.structure import Signals

MOST_STEPS = 50


@dataclass(frozen=True)
class Example:
    """One issue's candidates."""

    signals: Signals
    is_true: Flags
    offsets: Floats | float = 0.0  # log odds that are not fitted


def fit_softmax(examples: Sequence[Example], shrinkage: float) -> dict[str, float]:
    """Makes the true candidates of each issue likely among its others."""
    examples = [one for one in examples if one.is_true.any()]
    names, matrix = _stacked(examples)
    sizes = [len(one.is_true) for one in examples]
    starts, issues = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    offsets = np.concatenate([one.offsets + np.zeros(len(one.is_true)) for one in examples])
    wanted = np.concatenate([one.is_true / one.is_true.sum() for one in examples])

    def assess(weights: Floats) -> tuple[float, Floats]:
        odds = matrix @ weights + offsets
        odds -= np.maximum.reduceat(odds, starts)[issues]
        odds -= np.log(np.add.reduceat(np.exp(odds), starts))[issues]
        return shrinkage * weights @ weights / 2 - wanted @ odds, np.exp(odds)

    weights = np.zeros(len(names))
    loss, shares = assess(weights)
    for _ in range(MOST_STEPS):
        weighted = matrix * shares[:, None]
        expected = np.add.reduceat(weighted, starts)
        hessian = weighted.T @ matrix - expected.T @ expected + shrinkage * np.eye(len(names))
        step = np.linalg.solve(hessian, (shares - wanted) @ matrix + shrinkage * weights)
        # Full steps overshoot while the weights are still far off.
        while (tried := assess(weights - step))[0] > loss + 1e-9:
            step /= 2
        weights -= step
        gain, (loss, shares) = loss - tried[0], tried
        if gain < 0.01:
            break
    return _named(names, weights)


def fit_logistic(examples: Sequence[Example], shrinkage: float) -> dict[str, float]:
    """Makes each candidate's chance match how often such candidates are true."""
    names, matrix = _stacked(examples)
    matrix = np.column_stack([np.ones(len(matrix)), matrix])
    wanted = np.concatenate([one.is_true for one in examples])
    weights = np.zeros(len(names) + 1)
    for _ in range(MOST_STEPS):
        chances = 1 / (1 + np.exp(-matrix @ weights))
        hessian = (matrix.T * chances * (1 - chances)) @ matrix + shrinkage * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, (chances - wanted) @ matrix + shrinkage * weights)
    return _named(["base", *names], weights)


def _stacked(examples: Sequence[Example]) -> tuple[list[str], Floats]:
    names = list(examples[0].signals)
    columns = [np.concatenate([one.signals[name] for one in examples]) for name in names]
    return names, np.column_stack(columns)


def _named(names: list[str], weights: Floats) -> dict[str, float]:
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}
