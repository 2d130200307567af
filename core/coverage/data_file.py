"""Reads `.coverage`, the SQLite file of coverage.py."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from core.coverage.model import (
    CoveredFile,
    CutOffError,
    DamagedError,
    FunctionHit,
    OtherKindError,
)

SIGNATURE = b"SQLite format 3\0"
_HEADER = 100


def read(content: bytes) -> list[CoveredFile]:
    from coverage.exceptions import CoverageException  # late, as few commands read such a file

    page_size, pages = int.from_bytes(content[16:18]), int.from_bytes(content[28:32])
    if len(content) < max(_HEADER, page_size * pages):
        raise CutOffError
    with TemporaryDirectory() as folder:
        path = Path(folder, "coverage")
        path.write_bytes(content)
        try:
            _check(path)
            return _files(path)
        # SQLite lets any column hold any type, so damage also shows as a wrong type or value.
        except (sqlite3.Error, CoverageException, TypeError, ValueError) as error:
            reason = str(error).rpartition(f"{str(path)!r}: ")[2]
            raise DamagedError(f"its database cannot be read ({reason})") from None


def _check(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        entries = database.execute("SELECT type, name, sql FROM sqlite_master").fetchall()
        if "coverage_schema" not in (name for _, name, _ in entries):
            raise OtherKindError("a database that coverage.py did not write")
        # A view or a virtual table would run the file's own SQL, which need never end.
        for type_, _, sql in entries:
            if type_ != "index" and not str(sql).upper().startswith("CREATE TABLE"):
                raise DamagedError("its database holds more than tables")
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise DamagedError("its database fails SQLite's check")


def _files(path: Path) -> list[CoveredFile]:
    from coverage import CoverageData

    data = CoverageData(path)
    data.read()
    files = []
    for name in sorted(data.measured_files()):
        if not isinstance(name, str):
            raise TypeError("a path is not text")
        spans = [(line, line) for line in sorted(map(int, data.lines(name) or ()))]
        # An arc to -N leaves the code that starts on line N.
        left = {int(-end) for _, end in data.arcs(name) or () if end < 0}
        files.append(CoveredFile(name, spans, [FunctionHit("", it, True) for it in sorted(left)]))
    return files
