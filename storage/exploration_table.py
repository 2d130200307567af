"""Lists, labels and deletes explorations, through SQLModel."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlmodel import col, delete, func, select, update

from storage.damage_check import find_damaged
from storage.database import Database, connection_of
from storage.exploration_row import check_access
from storage.overviews import Overview, read_overviews, read_sources
from storage.tables import ExplorationRow, StepRow


@dataclass(frozen=True)
class ExplorationTable:
    database: Database
    visitor: str

    def update(self, id_: str, values: dict[str, object], *, own: bool = True) -> None:
        with self.database.writing_models() as session:
            check_access(connection_of(session), id_, self.visitor, own=own)
            session.exec(update(ExplorationRow).where(col(ExplorationRow.id) == id_).values(values))

    def update_step(self, id_: str, number: int, texts: dict[str, str]) -> None:
        is_it = (col(StepRow.exploration_id) == id_) & (col(StepRow.number) == number)
        with self.database.writing_models() as session:
            check_access(connection_of(session), id_, self.visitor)
            session.exec(update(StepRow).where(is_it).values(texts))

    def delete(self, id_: str) -> None:
        with self.database.writing_models() as session:
            check_access(connection_of(session), id_, self.visitor, own=True)
            session.exec(delete(ExplorationRow).where(col(ExplorationRow.id) == id_))

    def count(self) -> int:
        query = select(func.count()).select_from(ExplorationRow)
        if self.visitor:
            query = query.where(ExplorationRow.owner == self.visitor)
        with self.database.reading_models() as session:
            return session.exec(query).one()

    def overviews(self, most: int | None, skip: int) -> list[Overview]:
        with self.database.reading_models() as session:
            return read_overviews(session, self.visitor, most, skip)

    def sources(self) -> list[str]:
        with self.database.reading_models() as session:
            return read_sources(session, self.visitor)

    def damaged(self, ids: Iterable[str]) -> set[str]:
        with self.database.reading() as connection:
            return find_damaged(connection, ids)
