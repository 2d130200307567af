import json
import math

import msgspec
import numpy as np
import pytest

from core.evidence.report.relevance import ORIGIN, WEIGHTS_FILE
from tests.support import ISSUE, SHARE, SHOP, TOTAL
from tools import fit_weights
from tools.datasets.rows import Row
from tools.regression import Example, fit_logistic, fit_softmax

# The candidate with the signal is true three times in four.
EXAMPLES = [
    Example({"signal": np.array([1.0, 0.0])}, np.array([wins, not wins]))
    for wins in (True, True, True, False)
]


def test_the_regressions_recover_known_odds():
    assert fit_softmax(EXAMPLES, 1e-6) == {"signal": pytest.approx(math.log(3), abs=0.02)}
    assert fit_logistic(EXAMPLES, 1e-6) == {"base": -1.1, "signal": 2.2}


def test_a_refit_repeats_itself_names_its_origin_and_has_the_shipped_signals(home, tmp_path):
    def refit(true):
        rows = [
            Row(repo, repo, str(SHOP), issue, {"functions": [id_]})
            for repo, issue, id_ in (("a", ISSUE, true), ("b", "A percentage is rounded", SHARE))
        ]
        (tmp_path / "rows.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
        fit_weights.main([tmp_path / "rows.jsonl"], output=tmp_path / "weights.json")
        return (tmp_path / "weights.json").read_bytes()

    written = refit(SHARE)
    assert refit(SHARE) == written
    one, other = json.loads(written), json.loads(refit(TOTAL))
    assert one[ORIGIN]["data"] != other[ORIGIN]["data"]
    assert {stage: list(names) for stage, names in one.items()} == {
        stage: list(names) for stage, names in json.loads(WEIGHTS_FILE.read_bytes()).items()
    }


def test_a_fold_ignores_its_project(workspace):
    _, rdfs = workspace.repositories.open(str(SHOP))

    def search_weights(true):
        rows = [Row(repo, repo, "", ISSUE, {"functions": [id_]}) for repo, id_ in true.items()]
        fitted = fit_weights.fit([(row, rdfs) for row in rows])
        return {repo: fitted.weights[fold]["search"] for repo, fold in fitted.folds.items()}

    one, other = search_weights({"a": SHARE, "b": SHARE}), search_weights({"a": TOTAL, "b": SHARE})
    assert one["a"] == other["a"]
    assert one["b"] != other["b"]
