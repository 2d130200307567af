"""coverage.py measures as usual in a recorded run, though before 3.12 both need `sys.settrace`."""

import pytest

from tests.recorder.test_neighbours import (
    FAILING,
    NEAREST_FIRST,
    PYTEST,
    money_lines,
    names,
    neighbours,
    runner_of,
)

MONEY = """
    import threading
    def cents(amount):
        if amount < 0:
            return 0
        return int(amount * 100)
    def each(amounts):
        for it in amounts:
            yield cents(it)
    def in_thread():
        thread = threading.Thread(target=rounded, args=[1.5])
        thread.start()
        thread.join()
    def rounded(amount):
        return round(amount)
    def unmeasured():
        return 1
    def signs():
        return sum(map(sign, range(300)))
    def sign(amount):
        if amount == 250:
            return 0
        return 1
    """
TESTS = """
    import pytest
    from money import each, in_thread, signs, unmeasured
    @pytest.mark.no_cover
    def test_paused():
        unmeasured()
    def test_fails():
        in_thread()
        assert signs() == 299
        assert list(each([0.29])) == [29]
    """
OPTIONS = "--cov-branch --cov-report=term-missing --cov-fail-under=99 -qq --tb=no"


@pytest.mark.parametrize(
    ("version", "option", "settings"),
    [("3.8", "--cov=money", "timid = true"), ("3.11", "--cov", "")],
)
def test_calls_are_recorded_and_the_report_stays_as_it_is(project_on, version, option, settings):
    project = project_on(version)
    project.needs("import pytest_cov")
    files = {
        "money.py": MONEY,
        "test_money.py": TESTS,
        "pytest.ini": f"[pytest]\naddopts = {option} {OPTIONS}\n",
        ".coveragerc": f"[run]\n{settings}\n",
    }
    run = project.trace_and_compare(files, "-m", "pytest")
    assert "Required test coverage of 99% not reached" in run.done.stdout
    assert "took its place" not in run.done.stderr
    assert run.path(run.call("cents")) == ["test_fails", "each", "cents"]
    assert run.path(run.call("rounded")) == ["test_fails", "in_thread", "rounded"]
    assert [it.returned for it in run.calls("sign") if it.late] == ["0"]


def test_neighbours_have_their_lines_under_coverage_run(project_on):
    project = project_on("3.11")
    project.needs("import pytest_cov")
    command = ["-m", "coverage", "run", "-m", "pytest", FAILING.partition("[")[0]]
    found = neighbours(runner_of(project, PYTEST, *command), FAILING)
    assert names(found) == NEAREST_FIRST
    assert money_lines(found) == [[2, 4], [2, 4], [2, 3], None, [2, 3]]
