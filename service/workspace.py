"""The data folder, and everything that lives in it."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from core.errors import UserError
from service.process_locks import Activity
from service.reasoner_choice import Preferences
from service.repositories.snapshots import Repositories

if TYPE_CHECKING:
    from storage.database import Database
    from storage.explorations import Explorations
    from storage.ledger import Ledger


def default_home() -> Path:
    chosen = os.environ.get("GRAPHLOCATOR_HOME")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_data_path("graphlocator", appauthor=False)


def visitors_folder(home: Path, visitor: str) -> Path:
    assert visitor.isalnum()
    return home / "visitors" / visitor


class Workspace:
    def __init__(self, home: Path | None = None, visitor: str = "") -> None:
        self.home = home or default_home()
        self.visitor = visitor  # in a classroom
        self.own_folder = visitors_folder(self.home, visitor) if visitor else self.home
        self.repositories = Repositories(self.home)
        self.preferences = Preferences(self.home)
        self.activity = Activity(self.home)

    # These are imported late, as indexing alone needs none of them.

    @cached_property
    def explorations(self) -> "Explorations":
        from storage.explorations import Explorations

        return Explorations(self._database)

    @cached_property
    def ledger(self) -> "Ledger":
        from storage.ledger import Ledger

        return Ledger(self._database)

    @cached_property
    def _database(self) -> "Database":
        from storage.database import Database

        return Database(self.home / "explorations.sqlite")

    def refuse_visitor(self, what: str) -> None:
        if self.visitor:
            raise UserError(f"In a classroom, only the host can {what}.")
