import os
import re
import subprocess
import sys

import pytest

from tests.support import ROOT, write

TEST = """
import pytest
from bookshop import Book, Order, invoice_total

@pytest.mark.parametrize("title", ["Moonlit Harbour"])
def test_the_spring_discount(title):
    order = Order("IE", "SPRING15")
    order.add(Book(title, 1999), 3)
    print(title.upper())
    assert invoice_total(order) == 5097, f"for Ada Quill, of {title}"
"""
VALUES = ["Moonlit", "MOONLIT", "Ada Quill", "5097", "1999"]


@pytest.fixture
def job(shop, tmp_path):
    """Runs the tests and then the manual's script, and gives its log and its files."""
    section = (ROOT / "docs/debug.md").read_text("utf-8").partition("## In CI")[2]
    script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    programs = {"python": "", "graphlocator": "-m graphlocator"}
    for name, flags in programs.items():
        file = write(tmp_path / "bin", {name: f'#!/bin/sh\nexec "{sys.executable}" {flags} "$@"'})
        (file / name).chmod(0o755)
    env = os.environ | {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "FORCE_COLOR": "1",
    }

    def job(test):
        write(shop, {"tests/test_spring.py": test})
        options = {"cwd": shop, "env": env, "capture_output": True, "text": True}
        subprocess.run(["python", "-m", "pytest"], **options)
        done = subprocess.run(["sh", "-c", script], **options)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
        return {it.name: it.read_text("utf-8") for it in (shop / "explained").iterdir()}

    return job


def test_the_manuals_script_explains_a_failing_test_and_publishes_no_value(job):
    files = job(TEST)
    assert files.keys() == {"note.md", "replay.html"}
    assert re.match(r"## test\\?_the\\?_spring", files["note.md"])
    assert re.search(r"^- \*\*.* in `bookshop/", files["note.md"], re.M)
    assert "test_the_spring_discount" in files["replay.html"]
    assert [(name, it) for name, text in files.items() for it in VALUES if it in text] == []


def test_the_script_calls_nothing_flaky_if_no_test_had_failed(job):
    assert "flaky" not in job("def test_fine(): pass")["note.md"]


def test_the_script_tells_of_a_test_that_passes_the_second_time(job):
    test = """
        from pathlib import Path

        def test_once():
            has_run = Path("seen").exists()
            Path("seen").touch()
            assert has_run
    """
    assert "flaky" in job(test)["note.md"]
