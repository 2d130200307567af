"""Measures where `debug` ranks a true function of real bugs, and its lead, before any answer.

    python -m benchmarks.accuracy.debug_ranking real-bugs.jsonl CLONES FOLDER --python python3.12

What the command and the test's neighbours gave is kept in FOLDER, and is used again.
"""

import argparse
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.accuracy.leads import Claim, claim_of, print_leads
from benchmarks.tables import print_table
from core.exploration.commands import AddRun
from core.progress import silent
from graphlocator.debug.neighbours import add_neighbours
from graphlocator.debug.pipeline import RUN_NAME, explore_failure, rank
from graphlocator.debug.runner import Runner, RunResult
from service.exploring.explorer import Explorer, start
from service.workspace import Workspace
from tools.datasets.real_bugs import RealBug, add_arguments, set_up_bugs

# The first two are what `locate` makes of the failure, and the others what `debug` does.
STAGES = ("pytest's output alone", "With the recording", "The failing test", "With its neighbours")
TOPS = (1, 5, 10)


@dataclass(frozen=True, kw_only=True)
class KeepingRunner(Runner):
    """Runs the command only if its result has not been kept."""

    kept_in: Path

    def file(self, *, neighbours: bool) -> Path:
        return self.kept_in / f"{'neighbours' if neighbours else 'debug'}-run.msgpack"

    def run(self, **settings: Any) -> RunResult:
        file = self.file(neighbours="neighbours" in settings)
        if not file.exists():
            file.write_bytes(msgspec.msgpack.encode(super().run(**settings)))
        return msgspec.msgpack.decode(file.read_bytes(), type=RunResult)


@dataclass(frozen=True)
class Result:
    bug: str
    ranks: tuple[int | None, ...]  # of the best true function, at each stage
    claims: tuple[Claim, ...]
    passed: int  # neighbours
    seconds: float  # that they took


def measure(bug: RealBug, workspace: Workspace, *, anew: bool) -> Result:
    runner = KeepingRunner(
        tuple(bug.command), bug.tree("faulty"), bug.variables("faulty"), kept_in=bug.folder
    )
    for neighbours in (False, True) if anew else ():
        runner.file(neighbours=neighbours).unlink(missing_ok=True)
    failure = runner.run()
    assert failure.recording is not None
    located = [
        rank(start(workspace, str(runner.folder), failure.masked_output, evidence=evidence))
        for evidence in ([], [AddRun(RUN_NAME, failure.recording)])
    ]
    alone = rank(explore_failure(workspace, runner, failure).explorer)
    joined = add_neighbours(runner, alone, silent)
    passed = sum(len(it.passed_tests) for it in joined.loaded_evidence.passing)
    stages = (*located, alone, joined)
    ranks = tuple(_true_rank(bug, it) for it in stages)
    claims = tuple(claim_of(it.cig, bug.row.gold["functions"]) for it in stages)
    for explorer in (*located, alone):
        workspace.explorations.delete(explorer.exploration.id)
    return Result(bug.row.id, ranks, claims, passed, runner.run(neighbours=True).seconds)


def _true_rank(bug: RealBug, explorer: Explorer) -> int | None:
    assert explorer.step is not None
    ranked = enumerate(explorer.step.ranking.ids["functions"], 1)
    return next((at for at, id_ in ranked if id_ in bug.row.gold["functions"]), None)


def print_totals(results: list[Result], unmeasured: int) -> None:
    rows = (
        [name, *(sum((it.ranks[at] or top + 1) <= top for it in results) for top in TOPS)]
        for at, name in enumerate(STAGES)
    )
    print_table(f"{len(results) + unmeasured} bugs", ["", "First", "Top 5", "Top 10"], rows)
    print_leads({name: [it.claims[at] for it in results] for at, name in enumerate(STAGES)})
    if results:
        passed = statistics.median(it.passed for it in results)
        seconds = statistics.median(it.seconds for it in results)
        print(f"\nA median of {passed:.0f} neighbours passed, in {seconds:.1f} s.")
        print(f"None passed for {sum(not it.passed for it in results)} bugs.")
    if unmeasured:
        print(f"{unmeasured} gave an error, and count as misses.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--anew", action="store_true", help="run the tests again")
    parser.add_argument("--totals", action="store_true", help="print nothing about single bugs")
    given = parser.parse_args()
    workspace, results, unmeasured = Workspace(given.work.resolve() / ".debug-home"), [], 0
    for bug in set_up_bugs(given):
        try:
            results.append(measure(bug, workspace, anew=given.anew))
        except Exception:
            if not given.totals:  # an error would tell of its bug
                raise
            unmeasured += 1
    if not given.totals:
        rows = ([it.bug, *(rank or "–" for rank in it.ranks), it.passed] for it in results)
        print_table("The best true function's rank", ["Bug", *STAGES, "Passed"], rows)
    print_totals(results, unmeasured)


if __name__ == "__main__":
    main()
