import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine
from sqlmodel import SQLModel

from core.errors import UserError
from service.exploring.explorer import resume
from service.workspace import Workspace
from storage.database import HEAD, MIGRATIONS, Database, upgrade
from storage.explorations import Explorations
from tests.safety.support import sql
from tests.sources.support import everything_in
from tests.support import ROOT
from tests.support.trial_migration import copy_with_trial_migration


@pytest.fixture
def file(searched, home):
    return home / "explorations.sqlite"


@pytest.fixture
def migrations(tmp_path):
    return copy_with_trial_migration(tmp_path / "migrations")


def test_the_migrations_build_exactly_the_tables():
    with create_engine("sqlite://").begin() as connection:
        upgrade(connection, MIGRATIONS)
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == HEAD


def test_a_migration_keeps_every_step_and_leaves_a_backup(searched, file, migrations):
    id_ = searched.exploration.id
    before = searched.workspace.explorations.archive(id_)
    migrated = Explorations(Database(file, migrations))
    backup = file.with_name(f"explorations.{HEAD}.backup")
    assert sql(file, "SELECT trial FROM step") == [(None,)]
    assert sql(backup, "SELECT * FROM alembic_version") == [(HEAD,)]
    assert migrated.archive(id_) == Explorations(Database(backup)).archive(id_) == before
    migrated.delete(id_)
    assert sql(file, "SELECT * FROM mapping") == []  # the foreign keys hold again


def test_a_migration_that_fails_changes_nothing(file, migrations):
    trial = migrations / "versions/9000_trial.py"
    trial.write_text(trial.read_text() + "    1 / 0\n")
    before = file.read_bytes()
    with pytest.raises(ZeroDivisionError):
        Database(file, migrations)
    assert file.read_bytes() == before


def test_a_newer_database_is_refused_untouched_even_by_an_app_that_had_it_open(
    searched, file, migrations, home
):
    Database(file, migrations)
    before = everything_in(home)
    with pytest.raises(UserError, match="newer"):
        resume(Workspace(), searched.exploration.id)
    with pytest.raises(UserError, match="newer"):
        searched.workspace.explorations.rename(searched.exploration.id, "Renamed")
    assert everything_in(home) == before


def test_the_commands_load_nothing_slow_that_they_do_not_need():
    script = """if True:
        import sys, graphlocator.cli.commands.code_graph as commands
        slow = {"alembic", "distributed", "filelock", "httpx2", "litellm", "streamlit"}
        print(sorted((slow | {"sqlalchemy"}) & sys.modules.keys()))
        commands.Workspace().explorations, commands.Workspace().explorations
        print(sorted(slow & sys.modules.keys()))
    """
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT) == b"[]\n[]\n"
