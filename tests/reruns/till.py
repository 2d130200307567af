"""A small project with a failing test, which counts its runs."""

import os
import sys

from core.exploration.commands import AnswerQuestion, Search
from core.recording.call_text import format_call
from graphlocator.debug.pipeline import explore_failure
from graphlocator.debug.runner import Runner
from tests.support import write

TILL = """
def cents(price):
    scaled = price * 100
    return int(scaled)


def label(name):
    return name.title()


def total(prices, history):
    paid = 0 if history else 1
    for price in prices:
        paid += cents(price)
    return paid
"""
TESTS = """
import os
import pathlib

from till import label, total


def test_total():
    with open(pathlib.Path(__file__).parent.parent / "runs.txt", "a") as runs:
        runs.write("x")
    assert label(os.environ.get("NAME", "ann"))
    assert total([0.5, 0.29], [[n] for n in range(3000)]) == 79


def test_other():
    assert label("bo") == "Bo"
"""
PYTEST = (sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider")


def make_till(folder):
    return write(folder / "till", {"till.py": TILL, "test_till.py": TESTS})


def runs_of(project):
    return len((project.parent / "runs.txt").read_text())


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def fix(project):
    edit(project / "till.py", "int(scaled)", "round(scaled)")


def debug(workspace, project, *command):
    """What `debug` does first. The runner's variables can be changed afterwards."""
    variables = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    runner = Runner(command or PYTEST, project, variables)
    return runner, explore_failure(workspace, runner, runner.run()).explorer.apply(Search())


def call_of(explorer, start):
    run = explorer.debug_session.tree.run
    return next(at for at in range(len(run.calls)) if format_call(run, at).startswith(start))


def answer(explorer, verdict, start, path=""):
    return explorer.apply(AnswerQuestion(verdict, call_of(explorer, start), path))
