"""An index that is brought up to date equals one that is built from nothing."""

import random
import sqlite3
from contextlib import closing

import pytest

from core.rdfs.graph import pack
from core.rdfs.indexing import index
from core.rdfs.languages.python import resolver
from core.rdfs.languages.python.lookups import MAX_DEPTH
from core.sources.source_files import Tree
from storage.index_cache import IndexCache
from tests.support import write

PATHS = ["a.py", "b.py", "p/__init__.py", "p/a.py", "p/c.py", "p/A.py", "tests/test_a.py"]
MODULES = ["a", "b", "p", "p.a", ".a", ".c", "."]
NAMES = ["A", "B", "f", "g"]
STATEMENTS = [
    "from {module} import {x}",
    "from {module} import {x}, {y}",
    "from {module} import {x} as {y}",
    "from {module} import *",
    "import p.c, b\nb.{x}.{y}, p.c.{z}().{x}",
    "__all__ = ['{x}']",
    "{x} = {y}()",
    "{x} = {y}.{z} or {z}",
    "{x}().{y}().{z}",
    "def {x}(a): return {y}().{z}(a.{x})",
    "def {x}(a: {y}): a.{z}('a message about {x}')",
    "class {x}({y}):\n    def {z}(self): return self.{y}",
    "class {x}({y}, {z}):\n    @property\n    def {z}(self): return super().{x}() or {y}()",
    "class {x}:\n    @abstractmethod\n    def {y}(self): ...",
    "class {x}(Enum): {y} = 1",
    "class {x}:\n    def {y}(self): self.{z} = {x}()",
    "# a comment about {x}",
    "{x}(",
]


def statement(chance):
    names = dict(zip("xyz", chance.choices(NAMES, k=3), strict=True))
    return chance.choice(STATEMENTS).format(module=chance.choice(MODULES), **names)


def edit(files, chance):
    path, other = chance.sample(PATHS, 2)
    lines = files.setdefault(path, [])
    match chance.choice([*["insert", "remove"] * 3, "comment", "delete", "move", "copy"]):
        case "insert":
            lines.insert(chance.randint(0, len(lines)), statement(chance))
        case "remove" if lines:
            lines.pop(chance.randrange(len(lines)))
        case "comment":
            lines.insert(0, "# every line moves")
        case "delete" if len(files) > 1:
            del files[path]
        case "move":
            files[other] = files.pop(path)
        case "copy":
            files[other] = list(lines)


def tree(texts):
    return Tree("project", "project", dict(sorted(texts.items())), [])


@pytest.mark.parametrize("seed", range(8))
def test_after_any_edits(tmp_path, seed):
    chance = random.Random(seed)
    files = {path: [statement(chance) for _ in range(6)] for path in PATHS}
    for number in range(25):
        edit(files, chance)
        root = tree({path: "\n".join(lines) for path, lines in files.items()})
        updated = index(root, IndexCache(tmp_path / "kept"))
        fresh = index(root, IndexCache(tmp_path / str(number)))
        assert pack(updated) == pack(fresh)


@pytest.fixture
def resolved(monkeypatch):
    """The paths of the Python files whose uses were resolved."""
    paths, uses = set(), resolver._uses
    monkeypatch.setattr(resolver, "_uses", lambda it, *rest: paths.add(it.path) or uses(it, *rest))
    return paths


def classes(*names, member="def run(self): ..."):
    return "".join(f"class {name}:\n    {member}\n" for name in names)


def aliases(start, end):
    return "".join(f"v{at} = v{at + 1}\n" for at in range(start, end))


TWO = classes("A", "B")
RING = f"{TWO}x = y or A()\ny = x.copy or x or B()\n"
LONG = f"{TWO}{aliases(0, MAX_DEPTH * 3 // 2)}v{MAX_DEPTH * 3 // 2} = A()\n"
# The files, and an edit. Each changes the edges into far.py, which is not edited.
FAR_REACHING = {
    "a new method becomes a guess": (
        {"lib.py": "class A: ...", "far.py": "def f(it): it.run()"},
        {"lib.py": classes("A")},
    ),
    "a new method is one guess too many": (
        {"lib.py": classes(*"ABC"), "more.py": "", "far.py": "def f(it): it.run()"},
        {"more.py": classes("D")},
    ),
    "a method elsewhere becomes an override, which is not guessed": (
        {
            "lib.py": "class A: ...",
            "mid.py": f"from lib import A\n{classes('B(A)')}",
            "far.py": "def f(it): it.run()",
        },
        {"lib.py": classes("A")},
    ),
    "a name appears behind two star imports": (
        {"lib.py": "", "mid.py": "from lib import *", "far.py": "from mid import *\nf()"},
        {"lib.py": "def f(): ..."},
    ),
    "a new star import": (
        {"lib.py": "def f(): ...", "mid.py": "", "far.py": "from mid import f"},
        {"mid.py": "from lib import *"},
    ),
    "__all__ hides a name": (
        {"lib.py": "__all__ = ['f']\ndef f(): ...", "far.py": "from lib import *\nf()"},
        {"lib.py": "__all__ = []\ndef f(): ..."},
    ),
    "a re-export leads elsewhere": (
        {"lib.py": TWO, "mid.py": "from lib import A as It", "far.py": "from mid import It"},
        {"mid.py": "from lib import B as It"},
    ),
    "a definition hides a submodule": (
        {"p/__init__.py": "", "p/m.py": "", "far.py": "from p import m"},
        {"p/__init__.py": "def m(): ..."},
    ),
    "a base's base changes": (
        {
            "lib.py": f"{TWO}class C(A): ...",
            "mid.py": "import lib\nclass D(lib.C): ...",
            "far.py": "from mid import D\nD().run()",
        },
        {"lib.py": f"{TWO}class C(B): ..."},
    ),
    "a base gains a constructor": (
        {
            "lib.py": "class A: ...",
            "mid.py": "import lib\nclass B(lib.A): ...",
            "far.py": "from mid import B\nB()",
        },
        {"lib.py": classes("A", member="def __init__(self): ...")},
    ),
    "a base becomes an interface": (
        {"lib.py": classes("A"), "far.py": "import lib\nclass B(lib.A): ..."},
        {"lib.py": classes("A", member="@abstractmethod\n    def run(self): ...")},
    ),
    "a function returns something else": (
        {
            "lib.py": f"{TWO}def make(): return A()",
            "mid.py": "import lib\nit = lib.make()",
            "far.py": "from mid import it\nit.run()",
        },
        {"lib.py": f"{TWO}def make(): return B()"},
    ),
    "a new file shadows a module": (
        {"lib.py": "def f(): ...", "app/far.py": "from lib import f"},
        {"app/lib.py": "def f(): ..."},
    ),
    "a new file is a submodule": (
        {"p/other.py": "", "mid.py": "from p import m", "far.py": "from mid import m\nm.f()"},
        {"p/m.py": "def f(): ..."},
    ),
    "a new file is named like the importer's folder": (
        {"main.py": "", "p/far.py": "from . import f"},
        {"p.py": "def f(): ..."},
    ),
    "a new file has a method to guess": (
        {"far.py": "def f(it): it.run()"},
        {"lib.py": classes("A")},
    ),
    "a new script makes its folder a project": (
        {"app/src/lib.py": "def f(): ...", "app/other.py": "", "far.py": "from lib import f"},
        {"app/setup.py": ""},
    ),
    "a new package shadows a module": (
        {"lib.py": "def f(): ...", "far.py": "from lib import f"},
        {"lib/__init__.py": "def f(): ..."},
    ),
    "an import shows that a folder is no root": (
        {"app/lib.py": "def f(): ...", "app/sub/far.py": "from lib import f", "main.py": ""},
        {"main.py": "import app"},
    ),
    "a package becomes a namespace": (
        {"p/__init__.py": "", "src/p/m.py": "def f(): ...", "far.py": "from p.m import f"},
        {"p/__init__.py": "__path__ = extend_path(__path__, __name__)"},
    ),
    "an earlier file enters a cycle elsewhere": (
        {"a.py": "", "lib.py": RING, "far.py": "from lib import x\nx.run()"},
        {"a.py": "from lib import y\ny.run()"},
    ),
    "an earlier file no longer follows half of a chain that is too long": (
        {
            "a.py": f"import lib\nlib.v{MAX_DEPTH * 3 // 4}.run()",
            "lib.py": LONG,
            "far.py": "import lib\nlib.v0.run()",
        },
        {"a.py": "import lib"},
    ),
}


@pytest.mark.parametrize(("files", "edited"), FAR_REACHING.values(), ids=FAR_REACHING)
def test_an_edit_that_reaches_far_and_its_undoing(tmp_path, files, edited):
    states = [tree(files), tree(files | edited)]
    fresh = [index(it, IndexCache(tmp_path / str(at))) for at, it in enumerate(states)]
    before, after = ([e for e in it.edges() if "far.py" in e.target] for it in fresh)
    assert before != after
    assert pack(index(states[1], IndexCache(tmp_path / "0"))) == pack(fresh[1])
    assert pack(index(states[0], IndexCache(tmp_path / "1"))) == pack(fresh[0])


@pytest.mark.parametrize(
    ("text", "reached"),
    [
        (f"{TWO}def make(): return A()\ndef added(): make()", set()),
        (f"{TWO}def make():\n    print(B)\n    return A()", set()),
        (f"{TWO}def make(): return B()", {"maker.py"}),
        (f"{TWO}def make(): return A()\n{classes('C')}", {"maker.py", "guesser.py"}),
    ],
)
def test_only_the_files_that_an_edit_reaches_are_resolved(tmp_path, resolved, text, reached):
    files = {
        "lib.py": f"{TWO}def make(): return A()",
        "maker.py": "from lib import make\nmake().run()",
        "user.py": "from lib import A\nA()",
        "guesser.py": "def f(it): it.run()",
        "namesake.py": "def make(): ...\ndef added(): make()",
    }
    index(tree(files), IndexCache(tmp_path))
    resolved.clear()
    index(tree(files | {"lib.py": text}), IndexCache(tmp_path))
    assert resolved == {"lib.py", *reached}
    resolved.clear()
    index(tree(files | {"lib.py": text, "new.py": "import lib"}), IndexCache(tmp_path))
    assert resolved == {"new.py"}


def test_a_cycle_costs_only_the_file_that_enters_it_first(tmp_path, resolved):
    files = dict.fromkeys(["a.py", "b.py", "c.py"], "from lib import x\nx.run()") | {"lib.py": RING}
    index(tree(files), IndexCache(tmp_path))
    resolved.clear()
    index(tree(files | {"c.py": "from lib import x\nx.run(), print()"}), IndexCache(tmp_path))
    assert resolved <= {"a.py", "c.py", "lib.py"}


def test_everything_is_resolved_if_the_earlier_facts_have_left_the_cache(tmp_path):
    files = {"lib.py": "", "far.py": "from lib import f"}
    index(tree(files), IndexCache(tmp_path))
    with closing(sqlite3.connect(*tmp_path.glob("*.sqlite"))) as connection, connection:
        connection.execute("DELETE FROM entries WHERE key LIKE '%.py'")
    edited = tree(files | {"lib.py": "def f(): ..."})
    fresh = index(edited, IndexCache(tmp_path / "fresh"))
    assert pack(index(edited, IndexCache(tmp_path))) == pack(fresh)


@pytest.mark.parametrize(
    ("text", "redone"),
    [
        ("def f(): return g(1)", set()),
        ("# moved\ndef f(): return g(2)", {"Parsing 1 file"}),
        ("def f(): return h(1)", {"Parsing 1 file", "Resolving Python names into edges"}),
    ],
)
def test_only_what_an_edit_affects_is_redone(tmp_path, text, redone):
    root = write(tmp_path / "project", {"a.py": "def f(): return g(1)", "b.py": "import a"})
    index(root, IndexCache(tmp_path))
    done = set()
    index(write(root, {"a.py": text}), IndexCache(tmp_path), lambda what, _: done.add(what))
    assert done - {"Listing files", "Saving the index"} == redone
