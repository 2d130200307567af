import pytest

MONEY = """
    def cents(x):
        if x < 0:
            return 0
        return int(x * 100)
    """
PYTEST = """
    import pytest
    from money import cents

    @pytest.fixture
    def price():
        yield 0.29

    def test_passes():
        assert cents(-1) == 0

    def test_fails(price):
        assert cents(price) == 29

    def test_passes_later():
        assert cents(1) == 100

    @pytest.mark.skip
    def test_skipped():
        pass
    """
UNITTEST = """
    import unittest
    from money import cents

    class Money(unittest.TestCase):
        def test_fails(self):
            self.assertEqual(cents(0.29), 29)
        def test_passes(self):
            self.assertEqual(cents(-1), 0)
        def test_skipped(self):
            self.skipTest("later")

    unittest.main()
    """


@pytest.mark.parametrize("flags", [[], ["-p", "xdist", "-n", "2"]], ids=["alone", "xdist"])
def test_pytest_gives_the_failing_tests_calls_and_each_tests_lines(project, flags):
    project.needs("import pytest, xdist")
    files = {"money.py": MONEY, "test_money.py": PYTEST}
    run = project.trace(files, "-m", "pytest", *flags, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    tests = {it.id.partition("::")[2]: it for it in run.recording.tests}
    assert {name: (it.outcome, run.lines(it.lines, "/money.py")) for name, it in tests.items()} == {
        "test_passes": ("passed", [2, 3]),
        "test_fails": ("failed", [2, 4]),
        "test_passes_later": ("passed", [2, 4]),
        "test_skipped": ("skipped", []),
    }
    assert tests["test_fails"].message.startswith("assert 28 == 29")
    paths = [run.path(it) for it in run.recording.calls]
    assert paths == [["price"], ["test_fails"], ["test_fails", "cents"]]
    assert {run.recording.tests[it.test].outcome for it in run.recording.calls} == {"failed"}
    assert run.done.returncode == 1


def test_unittest_tells_its_tests_too(project):
    run = project.trace({"money.py": MONEY, "main.py": UNITTEST})
    assert [(it.id, it.outcome, it.message) for it in run.recording.tests] == [
        ("__main__.Money.test_fails", "failed", "AssertionError: 28 != 29"),
        ("__main__.Money.test_passes", "passed", ""),
        ("__main__.Money.test_skipped", "skipped", ""),
    ]
    assert run.path(run.call("cents")) == ["test_fails", "cents"]


def test_coverage_still_measures(project):
    project.needs("import pytest, pytest_cov")
    run = project.trace({"money.py": MONEY, "test_money.py": PYTEST}, "-m", "pytest", "--cov=money")
    assert "100%" in run.done.stdout.partition("TOTAL")[2]
    assert run.calls("cents")
