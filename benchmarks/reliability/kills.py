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
    """Gives what ends it, by a kill or by waiting: a dot for each thing done, and then a `!`."""
    heard, told = os.pipe()
    if (child := os.fork()) == 0:
        try:
            for _ in work(home):
                os.write(told, b".")
            os.write(told, b"!")
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(told)

    def end(by_kill: bool) -> bytes:
        if by_kill:
            os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != 1, "the work itself failed"
        with open(heard, "rb") as pipe:
            return pipe.read()

    return end


def _run(
    trial: Scenario, home: Path, delay: float | None, longest_wait: float
) -> tuple[bytes, bool]:
    """What the work said, and whether a write was under way when it ended."""
    end_other = _fork(trial.beside, home) if trial.beside else None
    end = _fork(trial.work, home)
    if delay is not None:
        time.sleep(delay)
        deadline = time.monotonic() + longest_wait
        while time.monotonic() < deadline and not _is_writing(home):
            time.sleep(0.0002)
    said, was_writing = end(delay is not None), _is_writing(home)
    if end_other:
        end_other(False)
    return said, was_writing


def stress(kills: int, seed: int, scratch: Path) -> dict[str, Counter[str]]:
    trials, chance = Scenarios(scratch), random.Random(seed)
    tallies = {activity: Counter[str]() for activity in trials.all()}
    seconds: dict[str, float] = {}
    for number, (activity, trial) in zip(range(kills), cycle(trials.all().items())):
        is_killed = False
        while not is_killed:
            home = scratch / f"{number}-{chance.getrandbits(32)}"
            shutil.copytree(trials.base, home)
            # The first run is left to finish, to learn how long the work takes.
            delay = chance.uniform(0, seconds[activity]) if activity in seconds else None
            longest_wait = chance.choice([0, seconds[activity] - delay]) if delay else 0
            began = time.monotonic()
            said, was_writing = _run(trial, home, delay, longest_wait)
            is_killed = b"!" not in said
            seconds.setdefault(activity, time.monotonic() - began)
        tally = tallies[activity]
        tally.update(kills=1, in_a_transaction=int(was_writing))
        try:
            assert sql(home / DATABASE, "PRAGMA integrity_check") == [("ok",)]
            assert sql(home / DATABASE, "PRAGMA foreign_key_check") == []
            trial.check(home, said.count(b"."))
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
