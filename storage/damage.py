"""Detects rows that a bad disk or another program changed. SQLite allows any value."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from sqlalchemy import JSON, Column, DateTime, LargeBinary, TypeDecorator, cast, type_coerce
from sqlmodel import Session, SQLModel

from core.cig.graph import Role
from core.errors import UserError
from core.exploration.steps import StepKind
from core.rdfs.model import VertexType
from core.reasoners.spending import CallEnding

_STORED_AS = {int: "'integer'", bool: "'integer'", float: "'real'", bytes: "'blob'"}
_ENUM_COLUMNS = {
    "step.kind": StepKind,
    "mapping.role": Role,
    "mapping.type": VertexType,
    "model_call.ending": CallEnding,
}
_DIGEST_COLUMNS = ("step.leads", "step.observation", "step.exchanges")


class DamagedError(UserError):
    def __init__(self) -> None:
        super().__init__("A saved part of this exploration is damaged. Open an earlier step.")


@contextmanager
def detect_damage() -> Iterator[None]:
    """Turns a failure to decode rows into a DamagedError."""
    try:
        yield
    except (ValueError, TypeError, KeyError, RecursionError, zlib.error) as error:
        raise DamagedError from error


class _AnyText(TypeDecorator[str]):
    impl = LargeBinary
    cache_ok = True

    def process_result_value(self, value: bytes | None, dialect: object) -> str | None:
        return None if value is None else value.decode(errors="replace")


def as_text(column: Any) -> Any:
    """The column, read as text whatever it holds."""
    return type_coerce(cast(column, LargeBinary), _AnyText())


def find_damaged(session: Session, ids: Iterable[str]) -> set[str]:
    """Checks with SQL alone, because decoding every step would take minutes."""
    ask = session.connection().exec_driver_sql
    return {id_ for id_ in ids if ask(_damage_query(), {"id": id_}).first()}


@cache
def _damage_query() -> str:
    def in_table(name: str) -> str:
        key = "id" if name == "exploration" else "exploration_id"
        valid = " AND ".join(map(_validity_condition, SQLModel.metadata.tables[name].columns))
        return f"SELECT 1 FROM {name} WHERE {key} = :id AND ({valid}) IS NOT 1"

    has_gap = "SELECT 1 WHERE (SELECT max(number) >= count(*) FROM step WHERE exploration_id = :id)"
    return " UNION ALL ".join([*map(in_table, SQLModel.metadata.tables), has_gap]) + " LIMIT 1"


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
