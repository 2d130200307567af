"""`verify` on the edited code."""

import json
import os
import sys

import pytest

from core.evidence.answers import Judgement
from core.exploration.commands import Search
from graphlocator.debug.pipeline import explore_failure
from graphlocator.debug.runner import Runner
from service.exploring.explorer import resume
from service.exports.note import as_note
from tests.reruns.till import PYTEST, answer, debug, edit, fix, make_till, runs_of
from tests.support import write

TEST = "test_till.py::test_total"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.chdir(project := make_till(tmp_path))
    return project


def test_it_tells_what_each_wrong_call_gives_now(workspace, project, call):
    here = answer(debug(workspace, project)[1], Judgement.WRONG, "cents(price=0.29)")
    id_ = here.exploration.id

    status, _, errors = call("verify", id_)
    assert (status, runs_of(project)) == (2, 1)
    assert "-m pytest" in errors

    status, said, _ = call("verify", id_, "--", *PYTEST)
    assert status == 1
    assert f"✗ {TEST} still fails: assert 78 == 79." in said
    assert "cents(price=0.29) still returned 28." in said
    assert "None of the code that ran has been edited." in said

    fix(project)
    status, printed, _ = call("verify", id_, "--json", "--", *PYTEST)
    it = json.loads(printed)["verification"]
    assert (status, it["result"], it["edited"], it["remarks"]) == (0, "passes", ["till.py"], [])
    assert [(x["text"][:5], x["before"], x["now"]) for x in it["calls"]] == [
        ("cents", "returned 28", "returned 29"),
        ("total", "returned 78", "returned 79"),
    ]
    note = as_note(resume(workspace, id_))
    for part in (TEST, "got `78`, expected `79`", "Reproduce it with", "**Verified.**", "29"):
        assert part in note

    edit(project / "till.py", "cents(price)\n", "round(price * 100)\n")
    edit(project / "test_till.py", '"Bo"', '"BO"')
    status, said, _ = call("verify", id_, "--", *PYTEST)
    assert status == 1
    assert f"{TEST} passes, but test_till.py::test_other fails" in said
    assert "returned 28. That call is no longer made." in said


def test_a_test_that_did_not_run_has_not_passed(workspace, project, call):
    id_ = debug(workspace, project)[1].exploration.id

    def verified(*command):
        status, said, _ = call("verify", id_, "--", *command)
        assert status == 1
        assert "**Not verified.**" in as_note(resume(workspace, id_))
        return said

    assert "deselected or not collected" in verified(*PYTEST, "-k", "other")
    assert "no Python was recorded" in verified("true")
    edit(project / "test_till.py", "def test_total", "@pytest.mark.xfail\ndef test_total")
    assert "deselected or not collected" in verified(*PYTEST)
    edit(project / "test_till.py", "import os\n", "import os, pytest\n")
    assert "still fails, though the test runner lets that pass" in verified(*PYTEST)


def test_a_script_passes_only_if_it_runs_the_project(workspace, project, call):
    write(project, {"main.py": "from till import cents\nassert cents(0.29) == 29"})
    script = (sys.executable, "-B", "main.py")
    id_ = debug(workspace, project, *script)[1].exploration.id

    status, said, _ = call("verify", id_, "--", sys.executable, "-c", "pass")
    assert status == 1
    assert "ran none of the project's code" in said
    fix(project)
    status, said, _ = call("verify", id_, "--", *PYTEST)
    assert (status, "this is another command" in said) == (1, True)
    status, said, _ = call("verify", id_, "--", *script)
    assert status == 0
    assert "cents(price=0.29) returned 28. Now it returned 29." in said


def test_a_script_that_ended_normally_before_too_is_undecided(workspace, project, call):
    write(project, {"main.py": "from till import cents\nprint(cents(0.29))"})
    runner = Runner((sys.executable, "-B", "main.py"), project, dict(os.environ))
    here = explore_failure(workspace, runner, runner.run(), "It prints 28.").explorer
    id_ = answer(here.apply(Search()), Judgement.WRONG, "cents").exploration.id

    status, said, _ = call("verify", id_, "--", *runner.command)
    assert status == 1
    assert said.startswith("? The command ends normally, as it did before")
    assert "gone wrong: 1 unchanged.\n  cents(price=0.29) still returned 28." in said
    note = as_note(resume(workspace, id_))
    assert "**Undecided.**" in note
    assert "Verified" not in note


def test_a_pass_is_undecided_unless_the_code_was_edited_and_the_test_was_not(
    workspace, project, call, monkeypatch
):
    monkeypatch.setenv("NAME", "")
    edit(project / "test_till.py", "== 79", "== 78")
    id_ = debug(workspace, project)[1].exploration.id
    monkeypatch.delenv("NAME")

    def verified():
        status, printed, _ = call("verify", id_, "--json", "--", *PYTEST)
        it = json.loads(printed)["verification"]
        return status, it["result"], it["remarks"][0]

    assert verified()[:2] == (1, "undecided")
    edit(project / "till.py", "name.title()", "name.capitalize()")
    edit(project / "test_till.py", "import os\n", "import os\nimport sys\n")
    assert verified() == (0, "passes", "The test's own file, test_till.py, was edited.")
    edit(project / "test_till.py", "== 78", "> 0")
    assert verified()[:2] == (1, "undecided")
