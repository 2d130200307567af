"""What is said of a value is true: references, moved items, and what a new recording can add."""

import io

import pytest
from rich.console import Console

from core.errors import UserError
from core.evidence.answers import Judgement
from core.exploration import commands
from core.recording.call_text import call_name, call_sentence
from core.recording.call_view import input_rows, output_rows
from core.recording.path_view import view_path
from graphlocator.cli.value_printer import ValuePrinter
from service.exploring.explorer import start
from service.workspace import Workspace
from tests.runs.shop import run_of
from tests.support import write

SOURCE = """
class Node:
    def __init__(self):
        self.name, self.size, self.me = "n", 3, self


def look(n):
    pass


def front(xs):
    xs.insert(0, "new")


def drop(xs):
    del xs[1]


def ends(xs, ys):
    xs.append(4)
    ys.pop()


def skim(xs):
    pass


def nest(n):
    inner = []
    for _ in range(n):
        inner = [inner]
    return inner


def hold(state):
    pass
"""
SCRIPT = """
import threading
from nodes import *
look(Node()), front([1, 2, 3]), drop([1, 2, 3]), ends([1], [1, 2]), hold(threading.local())
skim("x" * 1_000_000), nest(150)
assert False
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = write(tmp_path_factory.mktemp("nodes"), {"nodes.py": SOURCE})
    evidence = [run_of(SCRIPT, "--deep", "nest", project=project)]
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    return start(workspace, str(project), "look is wrong", evidence=evidence).debug_session.tree.run


def call_of(run, name):
    return next(at for at in range(len(run.calls)) if call_name(run, at) == name)


def printed(run, name, path=""):
    out, at = io.StringIO(), call_of(run, name)
    printer = ValuePrinter(Console(file=out), "ID", run, at)
    if path:
        printer.print_path(view_path(run, at, path))
    else:
        printer.print_call()
    return out.getvalue()


def test_a_reference_back_opens_the_object_that_it_is(run):
    assert "(the same object as n)" in printed(run, "look", "n")
    shown = printed(run, "look", "n.me")
    assert "n.me is the same object as n." in shown
    assert ".size" in shown
    assert "kept" not in shown
    assert "--deep" not in shown + printed(run, "look")
    assert view_path(run, call_of(run, "look"), "n.me.me.size").sides[0].text == "3"


def test_depth_is_not_offered_for_a_function_that_had_it(run):
    with pytest.raises(UserError, match="not kept") as raised:
        printed(run, "nest", "returned" + "[0]" * 140)
    assert "--deep" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "said"), [("front", "inserted 'new' at xs[0]"), ("drop", "removed 2 from xs[1]")]
)
def test_an_item_that_moves_others_is_inserted_or_removed(run, name, said):
    at = call_of(run, name)
    assert call_sentence(run, at).endswith(said)
    assert said in [f"{it.label} {it.text}" for it in output_rows(run, at)]


def test_a_place_at_the_end_of_a_list_is_missing(run):
    texts = {it.text for it in output_rows(run, call_of(run, "ends"))}
    assert {"missing → 4", "2 → missing"} <= texts


def test_no_change_in_a_cut_input_offers_depth_and_says_how_to_run_it(run):
    shown = printed(run, "skim")
    assert "--deep skim" in shown
    assert "same folder and environment" in shown
    assert "questions start again" in shown


def test_an_opaque_value_says_that_it_cannot_be_read(run):
    assert input_rows(run, call_of(run, "hold"))[0].note == "cannot be read"
    shown = printed(run, "hold", "state") + printed(run, "hold")
    assert "It cannot be read." in shown
    assert "--deep" not in shown


def test_confirm_is_not_offered_when_no_function_was_found(call, workspace, tmp_path):
    source = "def inner():\n    return 1\n\n\ndef outer():\n    return inner()\n"
    project = write(tmp_path / "pair", {"pair.py": source})
    evidence = [run_of("from pair import outer\nassert outer() == 2", project=project)]
    explorer = start(workspace, str(project), "outer is wrong", evidence=evidence)
    explorer = explorer.apply(commands.Search())
    run = explorer.debug_session.tree.run
    explorer = explorer.apply(commands.AnswerQuestion(Judgement.WRONG, call_of(run, "outer")))
    explorer = explorer.apply(commands.AnswerQuestion(Judgement.UNSURE, call_of(run, "inner")))
    assert explorer.debug_session.question is None
    assert explorer.cig.evidence.suspects
    assert "graphlocator confirm" not in call("show", explorer.exploration.id)[1]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--skip", "abc"], "'abc' is not a whole number. See"),
        (["--skip", "-1"], "it must be 0 or more, not -1. See"),
        (["--skp"], "'--skip'? See"),
    ],
)
def test_a_mistaken_option_is_told_plainly(call, words, said):
    status, _, err = call("calls", "ID", *words)
    assert status == 2
    assert said in err
