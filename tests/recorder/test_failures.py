"""From a real failing run to `failure_of`."""

import textwrap

import msgspec
import pytest
from msgspec.structs import replace

from core.evidence.run_files import read_run
from core.recording.call_view import input_rows, output_rows
from core.recording.failure import failure_of
from core.recording.path_view import view_path
from core.recording.run import find_flaw_in_run
from service.inputs.files import decode_text

SHOP = """
    LIMIT = 3
    class Box:
        def __init__(self, w):
            self.size = {"w": w}
        @property
        def area(self):
            return self.size["w"] ** 2
        def __eq__(self, other):
            return self.size == other.size
        def __repr__(self):
            return describe(self)
    class Jam(Exception):
        def __str__(self):
            return describe(self)
    def describe(it):
        return "described"
    def cents(x):
        return int(x * 100)
    def names():
        return ["ann", "bob"]
    def pack(box):
        raise Jam(box)
    def check_positive(n):
        assert n > 0
    def grow(items):
        items.append(0)
        return [1]
    def get_password():
        return "correct-horse"
    """
HELPERS = """
import unittest, pytest
from shop import *
def same(right, left):
    assert right == left
"""
# Each statement, with the actual side and the differences that it gives.
REWRITTEN = {
    "assert cents(0.29) == 29": [("left", "28", "29")],
    "assert 29 == cents(0.29), 'why'": [("right", "28", "29")],
    "want = 29; n = cents(0.29); assert want == n": [("right", "28", "29")],
    "a = 30 - 1; b = cents(0.29); assert a == b": [("right", "28", "29")],
    "cents(0); a = 0; assert a == cents(1)": [("right", "100", "0")],
    "assert Box(2) == Box(3)": [("left.size['w']", "2", "3")],
    "assert [Box(2)] == [Box(2), 1]": [("left[1]", "missing", "1")],
    "assert 'cy' in names()": [("right", "['ann', 'bob']", "something with 'cy' in it")],
    "assert 'h' in Box(1).size": [("right['h']", "missing", "an entry")],
    "assert 'bob' not in names()": [("right[1]", "'bob'", "missing")],
    "assert cents(1) is None": [("left", "100", "None")],
    "assert 0 < cents(1) < 50": [("left", "100", "< 50")],
    "assert 200 <= cents(1) < 500": [("right", "100", ">= 200")],
    "assert cents(1) == 100 and cents(2) == 1 and cents(3) == 2": [("left", "200", "1")],
    "assert cents(1) == 100 and cents(0)": [("left", "0", "a true value")],
    "assert not (cents(0) or cents(1) == 100)": [("left", "100", "anything but 100")],
    "assert not names()": [("left", "['ann', 'bob']", "a false value")],
    "assert not LIMIT": [("left", "3", "a false value")],
    "assert bool(cents(1) == 1)": [("left", "False", "a true value")],
    "assert cents(1) == 1 or cents(1) == 2": [],
    "assert cents(1) - 100": [],
    "assert cents(1) == pytest.approx(2.5)": [("left", "100", "about 2.5")],
    "for n in range(3000): same(cents(n), min(n, 2998) * 100)": [("left", "299900", "299800")],
    "with pytest.raises(AssertionError): same(1, 2)\nassert LIMIT == 4": [("left", "3", "4")],
    "with pytest.raises(Jam):\n    cents(1)": [],
    "check_positive(cents(0))": [("left", "0", "> 0")],
}
UNITTEST = {
    "self.assertEqual(cents(0.29), 29)": [("left", "28", "29")],
    "self.assertEqual(['ann', 'cy'], names())": [("right[1]", "'bob'", "'cy'")],
    "self.assertEqual([Box(1)], [Box(2)])": [("left[0].size['w']", "1", "2")],
    "self.assertEqual({Box(1).area}, {2})": [
        ("left[0]", "1", "missing"),
        ("left", "lacks 2", "has 2"),
    ],
    "self.assertCountEqual(names(), ['bob'])": [("left[0]", "'ann'", "missing")],
    "self.assertIsNone(cents(1), 'why')": [("left", "100", "None")],
    "self.assertTrue(cents(0))": [("left", "0", "a true value")],
    "self.assertLess(cents(1), 5)": [("left", "100", "< 5")],
    "for n in (1, 2):\n    with self.subTest(n): self.assertEqual(cents(n), 0)": [
        ("left", "100", "0")
    ],
    "with self.assertRaises(Jam):\n    cents(1)": [],
}
PLAIN = {
    "assert cents(0.29) == 29": [("left", "28", "29")],
    "b = Box(2); assert b.size['w'] == LIMIT": [("left", "2", "3")],
    "b = Box(2); assert 5 == b.area": [("right", "4", "5")],
    "assert names()[-1] == 'cy'": [("left", "'bob'", "'cy'")],
    "assert cents(1) == cents(2)": [("left", "100", "200")],
    "import shop; assert not shop.LIMIT": [("left", "3", "a false value")],
    "n = [1]\ntry: assert n == [2]\nfinally: n.clear()": [("left[0]", "1", "2")],
    "for n in range(3000): assert cents(n) < 299900": [],  # its last call was not kept
    "assert (cents(1), names()) == (100, ['ann'])": [("left[1][1]", "'bob'", "missing")],
    "b = Box(2); assert b.size == {'w': LIMIT}": [("left['w']", "2", "3")],
    "assert [LIMIT + 1, cents(1)] == [4, 5]": [("left[1]", "100", "5")],
    "assert {'a': LIMIT + 1, 'b': cents(1)} == {'a': 4, 'b': 5}": [("left['b']", "100", "5")],
    "assert [*names(), cents(1)] == [1]": [],
    "assert (LIMIT + 1, 2) == (5, 2)": [],
    "assert cents(1) + 1 == 5": [],
    "assert cents(1) == 100 and cents(2) == 1": [],
    "n = [0]; assert n == grow(n)": [],  # the list changed after it was named
}


def source_of(statements, heading, indent):
    return "".join(
        f"{heading.format(at)}\n{textwrap.indent(it, ' ' * indent)}\n"
        for at, it in enumerate(statements)
    )


@pytest.fixture
def run_of(graph_of, project):
    def read(recording):
        files = {it.name: it.read_bytes() for it in project.folder.glob("*.py")}
        content = msgspec.json.encode(recording)
        run = read_run(content, "run", graph_of(files), decode_text, lambda _: 0, is_passing=False)
        assert find_flaw_in_run(run) is None
        return run

    return read


def each_failure(recording, run_of):
    """In the order of the tests' names, each as if it alone had failed."""
    for chosen in sorted(recording.tests, key=lambda it: it.id):
        tests = [it if it is chosen else replace(it, outcome="skipped") for it in recording.tests]
        yield failure_of(run_of(replace(recording, tests=tests)))


def differences(failure):
    return [(it.path, it.actual, it.expected) for it in failure.differences]


def trace_pytest(project, tests, *arguments, **options):
    project.needs("import pytest, xdist")
    files = {"shop.py": SHOP, "test_shop.py": HELPERS + textwrap.dedent(tests)}
    return project.trace(
        files, "-m", "pytest", *arguments, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **options
    )


def assert_has_no_reporting(traced):
    ran = {
        traced.name(it) for call in traced.recording.calls for it in (call.function, *call.left_out)
    }
    assert ran.isdisjoint({"__repr__", "__str__", "describe"})
    covered = [traced.recording.lines, *(it.lines for it in traced.recording.tests)]
    assert {n for it in covered for n in traced.lines(it, "/shop.py")}.isdisjoint({11, 14, 16})


@pytest.mark.parametrize("flags", [["-vv"], ["-p", "xdist", "-n", "1"]], ids=["alone", "xdist"])
def test_pytests_asserts_give_their_sides(project, run_of, flags):
    traced = trace_pytest(project, source_of(REWRITTEN, "def test_{:02}():", 4), *flags)
    failures = dict(zip(REWRITTEN, each_failure(traced.recording, run_of), strict=True))
    assert {code: differences(it) for code, it in failures.items()} == REWRITTEN
    assert_has_no_reporting(traced)
    first = failure_of(run_of(traced.recording))
    assert (first.test, first.line) == ("test_shop.py::test_00", 6)
    assert (first.source, first.actual, first.expected) == (next(iter(REWRITTEN)), "left", "right")
    not_raised = "with pytest.raises(Jam):\n    cents(1)"
    assert failures[not_raised].source == not_raised
    assert "DID NOT RAISE" in failures[not_raised].message


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_unittests_methods_give_their_sides(project, run_of, runner):
    project.needs("import pytest")
    tests = "class Shop(unittest.TestCase):\n" + source_of(UNITTEST, " def test_{:02}(self):", 2)
    traced = project.trace({"shop.py": SHOP, "test_shop.py": HELPERS + tests}, "-m", runner)
    failures = dict(zip(UNITTEST, each_failure(traced.recording, run_of), strict=True))
    assert {code: differences(it) for code, it in failures.items()} == UNITTEST
    assert_has_no_reporting(traced)


def test_a_plain_assert_gives_what_is_known_and_nothing_else(project, run_of):
    traced = trace_pytest(project, source_of(PLAIN, "def test_{:02}():", 4), "--assert=plain")
    failures = dict(zip(PLAIN, each_failure(traced.recording, run_of), strict=True))
    assert {code: differences(it) for code, it in failures.items()} == PLAIN


def test_a_scripts_sides_open_as_roots(project, run_of):
    script = "from shop import *\nbox = Box(2)\nassert box == Box(\n    3\n), 'too small'\n"
    run = run_of(project.trace_and_compare({"shop.py": SHOP, "main.py": script}).recording)
    failure = failure_of(run)
    assert (failure.call, failure.line, failure.message) == (0, 3, "AssertionError: too small")
    assert (failure.actual, failure.expected) == ("left", "right")
    assert differences(failure) == [("left.size['w']", "2", "3")]
    notes = {it.label: it.note for it in output_rows(run, 0)}
    assert notes == {"left": "box", "right": "Box( 3 )", "raised": ""}
    assert view_path(run, 0, "left.size['w']").sides[0].text == "2"
    compared = next(it for it in run.calls if "other" in it.inputs)
    left = run.calls[0].assertion.left
    assert run.table[left].identity == run.table[compared.inputs["self"]].identity != 0


def test_an_input_named_as_a_side_still_opens(project, run_of):
    run = run_of(trace_pytest(project, "def test_it(): same(cents(1), 2)").recording)
    at = failure_of(run).call
    opened = {it.part: view_path(run, at, it.part).sides[0].text for it in input_rows(run, at)}
    assert opened == {"input.right": "100", "input.left": "2"}
    assert view_path(run, at, "left").sides[0].text == "100"


def test_an_exception_fails_in_the_call_that_raised_it(project, run_of):
    script = """
        from shop import *
        try:
            check_positive(0)
        except AssertionError:
            pass
        pack(Box(1))
        """
    traced = project.trace_and_compare({"shop.py": SHOP, "main.py": script})
    assert_has_no_reporting(traced)
    assert not any(it.assertion for it in traced.recording.calls)
    run = run_of(traced.recording)
    failure = failure_of(run)
    assert run.functions[run.calls[failure.call].function].name == "pack"
    assert (failure.line, failure.source, failure.actual) == (22, "", "")


def test_pytests_traceback_adds_no_calls_and_a_teardown_is_not_the_failure(project, run_of):
    tests = """
        @pytest.fixture
        def stock():
            yield
            assert cents(1) == 1
        def test_it(stock):
            pack(Box(1))
        """
    traced = trace_pytest(project, tests, "--showlocals")
    assert_has_no_reporting(traced)
    run = run_of(traced.recording)
    assert run.functions[run.calls[failure_of(run).call].function].name == "pack"


def test_a_repr_that_the_test_calls_is_recorded(project):
    traced = trace_pytest(project, "def test_it(): assert Box(1) == Box(2), repr(Box(3))")
    assert traced.part(traced.call("__repr__"), "self.size['w']").text == "3"
    assert len(traced.calls("__eq__")) == 1


def test_a_script_that_only_prints_has_no_failure(project, run_of):
    traced = project.trace({"shop.py": SHOP, "main.py": "import shop\nprint(shop.cents(0.29))"})
    assert failure_of(run_of(traced.recording)) is None


def test_a_secret_is_masked_on_both_sides_and_in_the_source(project):
    tests = """
        def test_it():
            assert get_password() == "battery-staple"
        def test_short():
            settings = {"db_password": "abc"}
            assert settings["db_password"] == "".join("xyz")
        """
    traced = trace_pytest(project, tests)
    written = msgspec.json.encode(traced.recording).decode()
    assert "correct-horse" not in written
    assert "battery-staple" not in written
    short = traced.call("test_short").assertion
    assert traced.table[short.left].text == traced.table[short.right].text == "<masked>"


@pytest.mark.parametrize("flags", [["-vv"], ["--assert=plain"]], ids=["rewritten", "plain"])
def test_a_secret_nested_in_a_side_is_masked_there_and_in_the_message(project, flags):
    statements = [
        "assert 'a' + password == 'hidden-other'",
        "assert f'x{password}' == 'a'",
        "assert {'u': password} == {'u': 'hidden-expected'}",
        "assert password in ['hidden-listed', 'b']",
        "assert len(password) == 1",
        "assert '-'.join([password.upper()]) == 'a'",
        "assert not LIMIT, password",
        "unittest.TestCase().assertEqual(['a' + password], [])",
    ]
    # Each has a secret of its own, which the source does not spell.
    tests = [f"password = 'hid' + 'den-{'q' * at}z'\n{it}" for at, it in enumerate(statements)]
    traced = trace_pytest(project, source_of(tests, "def test_{:02}():", 4), *flags)
    assert [it.outcome for it in traced.recording.tests] == ["failed"] * len(statements)
    assert "hidden" not in msgspec.json.encode(traced.recording).decode().lower()


def test_without_values_only_the_place_is_known(project, run_of):
    traced = trace_pytest(project, "def test_it(): assert Box(1) == Box(2)", flags=["--no-values"])
    assert_has_no_reporting(traced)
    failure = failure_of(run_of(traced.recording))
    assert (failure.message, failure.line, failure.source) == ("AssertionError", 5, "")
