"""Saves and loads explorations. A step is written whole, in one transaction, or not at all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import Integer, cast, func
from sqlmodel import Session, col, delete, select, update

from core.cig.archive import Archive
from core.cig.authors import PERSON
from core.cig.exploration import Exploration
from core.cig.ranking import Ranking
from core.cig.steps import Draft, Marker, Snapshot, Step
from core.errors import UserError
from storage.archives import read_archive, write_archive
from storage.contents import Contents
from storage.database import Database
from storage.steps import read_step, write_step
from storage.tables import DraftRow, ExplorationRow, StepRow, SubIssueRow

# Makes a step from its number, the first free sub-issue number, and where it keeps what it shows.
StepMaker = Callable[[int, int, Contents], Step]


@dataclass(frozen=True)
class Overview:
    exploration: Exploration
    source: str  # where its newest step found the code
    last_step: int | None
    updated_at: datetime
    ranking: Ranking


class Explorations:
    """All of them or, for a visitor, that visitor's own and those that others have shared."""

    def __init__(self, database: Database, visitor: str = "") -> None:
        self._database = database
        self._visitor = visitor
        # A step never changes, and the app asks for the same few on every click.
        self.step = lru_cache(maxsize=64)(self._step)
        self.evidence: Callable[..., Any] = lru_cache(maxsize=8)(self._evidence)

    def of_visitor(self, visitor: str) -> "Explorations":
        return Explorations(self._database, visitor)

    def create(self, exploration: Exploration) -> None:
        with self._database.writing() as session:
            session.add(_row(exploration, self._visitor))

    def archive(self, id_: str) -> Archive:
        exploration = self.get(id_)
        with self._database.reading() as session:
            return read_archive(session, exploration)

    def restore(self, id_: str, archive: Archive) -> None:
        try:
            with self._database.writing() as session:
                session.add(_row(replace(archive.exploration, id=id_), self._visitor))
                session.flush()
                write_archive(session, id_, archive)
        except OverflowError as error:
            raise UserError(
                "The export is damaged: a number or a date is out of range. Export it again."
            ) from error

    def rename(self, id_: str, title: str) -> None:
        if not title.strip():
            raise UserError("The name is empty. Type one, or leave the old one.")
        self._change(id_, title=title.strip())

    def attach_fix(self, id_: str, patch: str, true_locations: Mapping[str, Sequence[str]]) -> None:
        self._change(id_, patch=patch, true_locations=true_locations)

    def share(self, id_: str, shared: bool) -> None:
        self._change(id_, shared=shared)

    def set_review(self, id_: str, on: bool) -> None:
        """Whoever may add steps may say so."""
        with self._database.writing() as session:
            self._find(session, id_).review = on

    def sharing(self, id_: str) -> bool | None:
        """Whether it is shared; none if that is someone else's to say."""
        with self._database.reading() as session:
            row = self._find(session, id_)
            return row.shared if self._owns(row) else None

    def annotate(self, id_: str, number: int, **texts: str) -> None:
        """Sets a step's `note`, or the `branch_name` of the branch that it starts."""
        is_it = (col(StepRow.exploration_id) == id_) & (col(StepRow.number) == number)
        with self._database.writing() as session:
            self._find(session, id_)
            session.exec(update(StepRow).where(is_it).values(texts))

    def delete(self, id_: str) -> None:
        with self._database.writing() as session:
            self._find(session, id_, own=True)
            session.exec(delete(ExplorationRow).where(col(ExplorationRow.id) == id_))

    def get(self, id_: str) -> Exploration:
        with self._database.reading() as session:
            return _exploration(self._find(session, id_))

    def _find(self, session: Session, id_: str, *, own: bool = False) -> ExplorationRow:
        row = session.get(ExplorationRow, id_)
        if row is None or not (self._owns(row) or row.shared):
            advice = "`graphlocator list` shows the saved ones."
            if self._visitor:
                advice = "If it is someone else's, ask them to share it."
            raise UserError(f"There is no exploration with the id {id_!r}. {advice}")
        if own and not self._owns(row):
            raise UserError("This exploration was shared with you. Only its owner can do that.")
        return row

    def _owns(self, row: ExplorationRow) -> bool:
        return self._visitor in ("", row.owner)

    def _change(self, id_: str, **values: object) -> None:
        with self._database.writing() as session:
            self._find(session, id_, own=True).sqlmodel_update(values)

    def overviews(self) -> list[Overview]:
        """Every exploration, the one last worked on first."""
        newest = select(func.max(StepRow.number)).where(StepRow.exploration_id == ExplorationRow.id)
        is_head = (col(StepRow.exploration_id) == ExplorationRow.id) & (
            col(StepRow.number) == newest.correlate(ExplorationRow).scalar_subquery()
        )
        query = select(ExplorationRow, StepRow).outerjoin(StepRow, is_head)
        if self._visitor:
            query = query.where(ExplorationRow.owner == self._visitor)
        with self._database.reading() as session:
            found = [
                Overview(
                    _exploration(row),
                    source=(head or row).source,
                    last_step=head.number if head else None,
                    updated_at=(head or row).created_at.replace(tzinfo=UTC),
                    ranking=msgspec.convert(head.ranking if head else {}, Ranking),
                )
                for row, head in session.exec(query)
            ]
        return sorted(found, key=lambda overview: overview.updated_at, reverse=True)

    def markers(self, id_: str) -> list[Marker]:
        query = select(*(getattr(StepRow, field.name) for field in fields(Marker)))
        query = query.where(StepRow.exploration_id == id_).order_by(col(StepRow.number))
        with self._database.reading() as session:
            return msgspec.convert(list(session.exec(query)), list[Marker], from_attributes=True)

    def _step(self, id_: str, number: int) -> Step:
        with self._database.reading() as session:
            row = session.get(StepRow, (id_, number))
            if row is None:
                raise UserError(f"Exploration {id_} has no step {number}. Open its newest step.")
            return read_step(session, row)

    def _evidence(self, id_: str, digest: str, kind: type) -> Any:
        with self.contents(id_) as contents:
            return contents.evidence(digest, kind)

    def head(self, id_: str) -> Step | None:
        """The newest step; none while the symptom search is still a draft."""
        newest = self.newest(id_)
        return None if newest is None else self.step(id_, newest)

    def newest(self, id_: str) -> int | None:
        query = select(func.max(StepRow.number)).where(StepRow.exploration_id == id_)
        with self._database.reading() as session:
            return session.exec(query).one()

    def next_sub_issue(self, id_: str) -> int:
        with self._database.reading() as session:
            return _next_numbers(session, id_)[1]

    def step_made_by(self, id_: str, token: str) -> Step | None:
        with self._database.reading() as session:
            return _made_by(session, id_, token)

    def append(self, id_: str, token: str, make: StepMaker) -> Step:
        """Adds a step and drops its draft. A token that made a step before gives that step."""
        with self._database.writing() as session:
            self._find(session, id_)  # another tab may have deleted it
            step = _made_by(session, id_, token)
            if step is None:
                step = make(*_next_numbers(session, id_), Contents(session, id_))
                write_step(session, id_, step, token)
            # An outside agent's step leaves alone what the person has begun there.
            sender = step.change.command.author if step.change.command else PERSON
            if step.change.author != PERSON and sender == PERSON:
                _drop_draft(session, id_, step.parent)
            return step

    def save_draft(self, id_: str, parent: int | None, draft: Draft) -> None:
        """A step has one draft at a time, so this replaces any other."""
        content = msgspec.to_builtins(draft)
        with self._database.writing() as session:
            self._find(session, id_)
            _drop_draft(session, id_, parent)
            session.add(DraftRow(exploration_id=id_, parent=parent, draft=content))

    def draft(self, id_: str, parent: int | None) -> Draft | None:
        query = select(DraftRow).where(DraftRow.exploration_id == id_, DraftRow.parent == parent)
        with self._database.reading() as session:
            row = session.exec(query).first()
            return msgspec.convert(row.draft, Draft) if row else None

    def drop_draft(self, id_: str, parent: int | None) -> None:
        with self._database.writing() as session:
            _drop_draft(session, id_, parent)

    @contextmanager
    def contents(self, id_: str, *, writing: bool = False) -> Iterator[Contents]:
        with self._database.writing() if writing else self._database.reading() as session:
            yield Contents(session, id_)


def _row(exploration: Exploration, owner: str) -> ExplorationRow:
    snapshot = exploration.snapshot
    columns = asdict(snapshot) | asdict(exploration) | {"snapshot": snapshot.id, "owner": owner}
    # An import may give the time in any zone, and SQLite would drop the offset.
    in_utc = exploration.created_at - (exploration.created_at.utcoffset() or timedelta())
    return ExplorationRow.model_validate(columns | {"created_at": in_utc.replace(tzinfo=None)})


def _exploration(row: ExplorationRow) -> Exploration:
    snapshot = Snapshot(row.snapshot, row.source, row.github, row.rev)
    created_at = row.created_at.replace(tzinfo=UTC)
    true = {level: tuple(ids) for level, ids in row.true_locations.items()}
    return Exploration(
        row.id, row.title, row.issue, snapshot, created_at, row.patch, true, row.review
    )


def _made_by(session: Session, id_: str, token: str) -> Step | None:
    query = select(StepRow).where(StepRow.exploration_id == id_, StepRow.token == token)
    row = session.exec(query).first()
    return read_step(session, row) if row else None


def _next_numbers(session: Session, id_: str) -> tuple[int, int]:
    steps = select(func.count()).select_from(StepRow).where(StepRow.exploration_id == id_)
    number = cast(func.substr(SubIssueRow.id, 2), Integer)
    sub_issues = select(func.max(number)).where(SubIssueRow.exploration_id == id_)
    return session.exec(steps).one(), (session.exec(sub_issues).one() or 0) + 1


def _drop_draft(session: Session, id_: str, parent: int | None) -> None:
    is_it = (col(DraftRow.exploration_id) == id_) & (col(DraftRow.parent) == parent)
    session.exec(delete(DraftRow).where(is_it))
