"""Makes the tables, or migrates older ones. Only the latter imports Alembic, which is slow."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection

from storage.tables import ExplorationRow

MIGRATIONS = Path(__file__).with_name("migrations")


def newest_in(migrations: Path) -> str:
    """A migration's file starts with its revision, which is four digits."""
    return max(file.name[:4] for file in migrations.glob("versions/[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not connection.exec_driver_sql("PRAGMA table_info(alembic_version)").first():
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def create(connection: Connection, revision: str) -> None:
    """The tables that the migrations would build."""
    ExplorationRow.metadata.create_all(connection)
    connection.exec_driver_sql(
        "CREATE TABLE IF NOT EXISTS alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"
    )
    connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (revision,))


def upgrade(connection: Connection, migrations: Path) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations).replace("%", "%%"))
    command.upgrade(config, "head")


def backup_of(file: Path, revision: str) -> Path:
    return file.with_suffix(f".{revision}.backup")


def back_up(file: Path, revision: str) -> None:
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
