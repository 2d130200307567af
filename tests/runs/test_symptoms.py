"""After a fault is found, a further search is offered only for what that fault does not explain."""

import subprocess
import sys

import pytest

from core.debugging.symptoms import unexplained_symptoms
from core.exploration.commands import AddRun, Confirm, Search
from core.recording.call_text import call_name
from service.exploring.explorer import start
from service.repositories.demos import bundled_demo
from tests.runs.shop import run_of
from tests.support import write
from tools.datasets.planted_faults import GRAPHLOCATOR

TILL = """
class Till:
    def __init__(self):
        self.prices = []

    def ring_up(self, price):
        self.prices.append(cents(price))

    def takings(self):
        return sum(self.prices)


def cents(price):
    return int(price * 100)


def receipt(amount):
    return f"{amount} cents"


def greeting(name):
    return "Hello" + name


def halved(amount):
    return amount // 2


def opening_hour(day):
    return {"Mon": 9}[day]
"""
ISSUE = (
    "The till is wrong\n\n`Till.ring_up`, `Till.takings`, `cents`, `receipt`, `greeting` and "
    "`opening_hour` are involved."
)


def left_after(explorer, *confirmed):
    for vertex in confirmed:
        explorer = explorer.apply(Confirm(vertex))
    session = explorer.debug_session
    return [call_name(session.tree.run, it) for it in unexplained_symptoms(session, explorer.cig)]


def test_each_fault_of_the_rota_explains_one_of_its_symptoms(workspace):
    demo = bundled_demo("demo:rota")
    run = AddRun("run", demo.failing_run.read_bytes())
    explorer = start(workspace, demo.source, demo.issue, evidence=[run]).apply(Search())
    hours, covers = "rota/shifts.py::Shift.hours", "rota/board.py::covers"
    assert left_after(explorer) == []
    assert left_after(explorer, hours) == ["who_is_on", "Rota.book"]
    assert left_after(explorer, covers) == ["weekly_pay", "Rota.book"]
    assert left_after(explorer, hours, covers, "rota/clashes.py::overlap") == []


@pytest.mark.parametrize(
    ("script", "left"),
    [
        ("t = Till()\nt.ring_up(0.29)\nassert t.takings() == 29", []),
        ("assert receipt(cents(0.29)) == '29 cents'", []),
        ("assert greeting('') == 'Hello'\nassert cents(0.29) == 29", []),
        ("g = greeting('')\nassert g == 'Hello'\nassert cents(0.29) == 29", []),
        ("g = greeting('Al')\nassert cents(0.29) == 29\nassert g == 'Hello Al'", ["greeting"]),
        ("print(cents(0.29), greeting('Al'))", ["greeting"]),
        ("got = (cents(0.29), greeting(''))\nassert got == (29, 'Hello')", []),
        ("got = (cents(0.29), halved(3))\nassert got == (29, 1.5)", ["halved"]),
        ("cents(0.29)\nopening_hour('Tue')", ["opening_hour"]),
    ],
)
def test_what_a_fault_explains(script, left, workspace, tmp_path_factory):
    project = write(tmp_path_factory.getbasetemp() / "till", {"till.py": TILL})
    run = run_of(f"from till import *\n{script}\n", project=project)
    explorer = start(workspace, str(project), ISSUE, evidence=[run]).apply(Search())
    assert left_after(explorer, "till.py::cents") == left


def test_a_further_failed_test_is_a_symptom_unless_the_fault_ran_in_it(workspace, tmp_path):
    tests = """from till import *
def test_cents():
    assert halved(4) == 2
    assert cents(0.29) == 29
def test_receipt():
    assert receipt(cents(0.57)) == "57 cents"
def test_greeting():
    assert greeting("Al") == "Hello Al"
"""
    project = write(tmp_path / "till", {"till.py": TILL, "test_till.py": tests})
    trace = [*GRAPHLOCATOR, "trace", "--output", "run", "--", sys.executable, "-m", "pytest"]
    subprocess.run(trace, cwd=project, capture_output=True)
    run = AddRun("run", (project / "run").read_bytes())
    explorer = start(workspace, str(project), ISSUE, evidence=[run]).apply(Search())
    assert left_after(explorer, "till.py::cents") == ["greeting"]


@pytest.mark.parametrize(
    ("second", "left"), [("greeting('Al')", ["greeting"]), ("receipt(halved(amount))", [])]
)
def test_each_difference_is_a_symptom_also_inside_one_call(second, left, workspace, tmp_path):
    both = f"def both():\n    amount = cents(20.29)\n    return [amount, {second}]\n"
    project = write(tmp_path / "till", {"till.py": TILL + both})
    run = run_of("from till import *\nassert both() == [1, 'other']\n", project=project)
    explorer = start(workspace, str(project), ISSUE, evidence=[run]).apply(Search())
    assert left_after(explorer, "till.py::cents") == left
