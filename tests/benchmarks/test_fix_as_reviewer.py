"""The reviewer judges a call by its values beside the fix's, and by nothing else."""

from pathlib import Path
from subprocess import run
from sys import executable

import pytest

from benchmarks.accuracy.fix_as_reviewer import FullReviewer, PlainReviewer
from benchmarks.accuracy.questions import compare, dialogue, locate
from core.evidence.answers import Judgement
from service.workspace import Workspace
from tests.support import write
from tools.datasets.real_bugs import BugRow, RealBug

SHOP = """
import os

class Box:
    def __init__(self, w, h):
        self.size = {{"w": w, "h": h}}
        self.serial = os.urandom(4).hex()
        {new_field}

def turn(box):
    box.size["w"], box.size["h"] = box.size["h"], box.size[{side!r}]

def area(box):
    return box.size["w"] * box.size["h"]

def tag(box):
    return "no. " + box.serial
"""
SCRIPT = """
from shop import Box, area, tag, turn

turn(Box(1, 1))
box = Box(2, 3)
turn(box)
tag(box)
assert area(box) == 6
"""
TRUE = ["shop.py::turn"]


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bug")
    bug = RealBug(BugRow("", "", "", "", [], "", "", [], {}), folder, Path(executable))
    write(folder / "faulty", {"shop.py": SHOP.format(side="h", new_field=""), "main.py": SCRIPT})
    fixed = SHOP.format(side="w", new_field="self.turns = 0")
    write(folder / "fixed", {"shop.py": fixed, "main.py": SCRIPT})
    files = [folder / f"{at}.glrun" for at in range(3)]
    for file, side in zip(files, ("faulty", "faulty", "fixed"), strict=True):
        trace = bug.trace_command(file)[: -len(bug.command)]
        run([*trace, executable, "main.py"], cwd=folder / side, check=False)
    explorer = locate(Workspace(folder / "home"), folder / "faulty", "AssertionError", files[0])
    return explorer, compare(explorer, *files)


def calls_of(comparison, name):
    run = comparison.tree.run
    return [at for at, it in enumerate(run.calls) if run.functions[it.function].name == name]


def bad_parts(comparison, call):
    match = comparison.match(call)
    inputs = [it.path for it in comparison.bad_inputs(call, match)]
    return inputs, [it.path for it in comparison.bad_outputs(call, match)]


def test_a_call_of_the_faulty_function_is_wrong_only_where_its_outputs_are(case):
    _, comparison = case
    reviewer = PlainReviewer(comparison, TRUE)
    verdicts = [reviewer.judge(it).verdict for it in calls_of(comparison, "turn")]
    assert verdicts == [Judgement.RIGHT, Judgement.WRONG]


def test_a_bad_input_is_one_that_the_call_reads(case):
    _, comparison = case
    (area,), (tag,) = calls_of(comparison, "area"), calls_of(comparison, "tag")
    assert bad_parts(comparison, area) == (["box.size['h']"], ["returned"])
    assert bad_parts(comparison, tag) == ([], [])


def test_noise_and_a_field_that_the_fix_added_are_not_bad(case):
    _, comparison = case
    made = calls_of(comparison, "Box.__init__")
    assert [bad_parts(comparison, it) for it in made] == [([], []), ([], [])]


def test_full_answers_end_on_the_faulty_function(case):
    explorer, comparison = case
    *_, end = dialogue(explorer, FullReviewer(comparison, PlainReviewer(comparison, TRUE)), TRUE)
    assert (end.is_found, end.rank, end.blamed) == (True, 1, "")
