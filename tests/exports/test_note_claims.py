"""The note, and the other views of a run, say nothing that is not so."""

import json

import pytest

from core.evidence.answers import Judgement
from core.exploration import commands
from service.agents.views import describe_opened_call
from service.exploring.explorer import start
from service.exports import Format, export
from tests.runs.shop import run_of
from tests.support import git, write

BODY = "".join(f"    x += {n}\n" for n in range(2, 30))
CODE = f"""def long(x):
{BODY}    return half(x) + half(1) + one()

def half(x):
    return x // 2

def one():
    return 1
"""
SCRIPT = "import sums\nassert sums.long(1) == 0"
LONG, HALF = "sums.py::long", "sums.py::half"
WRITTEN = (Format.NOTE, Format.MARKDOWN)


@pytest.fixture
def project(tmp_path):
    folder = write(tmp_path / "sums", {"sums.py": CODE})
    git(folder, "init")
    commit(folder)
    return folder


def commit(folder):
    git(folder, "add", "sums.py")
    git(folder, "commit", "-m", "Work")
    return git(folder, "rev-parse", "HEAD")[:12]


@pytest.fixture
def after(workspace, project):
    def applied(*edits, issue="`long` is off", evidence=None):
        evidence = [run_of(SCRIPT, project=project)] if evidence is None else evidence
        explorer = start(workspace, str(project), issue, evidence=evidence)
        for command in (commands.Search(), *edits):
            explorer = explorer.apply(command)
        return explorer

    return applied


def note_of(explorer):
    return export(explorer, Format.NOTE)


def right(call):
    return commands.AnswerQuestion(Judgement.RIGHT, call)


@pytest.mark.parametrize("calls", [[2], [2, 3], [1]])
def test_a_confirmed_function_is_not_ruled_out_by_its_right_calls(after, calls):
    assert "Ruled out" not in note_of(after(*map(right, calls), commands.Confirm(HALF)))


def test_only_a_function_whose_calls_are_all_right_is_ruled_out(after):
    note = note_of(after(right(2), right(4), commands.Confirm(LONG)))
    assert note.endswith("### Ruled out\n- The answers cleared every recorded call of `one`.\n")


def test_a_namesake_of_the_cause_is_ruled_out_by_its_id(after, project):
    write(project, {"other.py": "def half(x):\n    return x / 2\n"})
    note = note_of(after(commands.NotHere("other.py::half"), commands.Confirm(HALF)))
    assert "The fault is not in `other.py::half`." in note


def test_without_marks_no_part_of_a_long_function_is_quoted(after):
    note = note_of(after(commands.Confirm(LONG)))
    assert "No line is marked." in note
    assert "```" not in note


def test_marked_lines_are_quoted_with_the_commit(after, project, call):
    explorer = after()
    id_, head = explorer.exploration.id, git(project, "rev-parse", "HEAD")[:12]
    assert call("confirm", id_, "long", "--lines", "9, 20-21")[0] == 0
    note = call("export", id_, "--format", "note")[1]
    assert f" at {head} (HEAD):" in note
    assert "The fault is marked at line 9 and lines 20 to 21." in note
    quoted = [line for line in note.splitlines() if line.startswith(">")]
    assert quoted == [">  9  x += 9", "> 20  x += 20", "> 21  x += 21"]
    assert "uncommitted" not in note
    assert "marked at line 9 and" in call("export", id_, "--format", "markdown")[1]


@pytest.mark.parametrize(("lines", "status"), [("", 2), ("9-3", 2), ("a", 2), ("0", 1), ("33", 1)])
def test_lines_that_are_not_the_codes_are_refused(after, call, lines, status):
    explorer = after(evidence=[])
    assert call("confirm", explorer.exploration.id, "long", "--lines", lines)[0] == status
    assert explorer.newest == explorer.number


def test_lines_of_a_notebook_count_in_their_cell(workspace, tmp_path, call):
    cells = [{"cell_type": "code", "source": it} for it in ("a = 1\nb = 2", "def f():\n  return a")]
    book = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4})
    explorer = start(workspace, str(write(tmp_path / "books", {"a.ipynb": book})), "`f` is off")
    id_ = explorer.apply(commands.Search()).exploration.id
    call("confirm", id_, "f", "--lines", "2")
    assert "> 2:2    return a" in call("export", id_, "--format", "note")[1]


def test_uncommitted_edits_are_named(after, project):
    write(project, {"sums.py": CODE.replace("// 2", "// 3")})
    explorer = after(commands.Confirm(HALF, (33,)))
    assert all("(the file has uncommitted edits)" in export(explorer, it) for it in WRITTEN)
    commit(project)
    assert "uncommitted" not in note_of(explorer)


def test_an_edit_that_was_reverted_is_not_told_as_one(after, project):
    explorer = after(commands.Confirm(HALF, (33,)))
    write(project, {"sums.py": CODE.replace("// 2", "/ 2")})
    explorer = explorer.apply(commands.ChangeSource(str(project)))
    assert "The marks in half are dropped" in explorer.step.change.summary
    write(project, {"sums.py": CODE})
    explorer = explorer.apply(commands.ChangeSource(str(project)))
    assert "> 33      return x // 2" in note_of(explorer)
    assert not any("edited since" in export(explorer, it) for it in WRITTEN)


@pytest.mark.parametrize("fix", [("// 2", "/ 2"), ("half", "halve")])
def test_a_fix_is_not_quoted_as_the_fault(after, project, fix):
    faulty = git(project, "rev-parse", "HEAD")[:12]
    explorer = after(commands.Confirm(HALF, (33,)))
    write(project, {"sums.py": "import os\n" + CODE.replace(*fix)})
    explorer = explorer.apply(commands.ChangeSource(str(project)))
    note = note_of(explorer)
    assert "> 33      return x // 2" in note
    assert all("It has been edited since" in export(explorer, it) for it in WRITTEN)
    commit(project)
    assert f"the file as it was in {faulty}" in note_of(explorer)


def test_a_reworded_cause_keeps_its_recorded_call(after):
    explorer = after(
        commands.AnswerQuestion(Judgement.WRONG, 2), *map(commands.Confirm, ("one", LONG, HALF))
    )
    explorer = explorer.apply(commands.Reword(explorer.cig.mapped[HALF], "It rounds down."))
    said = "It rounds down. Recorded, and judged wrong: `half(x=435) returned 217`."
    assert all(said in export(explorer, it) for it in WRITTEN)


def test_a_turned_hint_shows_its_present_sense(after):
    explorer = after(commands.GiveHint("not `half`"), commands.TurnHint("H1"))
    said = "Hint, since turned round: “not `half`” Read as for half."
    assert all(said in export(explorer, it) for it in WRITTEN)
    back = explorer.apply(commands.TurnHint("H1"))
    assert "Hint: “not `half`” Read as against half." in note_of(back)


def test_a_note_stands_by_the_subject_of_its_step(after):
    explorer = after(commands.Add("one", "A guess."))
    guess = explorer.step.change.subject
    for command in (
        commands.Prune(guess),
        commands.Note("It is constant."),
        commands.NotHere(HALF),
        commands.Note("Floors are meant."),
        commands.Confirm(LONG),
    ):
        explorer = explorer.apply(command)
    note = note_of(explorer)
    assert (
        "- `one`: pruned. It is constant.\n- The fault is not in `half`. Floors are meant." in note
    )
    assert "### Notes" not in note
    said = f"which pruned {guess} (`one`): It is constant."
    assert said in export(explorer, Format.MARKDOWN)
    assert said in note_of(explorer.apply(commands.Restore(guess)))


def test_the_warning_about_unread_code_is_carried(after, project):
    write(project, {"_fast.pyx": "def f(): pass\n"})
    trace = 'Traceback (most recent call last):\n  File "_fast.pyx", line 1, in f\nKeyError: 1'
    explorer = after(issue=trace, evidence=[])
    for text in (export(explorer, it) for it in WRITTEN):
        (caution,) = (line for line in text.splitlines() if line.startswith("> **Caution.**"))
        assert "_fast.pyx" in caution


def test_a_run_of_other_code_says_so_everywhere_and_marks_no_lines(after, project, call):
    run = run_of(SCRIPT, project=project)
    write(project, {"sums.py": CODE.replace("    x += 2\n", "    if not x:\n        return 0\n")})
    explorer = after(evidence=[run])
    id_, said = explorer.exploration.id, "sums.py differs from the code that ran."
    for format_ in (*WRITTEN, Format.HTML):
        assert said in export(explorer, format_)
    for arguments in (("show", id_, "--json"), ("calls", id_), ("answer", id_, "unsure")):
        assert said in call(*arguments)[1]
    (kept,) = explorer.loaded_evidence.failing
    assert kept.lines_in(kept.vertices[LONG]) == kept.calls[1].lines == []


def test_recorded_lines_are_not_those_of_newer_code(after, project):
    explorer = after()
    (run,) = explorer.loaded_evidence.failing
    assert run.lines_in(explorer.cig.vertices[LONG])
    assert run.remarks_at(explorer.rdfs().catalogue.digests) == ()
    write(project, {"sums.py": "import os\n" + CODE})
    moved = explorer.apply(commands.ChangeSource(str(project)))
    assert run.lines_in(moved.cig.vertices[LONG]) == []
    said = ("sums.py has changed since this run was added.",)
    assert run.remarks_at(moved.rdfs().catalogue.digests) == said


def test_going_on_with_newer_code_is_said_in_every_view_until_it_is_undone(after, project, call):
    explorer, said = after(), "sums.py has changed since this run was added."
    write(project, {"sums.py": "import os\n" + CODE})
    moved = explorer.apply(commands.ChangeSource(str(project)))
    id_ = moved.exploration.id
    views = [export(moved, it) for it in (*WRITTEN, Format.HTML)]
    views += [call(*it)[1] for it in (("show", id_, "--json"), ("calls", id_))]
    views += [moved.step.change.summary, describe_opened_call(moved.debug_session, None, 0)]
    assert all(said in view for view in views)
    write(project, {"sums.py": CODE})
    assert "Caution" not in note_of(moved.apply(commands.ChangeSource(str(project))))
