"""Finds the explorations that have a damaged row, by the types that the tables declare."""

from collections.abc import Iterable
from functools import cache
from sqlite3 import Connection
from typing import Any

from sqlalchemy import JSON, Column, DateTime

from core.cig.graph import Role
from core.exploration.steps import StepKind
from core.rdfs.model import VertexType
from core.reasoners.spending import CallEnding
from storage.tables import ExplorationRow

_TABLES = ExplorationRow.metadata.tables
_STORED_AS = {int: "'integer'", bool: "'integer'", float: "'real'", bytes: "'blob'"}
_ENUM_COLUMNS = {
    "step.kind": StepKind,
    "mapping.role": Role,
    "mapping.type": VertexType,
    "model_call.ending": CallEnding,
}
_DIGEST_COLUMNS = ("step.leads", "step.observation", "step.exchanges")


def find_damaged(connection: Connection, ids: Iterable[str]) -> set[str]:
    """Checks with SQL alone, because decoding every step would take minutes."""
    return {id_ for id_ in ids if connection.execute(_damage_query(), {"id": id_}).fetchone()}


@cache
def _damage_query() -> str:
    def in_table(name: str) -> str:
        key = "id" if name == "exploration" else "exploration_id"
        valid = " AND ".join(map(_validity_condition, _TABLES[name].columns))
        return f"SELECT 1 FROM {name} WHERE {key} = :id AND ({valid}) IS NOT 1"

    has_gap = "SELECT 1 WHERE (SELECT max(number) >= count(*) FROM step WHERE exploration_id = :id)"
    return " UNION ALL ".join([*map(in_table, _TABLES), has_gap]) + " LIMIT 1"


def _validity_condition(column: Column[Any]) -> str:
    name = f'"{column.name}"'
    if isinstance(column.type, JSON):  # a bare number is stored as one
        valid = f"typeof({name}) = 'text' AND json_valid({name})"
    elif isinstance(column.type, DateTime):
        valid = f"typeof({name}) = 'text' AND datetime({name}) IS NOT NULL"
    elif allowed := _ENUM_COLUMNS.get(str(column)):
        valid = f"{name} IN {tuple(map(str, allowed))}"
    elif str(column) in _DIGEST_COLUMNS:
        valid = f"EXISTS (SELECT 1 FROM content WHERE exploration_id = :id AND digest = {name})"
    else:
        stored = getattr(column.type, "impl", column.type).python_type
        valid = f"typeof({name}) = {_STORED_AS.get(stored, repr('text'))}"
    return f"({name} IS NULL OR {valid})" if column.nullable else valid
