"""Saves and loads explorations. A step is written whole, in one transaction, or not at all."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from core.cig.authors import PERSON
from core.diff.model import Changes
from core.errors import UserError
from core.exploration.archive import FORMAT, VERSION, Archive, Entry, Neighbourhood
from core.exploration.branches import line_to
from core.exploration.commands import Accept
from core.exploration.steps import Draft, Exploration, Marker, Step, damaged_step
from core.reasoners.spending import ModelCall
from core.recording.run import Run
from storage.contents import Contents
from storage.damage import DamagedError
from storage.database import Database
from storage.drafts import add_draft, drop_draft, find_draft
from storage.exploration_row import check_access, read_exploration, write_exploration
from storage.ledger import Ledger, calls_from_steps, write_calls
from storage.rows import scalar
from storage.steps import (
    delete_orphan_rows,
    newest_number,
    next_sub_issue,
    number_of_token,
    read_markers,
    read_step,
    write_step,
)

if TYPE_CHECKING:
    from storage.exploration_table import ExplorationTable
    from storage.overviews import Overview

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

    @cached_property
    def _table(self) -> "ExplorationTable":
        from storage.exploration_table import ExplorationTable  # late, as it imports SQLModel

        return ExplorationTable(self._database, self._visitor)

    def of_visitor(self, visitor: str) -> "Explorations":
        return Explorations(self._database, visitor)

    def create(self, exploration: Exploration) -> None:
        with self._database.writing() as connection:
            write_exploration(connection, exploration, self._visitor)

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
            with self._database.writing() as connection:
                write_exploration(connection, replace(archive.exploration, id=id_), self._visitor)
                _write_archive(connection, id_, archive)
        except OverflowError as error:
            raise UserError(
                "The export is damaged: a number or a date is out of range. Export it again."
            ) from error

    def rename(self, id_: str, title: str) -> None:
        if not title.strip():
            raise UserError("The name is empty. Type one, or leave the old one.")
        self._table.update(id_, {"title": title.strip()})

    def attach_fix(self, id_: str, patch: str, true_locations: Mapping[str, Sequence[str]]) -> None:
        self._table.update(id_, {"patch": patch, "true_locations": true_locations})

    def share(self, id_: str, shared: bool) -> None:
        self._table.update(id_, {"shared": shared})

    def set_review(self, id_: str, on: bool) -> None:
        """Anyone who may add steps may change this, not only the owner."""
        self._table.update(id_, {"review": on}, own=False)

    def sharing(self, id_: str) -> bool | None:
        """Whether it is shared, or None if it belongs to someone else."""
        with self._database.reading() as connection:
            is_own, is_shared = check_access(connection, id_, self._visitor)
            return is_shared if is_own else None

    def annotate(self, id_: str, number: int, **texts: str) -> None:
        """Sets a step's `note`, or the `branch_name` of the branch that it starts."""
        self._table.update_step(id_, number, texts)

    def delete(self, id_: str) -> None:
        self._table.delete(id_)

    def get(self, id_: str) -> Exploration:
        with self._database.reading() as connection:
            check_access(connection, id_, self._visitor)
            return read_exploration(connection, id_)

    def count(self) -> int:
        return self._table.count()

    def overviews(self, most: int | None = None, skip: int = 0) -> list["Overview"]:
        """The one last worked on comes first."""
        return self._table.overviews(most, skip)

    def sources(self) -> list[str]:
        return self._table.sources()

    def damaged(self, ids: Iterable[str]) -> set[str]:
        return self._table.damaged(ids)

    def markers(self, id_: str) -> list[Marker]:
        with self._database.reading() as connection:
            return read_markers(connection, id_)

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
        with self._database.reading() as connection:
            token = scalar(connection, query, id_, number)
        return self._step_with_token(id_, number, token)

    def _read_intact_step(self, id_: str, number: int) -> Step:
        with self._database.reading() as connection:
            step = read_step(connection, id_, number)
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
        with self._database.reading() as connection:
            return newest_number(connection, id_)

    def next_sub_issue(self, id_: str) -> int:
        with self._database.reading() as connection:
            return next_sub_issue(connection, id_)

    def step_for_token(self, id_: str, token: str) -> Step | None:
        with self._database.reading() as connection:
            number = number_of_token(connection, id_, token)
        return None if number is None else self.step(id_, number)

    def append(self, id_: str, token: str, make: StepMaker) -> Step:
        """Adds a step and drops its draft. A token that made a step before gives that step."""
        with self._database.writing() as connection:
            check_access(connection, id_, self._visitor)  # another tab may have deleted it
            if (made := number_of_token(connection, id_, token)) is not None:
                step = self.step(id_, made)
            else:
                newest = newest_number(connection, id_)
                number = 0 if newest is None else newest + 1
                step = make(number, next_sub_issue(connection, id_), Contents(connection, id_))
                delete_orphan_rows(connection, id_, step.number)
                write_step(connection, id_, step, token)
            # An outside agent's step leaves alone what the person has begun there.
            sender = step.change.command.author if step.change.command else PERSON
            if step.change.author != PERSON and sender == PERSON:
                drop_draft(connection, id_, step.parent)
            return step

    def save_draft(self, id_: str, parent: int | None, draft: Draft) -> None:
        """A step has one draft at a time, so this replaces any other."""
        with self._database.writing() as connection:
            check_access(connection, id_, self._visitor)
            drop_draft(connection, id_, parent)
            add_draft(connection, id_, parent, draft)

    def draft(self, id_: str, parent: int | None) -> Draft | None:
        """A damaged draft counts as missing, and the next one replaces it."""
        with self._database.reading() as connection:
            return find_draft(connection, id_, parent)[1]

    def save_acceptance(self, id_: str, parent: int | None, acceptance: Accept) -> None:
        with self._database.writing() as connection:
            check_access(connection, id_, self._visitor)
            begun_at, draft = find_draft(connection, id_, parent)
            if draft and draft.proposal:
                drop_draft(connection, id_, parent)
                add_draft(connection, id_, begun_at, replace(draft, acceptance=acceptance))

    def drop_draft(self, id_: str, parent: int | None) -> None:
        with self._database.writing() as connection:
            drop_draft(connection, id_, parent)

    @contextmanager
    def contents(self, id_: str, *, writing: bool = False) -> Iterator[Contents]:
        with self._database.writing() if writing else self._database.reading() as connection:
            yield Contents(connection, id_)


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


def _write_archive(connection: Connection, id_: str, archive: Archive[Entry]) -> None:
    contents = Contents(connection, id_)
    write_calls(connection, id_, archive.model_calls or ())
    for kept in (archive.runs, archive.changes):
        contents.save_texts({digest: msgspec.json.encode(kept[digest]).decode() for digest in kept})
    contents.save_texts(archive.files)
    for around in archive.neighbourhoods:
        contents.save_neighbourhood(around.snapshot, around.vertex, around.neighbours)
    for entry in archive.steps:
        token = f"imported {entry.step.number}"
        write_step(connection, id_, entry.step, token, entry.note, entry.branch_name)
        if archive.model_calls is None:
            write_calls(
                connection, id_, calls_from_steps([entry.step], archive.exploration.created_at)
            )
