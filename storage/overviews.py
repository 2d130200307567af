"""Lists explorations, and reads their own rows. A damaged value is replaced by an empty one."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec
from sqlalchemy import Subquery, func, select
from sqlmodel import Session, col

from core.cig.ranking import LEVEL_NAMES, Ranking
from core.exploration.steps import Exploration, Snapshot
from storage.damage import as_text
from storage.steps import newest_number
from storage.tables import ExplorationRow, StepRow

_TEXTS = ("id", "title", "issue", "created_at", "patch", "true_locations")
_SNAPSHOT = ("snapshot", "source", "github", "rev", "head")
_COLUMNS = [
    *(as_text(getattr(ExplorationRow, it)).label(it) for it in (*_TEXTS, *_SNAPSHOT)),
    (col(ExplorationRow.review) == 1).label("review"),
]


@dataclass(frozen=True)
class Overview:
    exploration: Exploration
    source: str  # where its newest step found the code
    last_step: int | None
    updated_at: datetime
    stored_ranking: str = field(repr=False)

    @cached_property
    def ranking(self) -> Ranking:
        try:
            return msgspec.json.decode(self.stored_ranking, type=Ranking)
        except msgspec.DecodeError:
            return Ranking()


def read_exploration(session: Session, id_: str) -> Exploration:
    query = select(*_COLUMNS).where(col(ExplorationRow.id) == id_)
    return _exploration(session.connection().execute(query).one())


def read_overviews(session: Session, owner: str, most: int | None, skip: int) -> list[Overview]:
    """Reads one page of the list. Only the explorations on that page are read in full."""
    heads = _heads(owner)
    page = select(heads).order_by(heads.c.updated.desc(), heads.c.id).limit(most).offset(skip)
    chosen = page.subquery()
    is_head = (col(StepRow.exploration_id) == chosen.c.id) & (StepRow.number == chosen.c.number)
    of_head = {"place": chosen.c.source, "updated": chosen.c.updated, "ranking": StepRow.ranking}
    query = (
        select(*_COLUMNS, chosen.c.number, *(as_text(it).label(n) for n, it in of_head.items()))
        .select_from(chosen)
        .join(ExplorationRow, col(ExplorationRow.id) == chosen.c.id)
        .outerjoin(StepRow, is_head)
        .order_by(chosen.c.updated.desc(), chosen.c.id)
    )
    return [
        Overview(_exploration(it), it.place, it.number, _time(it.updated), it.ranking or "{}")
        for it in session.connection().execute(query)
    ]


def read_sources(session: Session, owner: str) -> list[str]:
    """The most recently used source comes first."""
    heads = _heads(owner)
    query = select(as_text(heads.c.source)).group_by(heads.c.source)
    return list(session.connection().scalars(query.order_by(func.max(heads.c.updated).desc())))


def _heads(owner: str) -> Subquery:
    newest = newest_number(col(ExplorationRow.id)).correlate(ExplorationRow).scalar_subquery()
    is_head = (col(StepRow.exploration_id) == ExplorationRow.id) & (col(StepRow.number) == newest)
    query = select(
        col(ExplorationRow.id),
        col(StepRow.number),
        func.coalesce(StepRow.source, ExplorationRow.source).label("source"),
        func.coalesce(StepRow.created_at, ExplorationRow.created_at).label("updated"),
    ).outerjoin(StepRow, is_head)
    return (query.where(col(ExplorationRow.owner) == owner) if owner else query).subquery()


def _exploration(row: Any) -> Exploration:
    snapshot = Snapshot(row.snapshot, row.source, row.github, row.rev, row.head)
    try:
        stored = msgspec.json.decode(row.true_locations or "", type=dict[str, tuple[str, ...]])
    except msgspec.DecodeError:
        stored = {}
    true = {level: ids for level, ids in stored.items() if level in LEVEL_NAMES}
    return Exploration(
        row.id, row.title, row.issue, snapshot, _time(row.created_at), row.patch, true, row.review
    )


def _time(stored: str | None) -> datetime:
    try:
        return datetime.fromisoformat(stored or "").replace(tzinfo=UTC)
    except ValueError:
        return datetime.fromtimestamp(0, UTC)
