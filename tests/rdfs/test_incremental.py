"""An index that is brought up to date equals one that is built from nothing."""

import random

import pytest

from core.rdfs.graph import pack
from core.rdfs.indexing import index
from storage.index_cache import IndexCache
from tests.support import write

PATHS = ["a.py", "b.py", "p/__init__.py", "p/a.py", "p/c.py", "tests/test_a.py"]
MODULES = ["a", "b", "p", "p.a", ".a", ".c", "."]
NAMES = ["A", "B", "f", "g"]
STATEMENTS = [
    "from {module} import {x}",
    "from {module} import {x} as {y}",
    "from {module} import *",
    "__all__ = ['{x}']",
    "{x} = {y}()",
    "def {x}(a): return {y}().{z}(a.{x})",
    "def {x}(a: {y}): a.{z}('a message about {x}')",
    "class {x}({y}):\n    def {z}(self): return self.{y}",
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
    match chance.choice(["insert", "insert", "remove", "comment", "delete", "move", "copy"]):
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


@pytest.mark.parametrize("seed", range(8))
def test_after_any_edits(tmp_path, seed):
    chance = random.Random(seed)
    files = {path: [statement(chance) for _ in range(6)] for path in PATHS}
    for number in range(15):
        edit(files, chance)
        texts = {path: "\n".join(lines) for path, lines in files.items()}
        root = write(tmp_path / f"{number}/project", texts)
        updated = index(root, IndexCache(tmp_path / "kept"))
        fresh = index(root, IndexCache(tmp_path / f"{number}/fresh"))
        assert pack(updated) == pack(fresh)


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
