"""The note tells the chain from the failure, and is true for each kind of answer."""

import pytest

from core.evidence.answers import Extent, Judgement
from core.exploration.commands import AddRun, AnswerQuestion, Confirm, Reword, Search
from core.recording.call_text import call_name
from core.recording.differences import Difference
from service.exploring.explorer import start
from service.exports import Format, export, notice
from service.exports.run_findings import _difference
from service.repositories.demos import bundled_demo
from tests.runs.shop import run_of
from tests.support import write

CODE = """
def turn(size):
    size["w"] = squared(3)
    size["tag"] = "<b>`x`</b> *y*"

def squared(n):
    return n * n

def area(size):
    return size["w"] * size["h"]

def count():
    return 1

def doubled(n):
    return 2 * n
"""
SCRIPT = "from box import *\nsize = {'w': 2, 'h': 3}\nturn(size)\nassert area(size) == 6\n"
FOUND = "The answers found a fault in:"


@pytest.fixture
def asking(workspace, tmp_path_factory):
    def started(script=SCRIPT):
        project = write(tmp_path_factory.getbasetemp() / "box", {"box.py": CODE})
        run = run_of(script, project=project)
        return start(workspace, str(project), "`area` is off", evidence=[run]).apply(Search())

    return started


def said(explorer, name, verdict, **more):
    run = explorer.debug_session.tree.run
    call = next(at for at in range(len(run.calls)) if call_name(run, at) == name)
    return explorer.apply(AnswerQuestion(verdict, call, **more))


def note_of(explorer):
    return export(explorer, Format.NOTE)


def test_the_chain_runs_from_the_failure_to_the_origin_of_the_bad_part(asking):
    explorer = said(asking(), "area", Judgement.BAD, path="size['w']")
    note = note_of(explorer.apply(Confirm("squared")))
    parts = [
        "**The failure.** The run failed at `assert area(size) == 6`: got `27`, expected `6`.",
        "1. ``area(",
        "given a bad `size['w']` (observed).",
        "2. `squared` returned 9, so `area` returned 27 (observed).",
    ]
    assert sorted(parts, key=note.index) == parts
    assert "wrong" not in note


def test_a_reworded_call_with_a_bad_input_is_not_called_wrong(asking):
    explorer = said(asking(), "area", Judgement.BAD, path="size['w']")
    explorer = explorer.apply(Reword(explorer.cig.evidence.answers[0].sub_issue, "Too big."))
    markdown = export(explorer.apply(Confirm("area")), Format.MARKDOWN)
    assert "Too big. Recorded, with a bad `size['w']`: ``area(" in markdown


def test_a_value_in_the_chain_stays_text(asking):
    explorer = said(asking(), "area", Judgement.BAD, path="size['tag']").apply(Confirm("turn"))
    assert "`turn` set `size['tag']` to ``'<b>`x`</b> *y*'``, so `area`" in note_of(explorer)


def test_a_guessed_origin_is_called_one(asking):
    explorer = asking("from box import *\nn = count()\nassert doubled(n) == 4\n")
    explorer = said(explorer, "doubled", Judgement.BAD, path="n").apply(Confirm("count"))
    assert "(estimated: this origin is a guess)." in note_of(explorer)
    assert '-->|"estimated: ' in export(explorer, Format.MERMAID)


def test_a_bad_part_that_the_script_wrote_is_left_open(asking):
    note = note_of(said(asking(), "area", Judgement.BAD, path="size['h']"))
    assert "`size['h']` is bad." in note.partition("### Still open")[2]


def test_a_fault_is_found_only_once_its_callees_and_inputs_are_judged(asking):
    explorer = said(asking(), "turn", Judgement.WRONG)
    assert FOUND not in note_of(explorer)
    explorer = said(explorer, "turn", Judgement.CALLEES_RIGHT)
    assert FOUND not in note_of(explorer)
    assert "The answers cleared every recorded call of `squared`." in note_of(explorer)
    unsure = note_of(said(explorer, "turn", Judgement.INPUTS_UNSURE))
    assert FOUND not in unsure
    assert "but it may have been given something bad." in unsure
    found = note_of(said(explorer, "turn", Judgement.INPUTS_GOOD))
    assert f"{FOUND}\n\n- **`turn`**" in found
    assert "its inputs were good, and what it called was right." in found


@pytest.mark.parametrize("extent", [Extent.FUNCTION, Extent.PHASE])
def test_what_is_trusted_is_not_called_cleared(asking, extent):
    explorer = said(asking(), "squared", Judgement.TRUST, extent=extent)
    note = note_of(said(said(explorer, "turn", Judgement.WRONG), "turn", Judgement.INPUTS_GOOD))
    assert "Trusted, and not checked: `squared`" in note
    assert "what it called was right, trusted or ruled out." in note
    assert "cleared" not in note


def test_each_fault_has_its_chain_and_a_symptom_without_one_is_open(workspace):
    demo = bundled_demo("demo:rota")
    run = AddRun("run", demo.failing_run.read_bytes())
    explorer = start(workspace, demo.source, demo.issue, evidence=[run]).apply(Search())
    for name in ("Shift.hours", "covers"):
        for verdict in (Judgement.WRONG, Judgement.INPUTS_GOOD, Judgement.GO_ON):
            explorer = said(explorer, name, verdict)
    note = note_of(explorer)
    assert "### From the failure to `Shift.hours`" in note
    assert "### From the failure to `covers`" in note
    assert "no link from the cause to `Rota.book(" in note
    assert "cause to `who_is_on" not in note


def test_a_note_that_quotes_the_failure_comes_with_the_notice(asking):
    assert "data from the program" in notice(asking(), Format.NOTE)


def test_a_piece_of_a_text_is_not_passed_off_as_the_whole():
    piece = Difference("left[0][18:53]", "' DELETE'", "''")
    assert _difference(piece, "left") == "got `' DELETE'` within `[0]`, expected `''`"
