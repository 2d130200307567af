"""Lists explorations. A damaged value is replaced by an empty one."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec
from sqlalchemy import Subquery, Text, cast, func, select
from sqlalchemy.orm import aliased
from sqlmodel import Session, col

from core.cig.ranking import Ranking
from core.exploration.steps import Exploration
from storage.exploration_row import TEXT_COLUMNS, exploration_from, time_from
from storage.steps import MOST_STEPS
from storage.tables import ExplorationRow, StepRow


def _as_text(column: Any) -> Any:
    """The column, read as text whatever it holds."""
    return cast(column, Text)


_COLUMNS = [
    *(_as_text(getattr(ExplorationRow, it)).label(it) for it in TEXT_COLUMNS),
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


def read_overviews(session: Session, owner: str, most: int | None, skip: int) -> list[Overview]:
    """Reads one page of the list. Only the explorations on that page are read in full."""
    heads = _heads(owner)
    page = select(heads).order_by(heads.c.updated.desc(), heads.c.id).limit(most).offset(skip)
    chosen = page.subquery()
    is_head = (col(StepRow.exploration_id) == chosen.c.id) & (StepRow.number == chosen.c.number)
    of_head = {"place": chosen.c.source, "updated": chosen.c.updated, "ranking": StepRow.ranking}
    query = (
        select(*_COLUMNS, chosen.c.number, *(_as_text(it).label(n) for n, it in of_head.items()))
        .select_from(chosen)
        .join(ExplorationRow, col(ExplorationRow.id) == chosen.c.id)
        .outerjoin(StepRow, is_head)
        .order_by(chosen.c.updated.desc(), chosen.c.id)
    )
    return [
        Overview(
            exploration_from(it._mapping),
            it.place,
            it.number,
            time_from(it.updated),
            it.ranking or "{}",
        )
        for it in session.connection().execute(query)
    ]


def read_sources(session: Session, owner: str) -> list[str]:
    """The most recently used source comes first."""
    heads = _heads(owner)
    query = select(_as_text(heads.c.source)).group_by(heads.c.source)
    return list(session.connection().scalars(query.order_by(func.max(heads.c.updated).desc())))


def _heads(owner: str) -> Subquery:
    last = aliased(StepRow)
    newest = (
        select(col(last.number))
        .where(col(last.exploration_id) == ExplorationRow.id)
        .where(col(last.number).between(0, MOST_STEPS), func.typeof(last.number) == "integer")
        .order_by(col(last.number).desc())
        .limit(1)
        .correlate(ExplorationRow)
        .scalar_subquery()
    )
    is_head = (col(StepRow.exploration_id) == ExplorationRow.id) & (col(StepRow.number) == newest)
    query = select(
        col(ExplorationRow.id),
        col(StepRow.number),
        func.coalesce(StepRow.source, ExplorationRow.source).label("source"),
        func.coalesce(StepRow.created_at, ExplorationRow.created_at).label("updated"),
    ).outerjoin(StepRow, is_head)
    return (query.where(col(ExplorationRow.owner) == owner) if owner else query).subquery()
