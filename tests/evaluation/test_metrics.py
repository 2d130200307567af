import pytest

from core.cig.ranking import Ranking
from core.evaluation.ground_truth import Truth
from core.evaluation.metrics import METRICS, estimate, measure, score, summarise


def test_each_metric_of_one_issue():
    assert score(answer="xab", ranked="xabyc", true="abcd") == pytest.approx(
        {"sl": 0, "recall": 2 / 4, "precision": 2 / 3, "f1": 4 / 7, "mrr": 1 / 2}
        | {"acc@1": 0, "acc@3": 0, "acc@5": 0, "acc@10": 0}
    )
    assert score(answer="abx", ranked="axb", true="ab") == pytest.approx(
        dict.fromkeys(METRICS, 1) | {"precision": 2 / 3, "f1": 4 / 5}
    )


def test_the_top_k_must_hold_k_true_locations_or_all_of_them():
    assert [score("", ranked, "a")["acc@3"] for ranked in ("xya", "xyza")] == [1, 0]
    assert [score("", "ax", "ab")[f"acc@{k}"] for k in (1, 3)] == [1, 0]


def test_an_empty_answer_scores_nothing_and_an_empty_level_is_left_out():
    measured = measure(Ranking(), Truth(files=("a.py",)))
    assert measured == {"files": dict.fromkeys(METRICS, 0)}
    levels = summarise([measured, {"files": score("a", "a", "a"), "modules": score("", "a", "a")}])
    assert [summary.issues for summary in levels.values()] == [2, 1, 0]
    assert levels["files"].metrics["f1"].mean == 0.5
    assert levels["functions"].metrics == {}


def test_the_interval_is_seeded_and_as_wide_as_theory_says():
    values = [0.0, 1.0] * 200
    found = estimate(values)
    assert found == estimate(sorted(values))
    assert (found.low, found.high) == pytest.approx((0.451, 0.549), abs=0.005)
