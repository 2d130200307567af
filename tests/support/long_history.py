"""Fills a data folder with many explorations, far sooner than making each one would."""

import sqlite3
from contextlib import closing
from pathlib import Path

from service.exports.archive import replay_of
from service.repositories.demos import demos
from service.workspace import Workspace


def fill_history(home: Path, count: int) -> None:
    """Stores copies of a demo's exploration, each with its own title, source and day."""
    demo = next(it for it in demos() if it.is_bundled and it.replay.exists())
    id_ = replay_of(Workspace(home), demo)
    own = {
        "exploration_id": ":new",
        "created_at": "datetime(created_at, -:number || ' days')",
        "source": "'/projects/shop-' || (:number % 7)",
        "title": "title || ' (' || :number || ')'",
    }
    copies = [{"new": f"{it:08x}", "number": it, "old": id_} for it in range(1, count)]
    with closing(sqlite3.connect(home / "explorations.sqlite")) as database, database:
        for table in ("exploration", "step", "sub_issue", "causal_edge", "mapping", "content"):
            key = "id" if table == "exploration" else "exploration_id"
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = ", ".join((own | {key: ":new"}).get(it, f'"{it}"') for it in names)
            copying = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} = :old"
            database.executemany(copying, copies)
