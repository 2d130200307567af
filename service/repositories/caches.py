"""All in the data folder that can be had again: the index, releases and clones."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from core.progress import Progress, silent
from core.sources.downloads import remove_all
from service.repositories.opening import Repositories


def sizes(repositories: Repositories) -> dict[str, int]:
    """In bytes."""
    return {
        "index": repositories.cache.size(),
        "releases": _size(repositories.releases),
        "clones": _size(repositories.clones),
    }


def clear(repositories: Repositories, progress: Progress = silent) -> None:
    remove_all(repositories.releases, progress)
    remove_all(repositories.clones, progress)
    try:
        repositories.cache.clear()
    except sqlite3.OperationalError:  # emptying a database needs room, and deleting it needs none
        for file in repositories.indexes.glob("index-*"):
            file.unlink(missing_ok=True)


def _size(downloads: Path) -> int:
    total = 0
    for folder, _, files in () if downloads.is_symlink() else os.walk(downloads):
        for file in files:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(folder, file)).st_size
    return total
