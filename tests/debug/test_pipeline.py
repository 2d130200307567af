import subprocess
import sys

import pytest

from core.exploration.steps import title_for
from graphlocator.debug.pipeline import explore_failure
from graphlocator.debug.runner import Runner
from service.inputs.issues import clean_issue
from tests.debug.projects import PYTEST, TILL, variables
from tests.support import git, write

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


def explore(workspace, folder, *line):
    runner = Runner(line, folder, variables())
    return explore_failure(workspace, runner, runner.run())


def test_from_a_subfolder_the_source_is_the_checkout(till, workspace):
    write(till, {"pytest.ini": ""})
    git(till, "init")
    failed = explore(workspace, till / "tests", *PYTEST, "--rootdir", "..", ".")
    assert failed.explorer.snapshot.source == str(till)
    runner, remark = failed.narrowed()
    assert runner.command == (*PYTEST, "--rootdir", "..", "test_prices.py::test_total")
    assert not remark


@pytest.mark.parametrize(
    "names", [[], ["test_cases"], ["test_cases.Totals.test_one", "test_cases.Totals.test_one_more"]]
)
def test_unittest_is_narrowed_to_its_first_failure(till, workspace, names):
    failed = explore(workspace, till, *UNITTEST, *names)
    assert failed.explorer.exploration.title == "test_one: 101 != 110"
    assert "Ran 1 test " in failed.narrowed()[0].run(record=False).output
    assert "202 != 220" in failed.runner_for(failed.tests[1]).run(record=False).output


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
    for said in ("cents = 700", "def test_tenth", "### Expected\n\n```\n770\n```"):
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
