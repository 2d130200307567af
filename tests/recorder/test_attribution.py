"""Which calls belong to a failing test: child processes, pools, shared fixtures, reruns, xfails."""

import pytest

NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
SHOP = """
    import subprocess, sys

    def cents(price):
        if price < 0:
            return 0
        return int(price * 100)

    def run(*words, **options):
        command = [sys.executable, __file__, *words]
        return subprocess.check_output(command, text=True, **options).strip()

    def launch(price):
        return subprocess.Popen([sys.executable, __file__, price], stdout=subprocess.PIPE)

    def total(pool, prices):
        return sum(pool.map(cents, prices))

    def main(word, *more):
        print(run(*more) if more else cents(float(word)))

    if __name__ == "__main__":
        main(*sys.argv[1:])
    """
CHILDREN = """
    import multiprocessing, os, subprocess, sys
    from concurrent.futures import ProcessPoolExecutor
    import pytest, shop

    @pytest.fixture(scope="module")
    def pools():
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
                yield pool, executor

    def test_passes(pools):
        assert shop.run("-1") == "0"
        assert shop.total(pools[0], [7]) == shop.total(pools[1], [7]) == 700

    def test_fails(pools):
        shop.run("again", "1", env={})
        subprocess.run(f"{sys.executable} shop.py 2 | cat", shell=True)
        os.system(f"{sys.executable} shop.py 3")
        shop.launch("4").communicate()
        shop.total(pools[0], [5])
        shop.total(pools[1], [6])
        assert shop.cents(0.29) == 29
    """


def outcomes(run):
    return {it.id.replace("::", ".").rpartition(".")[2]: it.outcome for it in run.recording.tests}


def roots(run):
    return [run.name(it.function) for it in run.recording.calls if it.parent is None]


@pytest.mark.parametrize(("version", "flags"), [("3.8", []), ("3.13", ["-p", "xdist", "-n1"])])
def test_children_and_jobs_hang_beneath_the_call_that_started_them(project_on, version, flags):
    files = {"shop.py": SHOP, "test_shop.py": CHILDREN}
    run = project_on(version).trace(files, "-m", "pytest", *flags, **NO_PLUGINS)
    calls, (passed, failed) = run.recording.calls, run.recording.tests

    def first_line(call):
        return call.line if calls[call.parent].parent is None else first_line(calls[call.parent])

    child = ["<module>", "main"]
    assert [
        (it.arguments["price"], first_line(it), run.path(it)[1:-1]) for it in run.calls("cents")
    ] == [
        ("1.0", 16, ["run", *child, "run", *child]),
        ("2.0", 17, child),
        ("3.0", 18, child),
        ("4.0", 19, child),  # and not beneath `launch`, which did not wait for it
        ("5", 20, ["total"]),
        ("6", 21, ["total"]),
        ("0.29", 22, []),
    ]
    assert [it.line for it in run.calls("<module>")][:2] == [10, 10]
    assert {run.recording.tests[it.test].id for it in calls} == {failed.id}
    assert 5 in set(run.lines(passed.lines, "/shop.py")) - set(run.lines(failed.lines, "/shop.py"))
    assert not run.lines(run.recording.lines, "/shop.py")
    assert not any(it.text for it in run.recording.files if it.path.endswith(".py"))
    assert run.recording.limits == []


def test_a_child_reads_the_environment_that_it_was_given(project_on):
    program = """
        import subprocess, sys
        show = "import os; print(sorted(it for it in os.environ.items() if it[0] != 'LC_CTYPE'))"
        for env in ({}, {"PYTHONPATH": "lib", b"TOWN": b"Oban"}):
            subprocess.run([sys.executable, "-c", show], env=env)
            subprocess.run([sys.executable, "-I", "-c", show], env=env)
            subprocess.run(["/usr/bin/env"], env=env)
        subprocess.run(["no-such-program"])
        """
    run = project_on("3.11").trace_and_compare(program)
    assert [it.line for it in run.calls("<module>")] == [None, 4]
    assert run.calls("<module>")[1].repeats == 2


FIXTURES = """
    import pytest
    from shop import cents

    @pytest.fixture(scope="session")
    def tea():
        return cents(0.29)

    @pytest.fixture(scope="package")
    def milk():
        return cents(1)

    @pytest.fixture(scope="module")
    def prices(tea, request):
        yield {"tea": tea, "milk": request.getfixturevalue("milk")}

    @pytest.fixture(scope="module")
    def unused():
        return cents(-1)

    def test_first(prices, unused):
        pass

    def test_second(prices):
        pass

    def test_fails(prices):
        assert prices["tea"] == 29
    """
CLASSES = """
    import unittest
    from shop import cents

    def setUpModule():
        cents(1)

    class A(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cents(2)
        def test_other(self):
            pass

    class B(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.tea = cents(0.29)
        def test_1(self):
            pass
        def test_2(self):
            self.assertEqual(self.tea, 29)

    class C(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cents(None)
        def test_never_runs(self):
            pass
    """


def test_a_failing_test_keeps_the_shared_fixtures_that_it_used(project_on):
    project = project_on("3.13")
    run = project.trace({"shop.py": SHOP, "test_shop.py": FIXTURES}, "-m", "pytest", **NO_PLUGINS)
    assert roots(run) == ["tea", "prices", "milk", "test_fails"]
    assert {it.test for it in run.recording.calls} == {2}
    lines = [sorted(run.lines(it.lines, "/shop.py")) for it in run.recording.tests]
    assert lines == [[4, 5, 6], [4, 6], [4, 6]]


def test_so_it_does_under_unittest_where_a_fixture_that_raises_fails_its_first_test(project_on):
    project = project_on("3.8")
    run = project.trace({"shop.py": SHOP, "test_shop.py": CLASSES}, "-m", "unittest")
    assert list(outcomes(run).values()) == ["passed", "passed", "failed", "failed"]
    assert [(it.arguments["price"], it.test) for it in run.calls("cents")] == [
        ("1", 2),
        ("0.29", 2),
        ("None", 3),
    ]
    assert run.recording.tests[3].message.startswith("TypeError")


TOLERATED = """
    import pytest
    from shop import cents

    attempts = []

    @pytest.mark.xfail
    @pytest.mark.parametrize("number", range(5))
    def test_old(number):
        assert cents(number) == -1

    @pytest.mark.xfail
    def test_known_bug():
        assert cents(0.29) == 29

    def test_passes():
        pass

    @pytest.mark.flaky(reruns=2)
    def test_flaky():
        attempts.append(1)
        assert cents(len(attempts)) == 200

    @pytest.mark.flaky(reruns=2)
    def test_fails():
        assert cents(0.57) == 57
    """


@pytest.mark.parametrize(
    ("chosen", "failed", "price", "remark"),
    [
        ("test_", "test_fails", "0.57", "test_flaky failed at first, and passed when run again."),
        ("not fails", "test_flaky", "1", "test_flaky failed at first, and passed when run again."),
        ("old or passes or test_known_bug", "test_known_bug", "0.29", "failed as expected"),
        ("old or passes", None, None, "(0 failed)"),
    ],
)
def test_a_tolerated_failure_counts_if_there_is_no_other(project_on, chosen, failed, price, remark):
    files = {"shop.py": SHOP, "test_shop.py": TOLERATED}
    words = ["-m", "pytest", "-p", "rerunfailures", "--tb=no", "-k", chosen]
    run = project_on("3.14").trace(files, *words, **NO_PLUGINS)
    ended = outcomes(run)
    assert [name for name, it in ended.items() if it == "passed"] == ["test_passes"]
    assert [name for name, it in ended.items() if it == "failed"] == roots(run)
    assert roots(run) == ([failed] if failed else [])
    assert [it.arguments["price"] for it in run.calls("cents")] == ([price] if price else [])
    assert all(run.call(it).assertion for it in roots(run))
    assert remark in run.done.stderr


def test_what_django_set_up_for_a_class_is_an_input_of_its_tests(project_on):
    tests = """
        from django.test import TestCase
        from shop import cents

        class Prices(TestCase):
            @classmethod
            def setUpTestData(cls):
                cls.prices = {"tea": cents(0.29)}
            def test_1(self):
                pass
            def test_2(self):
                self.assertEqual(self.prices["tea"], 29)
        """
    settings = "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}"
    files = {"shop.py": SHOP, "test_shop.py": tests, "settings.py": settings}
    run = project_on("3.11").trace(files, "-m", "django", "test", "--settings", "settings")
    assert roots(run) == ["setUpTestData", "test_2"]
    assert run.part(run.call("test_2"), "self.prices['tea']").text == "28"
