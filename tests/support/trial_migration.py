"""A database migration that comes after the real ones, for trying out how migrating goes."""

import shutil
from pathlib import Path

from storage.database import HEAD, MIGRATIONS

# It rebuilds the tables that all the others refer to, which is the riskiest kind of migration.
_TRIAL_MIGRATION = f"""
import sqlalchemy as sa
from alembic import op

revision = "9000"
down_revision = "{HEAD}"

def upgrade():
    for table in ("exploration", "step"):
        with op.batch_alter_table(table, recreate="always") as batch:
            batch.add_column(sa.Column("trial", sa.String()))
"""


def copy_with_trial_migration(folder: Path) -> Path:
    """Copies the real migrations to the folder, and adds the trial one."""
    shutil.copytree(MIGRATIONS, folder)
    (folder / "versions/9000_trial.py").write_text(_TRIAL_MIGRATION)
    return folder
