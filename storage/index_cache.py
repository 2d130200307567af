"""The index cache: graphs, texts and parsed facts in an SQLite file.

All of it can be built again from the repositories, so a damaged file is simply replaced.
"""

import os
import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection, OperationalError
from threading import Lock
from typing import TypeVar
from weakref import WeakValueDictionary

import msgspec

from core.digests import INDEXING_CODE, version_of
from core.errors import UserError
from core.rdfs.graph import Rdfs, pack, unpack

_LARGEST_CACHE = 2_000_000_000
_GRAPHS_IN_MEMORY = 4
# Another process may be working on a graph that was asked for this recently.
IN_USE_SECONDS = 600
# A use is written down at most this often, so that readers seldom wait for each other.
_RECORD_USE_SECONDS = 60
_COMPRESSORS = 2
_RETRIES = 4
# These do not mean that the file is damaged: a new file would get them too.
_ENVIRONMENT_ERRORS = (
    "SQLITE_BUSY",
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_CANTOPEN",
    "SQLITE_NOMEM",
)
# The checksum is there because SQLite does not notice damage inside a value. Each page
# costs a system call, and a graph fills thousands of the usual size.
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, content BLOB);
CREATE TABLE IF NOT EXISTS graphs (snapshot TEXT PRIMARY KEY, used REAL);
PRAGMA user_version = 1;
COMMIT;
"""
_KEYS = "(SELECT value FROM json_each(?))"

_Result = TypeVar("_Result")


class IndexCache:
    """Graphs, texts and facts are entries under keys that cannot collide."""

    def __init__(self, folder: Path, limit: int = _LARGEST_CACHE) -> None:
        self._file = _CacheFile(folder / f"index-{version_of(*INDEXING_CODE)}.sqlite")
        self._limit = limit
        self._in_memory: WeakValueDictionary[str, Rdfs] = WeakValueDictionary()
        self._latest: deque[Rdfs] = deque(maxlen=_GRAPHS_IN_MEMORY)  # keeps them in memory
        self._builders: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._loading = Lock()

    def facts(self, keys: Collection[str]) -> dict[str, bytes]:
        return self._file.read(lambda connection: _get(connection, keys))

    def add_facts(self, facts: Mapping[str, bytes]) -> None:
        if facts:
            self._file.write(lambda connection: _put(connection, facts))

    def texts(self, digests: Collection[str]) -> dict[str, str]:
        found = self._file.read(lambda connection: _get(connection, digests))
        return {digest: zlib.decompress(content).decode() for digest, content in found.items()}

    def text(self, digest: str) -> str:
        if (text := self.texts([digest]).get(digest)) is None:
            self._forget()  # so that the next request checks the graph's texts
            raise UserError("The index cache was cleared or damaged meanwhile. Try again.")
        return text

    def successor(self, snapshot: str) -> str | None:
        """The current id of a snapshot to which an earlier release gave another id."""
        found = self.facts([f"successor:{snapshot}"])
        return next((it.decode() for it in found.values()), None)

    def add_successor(self, snapshot: str, successor: str) -> None:
        self.add_facts({f"successor:{snapshot}": successor.encode()})

    def builder(self, snapshot: str) -> Lock:
        """Held by the one thread that builds this graph."""
        with self._loading:
            return self._builders.setdefault(snapshot, Lock())

    def graph(self, snapshot: str) -> Rdfs | None:
        def load(connection: Connection) -> tuple[Rdfs, float] | None:
            query = "SELECT used FROM graphs WHERE snapshot = ? AND typeof(used) = 'real'"
            row = connection.execute(query, [snapshot]).fetchone()
            if row is None:
                return None
            return self._in_memory.get(snapshot) or self._load(connection, snapshot), row[0]

        with self._loading:
            if (found := self._file.read(load)) is None:
                return None
            rdfs, used = found
            self._remember(rdfs)
        if time.time() - used >= _RECORD_USE_SECONDS:
            with suppress(OperationalError):  # a read-only cache still serves
                self._file.write(lambda connection: _record_use(connection, snapshot))
        return rdfs

    def add_graph(self, rdfs: Rdfs, texts: Mapping[str, str], facts: Collection[str]) -> Rdfs:
        """Returns the one copy to use. `facts` are the keys of those that it was built from."""
        graph, needs = f"graph:{rdfs.snapshot}", f"needs:{rdfs.snapshot}"
        entries = {graph: pack(rdfs), needs: msgspec.json.encode([graph, needs, *texts, *facts])}

        def add(connection: Connection) -> None:
            _put(connection, entries | _compress(texts, list(_missing(connection, texts))))
            _record_use(connection, rdfs.snapshot)
            self._evict(connection, in_use={rdfs.snapshot, *in_memory})

        with self._loading:
            in_memory = list(self._in_memory)
        self._file.write(add)
        with self._loading:
            return self._remember(rdfs)

    def size(self) -> int:
        """Bytes on disk, with what other versions of the program left."""
        return sum(size for _, size in self._files().values())

    def clear(self) -> None:
        """Empties the cache. Other processes may go on using it."""
        for file in self._files().keys() - {self._file.path}:
            file.unlink(missing_ok=True)
        if self._file.path.exists():
            self._file.write(_delete_all)
        self._forget()

    def _load(self, connection: Connection, snapshot: str) -> Rdfs:
        """Also checks the texts, since damage found later would make a command fail."""
        for packed in _get(connection, [f"graph:{snapshot}"]).values():
            rdfs = unpack(packed, self.text)
            digests = set(rdfs.catalogue.digests.values())
            if _get(connection, digests).keys() == digests:
                return rdfs
        raise _CacheDamagedError

    def _remember(self, rdfs: Rdfs) -> Rdfs:
        rdfs = self._in_memory.setdefault(rdfs.snapshot, rdfs)
        if rdfs in self._latest:
            self._latest.remove(rdfs)
        self._latest.append(rdfs)
        return rdfs

    def _forget(self) -> None:
        with self._loading:
            self._in_memory.clear()
            self._latest.clear()

    def _files(self) -> dict[Path, tuple[float, int]]:
        """When each was last written, and its size."""
        found = {}
        for file in self._file.path.parent.glob("index-*.sqlite"):
            with suppress(FileNotFoundError):
                found[file] = file.stat().st_mtime, file.stat().st_size
        return found

    def _evict(self, connection: Connection, in_use: set[str]) -> None:
        """Other versions' files go first, then the graphs that were used least recently."""
        idle_before = time.time() - IN_USE_SECONDS
        others = {file: it for file, it in self._files().items() if file != self._file.path}
        room = self._limit - sum(size for _, size in others.values())
        for file, (written, size) in sorted(others.items(), key=lambda other: other[1]):
            if _used_bytes(connection) > room and written <= idle_before:
                file.unlink(missing_ok=True)
                room += size
        if _used_bytes(connection) <= room:
            return
        graphs = dict(connection.execute("SELECT snapshot, used FROM graphs ORDER BY used"))
        # Each entry goes with the last graph that needs it.
        last_to_need = {
            key: snapshot
            for snapshot in sorted(graphs, key=in_use.__contains__)
            for needs in _get(connection, [f"needs:{snapshot}"]).values()
            for key in msgspec.json.decode(needs)
        }
        _remove_all_except(connection, last_to_need)
        for snapshot, used in graphs.items():
            if _used_bytes(connection) > room and used <= idle_before and snapshot not in in_use:
                _remove(connection, [key for key, last in last_to_need.items() if last == snapshot])
                connection.execute("DELETE FROM graphs WHERE snapshot = ?", [snapshot])


class _CacheDamagedError(sqlite3.DatabaseError):
    def __init__(self) -> None:
        super().__init__("the index cache is damaged")


class _CacheFile:
    """Runs work in one transaction, so a process that is killed leaves all of it or none."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, work: Callable[[Connection], _Result]) -> _Result:
        return self._run("BEGIN", work)

    def write(self, work: Callable[[Connection], _Result]) -> _Result:
        return self._run("BEGIN IMMEDIATE", work)

    def _run(self, begin: str, work: Callable[[Connection], _Result]) -> _Result:
        for _ in range(_RETRIES):
            before = self._state()
            try:
                return self._attempt(begin, work)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if self._state() != before and not _has_error_name(error, "SQLITE_BUSY"):
                    continue  # another process may have replaced the file already
                if _has_error_name(error, *_ENVIRONMENT_ERRORS) or not self._is_writable():
                    raise
                self.path.unlink(missing_ok=True)
        return self._attempt(begin, work)

    def _attempt(self, begin: str, work: Callable[[Connection], _Result]) -> _Result:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        with closing(connection), connection:
            connection.execute("PRAGMA synchronous = OFF")  # a power cut costs only a rebuild
            if connection.execute("PRAGMA user_version").fetchone() == (0,):
                connection.executescript(_SCHEMA)
            connection.execute(begin)
            return work(connection)

    def _state(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = self.path.stat()
            return status.st_ino, status.st_mtime_ns
        return None

    def _is_writable(self) -> bool:
        return os.access(self.path.parent, os.W_OK)


def _get(connection: Connection, keys: Collection[str]) -> dict[str, bytes]:
    query = f"SELECT key, checksum, content FROM entries WHERE key IN {_KEYS}"
    found = {}
    for key, checksum, content in connection.execute(query, _keys_parameter(keys)):
        if not (isinstance(content, bytes) and checksum == _checksum(str(key), content)):
            raise _CacheDamagedError
        found[key] = content
    return found


def _missing(connection: Connection, keys: Collection[str]) -> set[str]:
    return set(keys) - _get(connection, keys).keys()


def _put(connection: Connection, entries: Mapping[str, bytes]) -> None:
    rows = ((key, _checksum(key, content), content) for key, content in entries.items())
    connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)


def _remove(connection: Connection, keys: Collection[str]) -> None:
    connection.execute(f"DELETE FROM entries WHERE key IN {_KEYS}", _keys_parameter(keys))


def _remove_all_except(connection: Connection, keys: Collection[str]) -> None:
    connection.execute(f"DELETE FROM entries WHERE key NOT IN {_KEYS}", _keys_parameter(keys))


def _keys_parameter(keys: Collection[str]) -> list[str]:
    return [msgspec.json.encode(list(keys)).decode()]


def _checksum(key: str, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(key.encode()))


def _has_error_name(error: Exception, *names: str) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith(names)


def _compress(texts: Mapping[str, str], keys: list[str]) -> dict[str, bytes]:
    def share(start: int) -> dict[str, bytes]:
        return {key: zlib.compress(texts[key].encode(), 1) for key in keys[start::_COMPRESSORS]}

    with ThreadPoolExecutor(_COMPRESSORS) as threads:  # zlib releases the GIL
        shares = threads.map(share, range(_COMPRESSORS))
        return {key: content for own in shares for key, content in own.items()}


def _record_use(connection: Connection, snapshot: str) -> None:
    connection.execute(
        "INSERT OR REPLACE INTO graphs SELECT ?, ? FROM entries WHERE key = ?",
        [snapshot, time.time(), f"graph:{snapshot}"],
    )


def _delete_all(connection: Connection) -> None:
    connection.execute("DELETE FROM graphs")
    connection.execute("DELETE FROM entries")


def _used_bytes(connection: Connection) -> int:
    pages, free, size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
