"""A run's own script and tests, and runs that show no failure of the project."""

import json
import sys

import pytest

from graphlocator.trace.launch import RecorderOptions, record
from tests.support import write

FILES = {
    "money.py": "def cents(price):\n    return int(price * 100)\n",
    "repro.py": """
        import sys
        from money import cents

        def check_tea_rounding():
            print(cents(0.29) if sys.argv[1:] else "tea rounding")

        check_tea_rounding()
        """,
    "issue.md": "`check_tea_rounding` in repro.py prints the wrong tea rounding",
}


@pytest.fixture
def locate(tmp_path, monkeypatch, call):
    monkeypatch.chdir(write(tmp_path / "project", FILES))
    return lambda run: call("locate", ".", "--issue", "issue.md", "--run", run, "--json")


def recorded(*words):
    assert record([sys.executable, *words], "run.glrun", RecorderOptions()) == 0
    return "run.glrun"


def test_the_script_is_not_starred_although_the_report_names_it(locate):
    found = json.loads(locate(recorded("repro.py", "call"))[1])
    assert found["answer"]["functions"] == ["money.py::cents"]
    (remark,) = found["runs"][0]["remarks"]
    assert remark.startswith("The command ended normally")


def test_a_run_of_the_script_alone_is_called_that(locate):
    found = json.loads(locate(recorded("repro.py"))[1])
    assert "repro.py" not in found["answer"]["files"]
    assert "none of the project's code, only the script" in found["runs"][0]["remarks"][0]


def test_a_script_that_is_given_as_a_run_gets_the_command_that_records_it(locate):
    status, _, errors = locate("repro.py")
    assert status == 1
    assert "graphlocator trace --output run.glrun -- python repro.py" in errors
