"""Turns disk and SQLite errors in the data folder into messages that say what to do."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import UserError

_SQLITE_ERRORS = (sqlite3.OperationalError, sqlite3.DatabaseError)
_ELSEWHERE = "or set GRAPHLOCATOR_HOME to another folder."


@contextmanager
def explain_disk_errors(home: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        if user_error := as_user_error(home, error):
            raise user_error from error
        raise


def as_user_error(home: Path, error: Exception) -> UserError | None:
    cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's error
    if isinstance(cause, OSError) or type(cause) in _SQLITE_ERRORS:
        return UserError(_message(home, cause))
    return None


def _message(home: Path, cause: BaseException) -> str:
    number = cause.errno if isinstance(cause, OSError) else None
    code = getattr(cause, "sqlite_errorname", None) or errno.errorcode.get(number or 0, "")
    # SQLite reports a quota or a limit on file size as a failed write.
    if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "ENOSPC", "EDQUOT", "EFBIG"):
        return (
            f"There is no room to write in {home} ({cause}), and what was saved before is safe. "
            f"Free some space, which `graphlocator cache --clear` can do, {_ELSEWHERE}"
        )
    if code == "SQLITE_READONLY_DBMOVED":
        return f"explorations.sqlite in {home} was deleted or replaced just now. Try again."
    if code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "EROFS", "EACCES", "EPERM")):
        return f"The data folder {home} cannot be written ({cause}). Make it writable, {_ELSEWHERE}"
    if code.startswith("SQLITE_BUSY"):
        return f"Another program keeps a database in {home} locked. Close it, and try again."
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return (
            f"explorations.sqlite in {home} is damaged ({cause}). Put a copy in its place, "
            "or move it away to start afresh."
        )
    return (
        f"The data folder {home} cannot be used ({cause}). Check its free space and "
        f"permissions, {_ELSEWHERE}"
    )
