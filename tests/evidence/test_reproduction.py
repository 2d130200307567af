"""A report's code as a script. The reports are this file's own, so their scripts may be run."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.evidence.report.reproduction import has_code, script_of
from service.exploring.explorer import start
from service.exploring.reproduction import script_at
from tests.support import write

AREA = """def area(box):
    width = box.width * box.scale
    return round(width * box.height, 2)
"""
PROJECT = {
    "src/geo/__init__.py": "from .shapes import *\nfrom ._units import metres as m\n",
    "src/geo/_units.py": "def metres(n):\n    return n * 100\n",
    "src/geo/shapes/__init__.py": "from .box import Box, area\n__all__ = ['Box', 'area']\n",
    "src/geo/shapes/box.py": "from fractions import Fraction\nresult = 1\n"
    "class Box:\n    scale = 1\n    def __init__(self, width, height):\n"
    f"        self.width, self.height = width, height\n{AREA}",
    "src/geo/flat.py": "class Grid: ...\ndef fold(box): return 'folded'\n",
    "src/geo/solid.py": "class Grid: ...\n",
    "tests/test_box.py": "def sample(): ...\ndef test_it(): ...\n",
    "examples/demo.py": "def draw(): ...\n",
}
SESSION = "Wrong area\n```pycon\n>>> box = Box(2, 3)\n>>> area(box)\n5\n```"


@pytest.fixture
def script(workspace, tmp_path):
    folder = write(tmp_path / "project", PROJECT)
    return lambda report: script_at(start(workspace, str(folder), f"A title\n\n{report}"))


@pytest.fixture
def run(script, tmp_path):
    def run(report):
        command = [sys.executable, "-c", script(report).text]
        return subprocess.run(command, cwd=tmp_path / "project/src", capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    "report",
    [
        SESSION,
        SESSION.replace("\n", "\r\n"),
        SESSION.replace(">>>", "&gt;&gt;&gt;"),
        SESSION.replace(">>> ", ">>>\xa0"),
        SESSION.replace(">>>", ">>"),
        "\n".join(f"> {line}" for line in SESSION.split("\n")),
        ">>> area(Box(2,\n...     3))\n5\nIt should not be that at all.",
        ">>> area(Box(2,\n  3))\n5",
        ">>> def f():\n...     return Box(2, 3)\n...\n>>> area(f())",
        "```julia\nIn [1]: a = 2\n   ...: b = 3\n\nIn [2]: %time area(Box(a, b))\nOut[2]: 5\n```",
        "```\nIn [1]: a = 2\n        area(Box(a, 3))\nOut[1]: 5\n```",
        "```\nIn [7]: box = Box(2, 3)\nIn [8]: x = 1\nIn [9]: area(box)\n```",
        "Try\n\n    box = Box(2, 3)\n\n    print(area(box))\n\nand see.",
        "Try\nfrom geo import *\nprint(area(Box(2, 3)))\nand see.",
        "```py\ndef make():\n    return Box(2, 3)\n```\nThen\n```py\narea(make())\n```",
        "```\n$ pip install geo\n$ python\nPython 3.12.1 (main)\n>>> area(Box(2, 3))\n```",
        "```console\n$ cat a.py\nimport geo\nprint(area(Box(2, 3)))\n$ python a.py\nBox(5)\n```",
        "```python\nprint(area(Box(int(“2”), 3)))\n```",
        "```python\nprint area(Box(2, 3))\n```",
        "```python\nprint(area(Box(2, 3)))\n```\nThe output is\n```\nBox(1, 5)\n```",
        "{{{#!python\nprint(area(Box(2, 3)))\n}}}",
        "```\nfrom __future__ import annotations\nprint(area(Box(2, 3)))\n```",
        "```\nprint(area(Box(2, 3)))\nTraceback (most recent call last):\n"
        '  File "a.py", line 1, in f\n    fold(it)\nValueError: no\n```',
        f"{SESSION}\n{SESSION}\n```\n>>> import geo; geo.__version__\n'1.0'\n```",
        f"<!-- ```\nprint(fold(1))\n``` -->\n{SESSION}",
        f"{SESSION}\nIt is here:\n```python\n{AREA}```",
    ],
)
def test_each_way_of_writing_it_gives_a_script_that_prints_the_value(run, report):
    done = run(report)
    assert (done.stdout, done.stderr) == ("6\n", "")


@pytest.mark.parametrize(
    "report",
    [
        "`area(Box(2, 3))` is wrong.\nPython (3.12)\ngeo: 1.0",
        f"```python\n{AREA}```",
        "```python\nwidth = box.width * box.scale\n```",
        "```python\nself.size = area(self.box)\n```",
        "```python\nif area(box):\n    return 1\n```",
        '```python\ndef f():\n    """\n    >>> area(Box(2, 3))\n    """\n```',
        "```diff\n-area(Box(1, 2))\n+area(Box(2, 3))\n```",
        "```\n@@ -1,2 +1,2 @@\n import geo\n-area(Box(1, 2))\n+area(Box(2, 3))\n```",
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n'
        '    area(Box(2, 3))\n  File "b.py", line 1, in g\n    fold(Box(2, 3))\nValueError: no',
        "```\n    def test_it():\n>       assert area(Box(2, 3)) == 5\nE       assert 6 == 5\n```",
        "```js\nconsole.log(area(Box(2, 3)))\n```",
        "```python\nimport json\nprint(json.dumps(1))\n```",
        "```\n>>> import geo\n>>> print(geo.__version__)\n1.0\n```",
    ],
)
def test_what_reproduces_nothing_is_not_offered(script, report):
    assert script(report) is None


def test_a_session_keeps_its_output_and_goes_on_after_all_but_its_last_exception(script, run):
    report = (
        ">>> area(None)\nAttributeError: width\n>>> 'é', area(Box(1, 2))\n('é', 3)\n>>> _[1]\n"
        ">>> [].sort()\n>>> area(1)\nTraceback (most recent call last):\n"
        '  File "a.py", line 1\nAttributeError: int'
    )
    assert "\n# The report shows: ('é', 3)\n" in script(report).text
    done = run(report)
    assert done.stdout.splitlines()[1:] == ["('é', 2)", "2"]
    assert "'int' object has no attribute" in done.stderr


def test_names_are_imported_as_a_user_would(script):
    made = script(
        ">>> area(Box(m(1), Fraction(1))), fold(math.pi), np.e, datetime.date.max, go.Box"
    )
    assert made.added == (
        "import datetime",
        "import geo as go",
        "import math",
        "import numpy as np",
        "from fractions import Fraction",
        "from geo import Box, area, m",
        "from geo.flat import fold",
    )
    assert made.remarks == ("`import geo as go` is a guess from how `go` is used.",)


def test_ambiguous_and_unknown_names_are_named_and_get_no_value(script):
    made = script(">>> area(Grid(), result, sample(), draw(), fold.size)")
    assert made.added == ("from geo import area",)
    assert set(made.undefined) == {"Grid", "result", "sample", "draw", "fold"}
    assert "from geo.flat import Grid; from geo.solid import Grid" in made.remarks[0]
    assert "# No definition was found for `result`, `sample`, `draw` and `fold`." in made.text


def test_the_module_that_the_report_imports_from_settles_a_name(script):
    made = script(">>> from geo.flat import fold\n>>> fold(Grid())")
    assert made.added == ("from geo.flat import Grid",)
    assert "ambiguous" in made.remarks[0]


def test_a_root_that_is_a_package_is_imported_by_its_name(workspace, tmp_path):
    write(tmp_path, PROJECT)
    made = script_at(start(workspace, str(tmp_path / "src/geo"), SESSION))
    assert made.added == ("from geo import Box, area",)


def test_a_saved_script_is_not_taken_for_the_projects_code(script, tmp_path):
    report = "```\ndef make():\n    return Box(2, 3)\nprint(area(make()))\n```"
    first = script(report)
    (tmp_path / "project/mine.py").write_text(first.text)
    assert script(report) == first
    assert script(">>> area(make())").undefined == ("make",)


def test_tests_that_nothing_calls_need_a_runner(script):
    test = "def test_area():\n    assert area(Box(2, 3)) == 5\n"
    assert script(f"```\n{test}```").is_test
    assert not script(f"```\n{test}test_area()\n```").is_test


@pytest.mark.parametrize(
    ("lead_in", "code", "line"),
    [
        ("I expected 58. Also", "tax(100)", "show(tax(100))"),
        ("I get the wrong result with:", "tax(100)", "show(tax(100))"),
        ("Expected:", "print(tax(100))", "print(tax(100))"),
        ("Expected:", "Box(1, 5)", "# `Box(1, 5)` is left out, since the report seems to give it"),
    ],
)
def test_a_block_after_words_about_output_is_kept_or_named(lead_in, code, line):
    report = f"{SESSION}\n{lead_in}\n```python\n{code}\n```"
    assert f"\n{line}" in script_of(report, None).text


def test_output_stays_a_comment_and_hidden_characters_are_spelled_out():
    report = "```\n>>> print('a\u202eb\x07')\nx\rimport os\u2028import os\x0cimport os\n```"
    lines = script_of(report, None).text.splitlines()
    assert [it for it in lines if it and it[0] != "#"] == ["print('a\\u202eb\\x07')"]


PIECES = [
    *(">>> ", "... ", "In [1]: ", "   ...: ", "Out[1]: ", "```", "```py", "    ", "\t", "\n", "\n"),
    *("f(x)", "x = ", "(", ")", '"""', "“", "if x:", "else:", "def f():", "return", "@f", ";", ","),
    *("import a", "from a import *", "ValueError: x", "Traceback (", "$ ", "%time ", "# ", "\\"),
    *("from __future__ import annotations", "global x", "_1", "*x", "await x", "yield", "é"),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_whatever_is_offered_compiles(report):
    made = script_of(report, None)
    assert has_code(report) == bool(made)
    assert made is None or compile(made.text, "reproduce.py", "exec")
