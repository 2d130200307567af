"""Each step keeps its command and its evidence, and each value who set it."""

import json
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

from storage.damage import DamagedError, detect_damage
from storage.old_formats import Json, add_authors

revision = "0002"
down_revision = "0001"

_AUTHORS = {
    "sub_issue": ("text_by",),
    "mapping": ("role_by", "score_by"),
    "causal_edge": ("added_by", "estimate_by"),
}


def upgrade() -> None:
    for table, columns in _AUTHORS.items():
        for name in columns:
            op.add_column(table, sa.Column(name, sa.String(), nullable=False, server_default=""))
    op.add_column("mapping", sa.Column("reasoned_role", sa.String(), nullable=True))
    op.add_column("step", sa.Column("command", sa.JSON(), nullable=True))
    for name in ("removed_edges", "evidence"):
        op.add_column("step", sa.Column(name, sa.JSON(), nullable=False, server_default=""))
    op.add_column("step", sa.Column("opinions", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column(
        "exploration", sa.Column("review", sa.Boolean(), nullable=False, server_default="0")
    )
    for name in ("is_unrelated", "is_settled"):
        op.add_column("step", sa.Column(name, sa.Boolean(), nullable=False, server_default="0"))
    for exploration in _rows("SELECT id FROM exploration"):
        _sign(exploration["id"])
    for table, name in (("step", "hints"), ("sub_issue", "reworded")):
        with op.batch_alter_table(table) as batch:
            batch.drop_column(name)


def _sign(exploration: str) -> None:
    cigs: dict[int | None, Json] = {}
    query = "SELECT number, parent, author, kind, hints FROM step WHERE exploration_id = ?"
    numbers = "SELECT number FROM step WHERE exploration_id = ? AND typeof(number) = 'integer'"
    for row in _rows(f"{numbers} ORDER BY number", exploration):
        with suppress(DamagedError), detect_damage():  # a damaged step stays so, and stops no other
            (step,) = _rows(f"{query} AND number = ?", exploration, row["number"])
            cigs[step["number"]] = _sign_step(exploration, step, cigs.get(step["parent"]))


def _sign_step(exploration: str, step: Json, before: Json | None) -> Json:
    key = (exploration, step["number"])
    rows = {
        table: _rows(f"SELECT * FROM {table} WHERE exploration_id = ? AND step = ?", *key)
        for table in _AUTHORS
    }
    sub_issues = {row["id"]: row for row in rows["sub_issue"]}
    for row in rows["sub_issue"]:
        row["mappings"] = []
    for row in rows["mapping"]:
        row["vertex"] = {"id": row["vertex"]}
        sub_issues[row["sub_issue"]]["mappings"].append(row)
    cig: Json = {"sub_issues": rows["sub_issue"], "edges": rows["causal_edge"]}
    cig["hints"] = json.loads(step["hints"])
    add_authors(cig, before, step["author"], step["kind"])
    for table, columns in _AUTHORS.items():
        assignments = ", ".join(f"{name} = ?" for name in columns)
        values = [(*map(row.get, columns), *key, row["position"]) for row in rows[table]]
        if values:
            op.get_bind().exec_driver_sql(
                f"UPDATE {table} SET {assignments} "
                "WHERE exploration_id = ? AND step = ? AND position = ?",
                values,
            )
    op.get_bind().exec_driver_sql(
        "UPDATE step SET removed_edges = ?, evidence = ? WHERE exploration_id = ? AND number = ?",
        (json.dumps(cig["removed_edges"]), json.dumps(cig["evidence"]), *key),
    )
    return cig


def _rows(query: str, *values: object) -> list[dict[str, Any]]:
    return [dict(row) for row in op.get_bind().exec_driver_sql(query, values).mappings()]
