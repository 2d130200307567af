"""The fitted weights, in one unit: the natural log of the odds."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from core.evidence.report.structure import Signals
from core.rdfs.text_index import Floats

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
ORIGIN = "fitted_on"  # the part of that file that names the data and the code behind the rest

# By stage, then by signal.
Weights = Mapping[str, Mapping[str, float]]


@cache
def fitted_weights() -> Weights:
    document = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return {stage: weights for stage, weights in document.items() if stage != ORIGIN}


def weigh(signals: Signals, weights: Mapping[str, float]) -> Floats:
    return sum((weights[name] * values for name, values in signals.items()), np.zeros(1))


def shares(odds: Floats) -> Floats:
    """A softmax."""
    raised = np.exp(odds - odds.max())
    return np.asarray(raised / raised.sum())


def chances(signals: Signals, weights: Mapping[str, float]) -> Floats:
    """A logistic regression."""
    return np.asarray(1 / (1 + np.exp(-weights["base"] - weigh(signals, weights))))
