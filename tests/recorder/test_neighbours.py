"""Which tests a runner is made to run in place of the failing one, and what is kept of them."""

import os

import pytest

from core.recording.format import read_recording
from graphlocator.debug.neighbours import record_neighbours
from graphlocator.debug.runner import Runner
from tests.support import write

MONEY = """
    def cents(x):
        if x < 0:
            return 0
        return int(x * 100)
    """
PYTEST = {
    "money.py": MONEY,
    "pytest.ini": "[pytest]\npythonpath = .\nmarkers = slow\n",
    "tests/conftest.py": "collect_ignore = ['test_ignored.py']",
    "tests/test_money.py": """
        import pytest
        from money import cents

        def test_first():
            assert cents(-1) == 0

        def test_also_fails():
            assert cents(0.57) == 57

        @pytest.mark.slow
        def test_slow():
            pass

        class TestCents:
            def test_whole(self):
                assert cents(1) == 100

            @pytest.mark.parametrize("x", [0.29, 2], ids=["a::b [é] -k", "two"])
            def test_odd(self, x):
                assert cents(x) == round(x * 100)
        """,
    "tests/test_beside.py": "from money import cents\ndef test_beside(): assert cents(-2) == 0",
    "tests/test_broken.py": "import nothing_of_that_name",
    "tests/test_ignored.py": "def test_ignored(): pass",
    "tests/deeper/test_deeper.py": "def test_deeper(): pass",
}
FAILING = "tests/test_money.py::TestCents::test_odd[a::b [\\xe9] -k]"
NEAREST_FIRST = ["test_odd[two]", "test_whole", "test_first", "test_slow", "test_beside"]
CASES = """
    from {} import TestCase
    from money import cents

    class Before(TestCase):
        def test_negative(self):
            self.assertEqual(cents(-1), 0)

    class Cents(TestCase):
        def test_also_fails(self):
            self.assertEqual(cents(0.57), 57)
        def test_fails(self):
            self.assertEqual(cents(0.29), 29)
        def test_whole(self):
            self.assertEqual(cents(1), 100)
    """
UNITTEST = {
    "money.py": MONEY,
    "tests/__init__.py": "",
    "tests/test_money.py": CASES.format("unittest"),
    "tests/test_broken.py": "import nothing_of_that_name",
    "tests/test_beside.py": "import unittest\nclass B(unittest.TestCase):\n def test_beside(_): 1",
}
UNITTEST_ID = "tests.test_money.Cents.test_fails"


def runner_of(project, files, *arguments, within=".", **variables):
    write(project.folder, files)
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | variables
    return Runner((project.python, *arguments), project.folder / within, variables)


def neighbours(runner, test, known=(), **budget):
    content = record_neighbours(runner, test, list(known), **budget)
    return content and read_recording(content, "neighbours")


def names(recording, separator="::"):
    return [it.id.rpartition(separator)[2] for it in recording.tests]


def money_lines(recording):
    (file,) = (at for at, it in enumerate(recording.files) if it.path.endswith("/money.py"))
    return [it.lines.get(file) for it in recording.tests]


def files_in(folder):
    files = (it for it in folder.rglob("*") if it.is_file() and "__pycache__" not in it.parts)
    return {it: it.read_bytes() for it in files}


def test_each_passed_neighbour_has_its_own_lines_and_the_nearest_come_first(project):
    found = neighbours(
        runner_of(project, PYTEST, "-m", "pytest", FAILING.partition("[")[0]), FAILING
    )
    assert names(found) == NEAREST_FIRST
    assert money_lines(found) == [[2, 4], [2, 4], [2, 3], None, [2, 3]]
    assert found.calls == []
    assert found.limits == ["Left out: 1 neighbour that failed or did not end."]


def test_the_persons_options_choose_no_tests_and_their_files_stay_as_they_are(project):
    project.needs("import xdist, pytest_cov")
    options = "-p xdist -n 2 -p pytest_cov --cov=money --junitxml=out.xml --log-file=out.log -x"
    command = ("-m", "pytest", "--lf", "-k", "test_odd", "tests/test_money.py")
    runner = runner_of(project, PYTEST, *command, PYTEST_ADDOPTS=options)
    assert runner.run(record=False).status != 0
    before = files_in(project.folder)
    assert {"lastfailed", "out.xml", "out.log"} <= {it.name for it in before}
    assert names(neighbours(runner, FAILING)) == NEAREST_FIRST
    assert files_in(project.folder) == before


@pytest.mark.parametrize("project", ["3.13"], indirect=True)
class TestChoice:
    @pytest.mark.parametrize("option", ["-m", "-k"])
    def test_what_the_person_ruled_out_is_not_run(self, project, option):
        found = neighbours(runner_of(project, PYTEST, "-m", "pytest", option, "not slow"), FAILING)
        assert names(found) == [it for it in NEAREST_FIRST if it != "test_slow"]

    def test_what_has_passed_already_is_not_run_again(self, project):
        runner = runner_of(project, PYTEST, "-m", "pytest")
        found = neighbours(runner, FAILING, ["tests/test_money.py::test_first"])
        assert names(found) == [it for it in NEAREST_FIRST if it != "test_first"]

    @pytest.mark.parametrize("options", [[], ["--rootdir", "deeper"]], ids=["above", "aside"])
    def test_the_root_folder_may_be_elsewhere(self, project, options):
        command = ("-m", "pytest", *options, "test_money.py::TestCents")
        runner = runner_of(project, PYTEST, *command, within="tests", PYTHONPATH="..")
        tests = read_recording(runner.run().recording, "run").tests
        failed = next(it.id for it in tests if it.outcome == "failed")
        assert names(neighbours(runner, failed))[:4] == NEAREST_FIRST[:4]

    def test_none_starts_once_the_time_is_over(self, project):
        slow = "import time\ndef test_a(): time.sleep(0.6)\ndef test_b(): pass\ndef test_c(): 1 / 0"
        runner = runner_of(project, {"test_it.py": slow}, "-m", "pytest")
        assert names(neighbours(runner, "test_it.py::test_c", seconds=0.5)) == ["test_a"]

    def test_nothing_is_kept_where_none_passes(self, project):
        runner = runner_of(project, {"test_it.py": "def test_a(): 1 / 0"}, "-m", "pytest")
        assert neighbours(runner, "test_it.py::test_a") is None


@pytest.mark.parametrize("signal", ["SIGTERM", "SIGKILL"])
def test_those_that_finished_count_when_the_run_is_ended(project, signal):
    tests = f"""
        import os, signal
        def test_a(): pass
        def test_b(): os.kill(os.getpid(), signal.{signal})
        def test_c(): 1 / 0
        """
    runner = runner_of(project, {"test_it.py": tests}, "-m", "pytest")
    assert names(neighbours(runner, "test_it.py::test_c")) == ["test_a"]


@pytest.mark.parametrize(
    "arguments", [[UNITTEST_ID], ["discover", "-f", "-k", "test_fails"]], ids=["named", "found"]
)
def test_unittest(project, arguments):
    found = neighbours(runner_of(project, UNITTEST, "-m", "unittest", *arguments), UNITTEST_ID)
    assert names(found, ".") == ["test_whole", "test_negative", "test_beside"]
    assert money_lines(found) == [[2, 4], [2, 3], None]


@pytest.mark.parametrize("project", ["3.13"], indirect=True)
def test_django_removes_its_database_even_when_the_time_is_over(project):
    project.needs("import django")
    database = {"ENGINE": "django.db.backends.sqlite3", "TEST": {"NAME": "test.sqlite3"}}
    files = UNITTEST | {
        "tests/test_money.py": CASES.format("django.test"),
        "settings.py": f"SECRET_KEY = 'x'\nDATABASES = {{'default': {database}}}",
    }
    command = ("-m", "django", "test", "--settings=settings", "--failfast", "--parallel=2")
    runner = runner_of(project, files, *command, UNITTEST_ID)
    found = neighbours(runner, UNITTEST_ID)
    assert names(found, ".") == ["test_whole", "test_negative", "test_beside"]
    assert neighbours(runner, UNITTEST_ID, seconds=0) is None
    assert not list(project.folder.glob("*.sqlite3"))
