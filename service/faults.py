"""Turns the failures that a person can put right into sentences."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import UserError


@contextmanager
def explained(home: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's error
        if not isinstance(cause, OSError) and type(cause) not in _DISK_FAULTS:
            raise
        raise UserError(
            f"The data folder {home} cannot be used ({cause}). Check its free space and "
            "permissions, or set GRAPHLOCATOR_HOME to another folder."
        ) from error


_DISK_FAULTS = (sqlite3.OperationalError, sqlite3.DatabaseError)
