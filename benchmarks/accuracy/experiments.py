"""Measures the experiments on real bugs: as regressions, and as edits that were not committed.

    python -m benchmarks.accuracy.experiments real-bugs.jsonl CLONES FOLDER regressions|edits

FOLDER is that of `tools.datasets.real_bugs`. Each checkout is made in a temporary folder.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.tables import print_table
from core.evidence.experiments import Experiment
from core.exploration import commands
from core.progress import silent
from graphlocator.debug.experiments import run_experiments
from graphlocator.debug.runner import Runner
from service.exploring.explorer import start
from service.workspace import Workspace
from tools.datasets.real_bugs import RealBug, add_arguments, set_up_bugs

LATER_COMMITS = 20
MOST_DEFINITIONS = 5


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def check_out(clone: Path, commit: str, folder: Path) -> None:
    """Pictures are left out, since a partial clone may lack large files."""
    git(clone, "clone", "--shared", "--no-checkout", ".", str(folder))
    pictures = (f"!*.{it}" for it in ("png", "gif", "jpg", "svg", "ai"))
    git(folder, "sparse-checkout", "set", "--no-cone", "/*", *pictures)
    git(folder, "checkout", "--detach", commit)


def as_regression(bug: RealBug, clone: Path, folder: Path) -> bool:
    """The fix's parent, with the fix's test."""
    if bug.row.good:
        check_out(clone, bug.row.faulty, folder)
        git(folder, "checkout", bug.row.fixed, "--", *bug.row.test_files)
    return bool(bug.row.good)


def as_edit(bug: RealBug, clone: Path, folder: Path) -> bool:
    """HEAD is the fix. The files are those of 20 commits on, less the fix, where it applies."""
    row = bug.row
    order = ("--ancestry-path", "--topo-order", "--reverse")
    later = git(clone, "rev-list", *order, f"{row.fixed}..HEAD").decode().split()
    if not later:
        return False
    check_out(clone, later[:LATER_COMMITS][-1], folder)
    git(folder, "checkout", row.fixed, "--", *row.test_files)
    git(folder, "reset", "--mixed", row.fixed)
    fix = git(folder, "diff", row.faulty, row.fixed, "--", *row.gold["files"])
    try:
        git(folder, "apply", "--reverse", stdin=fix)
    except subprocess.CalledProcessError:
        return False
    return True


def experiment_on(bug: RealBug, folder: Path, home: Path, good: str | None) -> Experiment | None:
    """None if the test does not fail."""
    variables = bug.variables("faulty") | {"PYTHONPATH": str(folder / bug.row.pythonpath)}
    runner = Runner(tuple(bug.command), folder, variables)
    first = runner.run()
    if first.status != 1 or first.recording is None:
        return None
    evidence = [commands.AddRun("run.glrun", first.recording)]
    explorer = start(Workspace(home), str(folder), first.output, evidence=evidence)
    explorer = run_experiments(runner, explorer.apply(commands.Search()), good, silent)
    return explorer.cig.evidence.experiment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("kind", choices=["regressions", "edits"])
    given = parser.parse_args()
    is_regression = given.kind == "regressions"
    found: list[tuple[Experiment, bool]] = []
    print_table(given.kind, ["Bug", "Runs", "Seconds", "Definitions", "A true one", "Result"], [])
    for bug in set_up_bugs(given):
        clone = given.clones.resolve() / bug.row.repo.replace("/", "+") / "repo"
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as work:
            folder, good = Path(work, "checkout"), bug.row.good if is_regression else None
            applies = (as_regression if is_regression else as_edit)(bug, clone, folder)
            result = experiment_on(bug, folder, Path(work, "home"), good) if applies else None
        if result:
            is_true = not set(result.vertices).isdisjoint(bug.row.gold["functions"])
            found.append((result, is_true))
            seconds = round(time.monotonic() - started)
            cells = (bug.row.id, result.runs, seconds, len(result.vertices), is_true, result.result)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
    results = [it for it, _ in found if it.has_result]
    summary = {
        "Bugs": len(found),
        "With a result": len(results),
        f"At most {MOST_DEFINITIONS} definitions": sum(
            len(it.vertices) <= MOST_DEFINITIONS for it in results
        ),
        "A true function among them": sum(is_true for _, is_true in found),
        "Median runs": median(it.runs for it in results) if results else "",
    }
    print_table("In all", list(summary), [list(summary.values())])


if __name__ == "__main__":
    main()
