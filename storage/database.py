"""Opens the explorations' database, creating its tables or migrating them first.

The file may be deleted or replaced while a process runs, which then goes on with what is there.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import msgspec

from core.errors import UserError
from storage.rows import scalar

# SQLAlchemy and SQLModel are imported late, for the reason that `rows` gives.
if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine
    from sqlmodel import Session

MIGRATIONS = Path(__file__).with_name("migrations")


class Database:
    def __init__(self, file: Path, migrations: Path = MIGRATIONS) -> None:
        self.file = file
        self._migrations = migrations
        self._opened: tuple[int, int, int] | None = None  # the file's stamp at that time
        self._head = _newest_revision(migrations)
        # Threads queue here, as SQLite's own waiting is by sleeping and trying again.
        self._writer = Lock()
        self._open()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        self._open_if_changed()
        with closing(self._connect()) as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._writer:
            self._open_if_changed()
            with closing(self._connect()) as connection:
                self._begin_writing(connection)
                yield connection
                connection.commit()

    @contextmanager
    def reading_models(self) -> Iterator["Session"]:
        with self._session() as session:
            connection_of(session).execute("BEGIN")
            yield session

    @contextmanager
    def writing_models(self) -> Iterator["Session"]:
        with self._writer, self._session() as session:
            self._begin_writing(connection_of(session))
            yield session
            session.commit()

    def _begin_writing(self, connection: sqlite3.Connection) -> None:
        """The transaction locks at once, so what it reads still holds when it writes."""
        connection.execute("BEGIN IMMEDIATE")
        self._revision(connection)  # a newer version may have migrated it meanwhile

    def _connect(self) -> sqlite3.Connection:
        """Each transaction has its own, as one that is kept would hold on to a deleted file."""
        connection = sqlite3.connect(self.file, timeout=60, isolation_level=None)
        connection.execute("PRAGMA foreign_keys = ON")
        # Otherwise one invalid byte fails every query that meets it.
        connection.text_factory = partial(str, encoding="utf-8", errors="replace")
        return connection

    @cached_property
    def _engine(self) -> "Engine":
        from sqlalchemy import NullPool, create_engine

        return create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=NullPool,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )

    def _session(self) -> "Session":
        from sqlmodel import Session

        self._open_if_changed()
        return Session(self._engine)

    def _open_if_changed(self) -> None:
        """A copy over the file looks like any other write."""
        if self._opened is None or self._opened != _file_stamp(self.file):
            self._open()

    def _open(self) -> None:
        stamp = _file_stamp(self.file)
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with closing(self._connect()) as connection:
            revision = self._revision(connection)
        if revision != self._head:
            self._bring_up_to_date()
        self._opened = stamp

    def _revision(self, connection: sqlite3.Connection) -> str | None:
        revision = _revision_of(connection)
        if revision and revision > self._head:
            raise UserError(
                f"{self.file} was written by a newer GraphLocator Explorer. Upgrade to open it."
            )
        return revision

    def _bring_up_to_date(self) -> None:
        with self._engine.connect() as connection:
            # SQLite alters a table by copying and dropping it, which would cascade to every step.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            revision = self._revision(_driver_of(connection))  # another process may have been first
            if revision is None:
                _create_tables(connection, self._head)
            elif revision != self._head:
                _back_up(self.file, revision)
                upgrade(connection, self._migrations)
            connection.commit()


def connection_of(session: "Session") -> sqlite3.Connection:
    """For plain SQL inside the session's transaction."""
    return _driver_of(session.connection())


def _driver_of(connection: "Connection") -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def upgrade(connection: "Connection", migrations: Path) -> None:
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


def _revision_of(connection: sqlite3.Connection) -> str | None:
    if not connection.execute("PRAGMA table_info(alembic_version)").fetchall():
        return None
    revision: str | None = scalar(connection, "SELECT version_num FROM alembic_version")
    return revision


def _create_tables(connection: "Connection", revision: str) -> None:
    """Creates the same tables as the migrations would, without importing Alembic."""
    from storage.tables import ExplorationRow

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


HEAD = _newest_revision(MIGRATIONS)
