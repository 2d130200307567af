import re
import subprocess
import sys
from dataclasses import replace

import pytest

from core.errors import UserError
from core.evidence.report.parser import read_report
from core.exploration.steps import title_for
from core.progress import silent
from graphlocator.debug.neighbours import add_neighbours
from graphlocator.debug.pipeline import explore_failure
from graphlocator.debug.runner import Runner
from graphlocator.debug.verify import verify
from graphlocator.trace.launch import RecorderOptions
from service.inputs.issues import clean_issue
from tests.debug.projects import PYTEST, TILL, variables
from tests.support import ROOT, git, write

UNITTEST = [sys.executable, "-m", "unittest"]
CASES = """
    import unittest
    from till.prices import total

    class Totals(unittest.TestCase):
        def test_one(self):
            self.assertEqual(total([100]), 110)

        def test_one_more(self):
            self.assertEqual(total([200]), 220)
"""


@pytest.fixture
def till(tmp_path):
    return write(tmp_path / "project", TILL | {"test_cases.py": CASES, "conftest.py": ""})


def explore(workspace, folder, *line, values=True):
    runner = Runner(line, folder, variables(), RecorderOptions(values=values))
    return explore_failure(workspace, runner, runner.run())


def test_from_a_subfolder_the_source_is_the_checkout(till, workspace):
    write(till, {"pytest.ini": ""})
    git(till, "init")
    failed = explore(workspace, till / "tests", *PYTEST, "--rootdir", "..", ".")
    assert failed.explorer.snapshot.source == str(till)
    runner, remark = failed.narrowed()
    assert (runner.command, runner.test) == (
        failed.runner.command,
        "tests/test_prices.py::test_total",
    )
    assert not remark


@pytest.mark.parametrize(
    "names", [[], ["test_cases"], ["test_cases.Totals.test_one", "test_cases.Totals.test_one_more"]]
)
def test_unittest_is_narrowed_to_its_first_failure(till, workspace, names):
    failed = explore(workspace, till, *UNITTEST, *names)
    assert failed.explorer.exploration.title == "test_one: 101 != 110"
    assert "Ran 1 test " in failed.narrowed()[0].run(record=False).output
    other = replace(failed.runner, is_repeat=True, test=failed.tests[1])
    assert "202 != 220" in other.run(record=False).output


def test_a_test_that_needs_an_earlier_one_is_not_narrowed(till, workspace):
    tests = """
        from till.prices import total
        PRICES = []
        def test_fills(): PRICES.append(1)
        def test_reads(): assert total(PRICES) == 0
    """
    write(till, {"test_order.py": tests})
    runner, remark = explore(workspace, till, *PYTEST, "test_order.py").narrowed()
    assert "passed when run alone" in remark
    assert runner.run(record=False).status == 1


def test_a_repeat_keeps_the_command_and_the_reports_and_runs_one_test(till, workspace):
    option = "def pytest_addoption(parser): parser.addoption('--report')"
    write(till, {"conftest.py": option, "report.txt": ""})
    line = [*PYTEST[:4], "--lf", "tests", "--junitxml=r.xml", "--log-file=r.log"]
    failed = explore(workspace, till, *line, "--report", "report.txt")
    reports = [till / "r.xml", till / "r.log", *till.glob(".pytest_cache/v/cache/*")]
    before = [it.stat().st_mtime_ns for it in reports]
    runner, _ = failed.narrowed()
    assert (runner.command, runner.test) == (failed.runner.command, failed.tests[0])
    assert [it.stat().st_mtime_ns for it in reports] == before


def test_the_output_in_the_issue_is_masked_as_the_recording_is_and_then_cut(till, workspace):
    program = """
        def log_in(password): print("." * 190, password)
        log_in("Zq8" + "vLm31xKp0")
    """
    write(till, {"app.py": program})
    failed = explore(workspace, till, "sh", "-c", f"'{sys.executable}' app.py; exit 1")
    assert ". <masked>" in failed.explorer.exploration.issue
    assert "Zq8vLm" not in failed.explorer.exploration.issue


def test_without_values_a_case_is_repeated_but_no_parameter_is_kept(till, workspace):
    tests = """
        import pytest
        from till.prices import with_tax

        @pytest.mark.parametrize("cents", [700, 0], ids=["jane", "john"])
        def test_tax(cents): assert with_tax(cents) == cents
    """
    write(till, {"alone/test_tax.py": tests})
    case = "alone/test_tax.py::test_tax[jane]"
    failed = explore(workspace, till, *PYTEST, case, values=False)
    runner, _ = failed.narrowed()
    assert runner.test == case
    here = verify(runner, add_neighbours(runner, failed.explorer, silent))
    assert here.loaded_evidence.passing[0].passed_tests == ["alone/test_tax.py::test_tax"]
    assert "still fails" in repr(here.cig.evidence.verification)
    assert "jane" not in repr(here.cig.evidence.verification) + here.exploration.issue


def test_the_issues_own_words_name_no_code(till, workspace):
    write(till, {"run.py": "from till.prices import label\nlabel('tea')"})
    report = read_report(
        explore(workspace, till, sys.executable, "run.py").explorer.exploration.issue
    )
    assert [(it.path, it.line) for it in report.traces[0]] == [
        ("till/prices.py", 10),
        ("run.py", 2),
    ]
    assert not re.findall(r"(?i)\b(line|file|code|call|module|traceback)\b", report.gist)


def test_ctrl_c_while_the_recorder_starts_shows_no_traceback(tmp_path):
    interrupts = "raise KeyboardInterrupt"
    boot = ROOT / "graphlocator/trace/python/boot/sitecustomize.py"
    write(tmp_path, {"boot/sitecustomize.py": boot.read_text(), "startup.py": interrupts})
    env = variables(PYTHONPATH=str(tmp_path / "boot"), GRAPHLOCATOR_TRACE=str(tmp_path))
    done = subprocess.run([sys.executable, "-c", ""], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


def test_neighbours_that_ran_edited_code_are_left_out(till, workspace):
    failed = explore(workspace, till, *PYTEST, "tests/test_prices.py::test_total")
    prices = till / "till/prices.py"
    prices.write_text(f"# A new line\n{prices.read_text()}")
    with pytest.raises(UserError, match=r"till/prices\.py has been edited"):
        add_neighbours(failed.runner, failed.explorer, silent)
    assert failed.explorer.newest == failed.explorer.number


def test_the_issue_has_the_failing_case_alone_and_no_secret(till, workspace, monkeypatch):
    tests = """
        import os, pytest
        from till.prices import with_tax

        class TestTax:
            @pytest.mark.parametrize("cents", [0, 700, 1])
            def test_tenth(self, cents):
                note = '''
        at the margin'''
                assert with_tax(cents) == cents * 11 // 10, os.environ["API_TOKEN"]
                later = "never ran"
    """
    write(till, {"test_tax.py": tests})
    token = "q8Zr2LmX0vT5nB7kW3yH"
    monkeypatch.setenv("API_TOKEN", token)
    issue = explore(workspace, till, *PYTEST, "test_tax.py").explorer.exploration.issue
    assert issue.startswith("test_tenth: 707 != 770\n")
    for said in ("cents = 700", "def test_tenth", "Expected:\n```\n770\n```"):
        assert said in issue
    for unsaid in ("parametrize", "never ran", "where 707", token):
        assert unsaid not in issue


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ([*PYTEST, "tests"], "test_total: assert 303 == 330"),
        ([*PYTEST, "tests", "-vv", "--color=yes"], "test_total: assert 303 == 330"),
        ([*PYTEST, "tests", "--tb=no"], "test_total: assert 303 == 330"),
        (UNITTEST, "test_one: AssertionError: 101 != 110"),
    ],
)
def test_pasted_test_output_goes_by_its_first_failure(till, line, title):
    done = subprocess.run(line, cwd=till, env=variables(), capture_output=True, text=True)
    assert title_for(clean_issue(done.stdout + done.stderr)) == title


def test_a_report_that_only_quotes_test_output_keeps_its_title():
    assert title_for("Totals are low\n\nFAILED tests/test_a.py::test_b - no") == "Totals are low"
