"""Counts how the readers of recordings and coverage files deal with files damaged at random.

    python -m benchmarks.reliability.fuzzing [--rounds 2000] [--seed 0]

A fault is anything but a usable run or a refusal in one sentence.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.tables import print_table
from service.workspace import Workspace
from tests.support.fuzzing import SAMPLES, fuzz


def main(rounds: int = 2000, seed: int = 0) -> None:
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with TemporaryDirectory() as home:
        for project in SAMPLES:
            for name, outcome in fuzz(Workspace(Path(home)), project, rounds, seed):
                tallies[name][outcome] += 1
    rows = ([name, it["read"], it["refused"], it["fault"]] for name, it in tallies.items())
    print_table(f"Seed {seed}", ["Sample", "Read", "Refused", "Faults"], rows)
    sys.exit(any(it["fault"] for it in tallies.values()))


if __name__ == "__main__":
    typer.run(main)
