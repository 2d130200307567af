"""The answers' edges are told apart from the person's own, and confirmed code can have marks."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("step", sa.Column("marked_lines", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("step", sa.Column("hidden_edges", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column(
        "causal_edge", sa.Column("is_derived", sa.Boolean(), nullable=False, server_default="0")
    )
