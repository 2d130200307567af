"""A small project with a fault, and `debug` started on it as a person would."""

import os
import subprocess
import sys
import time

import psutil

from tests.support import ROOT

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
GRAPHLOCATOR = [sys.executable, "-m", "graphlocator"]

TILL = {
    "till/__init__.py": "",
    "till/prices.py": """
        def with_tax(cents):
            return cents + cents // 100


        def total(prices):
            return sum(with_tax(it) for it in prices)


        def label(name):
            return name.titel()
    """,
    "tests/test_prices.py": """
        from till.prices import label, total


        def test_empty():
            assert total([]) == 0


        def test_total():
            assert total([100, 200]) == 330


        def test_label():
            assert label("tea") == "Tea"
    """,
}


def variables(**more):
    plain = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return os.environ | plain | more


def debug(folder, *arguments, typed="", **more):
    line = [*GRAPHLOCATOR, "debug", *map(str, arguments)]
    return subprocess.run(
        line, cwd=folder, env=variables(**more), input=typed, capture_output=True, encoding="utf-8"
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
