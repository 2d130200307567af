"""The index cache's SQLite file, which is started afresh when it is found damaged."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

import msgspec

# The checksum is there because SQLite does not notice damage inside a value.
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, content BLOB);
CREATE TABLE IF NOT EXISTS graphs (snapshot TEXT PRIMARY KEY, used REAL);
PRAGMA user_version = 1;
COMMIT;
"""
_KEYS = "(SELECT value FROM json_each(?))"
# Faults of the surroundings, which a new file would meet as well.
_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_NOMEM")
_RETRIES = 4

_Result = TypeVar("_Result")


class DamageError(sqlite3.DatabaseError):
    def __init__(self) -> None:
        super().__init__("the index cache is damaged")


class CacheFile:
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
                if self._state() != before and not _is(error, "SQLITE_BUSY"):
                    continue  # another process may have replaced the file already
                if _is(error, *_NOT_DAMAGE) or not self._is_writable():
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


def get(connection: Connection, keys: Collection[str]) -> dict[str, bytes]:
    query = f"SELECT key, checksum, content FROM entries WHERE key IN {_KEYS}"
    found = {}
    for key, checksum, content in connection.execute(query, _listed(keys)):
        if not (isinstance(content, bytes) and checksum == _checksum(str(key), content)):
            raise DamageError
        found[key] = content
    return found


def lacking(connection: Connection, keys: Collection[str]) -> set[str]:
    return set(keys) - get(connection, keys).keys()


def put(connection: Connection, entries: Mapping[str, bytes]) -> None:
    rows = ((key, _checksum(key, content), content) for key, content in entries.items())
    connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)


def remove(connection: Connection, keys: Collection[str]) -> None:
    connection.execute(f"DELETE FROM entries WHERE key IN {_KEYS}", _listed(keys))


def keep_only(connection: Connection, keys: Collection[str]) -> None:
    connection.execute(f"DELETE FROM entries WHERE key NOT IN {_KEYS}", _listed(keys))


def _listed(keys: Collection[str]) -> list[str]:
    return [msgspec.json.encode(list(keys)).decode()]


def _checksum(key: str, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(key.encode()))


def _is(error: Exception, *names: str) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith(names)
