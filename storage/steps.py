"""Turns a step into rows, and back."""

from contextlib import suppress
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import Integer, Select, cast, delete, func, insert
from sqlalchemy.orm import aliased
from sqlmodel import Session, SQLModel, col, select

from core.exploration.archive import find_step_problem
from core.exploration.steps import Marker, Step, damaged_marker
from storage.contents import Contents
from storage.damage import DamagedError, detect_damage
from storage.tables import CausalEdgeRow, MappingRow, StepRow, SubIssueRow

_VERTEX_COLUMNS = ("type", "path", "spans", "digest", "module")
_MOST_STEPS = 100_000  # a number past this is a damaged one
_PARTS = (SubIssueRow, CausalEdgeRow, MappingRow)


def write_step(session: Session, exploration_id: str, step: Step, token: str) -> StepRow:
    change, cig = step.change, step.cig
    contents = Contents(session, exploration_id)
    session.add(
        row := StepRow(
            exploration_id=exploration_id,
            number=step.number,
            parent=step.parent,
            token=token,
            created_at=datetime.now(UTC),
            source=step.snapshot.source,
            snapshot=step.snapshot.id,
            github=step.snapshot.github,
            rev=step.snapshot.rev,
            head=step.snapshot.head,
            iterations=step.iterations,
            kind=change.kind,
            author=change.author,
            summary=change.summary,
            subject=change.subject,
            reasoning=change.reasoning,
            seconds=change.seconds,
            input_tokens=change.usage.input_tokens,
            output_tokens=change.usage.output_tokens,
            cost=change.usage.cost,
            added=list(change.added),
            queue=list(change.queue),
            verdicts=dict(cig.verdicts),
            marked_lines=msgspec.to_builtins(cig.marked_lines),
            removed_edges=list(cig.removed_edges),
            hidden_edges=msgspec.to_builtins(cig.hidden_edges),
            evidence=msgspec.to_builtins(cig.evidence),
            opinions=msgspec.to_builtins(cig.opinions),
            command=msgspec.to_builtins(change.command),
            ranking=msgspec.to_builtins(step.ranking),
            is_unrelated=cig.is_unrelated,
            is_settled=change.is_settled,
            leads=contents.save_document(cig.leads),
            observation=contents.save_document(change.observation),
            exchanges=contents.save_document(change.exchanges),
        )
    )
    session.flush()

    def add(table: type[SQLModel], rows: list[dict[str, Any]]) -> None:
        key = {"exploration_id": exploration_id, "step": step.number}
        if rows:
            numbered = [{**values, **key, "position": at} for at, values in enumerate(rows)]
            session.connection().execute(insert(table), numbered)

    mappings = [
        _columns(it) | _columns(it.vertex) | {"vertex": it.vertex.id, "sub_issue": sub_issue.id}
        for sub_issue in cig.sub_issues
        for it in sub_issue.mappings
    ]
    add(MappingRow, mappings)
    add(
        SubIssueRow,
        [_columns(it) | {"citation": msgspec.to_builtins(it.citation)} for it in cig.sub_issues],
    )
    add(CausalEdgeRow, [_columns(edge) | {"psi": edge.psi} for edge in cig.edges])
    return row


def delete_orphan_rows(session: Session, exploration_id: str, number: int) -> None:
    """Deletes what is left of a step whose own row is lost, so its number can be reused."""
    for table in _PARTS:
        is_its = (col(table.exploration_id) == exploration_id) & (col(table.step) == number)
        session.exec(delete(table).where(is_its))


def _columns(value: Any) -> dict[str, Any]:
    """Not vars(): a default that an import left out is on the class, and not on the value."""
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def _has_valid_number(step: type[StepRow]) -> Any:
    return col(step.number).between(0, _MOST_STEPS) & (func.typeof(step.number) == "integer")


_LAST = aliased(StepRow)
_NEWEST = (
    select(_LAST.number).where(_has_valid_number(_LAST)).order_by(col(_LAST.number).desc()).limit(1)
)
_MARKERS = select(*(getattr(StepRow, it.name) for it in fields(Marker))).where(
    _has_valid_number(StepRow)
)


def newest_number(exploration_id: Any) -> Select[Any]:
    return _NEWEST.where(_LAST.exploration_id == exploration_id)


def read_markers(session: Session, exploration_id: str) -> list[Marker]:
    """Returns a marker for every number up to the newest, even if its row is damaged or lost."""
    query = _MARKERS.where(StepRow.exploration_id == exploration_id)

    def read(numbers: range, rows: Any) -> list[Marker]:
        with detect_damage():
            found = msgspec.convert(list(session.exec(rows)), list[Marker], from_attributes=True)
        in_order = [it.number for it in found if it.parent is None or 0 <= it.parent < it.number]
        if in_order != list(numbers):
            raise DamagedError
        return found

    def read_one(number: int) -> Marker:
        with suppress(DamagedError):
            return read(range(number, number + 1), query.where(StepRow.number == number))[0]
        is_earlier = col(StepRow.parent).between(0, number - 1)
        parent = query.with_only_columns(cast(StepRow.parent, Integer)).where(is_earlier)
        found = session.scalar(parent.where(StepRow.number == number))
        return damaged_marker(number, number - 1 if found is None and number else found)

    newest = session.scalar(newest_number(exploration_id))
    numbers = range(0 if newest is None else newest + 1)
    with suppress(DamagedError):
        return read(numbers, query.order_by(col(StepRow.number)))
    return list(map(read_one, numbers))


def read_step(session: Session, exploration_id: str, number: int) -> Step:
    """Raises DamagedError unless the step exists and is consistent."""
    with detect_damage():
        row = session.get(StepRow, (exploration_id, number))
        step = _step_from_rows(session, row) if row else None
    if (
        not step
        or find_step_problem(step)
        or not (step.parent is None or 0 <= step.parent < number)
    ):
        raise DamagedError
    return step


def _step_from_rows(session: Session, row: StepRow) -> Step:
    def rows(table: type[SubIssueRow | CausalEdgeRow | MappingRow]) -> list[dict[str, Any]]:
        query = select(table).where(table.exploration_id == row.exploration_id)
        query = query.where(table.step == row.number).order_by(col(table.position))
        found = session.connection().execute(query)
        names = tuple(found.keys())
        return [dict(zip(names, values, strict=True)) for values in found.all()]

    sub_issues = {found["id"]: {**found, "mappings": []} for found in rows(SubIssueRow)}
    for found in rows(MappingRow):
        vertex = {"id": found["vertex"], **{name: found[name] for name in _VERTEX_COLUMNS}}
        sub_issues[found["sub_issue"]]["mappings"].append({**found, "vertex": vertex})
    contents = Contents(session, row.exploration_id)
    columns = {name: getattr(row, name) for name in StepRow.model_fields}
    cig = {
        **columns,
        "sub_issues": list(sub_issues.values()),
        "edges": rows(CausalEdgeRow),
        "leads": contents.document(row.leads),
    }
    documents = {name: contents.document(columns[name]) for name in ("observation", "exchanges")}
    change = {**columns, **documents, "cig": cig}
    snapshot = {**columns, "id": row.snapshot}
    # Each value takes the columns that bear its fields' names, and ignores the rest.
    return msgspec.convert({**columns, "snapshot": snapshot, "change": change}, Step)
