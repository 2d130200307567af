"""The index cache. Everything in it can be built again from the repositories."""

import time
import zlib
from collections import deque
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection, OperationalError
from threading import Lock
from weakref import WeakValueDictionary

import msgspec

from core.digests import CORE, version_of
from core.errors import UserError
from core.rdfs.graph import Rdfs, pack, unpack
from storage.cache_file import CacheFile, DamageError, get, keep_only, lacking, put, remove

LARGEST_CACHE = 2_000_000_000
GRAPHS_IN_MEMORY = 4
# Another process may be working on a graph that was asked for this recently.
IN_USE_SECONDS = 600
# A use is written down at most this often, so that readers seldom wait for each other.
NOTED_EVERY_SECONDS = 60
_COMPRESSORS = 2


class IndexCache:
    """Graphs, texts and facts are entries under keys that cannot collide."""

    def __init__(self, folder: Path, limit: int = LARGEST_CACHE) -> None:
        # A stored graph also holds the texts and the problems that core.sources gave it.
        version = version_of(CORE / "rdfs", CORE / "sources")
        self._file = CacheFile(folder / f"index-{version}.sqlite")
        self._limit = limit
        self._in_memory: WeakValueDictionary[str, Rdfs] = WeakValueDictionary()
        self._latest: deque[Rdfs] = deque(maxlen=GRAPHS_IN_MEMORY)  # keeps them in memory
        self._builders: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._loading = Lock()

    def facts(self, keys: Collection[str]) -> dict[str, bytes]:
        return self._file.read(lambda connection: get(connection, keys))

    def add_facts(self, facts: Mapping[str, bytes]) -> None:
        if facts:
            self._file.write(lambda connection: put(connection, facts))

    def texts(self, digests: Collection[str]) -> dict[str, str]:
        found = self._file.read(lambda connection: get(connection, digests))
        return {digest: zlib.decompress(content).decode() for digest, content in found.items()}

    def text(self, digest: str) -> str:
        if (text := self.texts([digest]).get(digest)) is None:
            self._forget()  # so that the next request checks the graph's texts
            raise UserError("The index cache was cleared or damaged meanwhile. Try again.")
        return text

    def successor(self, snapshot: str) -> str | None:
        """The id that this release gives a state which an earlier one named."""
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
            self._keep(rdfs)
        if time.time() - used >= NOTED_EVERY_SECONDS:
            with suppress(OperationalError):  # a read-only cache still serves
                self._file.write(lambda connection: _note_use(connection, snapshot))
        return rdfs

    def add_graph(self, rdfs: Rdfs, texts: Mapping[str, str], facts: Collection[str]) -> Rdfs:
        """Returns the one copy to use. `facts` are the keys of those that it was built from."""
        graph, needs = f"graph:{rdfs.snapshot}", f"needs:{rdfs.snapshot}"
        entries = {graph: pack(rdfs), needs: msgspec.json.encode([graph, needs, *texts, *facts])}

        def add(connection: Connection) -> None:
            put(connection, entries | _compressed(texts, list(lacking(connection, texts))))
            _note_use(connection, rdfs.snapshot)
            self._make_room(connection, in_use={rdfs.snapshot, *in_memory})

        with self._loading:
            in_memory = list(self._in_memory)
        self._file.write(add)
        with self._loading:
            return self._keep(rdfs)

    def size(self) -> int:
        """Bytes on disk, with what other versions of the program left."""
        return sum(size for _, size in self._files().values())

    def clear(self) -> None:
        """Empties the cache. Other processes may go on using it."""
        for file in self._files().keys() - {self._file.path}:
            file.unlink(missing_ok=True)
        if self._file.path.exists():
            self._file.write(_empty)
        self._forget()

    def _load(self, connection: Connection, snapshot: str) -> Rdfs:
        """Checks the texts too, as only now can damage be mended without failing a command."""
        for packed in get(connection, [f"graph:{snapshot}"]).values():
            rdfs = unpack(packed, self.text)
            digests = set(rdfs.catalogue.digests.values())
            if get(connection, digests).keys() == digests:
                return rdfs
        raise DamageError

    def _keep(self, rdfs: Rdfs) -> Rdfs:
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

    def _make_room(self, connection: Connection, in_use: set[str]) -> None:
        """Other versions' files go first, then the graphs that were used least recently."""
        idle_before = time.time() - IN_USE_SECONDS
        others = {file: it for file, it in self._files().items() if file != self._file.path}
        room = self._limit - sum(size for _, size in others.values())
        for file, (written, size) in sorted(others.items(), key=lambda other: other[1]):
            if _occupied(connection) > room and written <= idle_before:
                file.unlink(missing_ok=True)
                room += size
        if _occupied(connection) <= room:
            return
        graphs = dict(connection.execute("SELECT snapshot, used FROM graphs ORDER BY used"))
        # Each entry goes with the last graph that needs it.
        last_to_need = {
            key: snapshot
            for snapshot in sorted(graphs, key=in_use.__contains__)
            for needs in get(connection, [f"needs:{snapshot}"]).values()
            for key in msgspec.json.decode(needs)
        }
        keep_only(connection, last_to_need)
        for snapshot, used in graphs.items():
            if _occupied(connection) > room and used <= idle_before and snapshot not in in_use:
                remove(connection, [key for key, last in last_to_need.items() if last == snapshot])
                connection.execute("DELETE FROM graphs WHERE snapshot = ?", [snapshot])


def _compressed(texts: Mapping[str, str], keys: list[str]) -> dict[str, bytes]:
    def share(start: int) -> dict[str, bytes]:
        return {key: zlib.compress(texts[key].encode(), 1) for key in keys[start::_COMPRESSORS]}

    with ThreadPoolExecutor(_COMPRESSORS) as threads:  # zlib lets go of the interpreter
        shares = threads.map(share, range(_COMPRESSORS))
        return {key: content for own in shares for key, content in own.items()}


def _note_use(connection: Connection, snapshot: str) -> None:
    connection.execute(
        "INSERT OR REPLACE INTO graphs SELECT ?, ? FROM entries WHERE key = ?",
        [snapshot, time.time(), f"graph:{snapshot}"],
    )


def _empty(connection: Connection) -> None:
    connection.execute("DELETE FROM graphs")
    connection.execute("DELETE FROM entries")


def _occupied(connection: Connection) -> int:
    pages, free, size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
