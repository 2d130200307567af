"""Adds derived edges, each edge's basis, citations, marked lines and a working tree's HEAD."""

import json
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

from storage.damage import DamagedError, detect_damage
from storage.old_formats import mark_derived_edges

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("exploration", "step"):
        op.add_column(table, sa.Column("head", sa.String(), nullable=True))
    op.add_column("step", sa.Column("marked_lines", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("step", sa.Column("hidden_edges", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column(
        "causal_edge", sa.Column("is_derived", sa.Boolean(), nullable=False, server_default="0")
    )
    for name, default in (("basis", "estimated"), ("value", "")):
        column = sa.Column(name, sa.String(), nullable=False, server_default=default)
        op.add_column("causal_edge", column)
    op.add_column("sub_issue", sa.Column("citation", sa.JSON(), nullable=True))
    with_wrong_calls = """SELECT rowid FROM step WHERE evidence LIKE '%"wrong"%'"""
    for row in op.get_bind().exec_driver_sql(with_wrong_calls).scalars().all():
        with suppress(DamagedError), detect_damage():  # a damaged step stays so, and stops no other
            _mark_step(row)


def _mark_step(row: int) -> None:
    execute = op.get_bind().exec_driver_sql
    query = "SELECT exploration_id, number, evidence FROM step WHERE rowid = ?"
    exploration, number, stored = execute(query, (row,)).one()
    query = "SELECT rowid, * FROM causal_edge WHERE exploration_id = ? AND step = ?"
    edges = [dict(edge) for edge in execute(query, (exploration, number)).mappings()]
    evidence = json.loads(stored)
    mark_derived_edges(edges, evidence["answers"])
    execute("UPDATE step SET evidence = ? WHERE rowid = ?", (json.dumps(evidence), row))
    for edge in edges:
        if edge["is_derived"]:
            execute("UPDATE causal_edge SET is_derived = 1 WHERE rowid = ?", (edge["rowid"],))
