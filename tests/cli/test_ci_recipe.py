import os
import re
import subprocess
import sys

from tests.support import ROOT, write

TEST = """
from bookshop import Book, Order, invoice_total

def test_the_spring_discount():
    order = Order("IE", "SPRING15")
    order.add(Book("Tides", 1999), 3)
    assert invoice_total(order) == 5097
"""


def test_the_manuals_script_explains_a_failing_test(shop, tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"), re.DOTALL)[1]
    programs = {"python": "", "graphlocator": "-P -m graphlocator"}
    for name, flags in programs.items():
        file = write(tmp_path / "bin", {name: f'#!/bin/sh\nexec "{sys.executable}" {flags} "$@"'})
        (file / name).chmod(0o755)
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {
        "PATH": path,
        "PYTHONPATH": str(ROOT),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    write(shop, {"tests/test_spring.py": TEST})
    done = subprocess.run(["sh", "-c", script], cwd=shop, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    note = (shop / "explained/note.md").read_text("utf-8")
    assert re.match(r"## FAILED .*test\\?_the\\?_spring", note)
    assert re.search(r"^- \*\*.* in `bookshop/", note, re.M)
    assert "A failing run, `run.glrun`" in note
    assert "test_the_spring_discount" in (shop / "explained/replay.html").read_text("utf-8")
