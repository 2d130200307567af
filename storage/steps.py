"""Turns a step into rows, and back."""

from dataclasses import fields
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import insert
from sqlmodel import Session, SQLModel, col, select

from core.cig.steps import Step
from storage.contents import Contents
from storage.tables import CausalEdgeRow, MappingRow, StepRow, SubIssueRow

_VERTEX_COLUMNS = ("type", "path", "spans", "digest", "module")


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
            removed_edges=list(cig.removed_edges),
            evidence=msgspec.to_builtins(cig.evidence),
            opinions=msgspec.to_builtins(cig.opinions),
            command=msgspec.to_builtins(change.command),
            ranking=msgspec.to_builtins(step.ranking),
            is_unrelated=cig.is_unrelated,
            is_settled=change.is_settled,
            leads=contents.keep_document(cig.leads),
            observation=contents.keep_document(change.observation),
            exchanges=contents.keep_document(change.exchanges),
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
    add(SubIssueRow, list(map(_columns, cig.sub_issues)))
    add(CausalEdgeRow, [_columns(edge) | {"psi": edge.psi} for edge in cig.edges])
    return row


def _columns(value: Any) -> dict[str, Any]:
    """Not vars(): a default that an import left out is on the class, and not on the value."""
    return {field.name: getattr(value, field.name) for field in fields(value)}


def read_step(session: Session, row: StepRow) -> Step:
    def rows(table: type[SubIssueRow | CausalEdgeRow | MappingRow]) -> list[dict[str, Any]]:
        query = select(table).where(table.exploration_id == row.exploration_id)
        query = query.where(table.step == row.number).order_by(col(table.position))
        return [dict(found) for found in session.connection().execute(query).mappings()]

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
    snapshot = {"id": row.snapshot, "source": row.source, "github": row.github, "rev": row.rev}
    # Each value takes the columns that bear its fields' names, and ignores the rest.
    return msgspec.convert({**columns, "snapshot": snapshot, "change": change}, Step)
