"""The data folder, and everything that lives in it."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from service.exploring.activity import Activity
from service.exploring.preferences import Preferences
from service.repositories.opening import Repositories

if TYPE_CHECKING:
    from storage.explorations import Explorations


def default_home() -> Path:
    chosen = os.environ.get("GRAPHLOCATOR_HOME")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_data_path("graphlocator", appauthor=False)


class Workspace:
    def __init__(self, home: Path | None = None) -> None:
        self.home = home or default_home()
        self.repositories = Repositories(self.home)
        self.preferences = Preferences(self.home)
        self.activity = Activity(self.home)

    @cached_property
    def explorations(self) -> "Explorations":
        # Imported late, as indexing alone should not wait for SQLModel.
        from storage.database import Database
        from storage.explorations import Explorations

        return Explorations(Database(self.home / "explorations.sqlite"))
