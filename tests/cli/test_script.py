"""`locate` offers a report's code, and `script` prints or saves it."""

import json
import re
import shlex
import sys

import pytest

from core.errors import UserError
from service.exploring.reproduction import save_script
from service.workspace import Workspace
from tests.evidence.test_reproduction import PROJECT, SESSION
from tests.support import write


@pytest.fixture
def folder(tmp_path, monkeypatch):
    report = SESSION.replace(">>> box", ">>> open('ran', 'w').close()\n>>> box")
    files = {path.removeprefix("src/"): text for path, text in PROJECT.items()}
    monkeypatch.chdir(write(tmp_path / "project", files | {"issue.md": report}))
    return tmp_path / "project"


def test_the_offered_commands_lead_from_the_report_to_a_question(folder, call):
    *_, offer, save, debug = call("locate", ".", "--issue", "issue.md")[1].splitlines()
    assert "stranger's" in offer
    printed = call(*shlex.split(save)[1:3])[1]
    assert debug.strip() in call(*shlex.split(save)[1:])[1]
    assert (folder / "reproduce.py").read_text() == printed
    assert "from geo import Box, area" in printed
    assert not (folder / "ran").exists()

    words = [sys.executable if it == "python" else it for it in shlex.split(debug)[2:]]
    status, out, err = call("debug", "--json", *words)
    assert status == 0, err
    assert "geo/shapes/box.py::area" in json.dumps(json.loads(out)["locations"])


@pytest.mark.parametrize("taken", ["mine.py", "mine.md"])
def test_saving_overwrites_nothing_and_leaves_nothing_half_done(folder, call, document, taken):
    id_ = document("locate", ".", "--issue", "issue.md")["exploration"]
    (folder / taken).write_text("mine")
    status, _, err = call("script", id_, "--output", "mine.py")
    assert (status, err.startswith(f"{taken} exists already")) == (1, True)
    assert {it.name: it.read_text() for it in folder.glob("mine.*")} == {taken: "mine"}


def test_a_report_without_code_gets_no_offer(folder, call):
    (folder / "issue.md").write_text("The area of a Box is wrong")
    out = call("locate", ".", "--issue", "issue.md")[1]
    assert "graphlocator script" not in out
    status, _, err = call("script", re.search(r"Exploration (\w+)", out)[1])
    assert (status, "no Python code" in err) == (1, True)


def test_a_visitor_saves_nothing_on_the_server(home, tmp_path):
    with pytest.raises(UserError, match="only the host"):
        save_script(Workspace(home, "visitor"), tmp_path / "a.py", "", "")
    assert not (tmp_path / "a.py").exists()
