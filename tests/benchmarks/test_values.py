"""The benchmark counts a differing part only where a recording really holds and shows it."""

from pathlib import Path
from subprocess import run
from sys import executable

import pytest

from benchmarks.accuracy.values import counterparts, holds, output_differences, shows, true_calls
from tests.support import write
from tools.datasets.real_bugs import BugRow, RealBug

PROGRAM = """
def numbers(n):
    made = [0] * n
    made[n // 2] = {0}
    return made

for n in (3, 200, 80_000):
    numbers(n)
"""


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    gold = {"functions": ["main.py::numbers"]}
    bug = RealBug(BugRow("", "", "", "", [], "", "", [], gold), Path(), Path(executable))

    def record(number, *options):
        folder = write(tmp_path_factory.mktemp("bug"), {"main.py": PROGRAM.format(number)})
        trace = bug.trace_command(folder / "run.glrun", options)[: -len(bug.command)]
        run([*trace, executable, "main.py"], cwd=folder, check=True)
        return true_calls(folder / "run.glrun", bug)

    deep = ("--deep", "numbers")
    return record(-1, *deep), record(-2, *deep), record(-1), record(-2)


@pytest.mark.parametrize(
    ("turn", "path", "is_kept", "is_shown"),
    [
        (0, "returned[1]", True, True),
        (1, "returned[100]", True, False),
        (2, "returned[40000]", False, False),
    ],
)
def test_a_part_is_kept_and_in_view_or_not(calls, turn, path, is_kept, is_shown):
    faulty, fixed, default, default_fixed = calls
    (match,) = counterparts(faulty[turn], fixed)
    found = output_differences(faulty[turn], match)
    assert list(found) == [path]
    assert holds(default[turn], path, found[path]) == is_kept
    assert shows(default[turn], default_fixed[turn], path) == is_shown
