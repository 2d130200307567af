"""Opens the explorations' database, creating its tables or migrating them first.

The file may be deleted or replaced while a process runs, which then goes on with what is there.
"""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Lock

import msgspec
from sqlalchemy import URL, Connection, event
from sqlmodel import Session, create_engine

from core.errors import UserError
from storage.tables import ExplorationRow

MIGRATIONS = Path(__file__).with_name("migrations")


class Database:
    def __init__(self, file: Path, migrations: Path = MIGRATIONS) -> None:
        self.file = file
        self._migrations = migrations
        self._opened: tuple[int, int, int] | None = None  # the file's stamp at that time
        self._head = _newest_revision(migrations)
        # Threads queue here, as SQLite's own waiting is by sleeping and trying again.
        self._writer = Lock()
        self._engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": 60, "isolation_level": None},
            max_overflow=-1,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )
        event.listen(self._engine, "connect", _configure)
        weakref.finalize(self, self._engine.dispose)
        self._open()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._session() as session:
            session.connection().exec_driver_sql("BEGIN")
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction. It locks at once, so what it reads still holds when it writes."""
        with self._writer, self._session() as session:
            session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            self._revision(session.connection())  # a newer version may have migrated it meanwhile
            yield session
            session.commit()

    def _session(self) -> Session:
        if self._opened is None or self._opened != _file_stamp(self.file):
            self._open()
        return Session(self._engine)

    def _open(self) -> None:
        """Runs again after any change, since a copy over the file looks like any other write."""
        stamp = _file_stamp(self.file)
        self._engine.dispose()  # its connections hold on to a file that has been deleted
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self._engine.connect() as connection:
            if self._revision(connection) != self._head:
                self._bring_up_to_date(connection)
        self._opened = stamp

    def _revision(self, connection: Connection) -> str | None:
        revision = _revision_of(connection)
        if revision and revision > self._head:
            raise UserError(
                f"{self.file} was written by a newer GraphLocator Explorer. Upgrade to open it."
            )
        return revision

    def _bring_up_to_date(self, connection: Connection) -> None:
        # SQLite alters a table by copying and dropping it, and that would cascade to every step.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        revision = self._revision(connection)  # another process may have been first
        if revision is None:
            _create_tables(connection, self._head)
        elif revision != self._head:
            _back_up(self.file, revision)
            upgrade(connection, self._migrations)
        connection.commit()
        connection.exec_driver_sql("PRAGMA foreign_keys = ON")


def upgrade(connection: Connection, migrations: Path) -> None:
    # Alembic is slow to import, and only a migration needs it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations).replace("%", "%%"))
    command.upgrade(config, "head")


def backup_of(file: Path, revision: str) -> Path:
    return file.with_suffix(f".{revision}.backup")


def _newest_revision(migrations: Path) -> str:
    """A migration's file starts with its revision, which is four digits."""
    return max(file.name[:4] for file in migrations.glob("versions/[0-9]*.py"))


def _revision_of(connection: Connection) -> str | None:
    if not connection.exec_driver_sql("PRAGMA table_info(alembic_version)").first():
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _create_tables(connection: Connection, revision: str) -> None:
    """Creates the same tables as the migrations would, without importing Alembic."""
    ExplorationRow.metadata.create_all(connection)
    connection.exec_driver_sql(
        "CREATE TABLE IF NOT EXISTS alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"
    )
    connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (revision,))


def _back_up(file: Path, revision: str) -> None:
    """It is renamed last, so a backup that exists is whole."""
    unfinished = file.with_suffix(".unfinished")
    unfinished.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(unfinished)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            source.backup(copy)
        unfinished.replace(backup_of(file, revision))
    finally:
        unfinished.unlink(missing_ok=True)


def _file_stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _configure(connection: sqlite3.Connection, record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    # Otherwise one invalid byte fails every query that meets it.
    connection.text_factory = partial(str, encoding="utf-8", errors="replace")


HEAD = _newest_revision(MIGRATIONS)
