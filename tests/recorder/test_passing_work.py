"""What passes costs little: the subtests of a failing test, and the tests of a large suite."""

import pytest

from core.debugging.origins import origin_of
from core.evidence.run_files import read_run
from core.recording.call_text import call_name
from core.recording.call_tree import tree_of

SHOP = """
    def rounded(x):
        return round(x)
    def cents(x):
        if x == 777:
            return -1
        return rounded(x * 100)
    def share(x):
        return 100 // x
    def price(x):
        return cents(x) + 0 * share(x + 1)
    def add(items, x):
        items.append(price(x))
    """
LOOP = """
            for x in [*range(300), 777, -1, 500]:
                with {subtest}:
                    assert price(x) == x * 100
    """
UNITTEST = """
    import unittest
    from shop import price
    class Shop(unittest.TestCase):
        def test_prices(self):""" + LOOP.format(subtest="self.subTest(x)")
PYTEST = """
    from shop import price
    class TestShop:
        def test_prices(self, subtests):""" + LOOP.format(subtest="subtests.test(x=x)")
SUITE = """
    import pytest
    from shop import add, price

    @pytest.mark.parametrize("x", range(301))
    def test_passes(x):
        add([], x)

    def test_known_lines():
        items = []
        add(items, 3)
        assert price(2) == 7

    def test_new_line():
        assert price(777) == 77700

    def test_raises():
        add([], -1)
    """


def beneath(run, parent):
    at = run.recording.calls.index(parent)
    return [run.name(it.function) for it in run.recording.calls if it.parent == at]


@pytest.mark.parametrize(
    ("version", "runner"), [("3.8", "unittest"), ("3.13", "unittest"), ("3.11", "pytest")]
)
def test_failed_subtests_keep_their_calls_and_passed_ones_the_outermost(
    project_on, version, runner
):
    files = {"shop.py": SHOP, "test_shop.py": UNITTEST if runner == "unittest" else PYTEST}
    run = project_on(version).trace(files, "-m", runner, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    prices = {it.arguments["x"]: it for it in run.calls("price")}
    assert len(prices) == 303
    assert beneath(run, prices["0"]) == ["cents", "share"]
    for passed in (prices["90"], prices["299"]):
        assert beneath(run, passed) == []
        assert set(map(run.name, passed.left_out)) == {"cents", "rounded", "share"}
    assert (prices["777"].returned, beneath(run, prices["777"])) == ("-1", ["cents"])
    (raising,) = [it for it in run.calls("share") if it.raised]
    assert (raising.arguments, run.path(raising)[-2]) == ({"x": "0"}, "price")
    assert run.call("test_prices").assertion.source == "assert price(x) == x * 100"


def test_a_large_suite_keeps_the_outermost_the_new_and_the_raising_calls(project_on):
    project = project_on("3.13")
    files, options = (
        {"shop.py": SHOP, "test_shop.py": SUITE},
        {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    )
    run = project.trace(files, "-m", "pytest", **options)
    assert [">".join(run.path(it)) for it in run.recording.calls] == [
        *("test_known_lines", "test_known_lines>add", "test_known_lines>price"),
        *("test_new_line", "test_new_line>price", "test_new_line>price>cents"),
        *("test_raises", "test_raises>add", "test_raises>add>price", "test_raises>add>price>share"),
    ]
    added, priced = run.calls("add")[0], run.calls("price")[0]
    assert (added.arguments, added.changes_cut) == ({"items": "[]", "x": "3"}, True)
    assert (priced.arguments, priced.returned, priced.partial) == ({"x": "2"}, "200", False)
    assert set(map(run.name, priced.left_out)) == {"cents", "rounded", "share"}
    assert run.lines(run.recording.tests[300].lines, "/shop.py") == [2, 4, 6, 8, 10, 12]
    assert "records it again in full" in run.done.stderr

    again = project.trace({}, "-m", "pytest", **options)  # pytest now knows which tests failed
    assert again.changes(again.calls("add")[0]) == {"items[0]": (None, "300")}
    assert "test_known_lines>price>cents>rounded" in map(
        ">".join, map(again.path, again.calls("rounded"))
    )
    assert not again.recording.limits


def test_a_call_whose_changes_were_not_read_may_be_an_origin(project_on, graph_of):
    files = {
        "cart.py": """
            class Cart:
                total = 0
                def add(self, price): self.total = price - 1000
                def ship(self, fee): self.total += fee
        """,
        "test_cart.py": """
            import pytest
            from cart import Cart

            @pytest.mark.parametrize("x", range(301))
            def test_passes(x): pass

            def test_total():
                cart = Cart()
                cart.add(1234)
                cart.ship(5)
                assert cart.total == 1239
        """,
    }
    project = project_on("3.13")
    project.trace(files, "-m", "pytest", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    rdfs = graph_of({name: (project.folder / name).read_bytes() for name in files})
    content = (project.folder.parent / "run.glrun").read_bytes()
    run = read_run(content, "run", rdfs, None, lambda _: 0.1, is_passing=False)
    origin = origin_of(tree_of(run), 2, "self.total")
    assert (call_name(run, origin.call), origin.is_guess) == ("Cart.add", True)


def test_after_much_work_has_passed_a_subtest_keeps_only_its_outermost_calls(project_on):
    steps = "".join(f"def step{it}(x): return step{it + 1}(x)\n" for it in range(10))
    files = {"shop.py": f"{steps}def step10(x): return max(x, 0) * 100\nprice = step0"}
    files["test_shop.py"] = UNITTEST
    project = project_on("3.13")
    run = project.trace(files, "-m", "unittest")
    (failing,) = [it for it in run.calls("step0") if it.arguments == {"x": "-1"}]
    assert (failing.returned, beneath(run, failing), len(failing.left_out)) == ("0", [], 10)
    assert "so many tests or subtests" in run.done.stderr
    asked = project.trace({}, "-m", "unittest", flags=["--calls", "400"])
    assert len(asked.calls("step10")) == 303
