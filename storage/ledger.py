"""Each exploration's calls to a model, kept apart from its steps and drafts."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from sqlite3 import Connection, Row

import msgspec

from core.exploration.steps import Step
from core.reasoners.spending import ModelCall
from storage.database import Database
from storage.rows import insert, scalar

_READ = "SELECT * FROM model_call WHERE exploration_id = ? ORDER BY made_at, id"


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def enter(self, exploration_id: str, call: ModelCall) -> None:
        with self._database.writing() as connection:
            # It may have been deleted during the call.
            if scalar(connection, "SELECT 1 FROM exploration WHERE id = ?", exploration_id):
                write_calls(connection, exploration_id, [call])

    def calls(self, exploration_id: str) -> list[ModelCall]:
        """The oldest first. A damaged row is left out, so that the exploration still opens."""
        with self._database.reading() as connection:
            connection.row_factory = Row
            rows = connection.execute(_READ, (exploration_id,)).fetchall()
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


def write_calls(connection: Connection, exploration_id: str, calls: Iterable[ModelCall]) -> None:
    rows = (asdict(it) | asdict(it.usage) | {"exploration_id": exploration_id} for it in calls)
    insert(connection, "model_call", rows, replace=True)
