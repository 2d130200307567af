"""The two regressions behind the weights, each with an L2 penalty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from core.evidence.report.graph_features import Signals
from core.rdfs.text_index import Flags, Floats


@dataclass(frozen=True)
class Example:
    """One issue's candidates."""

    signals: Signals
    is_true: Flags
    offsets: Floats | float = 0.0  # log odds that are not fitted
    weight: float = 1.0  # how much the issue counts


def fit_softmax(examples: Sequence[Example], shrinkage: float) -> dict[str, float]:
    """Makes the true candidates of each issue likely among its others."""
    examples = [one for one in examples if one.is_true.any()]
    names, matrix = _stack_signals(examples)
    sizes = [len(one.is_true) for one in examples]
    starts, issues = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    offsets = np.concatenate([one.offsets + np.zeros(len(one.is_true)) for one in examples])
    wanted = np.concatenate([one.is_true / one.is_true.sum() for one in examples])
    counts = _counts(examples)

    def loss(odds: Floats) -> tuple[float, Floats]:
        odds = odds + offsets
        odds -= np.logaddexp.reduceat(odds, starts)[issues]
        return float(-(counts * wanted) @ odds), counts * (np.exp(odds) - wanted)

    return _minimize(loss, names, matrix, shrinkage)


def fit_logistic(examples: Sequence[Example], shrinkage: float) -> dict[str, float]:
    """Makes each candidate's chance match how often such candidates are true."""
    examples = [one for one in examples if len(one.is_true)]
    counts = _counts(examples)
    names, matrix = _stack_signals(examples)
    matrix = np.column_stack([np.ones(len(matrix)), matrix])
    wanted = np.concatenate([one.is_true for one in examples])

    def loss(odds: Floats) -> tuple[float, Floats]:
        misses = np.logaddexp(0, odds) - wanted * odds
        return float(counts @ misses), counts * (expit(odds) - wanted)

    return _minimize(loss, ["base", *names], matrix, shrinkage)


def _counts(examples: Sequence[Example]) -> Floats:
    return np.repeat([one.weight for one in examples], [len(one.is_true) for one in examples])


def _stack_signals(examples: Sequence[Example]) -> tuple[list[str], Floats]:
    names = list(examples[0].signals)
    columns = [np.concatenate([one.signals[name] for one in examples]) for name in names]
    return names, np.column_stack(columns)


def _minimize(
    loss: Callable[[Floats], tuple[float, Floats]],
    names: list[str],
    matrix: Floats,
    shrinkage: float,
) -> dict[str, float]:
    """`loss` takes each candidate's log odds, and gives its value and its slope in each."""

    def penalised(weights: Floats) -> tuple[float, Floats]:
        value, slopes = loss(matrix @ weights)
        penalty = shrinkage * float(weights @ weights) / 2
        return value + penalty, slopes @ matrix + shrinkage * weights

    best = minimize(penalised, np.zeros(len(names)), jac=True).x
    # Adding 0 turns -0.0 into 0.0, which the last digits must not decide.
    return {name: round(float(weight), 2) + 0 for name, weight in zip(names, best, strict=True)}
