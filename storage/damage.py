"""Detects rows that a bad disk or another program changed. SQLite allows any value."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from core.errors import UserError


class DamagedError(UserError):
    def __init__(self) -> None:
        super().__init__("A saved part of this exploration is damaged. Open an earlier step.")


@contextmanager
def detect_damage() -> Iterator[None]:
    """Turns a failure to decode rows into a DamagedError."""
    try:
        yield
    except (ValueError, TypeError, KeyError, RecursionError, zlib.error) as error:
        raise DamagedError from error
