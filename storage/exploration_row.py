"""Reads and writes an exploration's own row. A damaged value is replaced by an empty one."""

from dataclasses import asdict
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any

import msgspec

from core.cig.ranking import LEVEL_NAMES
from core.errors import UserError
from core.exploration.steps import Exploration, Snapshot
from storage.rows import insert

_SNAPSHOT = ("snapshot", "source", "github", "rev", "head")
TEXT_COLUMNS = ("id", "title", "issue", "created_at", "patch", "true_locations", *_SNAPSHOT)


def check_access(
    connection: Connection, id_: str, visitor: str, *, own: bool = False
) -> tuple[bool, bool]:
    """Raises unless the visitor may see it. Returns whether it is theirs, and if shared."""
    query = "SELECT CAST(owner AS TEXT), shared = 1 FROM exploration WHERE id = ?"
    row = connection.execute(query, [id_]).fetchone()
    is_own, is_shared = (visitor in ("", row[0]), bool(row[1])) if row else (False, False)
    if not (is_own or is_shared):
        advice = "`graphlocator list` shows the saved ones."
        if visitor:
            advice = "If it is someone else's, ask them to share it."
        raise UserError(f"There is no exploration with the id {id_!r}. {advice}")
    if own and not is_own:
        raise UserError("This exploration was shared with you. Only its owner can do that.")
    return is_own, is_shared


def write_exploration(connection: Connection, exploration: Exploration, owner: str) -> None:
    snapshot = exploration.snapshot
    columns = {"snapshot": snapshot.id, "owner": owner, "shared": False}
    insert(connection, "exploration", [asdict(snapshot) | asdict(exploration) | columns])


def read_exploration(connection: Connection, id_: str) -> Exploration:
    texts = ", ".join(f"CAST({it} AS TEXT)" for it in TEXT_COLUMNS)
    query = f"SELECT {texts}, review = 1 FROM exploration WHERE id = ?"
    values = connection.execute(query, [id_]).fetchone()
    return exploration_from(dict(zip((*TEXT_COLUMNS, "review"), values, strict=True)))


def exploration_from(row: Any) -> Exploration:
    snapshot = Snapshot(row["snapshot"], row["source"], row["github"], row["rev"], row["head"])
    try:
        stored = msgspec.json.decode(row["true_locations"] or "", type=dict[str, tuple[str, ...]])
    except msgspec.DecodeError:
        stored = {}
    true = {level: ids for level, ids in stored.items() if level in LEVEL_NAMES}
    return Exploration(
        row["id"],
        row["title"],
        row["issue"],
        snapshot,
        time_from(row["created_at"]),
        row["patch"],
        true,
        bool(row["review"]),
    )


def time_from(stored: str | None) -> datetime:
    try:
        return datetime.fromisoformat(stored or "").replace(tzinfo=UTC)
    except ValueError:
        return datetime.fromtimestamp(0, UTC)
