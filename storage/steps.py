"""Turns a step into rows, and back."""

from contextlib import suppress
from dataclasses import fields
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any

import msgspec

from core.exploration.archive import find_step_problem
from core.exploration.steps import Marker, Step, damaged_marker
from storage.contents import Contents
from storage.damage import DamagedError, detect_damage
from storage.rows import Row, insert, scalar, select

_VERTEX_COLUMNS = ("type", "path", "spans", "digest", "module")
_MARKER_COLUMNS = ", ".join(it.name for it in fields(Marker))
MOST_STEPS = 100_000  # a number past this is a damaged one
_IS_VALID_STEP = (
    f"exploration_id = ? AND number BETWEEN 0 AND {MOST_STEPS} AND typeof(number) = 'integer'"
)
_IN_STEP = "exploration_id = ? AND step = ?"


def write_step(
    connection: Connection,
    exploration_id: str,
    step: Step,
    token: str,
    note: str = "",
    branch_name: str = "",
) -> None:
    change, cig = step.change, step.cig
    contents = Contents(connection, exploration_id)
    row = {
        "exploration_id": exploration_id,
        "number": step.number,
        "parent": step.parent,
        "token": token,
        "created_at": datetime.now(UTC),
        "source": step.snapshot.source,
        "snapshot": step.snapshot.id,
        "github": step.snapshot.github,
        "rev": step.snapshot.rev,
        "head": step.snapshot.head,
        "iterations": step.iterations,
        "kind": change.kind,
        "author": change.author,
        "summary": change.summary,
        "subject": change.subject,
        "reasoning": change.reasoning,
        "seconds": change.seconds,
        "input_tokens": change.usage.input_tokens,
        "output_tokens": change.usage.output_tokens,
        "cost": change.usage.cost,
        "added": change.added,
        "queue": change.queue,
        "verdicts": cig.verdicts,
        "marked_lines": cig.marked_lines,
        "removed_edges": cig.removed_edges,
        "hidden_edges": cig.hidden_edges,
        "evidence": cig.evidence,
        "opinions": cig.opinions,
        "command": change.command,
        "ranking": step.ranking,
        "is_unrelated": cig.is_unrelated,
        "is_settled": change.is_settled,
        "leads": contents.save_document(cig.leads),
        "observation": contents.save_document(change.observation),
        "exchanges": contents.save_document(change.exchanges),
        "note": note,
        "branch_name": branch_name,
    }
    insert(connection, "step", [row])

    def add(table: str, rows: list[Row]) -> None:
        key = {"exploration_id": exploration_id, "step": step.number}
        insert(connection, table, ({**it, **key, "position": at} for at, it in enumerate(rows)))

    mappings = [
        _columns(it) | _columns(it.vertex) | {"vertex": it.vertex.id, "sub_issue": sub_issue.id}
        for sub_issue in cig.sub_issues
        for it in sub_issue.mappings
    ]
    add("mapping", mappings)
    add("sub_issue", [_columns(it) for it in cig.sub_issues])
    add("causal_edge", [_columns(edge) | {"psi": edge.psi} for edge in cig.edges])


def delete_orphan_rows(connection: Connection, exploration_id: str, number: int) -> None:
    """Deletes what is left of a step whose own row is lost, so its number can be reused."""
    for table in ("sub_issue", "causal_edge", "mapping"):
        connection.execute(f"DELETE FROM {table} WHERE {_IN_STEP}", (exploration_id, number))


def _columns(value: Any) -> dict[str, Any]:
    """Not vars(): a default that an import left out is on the class, and not on the value."""
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def newest_number(connection: Connection, exploration_id: str) -> int | None:
    query = f"SELECT number FROM step WHERE {_IS_VALID_STEP} ORDER BY number DESC LIMIT 1"
    number: int | None = scalar(connection, query, exploration_id)
    return number


def next_sub_issue(connection: Connection, exploration_id: str) -> int:
    query = "SELECT max(CAST(substr(id, 2) AS INTEGER)) FROM sub_issue WHERE exploration_id = ?"
    return (scalar(connection, query, exploration_id) or 0) + 1


def number_of_token(connection: Connection, exploration_id: str, token: str) -> int | None:
    query = "SELECT number FROM step WHERE exploration_id = ? AND token = ?"
    number: int | None = scalar(connection, query, exploration_id, token)
    return number


def read_markers(connection: Connection, exploration_id: str) -> list[Marker]:
    """Returns a marker for every number up to the newest, even if its row is damaged or lost."""

    def read(numbers: range) -> list[Marker]:
        where = f"{_IS_VALID_STEP} AND number >= ? AND number < ? ORDER BY number"
        key = (exploration_id, numbers.start, numbers.stop)
        with detect_damage():
            rows = select(connection, "step", where, *key, columns=_MARKER_COLUMNS)
            found = msgspec.convert(rows, list[Marker])
        in_order = [it.number for it in found if it.parent is None or 0 <= it.parent < it.number]
        if in_order != list(numbers):
            raise DamagedError
        return found

    def read_one(number: int) -> Marker:
        with suppress(DamagedError):
            return read(range(number, number + 1))[0]
        query = """
            SELECT CAST(parent AS INTEGER) FROM step
            WHERE exploration_id = ? AND number = ? AND parent BETWEEN 0 AND number - 1
        """
        found = scalar(connection, query, exploration_id, number)
        return damaged_marker(number, number - 1 if found is None and number else found)

    newest = newest_number(connection, exploration_id)
    numbers = range(0 if newest is None else newest + 1)
    with suppress(DamagedError):
        return read(numbers)
    return list(map(read_one, numbers))


def read_step(connection: Connection, exploration_id: str, number: int) -> Step:
    """Raises DamagedError unless the step exists and is consistent."""
    with detect_damage():
        rows = select(
            connection, "step", "exploration_id = ? AND number = ?", exploration_id, number
        )
        step = _step_from_rows(connection, rows[0]) if rows else None
    if (
        not step
        or find_step_problem(step)
        or not (step.parent is None or 0 <= step.parent < number)
    ):
        raise DamagedError
    return step


def _step_from_rows(connection: Connection, columns: Row) -> Step:
    def rows(table: str) -> list[Row]:
        key = (columns["exploration_id"], columns["number"])
        return select(connection, table, f"{_IN_STEP} ORDER BY position", *key)

    sub_issues = {found["id"]: {**found, "mappings": []} for found in rows("sub_issue")}
    for found in rows("mapping"):
        vertex = {"id": found["vertex"], **{name: found[name] for name in _VERTEX_COLUMNS}}
        sub_issues[found["sub_issue"]]["mappings"].append({**found, "vertex": vertex})
    contents = Contents(connection, columns["exploration_id"])
    cig = {
        **columns,
        "sub_issues": list(sub_issues.values()),
        "edges": rows("causal_edge"),
        "leads": contents.document(columns["leads"]),
    }
    documents = {name: contents.document(columns[name]) for name in ("observation", "exchanges")}
    change = {**columns, **documents, "cig": cig}
    snapshot = {**columns, "id": columns["snapshot"]}
    # Each value takes the columns that bear its fields' names, and ignores the rest.
    return msgspec.convert({**columns, "snapshot": snapshot, "change": change}, Step)
