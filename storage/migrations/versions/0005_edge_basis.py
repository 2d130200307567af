"""Adds how each edge is known, and the value that links its ends."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name, default in (("basis", "estimated"), ("value", "")):
        column = sa.Column(name, sa.String(), nullable=False, server_default=default)
        op.add_column("causal_edge", column)
