"""Where an absolute import is looked for, and what stars bring."""

import pytest

from core.rdfs.languages.python.symbols import MAX_UNINDEXED_STARS, StarImports
from tests.rdfs.edges import pairs, uses
from tests.sources.support import problems_of
from tests.support.generated_projects import star_imports

WORKSPACE = {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n',
    "packages/mill-bake/pyproject.toml": '[project]\nname = "mill-bake"\n',
    "packages/mill-bake/src/mill/bake/__init__.py": "",
    "packages/mill-bake/src/mill/bake/oven.py": "def preheat(degrees): ...",
    "packages/mill-bake/src/mill/bake/loaf.py": """
        import mill.sieve
        from mill.bake.oven import preheat
        from mill.grind import set_gap
        def make_loaf(): return preheat(220), set_gap(1), mill.sieve.shake()
    """,
    "packages/mill-grind/pyproject.toml": '[project]\nname = "mill-grind"\n',
    "packages/mill-grind/src/mill/grind/__init__.py": "from .stones import set_gap",
    "packages/mill-grind/src/mill/grind/stones.py": "def set_gap(mm): ...",
    "packages/sieve/setup.py": "",
    "packages/sieve/mill/sieve.py": "def shake(): ...",
}
HIDDEN = {"code/py/ns/tool.py": "def work(): ...", "run.py": "from ns.tool import work\nwork()"}


def used_ids(rdfs):
    return pairs(rdfs, "UsedBy", name=str)


@pytest.mark.parametrize(
    "init",
    [
        None,
        "__path__ = __import__('pkgutil').extend_path(__path__, __name__)",
        "__import__('pkg_resources').declare_namespace(__name__)",
    ],
)
def test_a_namespace_package_spans_the_projects_of_a_workspace(graph_of, init):
    roots = ("mill-bake/src", "mill-grind/src", "sieve") if init else ()
    rdfs = graph_of(WORKSPACE | {f"packages/{root}/mill/__init__.py": init for root in roots})
    assert uses(rdfs) == {"make_loaf": {"preheat", "set_gap", "shake"}}


@pytest.mark.parametrize("more", [{}, {"backend/__init__.py": "", "backend/manage.py": ""}])
def test_a_folder_above_the_packages_is_a_root_but_a_package_is_not(graph_of, more):
    files = {
        "backend/config.py": "def setting(): ...",
        "backend/app/celery.py": "def shared_task(): ...",
        "backend/app/core/db.py": "def connect(): ...",
        "backend/json.py": "def loads(): ...",
        "backend/app/api/users.py": """
            import json
            from app.core.db import connect
            from celery import shared_task
            from config import setting
            def listed(): connect(), setting(), shared_task(), json.loads()
        """,
    }
    assert uses(graph_of(files | more)) == {"listed": {"connect", "setting"}}


def test_each_project_has_its_own_package_of_a_shared_name(graph_of):
    files = {"app/__init__.py": "def start(): ...", "tools/run.py": "import util\nutil.go()"}
    for name in "ab":
        files[f"{name}/pyproject.toml"] = ""
        files[f"{name}/util.py"] = "def go(): ..."
        files[f"{name}/src/app/__init__.py"] = "def start(): ..."
        files[f"{name}/tests/test_it.py"] = "import app\napp.start()"
    assert used_ids(graph_of(files)) == {
        (f"{name}/src/app/__init__.py::start", f"{name}/tests/test_it.py") for name in "ab"
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.setuptools]\npackage-dir = {"" = "code/py"}'),
        ("pyproject.toml", '[tool.setuptools.packages.find]\nwhere = ["code/py"]'),
        ("pyproject.toml", '[tool.poetry]\npackages = [{include = "ns", from = "code/py"}]'),
        ("pyproject.toml", '[tool.hatch.build.targets.wheel]\npackages = ["code/py/ns"]'),
        ("pyproject.toml", '\ufeff[tool.uv.build-backend]\r\nmodule-root = "code/py"\r\n'),
        ("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ". ./code/py/"'),
        ("code/setup.cfg", "[options]\npackage_dir =\n    = py\n    other = elsewhere"),
        ("pytest.ini", "[pytest]\npythonpath = code/py"),
    ],
)
def test_a_declared_root_is_read_and_updates_the_index(graph_of, name, text):
    assert used_ids(graph_of(HIDDEN | {name: ""})) == set()
    declared = graph_of({name: text})
    assert used_ids(declared) == {("code/py/ns/tool.py::work", "run.py")}
    assert graph_of({name: f"{text}\n[other]\nversion = 2"}) is declared


def test_damaged_settings_are_listed(graph_of):
    rdfs = graph_of(HIDDEN | {"pyproject.toml": "[tool]\nx =", "a/setup.cfg": "no section"})
    assert problems_of(rdfs) == {
        "a/setup.cfg": "not an INI file; skipped",
        "pyproject.toml": "not TOML: Invalid value (at end of document); skipped",
    }


@pytest.mark.parametrize("size", [5, 4 * MAX_UNINDEXED_STARS])
def test_a_ring_of_stars_is_resolved_in_a_few_steps_a_name(graph_of, monkeypatch, size):
    steps, exports = [], StarImports._exports
    monkeypatch.setattr(StarImports, "_exports", lambda *it: steps.append(it) or exports(*it))
    assert uses(graph_of(star_imports(size))) == {
        f"f{at}": {f"f{(at + 1) % size}"} for at in range(size)
    }
    assert len(steps) <= 5 * size


@pytest.mark.parametrize("others", [0, MAX_UNINDEXED_STARS])
def test_the_last_star_that_passes_a_name_on_wins(graph_of, others):
    files = {f"m{at}.py": "" for at in range(others)} | {
        "early.py": "def both(): ...",
        "late.py": "def both(): ...\ndef _hidden(): ...",
        "deep.py": "def barred(): ...",
        "open.py": "from deep import *",
        "shut.py": "from deep import *\n__all__ = []",
    }
    stars = "".join(f"from {it[:-3]} import *\n" for it in files if it != "deep.py")
    rdfs = graph_of(files | {"main.py": f"{stars}both(), barred(), _hidden()"})
    assert used_ids(rdfs) == {("late.py::both", "main.py"), ("deep.py::barred", "main.py")}
