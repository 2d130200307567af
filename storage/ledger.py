"""Each exploration's calls to a model, kept apart from its steps and drafts."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime, timedelta

import msgspec
from sqlalchemy.dialects.sqlite import insert
from sqlmodel import Session, select

from core.exploration.steps import Step
from core.reasoners.spending import ModelCall
from storage.database import Database
from storage.tables import ExplorationRow, ModelCallRow

_ENTER = insert(ModelCallRow).prefix_with("OR REPLACE")
_READ = "SELECT * FROM model_call WHERE exploration_id = ? ORDER BY made_at, id"


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def enter(self, exploration_id: str, call: ModelCall) -> None:
        with self._database.writing() as session:
            query = select(ExplorationRow.id).where(ExplorationRow.id == exploration_id)
            if session.exec(query).first():  # it may have been deleted during the call
                write_calls(session, exploration_id, [call])

    def calls(self, exploration_id: str) -> list[ModelCall]:
        """The oldest first. A damaged row is left out, so that the exploration still opens."""
        with self._database.reading() as session:
            rows = session.connection().exec_driver_sql(_READ, (exploration_id,)).mappings().all()
        calls = []
        for row in rows:
            with suppress(msgspec.ValidationError):
                values = {**row, "usage": dict(row), "made_at": f"{row['made_at']}Z"}
                calls.append(msgspec.convert(values, ModelCall, strict=False))
        return calls


def calls_from_steps(steps: Iterable[Step], made_at: datetime) -> list[ModelCall]:
    """For an export from before there was a ledger: an entry for each step that used a model."""
    return [
        ModelCall(it.change.author, f"Step {it.number}", it.change.usage, made_at=made_at)
        for it in steps
        if it.change.usage.tokens
    ]


def write_calls(session: Session, exploration_id: str, calls: Iterable[ModelCall]) -> None:
    for call in calls:
        # An import may give the time in any zone, and SQLite would drop the offset.
        in_utc = (call.made_at - (call.made_at.utcoffset() or timedelta())).replace(tzinfo=None)
        columns = asdict(call) | asdict(call.usage) | {"made_at": in_utc}
        session.connection().execute(_ENTER, columns | {"exploration_id": exploration_id})
