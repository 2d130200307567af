"""Follows docs/adding-a-language.md on a copy of core/."""

import json
import re
import shutil
import subprocess
import sys

from tests.support import ROOT, write

CHECK = r"""
import json
from pathlib import Path
from core.rdfs.indexing import index
from core.rdfs.languages import is_test_path
from core.evidence.report.parser import read_traces
from storage.index_cache import IndexCache

rdfs = index(Path("example"), IndexCache(Path("cache")))
(trace,) = read_traces("stack traceback:\n\tshop/money.lua:5: in upvalue 'round'")
print(json.dumps({
    "edges": [f"{e.source} {e.type} {e.target}" for e in rdfs.edges() if e.type != "HasMember"],
    "problems": [it.reason for it in rdfs.catalogue.problems],
    "frames": [[it.path, it.line, it.function] for it in trace],
    "tests": [is_test_path(it) for it in ("cart.lua", "cart_spec.lua")],
}))
"""


def test_the_worked_example_gives_the_edges_that_the_page_states(tmp_path):
    for package in ("core", "storage"):
        shutil.copytree(ROOT / package, tmp_path / package)
    page = (ROOT / "docs/adding-a-language.md").read_text(encoding="utf-8")
    *files, (_, stated) = re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    for kind, block in files:
        path = block.split()[1]
        if kind == "diff":
            text = (tmp_path / path).read_text()
            for old, new in re.findall(r"^-(.*)\n\+(.*)", block, re.MULTILINE):
                assert text.count(old) == 1
                text = text.replace(old, new)
        write(tmp_path, {path: text if kind == "diff" else block})
    done = subprocess.run([sys.executable, "-c", CHECK], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    found = json.loads(done.stdout)
    assert sorted(found.pop("edges")) == stated.splitlines()
    assert found == {
        "problems": [],
        "frames": [["shop/money.lua", 5, "round"]],
        "tests": [False, True],
    }
