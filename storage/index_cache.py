"""The index cache. Everything in it can be built again from the repositories."""

import io
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path
from threading import Lock
from typing import Any

import msgspec
import numpy as np

from core.rdfs.graph import Catalogue, EdgeTable, Rdfs, VertexTable
from core.rdfs.postings import Postings
from core.rdfs.version import index_version

GRAPHS_IN_MEMORY = 4

_SCHEMA = """
CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS texts (key TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS graphs (key TEXT PRIMARY KEY, content BLOB NOT NULL);
"""
_TABLES = {"vertex_table": VertexTable, "edge_table": EdgeTable, "postings": Postings}


class IndexCache:
    def __init__(self, folder: Path) -> None:
        self._file = folder / f"index-{index_version()}.sqlite"
        self._loaded: dict[str, Rdfs] = {}
        self._loading = Lock()

    def facts(self, keys: Collection[str]) -> dict[str, bytes]:
        return self._get("facts", keys)

    def add_facts(self, facts: Mapping[str, bytes]) -> None:
        with self._connection() as connection:
            connection.executemany("INSERT OR IGNORE INTO facts VALUES (?, ?)", facts.items())

    def texts(self, digests: Collection[str]) -> dict[str, str]:
        found = self._get("texts", digests)
        return {digest: zlib.decompress(content).decode() for digest, content in found.items()}

    def text(self, digest: str) -> str:
        return self.texts([digest])[digest]

    def graph(self, snapshot: str) -> Rdfs | None:
        with self._loading:
            rdfs = self._loaded.pop(snapshot, None)
            if rdfs is None or not self._has_graph(snapshot):
                content = self._get("graphs", [snapshot]).get(snapshot)
                if content is None:
                    return None
                rdfs = self._decode(content)
            self._loaded[snapshot] = rdfs
            if len(self._loaded) > GRAPHS_IN_MEMORY:
                del self._loaded[next(iter(self._loaded))]
            return rdfs

    def add_graph(self, rdfs: Rdfs, texts: Mapping[str, str]) -> None:
        with self._connection() as connection:
            kept = {key for (key,) in connection.execute("SELECT key FROM texts")}
            new = [(key, zlib.compress(texts[key].encode(), 1)) for key in texts.keys() - kept]
            connection.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", new)
            graph = (rdfs.snapshot, _encode(rdfs))
            connection.execute("INSERT OR IGNORE INTO graphs VALUES (?, ?)", graph)

    def _has_graph(self, snapshot: str) -> bool:
        """A graph in memory is no use once its texts have been deleted with the cache."""
        with self._connection() as connection:
            found = connection.execute("SELECT 1 FROM graphs WHERE key = ?", [snapshot])
            return found.fetchone() is not None

    def _get(self, table: str, keys: Collection[str]) -> dict[str, bytes]:
        query = f"SELECT key, content FROM {table} WHERE key IN (SELECT value FROM json_each(?))"
        with self._connection() as connection:
            return dict(connection.execute(query, [msgspec.json.encode(list(keys)).decode()]))

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._file, timeout=60)) as connection, connection:
            connection.executescript(_SCHEMA)
            yield connection

    def _decode(self, content: bytes) -> Rdfs:
        arrays = np.load(io.BytesIO(content), allow_pickle=False)
        tables: dict[str, Any] = {
            name: table(*(arrays[f"{name}.{column.name}"] for column in fields(table)))
            for name, table in _TABLES.items()
        }
        catalogue = msgspec.json.decode(arrays["catalogue"].tobytes(), type=Catalogue)
        return Rdfs(catalogue, **tables, read=self.text)


def _encode(rdfs: Rdfs) -> bytes:
    arrays = {
        f"{name}.{column}": array
        for name in _TABLES
        for column, array in vars(getattr(rdfs, name)).items()
    }
    buffer = io.BytesIO()
    catalogue = np.frombuffer(msgspec.json.encode(rdfs.catalogue), dtype=np.uint8)
    np.savez(buffer, allow_pickle=False, catalogue=catalogue, **arrays)
    return buffer.getvalue()
