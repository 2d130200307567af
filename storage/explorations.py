"""Saves and loads explorations. A step is written whole, in one transaction, or not at all."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, replace
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Integer, cast, func
from sqlmodel import Session, col, delete, select, update

from core.cig.authors import PERSON
from core.diff.model import Changes
from core.errors import UserError
from core.exploration.archive import FORMAT, VERSION, Archive, Entry, Neighbourhood
from core.exploration.branches import line_to
from core.exploration.commands import Accept
from core.exploration.steps import Draft, Exploration, Marker, Step, StepKind, damaged_step
from core.reasoners.spending import ModelCall
from core.recording.run import Run
from storage.contents import Contents
from storage.damage import DamagedError, as_text, detect_damage, find_damaged
from storage.database import Database
from storage.ledger import Ledger, calls_from_steps, write_calls
from storage.overviews import Overview, read_exploration, read_overviews, read_sources
from storage.steps import delete_orphan_rows, newest_number, read_markers, read_step, write_step
from storage.tables import DraftRow, ExplorationRow, StepRow, SubIssueRow

_Written = TypeVar("_Written")
# Makes a step from its number, the first free sub-issue number, and where it keeps what it shows.
StepMaker = Callable[[int, int, Contents], Step]


class Explorations:
    """All of them or, for a visitor, that visitor's own and those that others have shared."""

    def __init__(self, database: Database, visitor: str = "") -> None:
        self._database = database
        self._visitor = visitor
        # A step never changes, and the app asks for the same few on every click.
        self._step_with_token = lru_cache(maxsize=64)(
            lambda id_, at, _: self._read_intact_step(id_, at)
        )
        self.evidence: Callable[..., Any] = lru_cache(maxsize=8)(self._evidence)
        self._check_evidence = lru_cache(maxsize=1024)(self._open_evidence)

    def of_visitor(self, visitor: str) -> "Explorations":
        return Explorations(self._database, visitor)

    def create(self, exploration: Exploration) -> None:
        with self._database.writing() as session:
            session.add(_exploration_row(exploration, self._visitor))

    def archive(self, id_: str) -> Archive[Entry]:
        return self.archive_as(id_, lambda parents: lambda entry: entry)

    def archive_as(
        self, id_: str, writer: Callable[[list[int | None]], Callable[[Entry], _Written]]
    ) -> Archive[_Written]:
        """`writer` takes all the steps' parents, and returns a function that converts an entry."""
        exploration, markers = self.get(id_), self.markers(id_)
        # Steps never change, so each is read by itself and no writer waits for the whole.
        steps = self.steps(id_, markers)
        entries = (
            Entry(step, it.note, it.branch_name) for it, step in zip(markers, steps, strict=True)
        )
        calls, write = Ledger(self._database).calls(id_), writer([it.parent for it in markers])
        return _read_archive(partial(self.contents, id_), exploration, entries, calls, write)

    def restore(self, id_: str, archive: Archive[Entry]) -> None:
        try:
            with self._database.writing() as session:
                session.add(_exploration_row(replace(archive.exploration, id=id_), self._visitor))
                session.flush()
                _write_archive(session, id_, archive)
        except OverflowError as error:
            raise UserError(
                "The export is damaged: a number or a date is out of range. Export it again."
            ) from error

    def rename(self, id_: str, title: str) -> None:
        if not title.strip():
            raise UserError("The name is empty. Type one, or leave the old one.")
        self._update_own(id_, title=title.strip())

    def attach_fix(self, id_: str, patch: str, true_locations: Mapping[str, Sequence[str]]) -> None:
        self._update_own(id_, patch=patch, true_locations=true_locations)

    def share(self, id_: str, shared: bool) -> None:
        self._update_own(id_, shared=shared)

    def set_review(self, id_: str, on: bool) -> None:
        """Anyone who may add steps may change this, not only the owner."""
        with self._database.writing() as session:
            self._check_access(session, id_)
            _update(session, id_, review=on)

    def sharing(self, id_: str) -> bool | None:
        """Whether it is shared, or None if it belongs to someone else."""
        with self._database.reading() as session:
            is_own, is_shared = self._check_access(session, id_)
            return is_shared if is_own else None

    def annotate(self, id_: str, number: int, **texts: str) -> None:
        """Sets a step's `note`, or the `branch_name` of the branch that it starts."""
        is_it = (col(StepRow.exploration_id) == id_) & (col(StepRow.number) == number)
        with self._database.writing() as session:
            self._check_access(session, id_)
            session.exec(update(StepRow).where(is_it).values(texts))

    def delete(self, id_: str) -> None:
        with self._database.writing() as session:
            self._check_access(session, id_, own=True)
            session.exec(delete(ExplorationRow).where(col(ExplorationRow.id) == id_))

    def get(self, id_: str) -> Exploration:
        with self._database.reading() as session:
            self._check_access(session, id_)
            return read_exploration(session, id_)

    def _check_access(self, session: Session, id_: str, *, own: bool = False) -> tuple[bool, bool]:
        """Raises unless the visitor may see it. Returns whether it is theirs, and if shared."""
        query = select(as_text(ExplorationRow.owner), col(ExplorationRow.shared) == 1)
        row = session.exec(query.where(ExplorationRow.id == id_)).first()
        is_own, is_shared = (self._visitor in ("", row[0]), row[1]) if row else (False, False)
        if not (is_own or is_shared):
            advice = "`graphlocator list` shows the saved ones."
            if self._visitor:
                advice = "If it is someone else's, ask them to share it."
            raise UserError(f"There is no exploration with the id {id_!r}. {advice}")
        if own and not is_own:
            raise UserError("This exploration was shared with you. Only its owner can do that.")
        return is_own, is_shared

    def _update_own(self, id_: str, **values: object) -> None:
        with self._database.writing() as session:
            self._check_access(session, id_, own=True)
            _update(session, id_, **values)

    def count(self) -> int:
        query = select(func.count()).select_from(ExplorationRow)
        if self._visitor:
            query = query.where(ExplorationRow.owner == self._visitor)
        with self._database.reading() as session:
            return session.exec(query).one()

    def overviews(self, most: int | None = None, skip: int = 0) -> list[Overview]:
        """The one last worked on comes first."""
        with self._database.reading() as session:
            return read_overviews(session, self._visitor, most, skip)

    def sources(self) -> list[str]:
        with self._database.reading() as session:
            return read_sources(session, self._visitor)

    def damaged(self, ids: Iterable[str]) -> set[str]:
        with self._database.reading() as session:
            return find_damaged(session, ids)

    def markers(self, id_: str) -> list[Marker]:
        with self._database.reading() as session:
            return read_markers(session, id_)

    def step(self, id_: str, number: int) -> Step:
        """A damaged step is replaced by a placeholder, so that the others can still be used."""
        with suppress(DamagedError):
            return self._recent_step(id_, number)
        markers = self.markers(id_)
        if not 0 <= number < len(markers):
            raise UserError(f"Exploration {id_} has no step {number}. Open its newest step.")
        intact = None
        for earlier in reversed(line_to(markers, number)[:-1]):
            with suppress(DamagedError):
                intact = self._recent_step(id_, earlier.number)
                break
        return damaged_step(markers[number], intact, self.get(id_).snapshot)

    def steps(self, id_: str, markers: Iterable[Marker]) -> Iterator[Step]:
        """Reads many steps in one pass, without caching them."""
        for marker in markers:
            try:
                step = self._read_intact_step(id_, marker.number)
            except DamagedError:
                step = self.step(id_, marker.number)
            yield step

    def _recent_step(self, id_: str, number: int) -> Step:
        """Cached by its token too: once a backup is restored, another step may take its number."""
        query = "SELECT token FROM step WHERE exploration_id = ? AND number = ?"
        with self._database.reading() as session:
            token = session.connection().exec_driver_sql(query, (id_, number)).scalar()
        return self._step_with_token(id_, number, token)

    def _read_intact_step(self, id_: str, number: int) -> Step:
        with self._database.reading() as session:
            step = read_step(session, id_, number)
        for item in step.cig.evidence.items:
            for digest, kind in item.documents.items():
                self._check_evidence(id_, digest, kind)
        return step

    def _open_evidence(self, id_: str, digest: str, kind: type) -> None:
        self.evidence(id_, digest, kind)

    def _evidence(self, id_: str, digest: str, kind: type) -> Any:
        with self.contents(id_) as contents:
            return contents.evidence(digest, kind)

    def head(self, id_: str) -> Step | None:
        """The newest step; none while the symptom search is still a draft."""
        newest = self.newest(id_)
        return None if newest is None else self.step(id_, newest)

    def newest(self, id_: str) -> int | None:
        with self._database.reading() as session:
            number: int | None = session.scalar(newest_number(id_))
            return number

    def next_sub_issue(self, id_: str) -> int:
        with self._database.reading() as session:
            return _next_numbers(session, id_)[1]

    def step_for_token(self, id_: str, token: str) -> Step | None:
        with self._database.reading() as session:
            number = _step_number_of_token(session, id_, token)
        return None if number is None else self.step(id_, number)

    def append(self, id_: str, token: str, make: StepMaker) -> Step:
        """Adds a step and drops its draft. A token that made a step before gives that step."""
        with self._database.writing() as session:
            self._check_access(session, id_)  # another tab may have deleted it
            if (made := _step_number_of_token(session, id_, token)) is not None:
                step = self.step(id_, made)
            else:
                step = make(*_next_numbers(session, id_), Contents(session, id_))
                delete_orphan_rows(session, id_, step.number)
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
            self._check_access(session, id_)
            _drop_draft(session, id_, parent)
            session.add(DraftRow(exploration_id=id_, parent=parent, draft=content))

    def draft(self, id_: str, parent: int | None) -> Draft | None:
        """A damaged draft counts as missing, and the next one replaces it."""
        with self._database.reading() as session:
            return _find_draft(session, id_, parent)[1]

    def save_acceptance(self, id_: str, parent: int | None, acceptance: Accept) -> None:
        with self._database.writing() as session:
            self._check_access(session, id_)
            begun_at, draft = _find_draft(session, id_, parent)
            if draft and draft.proposal:
                content = msgspec.to_builtins(replace(draft, acceptance=acceptance))
                session.exec(
                    update(DraftRow).where(_is_draft_at(id_, begun_at)).values(draft=content)
                )

    def drop_draft(self, id_: str, parent: int | None) -> None:
        with self._database.writing() as session:
            _drop_draft(session, id_, parent)

    @contextmanager
    def contents(self, id_: str, *, writing: bool = False) -> Iterator[Contents]:
        with self._database.writing() if writing else self._database.reading() as session:
            yield Contents(session, id_)


def _exploration_row(exploration: Exploration, owner: str) -> ExplorationRow:
    snapshot = exploration.snapshot
    columns = asdict(snapshot) | asdict(exploration) | {"snapshot": snapshot.id, "owner": owner}
    # An import may give the time in any zone, and SQLite would drop the offset.
    in_utc = exploration.created_at - (exploration.created_at.utcoffset() or timedelta())
    return ExplorationRow.model_validate(columns | {"created_at": in_utc.replace(tzinfo=None)})


def _update(session: Session, id_: str, **values: object) -> None:
    session.exec(update(ExplorationRow).where(col(ExplorationRow.id) == id_).values(values))


def _step_number_of_token(session: Session, id_: str, token: str) -> int | None:
    query = select(StepRow.number).where(StepRow.exploration_id == id_, StepRow.token == token)
    return session.exec(query).first()


def _next_numbers(session: Session, id_: str) -> tuple[int, int]:
    newest = session.scalar(newest_number(id_))
    number = cast(func.substr(SubIssueRow.id, 2), Integer)
    sub_issues = select(func.max(number)).where(SubIssueRow.exploration_id == id_)
    return 0 if newest is None else newest + 1, (session.exec(sub_issues).one() or 0) + 1


def _is_draft_at(id_: str, parent: int | None) -> ColumnElement[bool]:
    return (col(DraftRow.exploration_id) == id_) & (col(DraftRow.parent) == parent)


def _read_draft(session: Session, id_: str, parent: int | None) -> Draft | None:
    with suppress(DamagedError), detect_damage():
        content = session.exec(select(DraftRow.draft).where(_is_draft_at(id_, parent))).first()
        return msgspec.convert(content, Draft | None)
    return None


def _find_draft(session: Session, id_: str, number: int | None) -> tuple[int | None, Draft | None]:
    """Returns the step that a draft was begun at, and the draft. A proposal outlasts edits."""
    if (own := _read_draft(session, id_, number)) or number is None:
        return number, own
    begun_at = session.exec(select(DraftRow.parent).where(DraftRow.exploration_id == id_)).all()
    markers = read_markers(session, id_) if begun_at else []
    for edit in reversed(line_to(markers, number) if number < len(markers) else []):
        if edit.kind in (StepKind.SEARCH, StepKind.ITERATION):
            break
        draft = _read_draft(session, id_, edit.parent) if edit.parent in begun_at else None
        if draft and draft.proposal and edit.number >= draft.since:
            return edit.parent, draft
    return number, None


def _drop_draft(session: Session, id_: str, parent: int | None) -> None:
    session.exec(delete(DraftRow).where(_is_draft_at(id_, _find_draft(session, id_, parent)[0])))


def _read_archive(
    opening: Callable[[], AbstractContextManager[Contents]],
    exploration: Exploration,
    entries: Iterable[Entry],
    calls: list[ModelCall],
    write: Callable[[Entry], _Written],
) -> Archive[_Written]:
    """Only what `write` returns for an entry stays in memory."""
    written, snapshots = [], []
    shown: set[str] = set()
    given: list[str] = []
    good: list[str] = []
    for entry in entries:
        written.append(write(entry))
        step, evidence = entry.step, entry.step.cig.evidence
        snapshots.append(step.snapshot.id)
        shown.update(vertex.digest for vertex in step.vertices)
        given += [it.digest for it in evidence.runs]
        good += [evidence.good.digest] if evidence.good else []
    with opening() as contents:
        runs = {it: contents.evidence(it, Run) for it in dict.fromkeys(given)}
        changes = {it: contents.evidence(it, Changes) for it in dict.fromkeys(good)}
        neighbourhoods = [
            Neighbourhood(snapshot, vertex, found)
            for snapshot in dict.fromkeys(snapshots)
            for vertex in sorted(contents.known_neighbourhoods(snapshot))
            if (found := contents.neighbourhood(snapshot, vertex)) is not None
        ]
        shown.update(it.vertex.digest for around in neighbourhoods for it in around.neighbours)
        shown.update(vertex.digest for run in runs.values() for vertex in run.vertices.values())
        texts = {digest: contents.text(digest) for digest in sorted(shown)}
    files = {digest: text for digest, text in texts.items() if text is not None}
    return Archive(
        FORMAT, VERSION, exploration, written, neighbourhoods, files, runs, changes, calls
    )


def _write_archive(session: Session, id_: str, archive: Archive[Entry]) -> None:
    contents = Contents(session, id_)
    write_calls(session, id_, archive.model_calls or ())
    for kept in (archive.runs, archive.changes):
        contents.save_texts({digest: msgspec.json.encode(kept[digest]).decode() for digest in kept})
    contents.save_texts(archive.files)
    for around in archive.neighbourhoods:
        contents.save_neighbourhood(around.snapshot, around.vertex, around.neighbours)
    for entry in archive.steps:
        row = write_step(session, id_, entry.step, f"imported {entry.step.number}")
        row.note, row.branch_name = entry.note, entry.branch_name
        if archive.model_calls is None:
            write_calls(
                session, id_, calls_from_steps([entry.step], archive.exploration.created_at)
            )
