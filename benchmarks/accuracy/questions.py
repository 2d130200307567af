"""Counts the answers until a true function ranks first, on planted faults.

    python -m benchmarks.accuracy.questions planted.jsonl FOLDER

The simulated person says "wrong" when a true function ran in the call, and otherwise "right".
"""

import argparse
import random
import statistics
from collections.abc import Collection
from pathlib import Path

from benchmarks.tables import print_table
from core.evidence.answers import Judgement
from core.exploration.commands import AddRun, AnswerQuestion
from core.reasoners.spending import Limits
from service.exploring.explorer import Explorer, start
from service.workspace import Workspace
from tools.datasets.planted_faults import FaultCase, plant_faults

MOST_ANSWERS = 40
UNSURE = 0.25
SEEDS = 5


def locate(case: FaultCase, workspace: Workspace, *, with_run: bool = True) -> Explorer:
    """Explores the case as `locate --run` does."""
    runs = [AddRun(case.recording.name, case.recording.read_bytes())] if with_run else []
    explorer = start(workspace, str(case.repo), case.row["problem_statement"], evidence=runs)
    return [explorer, *(reached for reached, _ in explorer.run(Limits()))][-1]


def answers_needed(
    explorer: Explorer,
    true: Collection[str],
    unsure: float = 0,
    seed: int = 0,
    *,
    stops_at_first: bool = False,
) -> tuple[int, int]:
    """Counts the answers until a true function is first, and until the questions end.

    A count above MOST_ANSWERS is a miss.
    """
    rng, first = random.Random(seed), MOST_ANSWERS + 1
    for count in range(MOST_ANSWERS + 1):
        step, debug_session = explorer.step, explorer.debug_session
        assert step is not None
        assert debug_session is not None
        if any(it.id in true for it in step.ranking.functions[:1]):
            first = min(first, count)
        elif debug_session.question is None:
            break
        if debug_session.question is None or (stops_at_first and first == count):
            return first, count
        is_wrong = any(
            id_ in true for id_ in debug_session.tree.vertices_beneath(debug_session.question)
        )
        verdict = Judgement.WRONG if is_wrong else Judgement.RIGHT
        explorer = explorer.apply(
            AnswerQuestion(Judgement.UNSURE if rng.random() < unsure else verdict)
        )
    return first, MOST_ANSWERS + 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("work", type=Path)
    given = parser.parse_args()
    workspace, rows = Workspace(given.work / ".home"), []
    sure: list[int] = []
    unsure: list[list[int]] = []
    for case in plant_faults(given.rows, given.work):
        if not case.recording.exists():
            case.record()
        explorer, true = locate(case, workspace), case.row["gold"]["functions"]
        assert explorer.debug_session
        first, last = answers_needed(explorer, true)
        sure.append(first)
        unsure.append(
            [
                answers_needed(explorer, true, UNSURE, seed, stops_at_first=True)[0]
                for seed in range(SEEDS)
            ]
        )
        tree = explorer.debug_session.tree
        rows.append([case.row["instance_id"], len(tree), len(tree.code), first, last, unsure[-1]])
    heads = ["Case", "Calls", "Suspects", "First after", "Ended after", "First, if not always sure"]
    print_table("Answers needed", heads, rows)
    print(f"\nMedian {statistics.median(sure)}; {sum(it <= 10 for it in sure)} within 10.")
    within = [sum(it <= 15 for it in by_case) for by_case in zip(*unsure, strict=True)]
    print(f"With one answer in four not sure, by seed: {within} within 15.")


if __name__ == "__main__":
    main()
