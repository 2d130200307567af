import json
import re
import shutil
from dataclasses import replace

import pytest

from core.diff.blame import commits_of_definition
from core.diff.definitions import changes_between
from core.evaluation.ground_truth import true_locations
from core.exploration import commands
from core.exploration.steps import Snapshot
from core.rdfs.export import as_json
from core.rdfs.languages import language_of
from core.rdfs.languages.language import ANY_CELL, Frame
from core.rdfs.model import snippet
from core.rdfs.text_index import term
from core.sources import limits
from core.sources.archives import unpack
from service.exploring.explorer import start
from service.rendering.highlighting import highlight
from service.rendering.templates import render
from service.repositories.code_links import editor_link, github_link
from tests.rdfs.edges import outline, pairs, uses
from tests.rdfs.notebooks import CELLS, RAINFALL, REPORT, WEEKLY, notebook, printed
from tests.sources.support import commit, files_of, problems_of
from tests.support import answer_of, git, write

JUPYTER = language_of("a.ipynb")
LIBRARY = {"lib.py": "def load(): ...\ndef fit(): ...\n"}
FIXED = [it.replace("max(", "sum(") if isinstance(it, str) else it for it in CELLS]


def test_a_notebooks_function_is_linked_and_found(workspace, tmp_path):
    found = start(workspace, str(write(tmp_path / "p", RAINFALL)), REPORT).apply(commands.Search())
    assert answer_of(found)[0] == WEEKLY
    assert uses(found.rdfs()) == {
        "weekly_total": {"read_gauge"},
        "rainfall.ipynb": {"weekly_total", "DAYS"},
    }
    assert found.rdfs().catalogue.problems == []


@pytest.mark.parametrize(
    ("cell", "used"),
    [
        ("!echo it's (open\nload()", {"load"}),
        ("files = !ls fit\nwhere = %pwd\nload()", {"load"}),
        ("if load():\n    !pip install \\\n      fit\n    %cd ..", {"load"}),
        ("fit?\n??fit\nlib.f*?\nload()  # why?", {"load"}),
        ("%time load()\n%timeit -n 3 -r2 -q fit()", {"load", "fit"}),
        ("%time x = load(\\\n  1)", {"load"}),
        ("best = %timeit -o fit()", {"fit"}),
        ("%%time\nload()", {"load"}),
        ("\n%%capture --no-stderr out\nload()", {"load"}),
        ("%%bash\nfor it in $(load); do fit; done", set()),
        ("%%writefile other.py\nload()", set()),
        ("%sql\nSELECT load(x) FROM fit", set()),
        ("pip install fit", set()),
        (">>> if load():\n...     fit()", {"load", "fit"}),
        ("x = (load()\n  % fit()\n  != 3)", {"load", "fit"}),
        ('print("""\n!not (a magic\n""", load())', {"load"}),
        ("  load()\n  await fit()", {"load", "fit"}),
        ("# %% cell 9\r\nload()\r\n", {"load"}),
    ],
)
def test_magics_are_read_as_ipython_reads_them(graph_of, cell, used):
    rdfs = graph_of(LIBRARY | {"a.ipynb": notebook("from lib import *", cell, "def last(): ...")})
    assert rdfs.catalogue.problems == []
    assert set().union(*uses(rdfs).values()) == used
    last = rdfs["a.ipynb::last"]
    assert rdfs.cells(last).words(*last.span) == "cell 3, line 1"
    assert rdfs.code(last) == "def last(): ..."


def test_run_brings_a_files_names_and_a_notebook_is_no_module(graph_of):
    rdfs = graph_of(
        {
            "work/__init__.py": "",
            "work/near.py": "def beside(): ...",
            "tools/lib.py": "def load(): ...",
            "work/00 set-up.ipynb": notebook("def prepare(): ..."),
            "work/numpy.ipynb": notebook("def zeros(): ..."),
            "work/a.ipynb": notebook(
                '%run -i ../tools/lib.py --fast\n%run "00 set-up.ipynb"\nimport near, numpy',
                "def main(): load(), prepare(), near.beside(), numpy.zeros()",
            ),
        }
    )
    assert uses(rdfs) == {"main": {"load", "prepare", "beside"}}
    imported = {source for source, _ in pairs(rdfs, "ImportedBy")}
    assert imported == {"tools/lib.py", "work/00 set-up.ipynb", "work/near.py"}


def test_a_broken_cell_costs_no_other(graph_of):
    cells = ("def a(): ...", 'x = 1\ny = """open(', "@a", 'def b():\n    """Whole."""\n    a()')
    rdfs = graph_of({"a.ipynb": notebook(*cells)})
    assert problems_of(rdfs) == {"a.ipynb": "syntax error at cell 2, line 2; indexed in part"}
    assert uses(rdfs)["b"] == {"a"}
    assert outline(rdfs)["b"] == "function 9-11"


def test_outputs_and_prose_are_no_part_of_the_index(graph_of):
    clean = graph_of(RAINFALL)
    outputs = [*printed("def drizzle(): ..."), {"data": {"application/json": float("nan")}}]
    saved = notebook(("markdown", "Drizzle"), *CELLS[1:], outputs=outputs)
    assert graph_of({"rainfall.ipynb": b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n")}) is clean
    assert not len(clean.postings.holders(term("drizzl"))[0])


def test_what_is_no_python_notebook_says_why(graph_of):
    whole = notebook("def f(): ...")
    version_3 = {"worksheets": [{"cells": [{"cell_type": "code", "input": "def f(): '\ud83d'"}]}]}
    rdfs = graph_of(
        {
            "old.ipynb": json.dumps(version_3),
            "bare.ipynb": notebook("def f(): ...", metadata={}),
            "prose.ipynb": notebook(("markdown", "Only words")),
            ".ipynb_checkpoints/bare-checkpoint.ipynb": whole,
            "r.ipynb": notebook("f <- 1", metadata={"kernelspec": {"language": "R"}}),
            "jl.ipynb": notebook("f() = 1", metadata={"language_info": {"name": "julia"}}),
            "merged.ipynb": whole.replace(b'   "source"', b'<<<<<<< HEAD\n   "source"'),
            "lfs.ipynb": "version https://git-lfs.github.com/spec/v1\n",
            "list.ipynb": "[]",
            "other.ipynb": "{}",
            "typo.ipynb": notebook(("Code", "f()")),
        }
    )
    assert files_of(rdfs) == {"old.ipynb", "bare.ipynb", "prose.ipynb"}
    assert {"old.ipynb::f", "bare.ipynb::f"} <= set(rdfs.ids)
    assert problems_of(rdfs) == {
        "r.ipynb": "a notebook in R, not in Python; skipped",
        "jl.ipynb": "a notebook in julia, not in Python; skipped",
        "merged.ipynb": "a damaged notebook: its JSON breaks at line 8; skipped",
        "lfs.ipynb": "a Git LFS pointer, and not the notebook itself; skipped",
        "list.ipynb": "not a notebook (Expected `object`, got `array`); skipped",
        "other.ipynb": "not a notebook (it has no cells); skipped",
        "typo.ipynb": "not a notebook (Invalid enum value 'Code' - at `$.cells[0].cell_type`); "
        "skipped",
    }


def test_only_its_code_counts_towards_the_limits(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FILE", 20_000)
    monkeypatch.setattr(limits, "MOST_SOURCE_BYTES", 25_000)
    monkeypatch.setattr("core.sources.revisions._BATCH", 25_000)
    plotted = notebook("def plot(): ...", outputs=printed("x" * 30_000))
    files = {"a.ipynb": plotted, "b.ipynb": plotted, "long.ipynb": notebook("x = 1\n" * 4000)}
    commit(folder := tmp_path / "p", files)
    git(folder, "archive", "-o", archive := tmp_path / "p.zip", "HEAD")
    unpack(archive, tmp_path / "release", language_of, lambda *_: None)
    for source, rev in (
        (folder, None),
        (folder, "HEAD"),
        (archive, None),
        (tmp_path / "release", None),
    ):
        _, rdfs = workspace.repositories.open(str(source), rev=rev)
        assert files_of(rdfs) == {"a.ipynb", "b.ipynb"}
        assert problems_of(rdfs) == {"long.ipynb": "its code is larger than 0.02 MB; skipped"}


def test_it_is_shown_and_linked_by_cell(graph_of, workspace, tmp_path):
    rdfs = graph_of(RAINFALL)

    def shown(vertex):
        lines = snippet(vertex, rdfs.read(vertex.digest))
        listing = highlight(vertex, lines, cells=rdfs.cells(vertex))
        context = {"ran": (), "names": {}, "editor": None, "github": None}
        html = render("code", vertex=vertex, listing=listing, **context)
        return [*map("".join, re.findall(r'<bdi>(.*?)<|>(Cell \d+)<| line="(\d+)"', html))]

    assert shown(rdfs[WEEKLY]) == ["rainfall.ipynb, cell 3, line 3", "Cell 3", "3", "4"]
    assert " ".join(shown(rdfs["rainfall.ipynb"])[1:]) == "Cell 2 1 2 Cell 3 1 2 3 4 Cell 4 1"
    (listed,) = (it for it in as_json(rdfs).vertices if it.id == WEEKLY)
    assert (listed.cell, listed.start_line, listed.end_line) == (3, 3, 4)
    here = Snapshot("", str(tmp_path / "project"))
    assert editor_link(workspace.repositories, here, rdfs[WEEKLY]).endswith("/rainfall.ipynb:1")
    on_github = replace(here, github="o/r/blob/abc/", rev="abc")
    assert github_link(on_github, rdfs[WEEKLY]) == "https://github.com/o/r/blob/abc/rainfall.ipynb"


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("Cell In[12], line 4, in weekly_total(days)", ANY_CELL),
        ("Cell In [12], line 4, in weekly_total(days)", ANY_CELL),
        ("Input In [12], in weekly_total(days)", ANY_CELL),
        ("<ipython-input-12-5d1c0b7e> in weekly_total(days)", ANY_CELL),
        ('File "<ipython-input-12-5d1c0b7e>", line 4, in weekly_total', ANY_CELL),
        ('File "/tmp/ipykernel_81/2207.py", line 4, in weekly_total', ANY_CELL),
        (r"~\AppData\Local\Temp\ipykernel_81\2207.py in weekly_total(days)", ANY_CELL),
        ("/tmp/ipython-input-2207.py in weekly_total(days)", ANY_CELL),
        ("/home/a/rainfall.ipynb Cell 3 in weekly_total(days)", "/home/a/rainfall.ipynb"),
    ],
)
def test_a_cells_frame_gives_its_function(line, path):
    assert JUPYTER.frame_in(line, "") == Frame(path, None, "weekly_total")


def test_changes_commits_and_a_fix_are_those_of_the_code(workspace, tmp_path):
    folder = tmp_path / "p"
    first = commit(folder, RAINFALL)
    shutil.copytree(folder, tmp_path / "before")
    moved = [("markdown", "New"), *FIXED]
    fix = commit(folder, {"rainfall.ipynb": notebook(*moved, outputs=printed("DAYS = 7"))})
    rerun = commit(folder, {"rainfall.ipynb": notebook(*moved, outputs=printed("9"))})
    before, after = (
        workspace.repositories.open(str(it))[1] for it in (tmp_path / "before", folder)
    )
    old, new = ({"rainfall.ipynb": it.read(it[WEEKLY].digest)} for it in (before, after))
    changes = changes_between(old, new)
    assert {id_: it.diff[0] for id_, it in changes.items()} == {WEEKLY: "@@ -3,2 +3,2 @@ cell 4"}
    found = commits_of_definition(folder, rerun, after[WEEKLY], new["rainfall.ipynb"], 3)
    assert [it.id for it in found] == [fix, first]
    truth = true_locations(git(folder, "diff", first, fix), before)
    assert (truth.files, truth.functions) == (("rainfall.ipynb",), (WEEKLY,))
    assert true_locations(git(folder, "diff", fix, rerun), after).files == ()
