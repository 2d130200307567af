"""The files, runs and lists of neighbours that an exploration showed, stored by digest."""

import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from sqlite3 import Connection
from typing import Any, TypeVar

import msgspec

from core.cig.neighbourhood import Neighbour
from core.digests import digest_of
from storage.damage import DamagedError, detect_damage
from storage.rows import scalar

_Evidence = TypeVar("_Evidence")

# A row that is there already is left alone, unless it differs and so may be damaged.
_ADD_CONTENT = """
    INSERT INTO content (exploration_id, digest, compressed) VALUES (?, ?, ?) ON CONFLICT
    DO UPDATE SET compressed = excluded.compressed WHERE compressed != excluded.compressed
"""
_ADD_NEIGHBOURHOOD = """
    INSERT INTO neighbourhood (exploration_id, snapshot, vertex, digest) VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET digest = excluded.digest WHERE digest != excluded.digest
"""


@lru_cache(maxsize=8)
def _decode_neighbours(text: str) -> tuple[Neighbour, ...]:
    """Cached, since each click reads them again and a vertex can have thousands."""
    return msgspec.json.decode(text, type=tuple[Neighbour, ...])


class Contents:
    """Reads and writes one exploration's contents, inside one transaction."""

    def __init__(self, connection: Connection, exploration_id: str) -> None:
        self._connection = connection
        self._id = exploration_id

    def text(self, digest: str) -> str | None:
        """None if it was never saved, or is damaged."""
        query = "SELECT compressed FROM content WHERE exploration_id = ? AND digest = ?"
        with suppress(DamagedError), detect_damage():
            compressed = scalar(self._connection, query, self._id, digest)
            return None if compressed is None else zlib.decompress(compressed).decode()
        return None

    def lacking(self, digests: Collection[str]) -> set[str]:
        query = "SELECT digest FROM content WHERE exploration_id = ?"
        return set(digests).difference(it for (it,) in self._connection.execute(query, [self._id]))

    def save_texts(self, texts: Mapping[str, str]) -> None:
        rows = ((self._id, digest, zlib.compress(it.encode(), 1)) for digest, it in texts.items())
        self._connection.executemany(_ADD_CONTENT, rows)

    def document(self, digest: str) -> Any:
        return msgspec.json.decode(self.text(digest) or "")

    def save_document(self, value: object) -> str:
        encoded = msgspec.json.encode(value)
        self.save_texts({(digest := digest_of(encoded)): encoded.decode()})
        return digest

    def evidence(self, digest: str, kind: type[_Evidence]) -> _Evidence:
        with detect_damage():
            return msgspec.json.decode(self.text(digest) or "", type=kind)

    def neighbourhood(self, snapshot: str, vertex: str) -> list[Neighbour] | None:
        """None if it was never saved, or is damaged."""
        query = """
            SELECT digest FROM neighbourhood
            WHERE exploration_id = ? AND snapshot = ? AND vertex = ?
        """
        with suppress(DamagedError), detect_damage():
            digest = scalar(self._connection, query, self._id, snapshot, vertex)
            return list(_decode_neighbours(self.text(digest) or "")) if digest else None
        return None

    def known_neighbourhoods(self, snapshot: str) -> set[str]:
        query = """
            SELECT CAST(vertex AS TEXT) FROM neighbourhood WHERE exploration_id = ? AND snapshot = ?
        """
        return {it for (it,) in self._connection.execute(query, (self._id, snapshot))}

    def save_neighbourhood(self, snapshot: str, vertex: str, found: list[Neighbour]) -> None:
        digest = self.save_document(found)
        self._connection.execute(_ADD_NEIGHBOURHOOD, (self._id, snapshot, vertex, digest))
