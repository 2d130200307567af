import math

import numpy as np
import pytest

from benchmarks.dataset import Row
from benchmarks.fitting import ALL, fit
from benchmarks.regression import Example, fit_logistic, fit_softmax
from benchmarks.reliability import calibration_error
from core.retrieval.weights import fitted_weights
from tests.support import ISSUE, SHARE, SHOP, TOTAL

# The candidate with the signal is true three times in four.
EXAMPLES = [
    Example({"signal": np.array([1.0, 0.0])}, np.array([wins, not wins]))
    for wins in (True, True, True, False)
]


def test_the_regressions_recover_known_odds():
    assert fit_softmax(EXAMPLES, 1e-6) == {"signal": pytest.approx(math.log(3), abs=0.02)}
    assert fit_logistic(EXAMPLES, 1e-6) == {"base": -1.1, "signal": 2.2}


def test_calibration_error_weighs_each_bin_by_its_size():
    outcomes = [(0.9, True), (0.9, False), *[(0.0, False)] * 6]
    assert calibration_error(outcomes) == pytest.approx(0.1)


def test_a_fit_has_the_shipped_signals_and_a_fold_ignores_its_project(workspace):
    _, rdfs = workspace.repositories.open(str(SHOP))

    def fitted(true):
        rows = [Row(repo, repo, "", ISSUE, {"functions": [id_]}) for repo, id_ in true.items()]
        return fit([(row, rdfs) for row in rows]).weights

    one, other = fitted({"a": SHARE, "b": SHARE}), fitted({"a": TOTAL, "b": SHARE})
    assert one["a"]["search"] == other["a"]["search"]
    assert one["b"]["search"] != other["b"]["search"]
    assert {stage: list(names) for stage, names in one[ALL].items()} == {
        stage: list(names) for stage, names in fitted_weights().items()
    }
