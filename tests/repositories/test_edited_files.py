"""Files of the explored folder are edited, and the exploration goes on with the new code."""

import os
import shutil

import pytest

from core.evidence.answers import Judgement
from core.exploration import commands
from service.exploring.explorer import start
from service.exploring.locations import explained_locations
from service.exploring.stored_code import code_of
from service.exports import Format, export
from service.repositories import folder_watcher
from service.repositories.folder_watcher import FileChanges
from tests.runs.shop import run_of
from tests.support import ISSUE, SHARE, TOTAL, finished, git

MONEY, INVOICES = "bookshop/money.py", "bookshop/invoices.py"


def add_line(shop, path, function, line):
    lines = (shop / path).read_text().splitlines(keepends=True)
    at = next(at for at, it in enumerate(lines) if it.startswith(f"def {function}("))
    (shop / path).write_text("".join([*lines[: at + 1], f"    {line}\n", *lines[at + 1 :]]))


@pytest.fixture
def checkout(shop):
    git(shop, "init", "-q")
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Work")
    return shop


@pytest.fixture
def regressed(workspace, checkout):
    add_line(checkout, MONEY, "share_of", "assert True")
    good = [commands.SetGoodVersion("HEAD")]
    return finished(start(workspace, str(checkout), ISSUE, evidence=good))


def test_edited_added_and_deleted_files_are_named(searched, shop):
    assert searched.watcher.look() is None
    add_line(shop, MONEY, "share_of", "assert True")
    (shop / "extra").mkdir()
    (shop / "extra/tax.py").write_text("RATE = 2\n")
    (shop / "bookshop/shipping.py").unlink()
    assert searched.watcher.look() == FileChanges(
        (MONEY,), ("extra/tax.py",), ("bookshop/shipping.py",)
    )
    assert searched.apply(commands.ChangeSource(str(shop))).watcher.look() is None


def test_only_a_change_of_the_code_counts(workspace, checkout):
    (checkout / ".gitignore").write_text("build/\n")
    watcher, file = start(workspace, str(checkout), ISSUE).watcher, checkout / MONEY
    text, status = file.read_text(), file.stat()
    (checkout / "build").mkdir()
    (checkout / "build/made.py").write_text("X = 1\n")
    (checkout / "notes.txt").write_text("A hunch")
    assert watcher.look() is None
    file.write_text(text.replace("def share_of", "def share_to"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert watcher.look() == FileChanges((MONEY,))
    file.write_text(text)
    assert watcher.look() is None


def test_files_that_were_not_touched_are_not_read_again(searched, monkeypatch):
    searched.watcher.look()
    monkeypatch.delattr(folder_watcher, "read_code")
    assert searched.watcher.look() is None


def test_a_pinned_revision_and_a_folder_that_is_gone_offer_nothing(workspace, checkout):
    pinned, live = (start(workspace, str(checkout), ISSUE, rev=rev) for rev in ("HEAD", None))
    add_line(checkout, MONEY, "share_of", "assert True")
    assert (pinned.watcher.look(), live.watcher.look()) == (None, FileChanges((MONEY,)))
    shutil.rmtree(checkout)
    assert live.watcher.look() is None


@pytest.mark.parametrize("command", ["show", "step"])
def test_the_command_line_says_so(searched, shop, call, command):
    id_ = searched.exploration.id
    assert "older code" not in call(command, id_)[2]
    add_line(shop, MONEY, "share_of", "assert True")
    said = call(command, id_, "--json")[2]
    assert f"{MONEY} was edited. `graphlocator step {id_} --source {shop}`" in said
    assert "older code" not in call("step", id_, "--source", shop)[2]


def test_the_changes_are_compared_again_with_the_same_commit(regressed, checkout):
    good = git(checkout, "rev-parse", "HEAD")
    said = " ".join(regressed.cig[regressed.cig.mapped[SHARE]].evidence)
    assert f"changed since {good[:8]}" in said
    git(checkout, "checkout", MONEY)
    add_line(checkout, INVOICES, "invoice_total", "assert order")
    git(checkout, "commit", "-qam", "Check the order")

    moved = regressed.apply(commands.ChangeSource(str(checkout)))
    changes = moved.loaded_evidence.changes
    assert (changes.commit, list(changes.by_vertex)) == (good, [TOTAL])
    reasons = {it.id: it.reason for it in explained_locations(moved)}
    assert "Check the order" in reasons[TOTAL]
    assert "has not changed since" in reasons[SHARE]
    assert moved.step.ranking.functions[0].id == TOTAL


def test_the_good_version_outlives_a_stash_that_an_agent_follows(regressed, checkout):
    follow = commands.ChangeSource(str(checkout), author="agent: test")
    good = git(checkout, "rev-parse", "HEAD")[:8]
    git(checkout, "stash")
    moved = regressed.apply(follow)
    assert f"It worked in `{good}`, and 0 definitions changed since." in export(moved, Format.NOTE)
    for it in explained_locations(moved):
        is_test = it.path.startswith("tests/")
        assert ("not compared" if is_test else "has not changed since") in it.reason
    git(checkout, "stash", "pop")
    back = moved.apply(follow)
    assert list(back.loaded_evidence.changes.by_vertex) == [SHARE]
    assert f"It worked in `{good}`, and 1 definition changed since." in export(back, Format.NOTE)


def test_all_the_code_and_the_lines_that_are_named_are_the_new_ones(searched, shop, workspace):
    before = searched.apply(commands.Expand()).apply(commands.Confirm(TOTAL))
    for file in shop.rglob("*.py"):
        file.write_text("\n" * 100 + file.read_text())
    moved = before.apply(commands.ChangeSource(str(shop)))
    assert all(
        code_of(moved, it)[0][0] > 100 for it in moved.cig.vertices.values() if "::" in it.id
    )
    anew = start(workspace, str(shop), ISSUE).apply(commands.Search()).apply(commands.Expand())
    texts = [[x.text for x in it.cig.sub_issues] for it in (before, moved, anew)]
    assert texts[0] != texts[1] == texts[2]


def test_the_questions_and_their_answers_go_on_with_the_new_code(searched, shop):
    asked = searched.apply(run_of()).apply(commands.AnswerQuestion(Judgement.WRONG))
    add_line(shop, MONEY, "share_of", "assert True")
    moved = asked.apply(commands.ChangeSource(str(shop)))
    assert moved.debug_session.question == asked.debug_session.question
    wrong = asked.cig.evidence.answers[0].sub_issue
    assert moved.cig[wrong].text == asked.cig[wrong].text
    further = moved.apply(commands.AnswerQuestion(Judgement.WRONG)).apply(
        commands.AnswerQuestion(Judgement.WRONG)
    )
    assert SHARE in further.cig.mapped
    for here in (moved, further):
        ranked = next(it for it in here.step.ranking.functions if it.id == SHARE)
        assert "assert True" in str(code_of(here, ranked.vertex))
        assert here.cig.vertices[SHARE] == ranked.vertex
