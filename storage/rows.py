"""Reads and writes rows in plain SQL, with each value stored as SQLModel would store it.

Importing SQLModel takes as long as all the rest of a short command. So what such a command needs,
which is to open an exploration and add steps to it, goes through here.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from sqlite3 import Connection
from typing import Any

import msgspec

Row = dict[str, Any]


def _in_utc(time: datetime) -> str:
    """An import may give the time in any zone, and the column holds no offset."""
    in_utc = time - (time.utcoffset() or timedelta())
    return in_utc.replace(tzinfo=None).isoformat(" ", "microseconds")


# By the type that a column is declared with.
_ENCODERS: dict[str, Callable[[Any], object]] = {
    "JSON": lambda value: msgspec.json.encode(value).decode(),
    "DATETIME": _in_utc,
}
_DECODERS: dict[str, Callable[[Any], object]] = {
    "JSON": msgspec.json.decode,
    "DATETIME": datetime.fromisoformat,
    "BOOLEAN": bool,
}


def insert(
    connection: Connection, table: str, rows: Iterable[Mapping[str, Any]], *, replace: bool = False
) -> None:
    """Each row needs a value for every column. Its other keys are ignored."""
    types = _column_types(connection, table)
    encoders = {name: _ENCODERS.get(it) for name, it in types.items()}
    connection.executemany(
        f"{'REPLACE' if replace else 'INSERT'} INTO {table} VALUES ({','.join('?' * len(types))})",
        (
            [encode(row[name]) if encode else row[name] for name, encode in encoders.items()]
            for row in rows
        ),
    )


def select(
    connection: Connection, table: str, where: str, *values: object, columns: str = "*"
) -> list[Row]:
    """A damaged value raises one of the errors that `detect_damage` knows."""
    types = _column_types(connection, table)
    found = connection.execute(f"SELECT {columns} FROM {table} WHERE {where}", values)
    names = [it[0] for it in found.description]
    rows = [dict(zip(names, it, strict=True)) for it in found]
    for name in names:
        if decode := _DECODERS.get(types[name]):
            for row in rows:
                row[name] = None if row[name] is None else decode(row[name])
    return rows


def scalar(connection: Connection, query: str, *values: object) -> Any:
    """The first value of the first row, or None if there is no row."""
    row = connection.execute(query, values).fetchone()
    return row[0] if row else None


def _column_types(connection: Connection, table: str) -> dict[str, str]:
    columns = connection.execute(f"PRAGMA table_info({table})")
    return {name: declared for _, name, declared, *_ in columns}
