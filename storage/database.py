"""Opens the explorations' database, migrating it first if it is behind."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from sqlalchemy import URL, Connection, NullPool, event, inspect
from sqlmodel import Session, create_engine

from core.errors import UserError

# Named here so that an up-to-date database opens without importing Alembic, which is slow.
HEAD = "0001"
MIGRATIONS = Path(__file__).with_name("migrations")


class Database:
    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self.file = file
        self._engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": 60, "isolation_level": None},
            poolclass=NullPool,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )
        event.listen(self._engine, "connect", _configure)
        with self.reading() as session:
            is_current = _revision(session.connection()) == HEAD
        if not is_current:
            with self.writing() as session:
                self._migrate(session.connection())

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self._engine) as session:
            session.connection().exec_driver_sql("BEGIN")
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction. It locks at once, so what it reads still holds when it writes."""
        with Session(self._engine) as session:
            session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session
            session.commit()

    def _migrate(self, connection: Connection) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if _revision(connection) not in {None, *known}:
            raise UserError(
                f"{self.file} was written by a newer GraphLocator Explorer. Upgrade to open it."
            )
        command.upgrade(config, "head")


def _configure(connection: sqlite3.Connection, record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
