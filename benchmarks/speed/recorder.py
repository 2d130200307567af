"""Measures what recording costs, as multiples of the plain run, and what it keeps.

    python -m benchmarks.speed.recorder planted.jsonl FOLDER --python python3.11 python3.12

Without `planted.jsonl` it measures only a loop of a million calls.

The test file is sqlparse's `tests/test_format.py`, so each Python needs pytest. "Program" is the
recorded process alone. "Command" adds starting `trace` and writing the file. Times are CPU time,
with the bytecode cached. "Load" is reading the recording and matching it to the code graph.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.indexing import bare_parse
from benchmarks.tables import print_table
from core.rdfs.languages import language_of
from core.recording.format import Recording, read_recording
from core.recording.match_functions import match_recording
from core.sources.folders import read_sources
from graphlocator.trace.launch import RecorderOptions, prepare
from service.workspace import Workspace
from tools.datasets.planted_faults import GRAPHLOCATOR, FaultCase, plant_faults

MILLION = """
class Account:
    def __init__(self, name):
        self.name, self.entries = name, []

    def book(self, amount):
        self.entries.append(rounded(amount))
        del self.entries[:-20]

def rounded(amount):
    return round(amount, 2)

def run(count):
    accounts = [Account(str(it)) for it in range(100)]
    for turn in range(count):
        accounts[turn % 100].book(turn / 7)

run(500_000)
"""
METER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, it, os.devnull, os.O_WRONLY, 0) for it in (1, 2)]
usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)[2]
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""
COLUMNS = {
    "Plain, s": "{:.3f}",
    "Program": "{:.1f}×",
    "Command": "{:.1f}×",
    "Added, s": "{:.2f}",
    "Calls": "{:,.0f}",
    "File, MB": "{:.2f}",
    "Peak, MB": "{:.0f}",
    "Load, ms": "{:.0f}",
    "Load, P": "{:.2f}",
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def cost(command: list[str], folder: Path, variables: Mapping[str, str]) -> Cost:
    """Through a small process, since a child starts with its parent's peak of memory."""
    cached = {name: it for name, it in variables.items() if name != "PYTHONDONTWRITEBYTECODE"}
    metered = [sys.executable, "-I", "-S", "-c", METER, *command]
    return Cost(*map(float, subprocess.check_output(metered, cwd=folder, env=cached).split()))


def load(content: bytes, folder: Path, work: Path, rounds: int) -> tuple[float, float]:
    """The seconds that reading and matching take, and P."""
    sources, _ = read_sources(folder, language_of)
    seconds = []
    for _ in range(rounds):
        _, rdfs = Workspace(work / ".home").repositories.open(str(folder))
        began = time.process_time()
        match_recording(read_recording(content, "run.glrun"), rdfs)
        seconds.append((time.process_time() - began, bare_parse(sources)))
    return min(it for it, _ in seconds), min(p for _, p in seconds)


def measure(
    command: list[str], folder: Path, variables: Mapping[str, str], work: Path, rounds: int
) -> tuple[list[float], Recording]:
    """The quickest of the rounds counts, since a shared machine only ever adds time."""
    variables = {**variables, "PYTHONPYCACHEPREFIX": str(work / ".bytecode")}
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "run.glrun")
        inside = prepare(RecorderOptions(), folder, scratch, variables)
        trace = [*GRAPHLOCATOR, "trace", "--output", str(file), "--"]
        runs = ((command, variables), (command, inside), ([*trace, *command], variables))
        cost(command, folder, variables)  # these two fill the cache of bytecode
        cost([*trace, command[0], "-c", ""], folder, variables)
        costs = [[cost(it, folder, given) for it, given in runs] for _ in range(rounds)]
        content = file.read_bytes()
    plain, program, traced = (min(column) for column in zip(*costs, strict=True))
    recording = read_recording(content, file.name)
    loading, p = load(content, folder, work, rounds)
    times = [plain.seconds, program.seconds / plain.seconds, traced.seconds / plain.seconds]
    sizes = [len(recording.calls), len(content) / 1e6, traced.megabytes]
    return [*times, traced.seconds - plain.seconds, *sizes, loading * 1000, loading / p], recording


def has_true_call(case: FaultCase, recording: Recording) -> bool:
    called = {recording.functions[it.function] for it in recording.calls}
    return any(
        recording.files[it.file].path.endswith(true.partition("::")[0])
        and it.name.rpartition(".")[2] == true.partition("::")[2].rpartition(".")[2]
        for true in case.row["gold"]["functions"]
        for it in called
    )


def report(python: str, cases: list[FaultCase], work: Path, rounds: int) -> None:
    rows, found = {}, 0
    for case in cases:
        row, recording = measure(
            [python, str(case.script)], case.repo, case.variables, work, rounds
        )
        rows[case.row["instance_id"]] = row
        found += has_true_call(case, recording)
    if cases:
        rows["Median of these"] = [median(it) for it in zip(*rows.values(), strict=True)]
        tested = next(it for it in cases if (it.repo / "tests/test_format.py").exists())
        pytest = [python, "-m", "pytest", "-p", "no:cacheprovider", "tests/test_format.py"]
        rows["A test file"], _ = measure(pytest, tested.repo, tested.variables, work, rounds)
    (folder := work / ".million").mkdir(parents=True, exist_ok=True)
    (folder / "books.py").write_text(MILLION, encoding="utf-8")
    rows["A million calls"], recording = measure(
        [python, "books.py"], folder, os.environ, work, rounds
    )
    kept = f": a true function has a kept call in {found} of {len(cases)}" if cases else ""
    print_table(
        f"Python {recording.python}{kept}",
        ["Run", *COLUMNS],
        ([name, *map(str.format, COLUMNS.values(), row)] for name, row in rows.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, nargs="?")
    parser.add_argument("work", type=Path)
    parser.add_argument("--python", nargs="+", required=True)
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    cases = list(plant_faults(given.rows, given.work)) if given.rows else []
    for python in given.python:
        report(python, cases, given.work.resolve(), given.rounds)


if __name__ == "__main__":
    main()
