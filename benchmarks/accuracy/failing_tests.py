"""Measures what a recorded test adds to the report, on real issues.

    python -m benchmarks.accuracy.failing_tests ROWS ISSUES CLONE FOLDER --python PYTHON

Each row gets FOLDER/<instance_id>/ with `repo`, `repro.py` and `run.glrun`.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.accuracy.questions import locate
from benchmarks.tables import COLUMNS, Measured, gain, print_means, print_table
from core.evaluation.metrics import score
from service.exploring.explorer import Explorer
from service.workspace import Workspace
from tools.datasets.planted_faults import FaultCase


def failing_tests(rows: Path, issues: Path, clone: Path, work: Path) -> Iterator[FaultCase]:
    """The faulty commit, with the test's file from the fixed one."""
    reports = {row["instance_id"]: row for row in _rows(issues)}
    for row in _rows(rows):
        folder = work.resolve() / row["instance_id"]
        joined = reports[row["instance_id"]] | row | {"pythonpath": "."}
        case = FaultCase(joined, folder / "repo", folder / "repro.py", folder / "run.glrun")
        if not case.script.exists():  # it is written last
            file, _, test = row["test"].partition("::")
            case.repo.mkdir(parents=True, exist_ok=True)
            for commit, paths in ((row["faulty"], "*.py"), (row["fixed"], file)):
                archive = ["git", "--git-dir", str(clone), "archive", commit, paths]
                packed = subprocess.run(archive, capture_output=True, check=True).stdout
                subprocess.run(["tar", "-x", "-C", case.repo], input=packed, check=True)
            module = file.removesuffix(".py").replace("/", ".")
            case.script.write_text(f"from {module} import {test}\n\n{test}()\n", encoding="utf-8")
        yield case


def _rows(file: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def measure(case: FaultCase, explorer: Explorer) -> Measured:
    step = explorer.step
    assert step is not None
    answer, ranked = step.ranking.answer, step.ranking.ids
    return {
        it: score(answer[it], ranked[it], true) for it, true in case.row["gold"].items() if true
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("rows", "issues", "clone", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--python", default=sys.executable)
    given = parser.parse_args()
    workspace, alone, with_run = Workspace(given.work / ".home"), [], []
    for case in failing_tests(given.rows, given.issues, given.clone, given.work):
        if not case.recording.exists():
            case.record(given.python)
        issue = (workspace, case.repo, case.row["problem_statement"])
        alone.append(measure(case, locate(*issue)))
        with_run.append(measure(case, locate(*issue, case.recording)))
    print_means(f"{len(alone)} issues", {"The report alone": alone, "With the run": with_run})
    print_table("Gain", list(COLUMNS), [[gain(with_run, alone, column) for column in COLUMNS]])


if __name__ == "__main__":
    main()
