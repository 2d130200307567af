from textwrap import dedent

import pytest

from core.errors import UserError
from core.recording.values import ValueTable
from graphlocator.trace.safe_classes import safe_classes

SETTING = """
[tool.graphlocator.trace]
safe-repr = ["shop.Money", "shop.models.Coupon"]
safe-str = ["shop.models.ShopError"]
"""
MODELS = """
class Money:
    def __init__(self, pence):
        self.pence = pence
    def __repr__(self):
        return pounds(self.pence)
class Refund(Money): pass
class Unnamed:
    def __repr__(self):
        print("It was not named.")
class ShopError(Exception):
    def __init__(self, item):
        super().__init__()
        self.item = item
class SoldOut(ShopError):
    def __str__(self):
        return f"no {self.item} at https://ann:hunter2pw@shop.example"
def pounds(pence):
    return f"GBP {pence / 100:.2f}"
def buy(prices, other):
    raise SoldOut("tea")
"""
MAIN = """
from shop.models import *
try:
    buy([Money(250), Refund(5)], Unnamed())
except ShopError:
    pass
"""


def test_a_named_class_reads_as_its_own_text(project):
    files = {"pyproject.toml": SETTING, "shop/models.py": MODELS, "main.py": MAIN}
    run = project.trace_and_compare(files)
    buy, table = run.call("buy"), ValueTable(run.recording.values)
    assert buy.arguments["prices"] == "[GBP 2.50, GBP 0.05]"
    assert buy.raised.startswith("SoldOut: no tea at https://")
    assert "hunter2pw" not in repr(run.recording)
    assert table[table.follow(buy.inputs["prices"], "prices", "prices[0].pence")[0]].text == "250"
    assert {it.name for it in run.recording.functions}.isdisjoint({"pounds", "SoldOut.__str__"})
    assert run.done.stderr.endswith("safe-repr or safe-str: shop.models.Coupon.\n")


def test_a_repr_that_fails_does_no_harm(project):
    program = """
        class Odd:
            def __init__(self, act):
                self.act = act
            def __repr__(self):
                return eval(self.act)
        def show(value): pass
        for act in ("1 / 0", "repr(self)", "__import__('sys').exit(3)", "None"):
            show(Odd(act))
        print("done")
    """
    run = project.trace(dedent(program), flags=["--safe-repr", "Odd"])
    assert (run.done.stdout, run.done.returncode) == ("done\n", 0)
    assert [it.arguments["value"][:8] for it in run.calls("show")] == ["Odd(act="] * 4


def test_a_timeout_during_a_repr_reaches_the_program(project):
    program = """
        import os, signal
        class Slow:
            def __repr__(self):
                os.kill(os.getpid(), signal.SIGALRM)
                return "slow"
        def expire(*arguments):
            raise TimeoutError
        def show(value): pass
        signal.signal(signal.SIGALRM, expire)
        try:
            show(Slow())
        except TimeoutError:
            print("timed out")
    """
    assert (
        project.trace(dedent(program), flags=["--safe-repr", "Slow"]).done.stdout == "timed out\n"
    )


def test_the_nearest_table_counts_and_options_override_it(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "pyproject.toml").write_text(SETTING)
    (tmp_path / "app/pyproject.toml").write_text("not [ toml")
    assert safe_classes(tmp_path / "app", [], ["shop.Money"]) == {
        "shop.Money": "__str__",
        "shop.models.Coupon": "__repr__",
        "shop.models.ShopError": "__str__",
    }
    (tmp_path / "app/.git").mkdir()
    assert safe_classes(tmp_path / "app", [], []) == {}


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ("safe_repr = []", "has no safe_repr. It takes safe-repr and safe-str"),
        ("safe-repr = 'Money'", "safe-repr must be a list"),
        ("safe-str = [3]", "safe-str takes the name of a class"),
        ("safe-str = ['shop/money.py']", "and not 'shop/money.py'"),
        ("safe-str = ['A']\nsafe-repr = ['A']", "both name A"),
        ("safe-str = [", "cannot be read"),
    ],
)
def test_a_bad_setting_is_refused(tmp_path, setting, problem):
    (tmp_path / "pyproject.toml").write_text(f"[tool.graphlocator.trace]\n{setting}")
    with pytest.raises(UserError, match=f"pyproject.toml.*{problem}"):
        safe_classes(tmp_path, [], [])
