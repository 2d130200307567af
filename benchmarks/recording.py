"""Measures what recording costs, as multiples of the plain run, and what it keeps.

    python -m benchmarks.recording planted.jsonl FOLDER --python python3.11 python3.12

The test file is sqlparse's `tests/test_format.py`, so each Python needs pytest. "Program" is the
recorded process alone. "Command" adds starting `trace` and writing the file.
"""

import argparse
import marshal
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.planted import GRAPHLOCATOR, ROOT, Case, planted
from benchmarks.tables import print_table
from core.runs.reading import read_recording
from core.runs.recording import Recording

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
HEADS = ["Run", "Plain, s", "Program", "Command", "Calls", "File, MB", "Peak, MB", "Read, ms"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def cost(command: list[str], folder: Path, variables: Mapping[str, str]) -> Cost:
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, env=variables, stdout=quiet, stderr=quiet)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def measure(
    command: list[str], folder: Path, variables: Mapping[str, str], rounds: int
) -> tuple[list[float], Recording]:
    """The quickest of the rounds counts, since a shared machine only ever adds time."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"values": True, "calls": 0, "folders": [str(folder)], "packages": []}
        Path(scratch, "settings").write_bytes(marshal.dumps(settings))
        path = [str(ROOT / "graphlocator/recorder/boot"), variables.get("PYTHONPATH", "")]
        inside = {**variables, "GRAPHLOCATOR_TRACE": scratch}
        inside["PYTHONPATH"] = os.pathsep.join(filter(None, path))
        file = Path(scratch, "run.glrun")
        whole = [*GRAPHLOCATOR, "trace", "--output", str(file), "--", *command]
        runs = ((command, variables), (command, inside), (whole, variables))
        costs = [[cost(it, folder, given) for it, given in runs] for _ in range(rounds)]
        content = file.read_bytes()
    plain, program, traced = (min(column) for column in zip(*costs, strict=True))
    began = time.perf_counter()
    recording = read_recording(content, file.name)
    reading = time.perf_counter() - began
    ratios = [program.seconds / plain.seconds, traced.seconds / plain.seconds]
    sizes = [len(recording.calls), len(content) / 1e6, traced.megabytes]
    return [plain.seconds, *ratios, *sizes, reading * 1000], recording


def has_true_call(case: Case, recording: Recording) -> bool:
    called = {recording.functions[it.function] for it in recording.calls}
    return any(
        recording.files[it.file].path.endswith(true.partition("::")[0])
        and it.name.rpartition(".")[2] == true.partition("::")[2].rpartition(".")[2]
        for true in case.row["gold"]["functions"]
        for it in called
    )


def report(python: str, cases: list[Case], work: Path, rounds: int) -> None:
    rows, found = {}, 0
    for case in cases:
        row, recording = measure([python, str(case.script)], case.repo, case.variables, rounds)
        rows[case.row["instance_id"]] = row
        found += has_true_call(case, recording)
    rows["Median of these"] = [median(it) for it in zip(*rows.values(), strict=True)]
    tested = next(it for it in cases if (it.repo / "tests/test_format.py").exists())
    pytest = [python, "-m", "pytest", "-p", "no:cacheprovider", "tests/test_format.py"]
    rows["A test file"], _ = measure(pytest, tested.repo, tested.variables, rounds)
    (folder := work / ".million").mkdir(exist_ok=True)
    (folder / "books.py").write_text(MILLION, encoding="utf-8")
    rows["A million calls"], recording = measure([python, "books.py"], folder, os.environ, rounds)
    forms = ("{:.2f}", "{:.1f}×", "{:.1f}×", "{:,.0f}", "{:.2f}", "{:.0f}", "{:.0f}")
    print_table(
        f"Python {recording.python}: a true function has a kept call in {found} of {len(cases)}",
        HEADS,
        ([name, *map(str.format, forms, row)] for name, row in rows.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--python", nargs="+", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    cases = list(planted(given.rows, given.work))
    for python in given.python:
        report(python, cases, given.work.resolve(), given.rounds)


if __name__ == "__main__":
    main()
