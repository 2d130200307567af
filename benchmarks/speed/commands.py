"""Times `calls`, `value` and `answer` as whole commands, against another checkout's.

    python -m benchmarks.speed.commands real-bugs.jsonl CLONES FOLDER --other OTHER/graphlocator

Each side records the bug itself, and keeps its own data folder. The two take turns, so that a busy
machine slows them alike. Where the other has no `value`, its `calls` stands in.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.tables import print_table
from tools.datasets.planted_faults import GRAPHLOCATOR
from tools.datasets.real_bugs import RealBug, add_arguments, set_up_bugs

COMMANDS = ("calls", "value", "answer right", "answer wrong")


class Seconds(NamedTuple):
    wall: float
    cpu: float


@dataclass(frozen=True)
class Side:
    program: Sequence[str]
    bug: RealBug
    home: Path

    def run(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.program, *arguments],
            cwd=self.home,
            env=self.bug.variables("faulty")
            | {"GRAPHLOCATOR_HOME": str(self.home), "PYTHONPATH": ""},
            capture_output=True,
            text=True,
            check=check,
        )

    def explore(self) -> dict[str, list[str]]:
        """Records the bug and locates it. Gives the arguments of each command to time."""
        tree, recording = self.bug.tree("faulty"), str(self.home / "run.glrun")
        traced = subprocess.run(
            [*self.program, "trace", "--output", recording, "--", *self.bug.command],
            cwd=tree,
            env=self.bug.variables("faulty") | {"GRAPHLOCATOR_HOME": str(self.home)},
            capture_output=True,
        )
        (issue := self.home / "issue.txt").write_bytes(traced.stdout)
        located = self.run("locate", str(tree), "--issue", str(issue), "--run", recording, "--json")
        found = json.loads(located.stdout)
        id_, call = found["exploration"], str(found["question"]["call"])
        has_value = self.run("value", id_, call, check=False).returncode == 0
        return {
            "calls": ["calls", id_],
            "value": ["value", id_, call] if has_value else ["calls", id_],
            "answer right": ["answer", id_, "right"],
            "answer wrong": ["answer", id_, "wrong"],
        }

    def time(self, arguments: list[str]) -> Seconds:
        """An answer is taken back afterwards, so that each round is asked the same."""
        wall, cpu = time.monotonic(), _children_cpu()
        self.run(*arguments)
        taken = Seconds(time.monotonic() - wall, _children_cpu() - cpu)
        if arguments[0] == "answer":
            shown = json.loads(self.run("show", arguments[1], "--json").stdout)
            self.run("withdraw", arguments[1], shown["answers"][-1]["id"])
        return taken


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(bug: RealBug, other: str, rounds: int) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        sides = [Side(GRAPHLOCATOR, bug, Path(ours)), Side([other], bug, Path(theirs))]
        commands = [side.explore() for side in sides]
        for name in COMMANDS:
            pairs = [
                [side.time(it[name]) for side, it in zip(sides, commands, strict=True)]
                for _ in range(rounds)
            ]
            yield [
                bug.row.id,
                name,
                f"{median(this.wall for this, _ in pairs):.2f}",
                f"{median(that.wall for _, that in pairs):.2f}",
                f"{median(this.wall / that.wall for this, that in pairs):.2f}",
                f"{median(this.cpu / that.cpu for this, that in pairs):.2f}",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--other", required=True, help="the other checkout's command")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    other = str(Path(given.other).absolute())
    rows = (row for bug in set_up_bugs(given) for row in measure(bug, other, given.rounds))
    heads = ["Bug", "Command", "This, s", "Other, s", "Ratio", "Ratio of CPU time"]
    print_table("Whole commands", heads, rows)


if __name__ == "__main__":
    main()
