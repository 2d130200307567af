"""The note, and the other views of a run, say nothing that is not so."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from core.evidence.answers import Judgement
from core.exploration import commands
from service.agents.views import describe_opened_call
from service.exploring.explorer import start
from service.exports import Format, export
from service.workspace import Workspace
from tests.runs.shop import run_of
from tests.sources.support import commit as commit_files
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
    assert f" at {head}:" in note
    assert "The fault is marked at line 9 and lines 20 to 21, last changed in " in note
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
    assert all("(the file had uncommitted edits)" in export(explorer, it) for it in WRITTEN)
    before = note_of(explorer)
    assert "last changed in an edit that was not committed when the code was read." in before
    commit(project)
    assert note_of(explorer) == before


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
    assert note_of(explorer) == note
    write(project, {"other.py": "A = 1\n"})
    assert note_of(explorer.apply(commands.ChangeSource(str(project)))) == note
    assert f" at {faulty}:" in note
    assert "committed" not in note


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


def test_a_step_that_kept_no_head_claims_no_commit(after, project, workspace):
    explorer = after(commands.Confirm(HALF, (33,)))
    with closing(sqlite3.connect(workspace.home / "explorations.sqlite")) as database, database:
        database.execute("UPDATE step SET head = NULL")
    stored = Workspace(workspace.home).explorations.step(explorer.exploration.id, explorer.number)
    note = note_of(replace(explorer, step=stored))
    assert "Confirmed as the cause, in `sums`:" in note
    assert "The fault is marked at line 33.\n" in note


def test_the_commits_are_those_of_the_marked_lines(after, project):
    git(project, "tag", "v1")
    faulty = commit_files(project, {"sums.py": (code := CODE.replace("+= 9", "-= 9"))})
    innocent = commit_files(project, {"sums.py": (code := code.replace("+= 20", "+= 21"))})
    write(project, {"sums.py": "import os\n" + code})
    good = [commands.SetGoodVersion("v1")]
    note = note_of(after(commands.Confirm(LONG, (10,)), evidence=good))
    assert f"marked at line 10, last changed in {faulty[:8]} (“A change”)." in note
    assert "1. `long` changed since v1." in note
    assert innocent[:8] not in note.replace(f" at {innocent[:12]}", "")
    both = note_of(after(commands.Confirm(LONG, (10, 21)), evidence=good))
    assert f"last changed in {faulty[:8]} (“A change”) and {innocent[:8]}" in both


def test_a_list_of_commits_that_is_cut_says_so(after, project, call):
    git(project, "tag", "v1")
    for count in range(1, 5):
        commit_files(project, {"sums.py": CODE.replace("// 2", f"// 2{count}")})
        id_ = after(evidence=[commands.SetGoodVersion("v1")]).exploration.id
        assert ("And more before these." in call("changes", id_, "half")[1]) == (count > 3)


def test_lines_that_are_left_out_of_a_quotation_are_shown_as_such(after):
    note = note_of(after(commands.Confirm(LONG, (9, 13)), evidence=[]))
    assert "  10  x += 10\n   …\n  12  x += 12\n" in note


def test_a_revert_leaves_the_chain_and_the_evidence_as_they_were(workspace, tmp_path):
    folder, tax = tmp_path / "shop", "RATE = 20\n\n\ndef tax_on(x):\n    return x * RATE\n"
    good = commit_files(folder, {"tax.py": tax, "bill.py": "def invoice(): ...\n"})
    faulty = commit_files(folder, {"tax.py": tax.replace("20", "2")})
    explorer = start(
        workspace, str(folder), "Low invoice", evidence=[commands.SetGoodVersion(good)]
    )
    explorer = explorer.apply(commands.Search()).apply(commands.Confirm("RATE"))
    before = note_of(explorer).partition("### From")[2]
    assert f"1. `RATE` changed since {good}, in {faulty[:8]}" in before
    write(folder, {"tax.py": tax})
    fixed = explorer.apply(commands.ChangeSource(str(folder)))
    assert note_of(fixed).partition("### From")[2] == before
    cause = fixed.cig[fixed.cig.mapped["tax.py::RATE"]]
    assert "report" not in cause.text
    assert "1. A typo." in note_of(fixed.apply(commands.Reword(cause.id, "A typo.")))


def test_code_in_a_submodule_is_judged_by_its_own_repository(after, project, tmp_path):
    inner = commit_files(tmp_path / "library", {"lib.py": "def helper():\n    return 1\n"})
    git(
        project, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "ext"
    )
    commit_files(project, {})
    note = note_of(after(commands.Confirm("helper", (2,)), evidence=[]))
    assert f"lines 1 to 2. The fault is marked at line 2, last changed in {inner[:8]}" in note
    write(project, {"ext/lib.py": "def helper():\n    return 2\n"})
    note = note_of(after(commands.Confirm("helper", (2,)), evidence=[]))
    assert f"(the file was not as in {inner[:12]}, at which its submodule was pinned)" in note


def test_the_person_s_words_gain_no_backticks(after):
    words, written = "do_it() and `half` fail", r"do\_it() and `half` fail"
    explorer = after(
        commands.GiveHint(words), commands.Note(words), commands.Confirm(HALF), issue=words
    )
    note = note_of(explorer.apply(commands.Reword(explorer.cig.mapped[HALF], words)))
    assert note.startswith(f"## {written}\n")
    assert f"1. {written}\n" in note
    assert "`do_it" not in note


def test_all_that_the_answers_cleared_is_named_or_counted(after, project):
    calls = "".join(f"def f{n}():\n    return f{n + 1}()\n" for n in range(8))
    write(project, {"sums.py": f"{calls}def f8(): ...\ndef long(x):\n    return f0()\n"})
    note = note_of(after(right(2), commands.Confirm(LONG)))
    assert "every recorded call of `f0`, `f1`, `f2`, `f3`, `f4`, `f5` and 3 more." in note


def test_the_chain_does_not_go_through_what_was_pruned(after):
    explorer = after(commands.AnswerQuestion(Judgement.WRONG, 2), commands.Confirm(HALF))
    assert "Through `long`" in note_of(explorer)
    note = note_of(explorer.apply(commands.Prune(explorer.cig.mapped[LONG])))
    assert "`long`: pruned." in note
    assert "Through" not in note
