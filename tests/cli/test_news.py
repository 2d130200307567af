"""A command prints what is new and then what to do next, and loads only what it needs."""

import io
import re
import subprocess
import sys

import pytest

from core.exploration import commands
from service.exploring.explorer import start
from tests.runs.shop import run_of
from tests.support import ROOT, write

SOURCE = """
def cents(euros):
    return int(euros * 100)


def postage(weight):
    return 3


def total(euros, weight):
    return cents(euros) + postage(weight)
"""
SCRIPT = "from till import *\nassert total(0.29, 1) == 32\n"


@pytest.fixture
def project(tmp_path_factory):
    return write(tmp_path_factory.getbasetemp() / "news", {"till.py": SOURCE})


@pytest.fixture
def recorded(workspace, project):
    evidence = [run_of(SCRIPT, project=project)]
    explorer = start(workspace, str(project), "`total` is a cent short", evidence=evidence)
    return explorer.apply(commands.Search()).exploration.id


def next_commands(out):
    return re.findall(r"^  graphlocator ([\w-]+) ", out.partition("\nNext\n")[2], re.MULTILINE)


def test_each_edit_prints_its_news_and_show_prints_the_whole(call, project, tmp_path):
    (issue := tmp_path / "issue.txt").write_text("`total` is a cent short")
    located = call("locate", project, "--issue", issue)[1]
    id_ = located.split()[1]
    assert "till.py::total" in located
    assert "All the causes" not in located
    assert next_commands(located)[:2] == ["confirm", "hint"]

    hinted = call("hint", id_, "`postage`")[1]
    assert re.search(r"till.py::postage  ↑", hinted)
    assert f"graphlocator withdraw {id_} H1" in hinted
    assert "The first locations are unchanged." in call("reword", id_, "S1", "It is short.")[1]
    assert f"graphlocator restore {id_} S1" in call("prune", id_, "S1")[1]

    confirmed = call("confirm", id_, "cents")[1]
    assert re.match(r"Step \d+ confirmed that cents must change.\n", confirmed)
    assert "marks the answer" not in confirmed
    assert re.search(r"^\* confirmed  \S+::cents$", call("show", id_)[1], re.MULTILINE)
    assert next_commands(confirmed)[-2:] == ["export", "show"]
    assert re.fullmatch(r"Step \d+ has your note.\n", call("note", id_, "It rounds down.")[1])
    assert "All the causes" in call("show", id_)[1]


def test_with_a_recording_the_next_step_is_the_questions_and_then_to_verify(call, recorded):
    hinted = call("hint", recorded, "`cents`")[1]
    assert next_commands(hinted)[0] == "answer"
    assert "Is that right" not in hinted
    assert "verify" in next_commands(call("confirm", recorded, "cents")[1])


def test_the_prompt_explains_its_keys_once_and_leaves_a_call_on_the_screen(
    call, recorded, monkeypatch
):
    cents = re.search(r"(\d+) (\[\w+\] )?cents\(", call("calls", recorded, "--of", "cents")[1])[1]
    keys = io.StringIO(f"\n{cents}\nw\n")
    keys.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keys)
    first, again, _, inputs, _ = call("answer", recorded)[2].split("\n> ")
    assert "right, wrong or not sure" in first
    assert "right, wrong or not sure" not in again
    assert re.search(r"r, w or n · .* · help$", again)
    assert "Were the inputs of cents good" in inputs
    assert "int(euros * 100)" not in inputs


def test_short_commands_import_only_the_slow_libraries_that_they_need(recorded, project):
    script = """if True:
        import sys
        from graphlocator.cli.main import run

        def print_loaded_by(*commands):
            for words in commands:
                try:
                    run(words)
                except SystemExit as end:
                    assert not end.code, words
            print("loaded", *{name.partition(".")[0] for name in sys.modules}, file=sys.stderr)

        id_, project = sys.argv[1:]
        print_loaded_by(
            ["calls", id_], ["value", id_, "1"], ["answer", id_, "right"], ["index", project]
        )
        print_loaded_by(
            ["withdraw", id_, "A1"], ["answer", id_, "wrong"], ["locate", project, "--issue", "-"]
        )
    """
    done = subprocess.run(
        [sys.executable, "-c", script, recorded, project],
        cwd=ROOT,
        input="`total` is a cent short",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    slow = {"alembic", "jinja2", "litellm", "networkx", "numpy", "pydantic", "rapidfuzz"}
    slow |= {"sqlalchemy", "sqlmodel", "streamlit"}
    loaded = [slow.intersection(it.split()) for it in re.findall(r"(?m)^loaded .*", done.stderr)]
    assert loaded == [{"numpy"}, {"numpy", "networkx"}]  # which holds a new sub-issue's neighbours
