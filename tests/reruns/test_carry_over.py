"""Asking a living `debug` for what its recording did not keep."""

import io
import sys
from dataclasses import replace
from threading import Event

import pytest
from rich.console import Console

from core.errors import UserError
from core.evidence.answers import Judgement
from core.exploration import commands
from core.recording.deep_advice import deep_command, deep_offer, split_offer
from graphlocator.cli.prompt import Prompt
from graphlocator.debug.reruns import offer
from service.exports.archive import import_json, json_parts
from service.live_debug import offered_to
from service.rendering.templates import render
from service.workspace import Workspace
from tests.reruns.till import answer, call_of, debug, edit, fix, make_till, runs_of
from tests.support import write

MANY = """
def double(n):
    return 2 * n + (n == 200)

def check(n):
    return n

def table():
    return check(sum([double(n) for n in range(300)]))
"""


def test_answers_and_edits_move_to_the_calls_new_numbers(workspace, tmp_path):
    files = {"many.py": MANY, "main.py": "from many import *\nassert table() == 89700"}
    runner, here = debug(workspace, write(tmp_path / "p", files), sys.executable, "main.py")
    here = answer(answer(here, Judgement.WRONG, "table"), Judgement.BAD, "check", "n")
    here = answer(here, Judgement.RIGHT, "check")
    here = answer(here, Judgement.CALLEES_RIGHT, "table")
    wrong = here.cig.evidence.answers[0].sub_issue
    here = here.apply(commands.Reword(wrong, "The sum is one too high."))
    run = here.debug_session.tree.run
    offered = deep_offer(deep_command(run, call_of(here, "double")))
    assert split_offer(f"Not kept. {offered}") == ("Not kept.", "double")

    live = offer(runner, here)
    key = live.query.partition("=")[2]
    assert offered_to(here, key) is live
    assert offered_to(replace(here, workspace=Workspace(visitor="ann")), key) is None
    assert "main.py</code>)" in render("debug_status", live=live, function="")

    after = live.reruns.keep_more(here, "double", Event())

    assert call_of(after, "double(n=200)") < call_of(after, "check") != call_of(here, "check")
    assert [(it.id, it.verdict, it.call) for it in after.cig.evidence.answers] == [
        ("A1", Judgement.WRONG, call_of(after, "table")),
        ("A2", Judgement.BAD, call_of(after, "check")),
        ("A3", Judgement.RIGHT, call_of(after, "check")),
    ]
    assert after.step.change.summary.startswith(
        "recorded the run again, keeping more of double. “its callees are right” of table was not "
        "carried over: it has callees that you have not seen yet. 3 answers carried over."
    )
    assert not after.debug_session.cleared[call_of(after, "double(n=200)")]
    assert after.cig[wrong].text == "The sum is one too high."
    assert len(after.cig.evidence.runs) == 1
    imported = import_json(workspace, "".join(json_parts(after, is_compact=True)).encode(), "it")
    assert imported.cig.evidence.answers == after.cig.evidence.answers


def test_what_the_rerun_does_not_repeat_is_told_and_never_mixed_in(workspace, tmp_path):
    project = make_till(tmp_path)
    runner, here = debug(workspace, project)
    here = answer(answer(here, Judgement.RIGHT, "label"), Judgement.WRONG, "total")
    reruns = offer(runner, here).reruns

    runner.variables["NAME"] = "cy"
    with pytest.raises(UserError, match="did not repeat that call of label: name was 'ann'"):
        reruns.read_locals(here, call_of(here, "label"), Event())
    here = reruns.keep_more(here, "total", Event())
    lost = "“right” of label was not carried over: that call had other values this time."
    assert f"{lost} 1 answer carried over." in here.step.change.summary
    assert [it.verdict for it in here.cig.evidence.answers] == [Judgement.WRONG]

    fix(project)
    with pytest.raises(UserError, match=r"till\.py has been edited since the recording"):
        reruns.keep_more(here, "cents", Event())
    edit(project / "till.py", "round(", "int(")
    stop = Event()
    stop.set()
    with pytest.raises(UserError, match="stopped"):
        reruns.keep_more(here, "cents", stop)
    assert here.newest == here.number


def test_the_prompt_asks_for_more_and_for_local_variables(workspace, tmp_path, monkeypatch):
    project = make_till(tmp_path)
    runner, here = debug(workspace, project)
    typed = [f"call {call_of(here, 'total')}", "history", "open history", "deep os.system", "deep"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join([*typed, "locals", "quit"])))
    screen = io.StringIO()

    Prompt(Console(file=screen, width=200), here, offer(runner, here)).ask_in_turn()

    before, _, after = screen.getvalue().partition("You recorded the run again")
    assert "To keep more, type deep, which runs the test again." in before
    assert "--deep" not in before
    assert "To keep more" not in after
    assert "↳ paid = 50 → 78 (2 runs)" in after
    assert runs_of(project) == 3
