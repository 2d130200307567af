"""Fails when the ranking gets clearly worse. docs/measurements.md has the real figures."""

import tomllib
from statistics import fmean

import pytest

from core.cig.graph import Cig
from core.cig.iteration import Case
from core.cig.loop import DEFAULT_ITERATIONS
from core.cig.ranking import rank
from core.evidence.report.relevance import fitted_weights, retrieve
from core.exploration.in_memory import run_unsaved
from core.exploration.steps import Snapshot
from core.reasoners.offline.reasoner import OfflineReasoner
from core.reasoners.spending import Limits
from tests.support import ROOT, SHOP

CASES = tomllib.loads((ROOT / "tests/examples/ranking.toml").read_text(encoding="utf-8"))
PROJECTS = [SHOP, *(ROOT / "assets/demos" / name for name in ("courier", "linkpage", "rota"))]
# Each leaves room for about two more of the reports to be missed.
FLOORS = {"reciprocal rank": 0.83, "F1": 0.73}


@pytest.fixture
def measure(graph_of):
    files = {
        path.relative_to(project).as_posix(): path.read_bytes()
        for project in PROJECTS
        for path in project.rglob("*.py")
    }
    rdfs = graph_of(files | CASES["files"])
    snapshot = Snapshot(rdfs.snapshot, "")

    def measure(weights):
        found = {name: [] for name in FLOORS}
        for true, issue in CASES["reports"].items():
            case = Case(issue, retrieve(rdfs, issue, weights), Cig())
            *_, last = run_unsaved(case, snapshot, OfflineReasoner(), Limits(DEFAULT_ITERATIONS))
            ranking = rank(last.cig)
            ids, answer = ranking.ids["functions"], ranking.answer["functions"]
            found["reciprocal rank"].append(1 / (ids.index(true) + 1) if true in ids else 0)
            found["F1"].append(2 * (true in answer) / (1 + len(answer)))
        return {name: fmean(it) for name, it in found.items() if fmean(it) < FLOORS[name]}

    return measure


def test_the_shipped_weights_reach_the_floors(measure):
    assert measure(fitted_weights()) == {}


@pytest.mark.parametrize("weight", [1, -1])
def test_weights_that_were_never_fitted_do_not(measure, weight):
    flat = {stage: dict.fromkeys(names, weight) for stage, names in fitted_weights().items()}
    assert measure(flat) != {}
