"""Each exploration's calls to a model, kept apart from its steps and drafts."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from sqlalchemy.dialects.sqlite import insert
from sqlmodel import Session, col, select

from core.cig.spending import Ending, ModelCall, Usage
from core.cig.steps import Step
from storage.database import Database
from storage.tables import ExplorationRow, ModelCallRow

_ENTER = insert(ModelCallRow).prefix_with("OR REPLACE")


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def enter(self, exploration_id: str, call: ModelCall) -> None:
        with self._database.writing() as session:
            if session.get(ExplorationRow, exploration_id):  # a reply may outlast it
                write_calls(session, exploration_id, [call])

    def calls(self, exploration_id: str) -> list[ModelCall]:
        """The oldest first."""
        query = select(ModelCallRow).where(ModelCallRow.exploration_id == exploration_id)
        query = query.order_by(col(ModelCallRow.made_at), col(ModelCallRow.id))
        with self._database.reading() as session:
            return [_call(row) for row in session.exec(query)]


def calls_in(steps: Iterable[Step], made_at: datetime) -> list[ModelCall]:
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


def _call(row: ModelCallRow) -> ModelCall:
    usage = Usage(row.input_tokens, row.output_tokens, row.cost, row.estimated)
    made_at = row.made_at.replace(tzinfo=UTC)
    return ModelCall(row.reasoner, row.title, usage, Ending(row.ending), row.id, made_at)
