"""Runs of the example project, recorded by the real recorder once for each test process."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from core.exploration.commands import AddRun
from tests.support import ROOT, SHOP

SCRIPT = """
from bookshop import Book, Order, invoice_total
order = Order("IE", {code!r})
order.add(Book("Tides", 1999), 3)
assert invoice_total(order) == {total}
"""
FAILING = SCRIPT.format(code="SPRING15", total=5097)
PASSING = SCRIPT.format(code="WELCOME", total=5497)


@cache
def recording_of(script, *flags, project=SHOP):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "repro.py").write_text(script)
        trace = ["trace", "--output", f"{folder}/run", *flags, "--", sys.executable]
        subprocess.run(
            [sys.executable, "-m", "graphlocator", *trace, f"{folder}/repro.py"],
            cwd=project,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, project]))},
            capture_output=True,
        )
        return Path(folder, "run").read_bytes()


def run_of(script=FAILING, *flags, project=SHOP, passing=False):
    return AddRun("run.glrun", recording_of(script, *flags, project=project), passing)
