"""Explorations, their steps and what they showed."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "exploration",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("issue", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("snapshot", sa.String(), nullable=False),
        sa.Column("github", sa.String(), nullable=True),
        sa.Column("rev", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("patch", sa.String(), nullable=False),
        sa.Column("true_locations", sa.JSON(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("shared", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "content",
        sa.Column("exploration_id", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("compressed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["exploration_id"], ["exploration.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("exploration_id", "digest"),
    )
    op.create_table(
        "draft",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("exploration_id", sa.String(), nullable=False),
        sa.Column("parent", sa.Integer(), nullable=True),
        sa.Column("draft", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["exploration_id"], ["exploration.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "neighbourhood",
        sa.Column("exploration_id", sa.String(), nullable=False),
        sa.Column("snapshot", sa.String(), nullable=False),
        sa.Column("vertex", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["exploration_id"], ["exploration.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("exploration_id", "snapshot", "vertex"),
    )
    op.create_table(
        "step",
        sa.Column("exploration_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("parent", sa.Integer(), nullable=True),
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("snapshot", sa.String(), nullable=False),
        sa.Column("github", sa.String(), nullable=True),
        sa.Column("rev", sa.String(), nullable=True),
        sa.Column("iterations", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("summary", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=True),
        sa.Column("reasoning", sa.String(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=False),
        sa.Column("output_tokens", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=True),
        sa.Column("added", sa.JSON(), nullable=False),
        sa.Column("queue", sa.JSON(), nullable=False),
        sa.Column("verdicts", sa.JSON(), nullable=False),
        sa.Column("hints", sa.JSON(), nullable=False),
        sa.Column("ranking", sa.JSON(), nullable=False),
        sa.Column("leads", sa.String(), nullable=False),
        sa.Column("observation", sa.String(), nullable=False),
        sa.Column("exchanges", sa.String(), nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.Column("branch_name", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["exploration_id"], ["exploration.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("exploration_id", "number"),
        sa.UniqueConstraint("exploration_id", "token"),
    )
    op.create_table(
        "causal_edge",
        sa.Column("exploration_id", sa.String(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("cause", sa.String(), nullable=False),
        sa.Column("effect", sa.String(), nullable=False),
        sa.Column("psi", sa.Float(), nullable=False),
        sa.Column("estimate", sa.Float(), nullable=False),
        sa.Column("correction", sa.Float(), nullable=True),
        sa.ForeignKeyConstraint(
            ["exploration_id", "step"], ["step.exploration_id", "step.number"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("exploration_id", "step", "position"),
    )
    op.create_table(
        "mapping",
        sa.Column("exploration_id", sa.String(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("sub_issue", sa.String(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("vanished", sa.Boolean(), nullable=False),
        sa.Column("vertex", sa.String(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("spans", sa.JSON(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("module", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["exploration_id", "step"], ["step.exploration_id", "step.number"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("exploration_id", "step", "position"),
    )
    op.create_table(
        "sub_issue",
        sa.Column("exploration_id", sa.String(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("expanded", sa.Boolean(), nullable=False),
        sa.Column("pruned", sa.Boolean(), nullable=False),
        sa.Column("reworded", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["exploration_id", "step"], ["step.exploration_id", "step.number"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("exploration_id", "step", "position"),
    )
