import gc
import os
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from core.digests import version_of
from core.errors import UserError
from core.rdfs import indexing
from core.rdfs.export import as_json
from core.rdfs.indexing import index
from storage import index_cache
from storage.index_cache import IndexCache
from tests.support import ROOT, write


def contents(rdfs):
    return as_json(rdfs), [rdfs.read(digest) for digest in rdfs.catalogue.digests.values()]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def expected(shop, tmp_path):
    return contents(index(shop, IndexCache(tmp_path / "sound")))


def file_in(folder):
    (file,) = folder.glob("*.sqlite")
    return file


def test_facts_are_kept_apart_by_suffix():
    keys = [indexing.facts_key(path, "0") for path in ("a.py", "a.ts", "a.tsx", "b/c.d.py")]
    assert len(set(keys)) == 3
    assert keys[0] == keys[-1]


def test_a_change_to_a_reader_or_a_query_makes_another_version(tmp_path):
    states = [{"r.py": "1"}, {"r.py": "2"}, {"r.py": "1", "go/q.scm": "(a)"}, {"r.py": "1"}]
    versions = [version_of(write(tmp_path / str(n), files)) for n, files in enumerate(states)]
    assert len(set(versions)) == 3
    assert versions[0] == versions[-1]
    assert version_of(tmp_path / "0", tmp_path / "1") != version_of(tmp_path / "0", tmp_path / "2")


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"not a database" * 100,
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096] + bytes(len(content) - 4096),
        lambda content: content.replace(b"invoice_total", b"invoice_t0tal"),
        lambda content: content.replace(b"CREATE TABLE", b"CREATE T\xffBLE"),
        lambda content: content[:18] + b"\x09" + content[19:],
    ],
    ids=["emptied", "junk", "cut", "zeroed", "a letter", "schema", "header"],
)
def test_a_damaged_file_is_rebuilt(shop, folder, expected, damage):
    index(shop, IndexCache(folder))
    file_in(folder).write_bytes(damage(file_in(folder).read_bytes()))
    assert contents(index(shop, IndexCache(folder))) == expected
    assert "new.py" in index(write(shop, {"new.py": ""}), IndexCache(folder))


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE entries",
        "DELETE FROM graphs",
        "DELETE FROM entries WHERE key LIKE 'graph:%'",
        "DELETE FROM entries WHERE length(key) = 32",
        "UPDATE entries SET content = 'x' WHERE length(key) = 32",
        "UPDATE graphs SET used = 'x'",
    ],
)
def test_lost_rows_are_rebuilt(shop, folder, expected, statement):
    index(shop, IndexCache(folder))
    with closing(sqlite3.connect(file_in(folder))) as connection, connection:
        connection.execute(statement)
    assert contents(index(shop, IndexCache(folder))) == expected


def test_damage_anywhere_never_gives_a_wrong_graph(shop, folder, expected):
    index(shop, IndexCache(folder))
    sound = file_in(folder).read_bytes()
    chance = random.Random(0)
    for _ in range(25):
        at = chance.randrange(0, len(sound), 4096) + chance.choice([0, 8, 100, 4000])
        file_in(folder).write_bytes(sound[:at] + chance.randbytes(16) + sound[at + 16 :])
        assert contents(index(shop, IndexCache(folder))) == expected


INDEXER = """
import os, sqlite3, sys
from pathlib import Path
from core.rdfs.indexing import index
from storage.index_cache import IndexCache

source, folder = map(Path, sys.argv[1:])
"""
# A child for each n, which dies at the nth statement, until one gets through.
DYING = """
connect = sqlite3.connect

def dying(*arguments, **options):
    def count(statement):
        global left
        if (left := left - 1) == 0:
            os.kill(os.getpid(), 9)
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that half a transaction reaches the file
    connection.set_trace_callback(count)
    return connection

sqlite3.connect = dying
for left in range(1, 1000, 3):
    if os.fork() == 0:
        index(source, IndexCache(folder / str(left)))
        os._exit(0)
    if os.wait()[1] != 9:
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_statement_leaves_it_usable(shop, folder, expected):
    subprocess.run([sys.executable, "-c", INDEXER + DYING, shop, folder], cwd=ROOT, check=True)
    assert len(list(folder.glob("*/*-journal"))) > 5
    for left in folder.iterdir():
        with closing(sqlite3.connect(file_in(left))) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert contents(index(shop, IndexCache(left))) == expected


TOGETHER = """
start, go = os.pipe()
for _ in range(8):
    if os.fork() == 0:
        os.read(start, 1)
        rdfs = index(source, IndexCache(folder))
        os._exit(0 if "".join(map(rdfs.code, rdfs.vertices())) else 1)
os.write(go, bytes(8))
print([os.wait()[1] for _ in range(8)])
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_eight_processes_on_a_new_cache_all_succeed(shop, folder):
    line = [sys.executable, "-c", INDEXER + TOGETHER, shop, folder]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (str([0] * 8), "")


def test_threads_build_once_and_share_one_copy(shop, folder):
    cache, reports = IndexCache(folder), []
    with ThreadPoolExecutor(8) as threads:
        built = list(
            threads.map(lambda _: index(shop, cache, lambda *it: reports.append(it)), range(8))
        )
        other = IndexCache(folder)
        loaded = list(threads.map(other.graph, [built[0].snapshot] * 8))
    assert reports.count(("Saving the index", None)) == 1
    assert len(set(built)) == len(set(loaded)) == 1


@pytest.fixture
def project(tmp_path):
    """Projects of one size, which share one file."""

    def build(name):
        noise = random.Random(name).randbytes(100_000).hex()
        return write(tmp_path / name, {"a.py": f"x = 0x{noise}", "shared.py": "def f(): ..."})

    return build


@pytest.fixture
def later(monkeypatch):
    def wait():
        now = time.time() + 2 * index_cache.IN_USE_SECONDS
        monkeypatch.setattr(time, "time", lambda: now)

    return wait


def test_the_least_recently_used_graph_makes_room(project, folder, later):
    snapshots = {name: index(project(name), IndexCache(folder)).snapshot for name in "abc"}
    limit = IndexCache(folder).size() + 50_000
    later()
    IndexCache(folder).graph(snapshots["a"])
    later()
    cache = IndexCache(folder, limit)
    snapshots["d"] = index(project("d"), cache).snapshot
    assert cache.size() <= limit
    kept = {name: IndexCache(folder).graph(snapshot) for name, snapshot in snapshots.items()}
    assert [name for name, rdfs in kept.items() if rdfs and contents(rdfs)] == ["a", "c", "d"]


def test_a_graph_in_use_stays_whatever_the_limit(project, folder, later):
    cache = IndexCache(folder, limit=0)
    in_memory = index(project("a"), cache)
    idle = index(project("b"), IndexCache(folder)).snapshot
    (folder / "index-older.sqlite").write_bytes(b"left by another version")
    later()
    elsewhere = index(project("c"), IndexCache(folder))
    newest = index(project("d"), cache)
    assert all(map(contents, (in_memory, elsewhere, newest)))
    assert cache.graph(idle) is None
    assert cache.size() == file_in(folder).stat().st_size


def test_a_graph_that_is_still_held_is_not_loaded_again(project, folder):
    cache = IndexCache(folder)
    first = index(project("a"), cache)
    for name in "bcdef":
        index(project(name), cache)
    gc.collect()
    assert cache.graph(first.snapshot) is first


def test_clearing_frees_the_space_and_the_next_request_rebuilds(project, folder):
    cache = IndexCache(folder)
    cache.clear()
    assert cache.size() == 0
    rdfs = index(project("a"), cache)
    before = contents(rdfs)
    (folder / "index-older.sqlite").write_bytes(bytes(100_000))
    assert cache.size() > 200_000
    IndexCache(folder).clear()
    assert cache.size() < 100_000
    assert cache.graph(rdfs.snapshot) is None
    with pytest.raises(UserError, match="cleared"):
        rdfs.code(rdfs["a.py"])
    assert contents(index(project("a"), cache)) == before
