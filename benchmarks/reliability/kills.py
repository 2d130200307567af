"""Kills a process at random moments of its work, and checks what it leaves.

    python -m benchmarks.reliability.kills [--kills 210] [--seed 0]

Each round copies a data folder that holds a finished exploration, forks a process to work in it and
sends that SIGKILL. Writes are brief, so half of the kills go on to wait for one to begin. A process
that finished first does not count. In some rounds a second process writes to the same database all
the while, and must finish undisturbed. It needs a POSIX system.
"""

import os
import random
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.reliability.kill_scenarios import DATABASE, Scenario, Scenarios, Work, sql
from benchmarks.tables import print_table


def _is_writing(home: Path) -> bool:
    return any(home.rglob("*-journal")) or any(home.glob("????????.unfinished"))


def _fork(work: Work, home: Path) -> Callable[[bool], bytes]:
    """Starts the work in a child, and returns a function that kills it or waits for it.

    That function returns the child's output: a dot for each thing done, and `!` at the end.
    """
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            for _ in work(home):
                os.write(writer, b".")
            os.write(writer, b"!")
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writer)

    def end(by_kill: bool) -> bytes:
        if by_kill:
            os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != 1, "the work itself failed"
        with open(reader, "rb") as pipe:
            return pipe.read()

    return end


def _run(
    scenario: Scenario, home: Path, delay: float | None, longest_wait: float
) -> tuple[bytes, bool]:
    """Returns the child's output, and whether a write was under way when it ended."""
    end_other = _fork(scenario.beside, home) if scenario.beside else None
    end = _fork(scenario.work, home)
    if delay is not None:
        time.sleep(delay)
        deadline = time.monotonic() + longest_wait
        while time.monotonic() < deadline and not _is_writing(home):
            time.sleep(0.0002)
    output, was_writing = end(delay is not None), _is_writing(home)
    if end_other:
        end_other(False)
    return output, was_writing


def stress(kills: int, seed: int, scratch: Path) -> dict[str, Counter[str]]:
    scenarios, rng = Scenarios(scratch), random.Random(seed)
    tallies = {activity: Counter[str]() for activity in scenarios.all()}
    seconds: dict[str, float] = {}
    for number, (activity, scenario) in zip(range(kills), cycle(scenarios.all().items())):
        is_killed = False
        while not is_killed:
            home = scratch / f"{number}-{rng.getrandbits(32)}"
            shutil.copytree(scenarios.base, home)
            # The first run is left to finish, to learn how long the work takes.
            delay = rng.uniform(0, seconds[activity]) if activity in seconds else None
            longest_wait = rng.choice([0, seconds[activity] - delay]) if delay else 0
            began = time.monotonic()
            output, was_writing = _run(scenario, home, delay, longest_wait)
            is_killed = b"!" not in output
            seconds.setdefault(activity, time.monotonic() - began)
        tally = tallies[activity]
        tally.update(kills=1, in_a_transaction=int(was_writing))
        try:
            assert sql(home / DATABASE, "PRAGMA integrity_check") == [("ok",)]
            assert sql(home / DATABASE, "PRAGMA foreign_key_check") == []
            scenario.check(home, output.count(b"."))
        except Exception as error:
            tally.update(faults=1)
            print(f"Kill {number}, {activity}: {error!r}", file=sys.stderr)
        shutil.rmtree(home)
    return tallies


def main(kills: int = 210, seed: int = 0) -> None:
    with TemporaryDirectory() as scratch:
        tallies = stress(kills, seed, Path(scratch))
    rows = (
        [name, it["kills"], it["in_a_transaction"], it["faults"]] for name, it in tallies.items()
    )
    print_table(f"Seed {seed}", ["While", "Kills", "Inside a write", "Faults"], rows)
    sys.exit(any(tally["faults"] for tally in tallies.values()))


if __name__ == "__main__":
    typer.run(main)
