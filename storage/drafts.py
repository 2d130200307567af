"""Reads and writes drafts: the unfinished work on a step."""

from contextlib import suppress
from sqlite3 import Connection

import msgspec

from core.exploration.branches import line_to
from core.exploration.steps import Draft, StepKind
from storage.damage import DamagedError, detect_damage
from storage.rows import insert, scalar
from storage.steps import read_markers

_IS_AT = "exploration_id = ? AND parent IS ?"


def add_draft(connection: Connection, id_: str, parent: int | None, draft: Draft) -> None:
    row = {"id": None, "exploration_id": id_, "parent": parent, "draft": draft}
    insert(connection, "draft", [row])


def drop_draft(connection: Connection, id_: str, parent: int | None) -> None:
    begun_at, _ = find_draft(connection, id_, parent)
    connection.execute(f"DELETE FROM draft WHERE {_IS_AT}", (id_, begun_at))


def find_draft(
    connection: Connection, id_: str, number: int | None
) -> tuple[int | None, Draft | None]:
    """Returns the step that a draft was begun at, and the draft. A proposal outlasts edits."""
    if (own := _read_draft(connection, id_, number)) or number is None:
        return number, own
    query = "SELECT parent FROM draft WHERE exploration_id = ?"
    begun_at = [it for (it,) in connection.execute(query, [id_])]
    markers = read_markers(connection, id_) if begun_at else []
    for edit in reversed(line_to(markers, number) if number < len(markers) else []):
        if edit.kind in (StepKind.SEARCH, StepKind.ITERATION):
            break
        draft = _read_draft(connection, id_, edit.parent) if edit.parent in begun_at else None
        if draft and draft.proposal and edit.number >= draft.since:
            return edit.parent, draft
    return number, None


def _read_draft(connection: Connection, id_: str, parent: int | None) -> Draft | None:
    with suppress(DamagedError), detect_damage():
        stored = scalar(connection, f"SELECT draft FROM draft WHERE {_IS_AT}", id_, parent)
        return msgspec.json.decode(stored, type=Draft) if stored else None
    return None
