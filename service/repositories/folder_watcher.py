"""Notices that the files of an explored folder are no longer those that a step ran on."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock, Thread
from time import monotonic

from core.errors import UserError
from core.exploration.steps import Snapshot
from core.rdfs.indexing import read_code
from core.rdfs.languages import format_of, language_of
from core.sources.folders import FolderWalk
from core.sources.source_files import SourceFile
from core.text import counted, listed
from service.repositories.snapshots import Repositories

_MOST_NAMED = 3
# The pause after a check is this many times as long as the check, so a large tree costs little.
_PAUSE_FACTOR = 10


@dataclass(frozen=True)
class FileChanges:
    """It names no file if the old index is gone, or if only settings or unread files differ."""

    changed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()

    @property
    def words(self) -> str:
        kinds = (("edited", self.changed), ("added", self.added), ("deleted", self.deleted))
        said = [
            f"{_name_or_count(paths)} {'was' if len(paths) == 1 else 'were'} {verb}"
            for verb, paths in kinds
            if paths
        ]
        return f"This step shows older code: {'; '.join(said) or 'the folder has changed'}."


class FolderWatcher:
    """Watches a snapshot's folder. It reads the files only after a size or a time has changed."""

    def __init__(self, repositories: Repositories, snapshot: Snapshot) -> None:
        self._repositories, self._snapshot = repositories, snapshot
        self._checking = Lock()
        self._fingerprint: int | None = None
        self._paused_until = 0.0
        self.edits: FileChanges | None = None  # as of the last check

    @property
    def can_change(self) -> bool:
        """Only a working tree can. A classroom keeps the code that its server started with."""
        is_on_disk = os.path.isabs(self._snapshot.source) and not self._snapshot.rev
        return is_on_disk and self._repositories.allows_history

    def look(self) -> FileChanges | None:
        """None also for a folder that cannot be read, as it has no new code to go on with."""
        folder = Path(self._snapshot.source)
        if not self.can_change:
            return None
        with self._checking:
            started = monotonic()
            try:
                fingerprint = _fingerprint_of(
                    folder
                )  # first, or an edit during the reading would be missed
                self._paused_until = started + _PAUSE_FACTOR * (monotonic() - started)
                if fingerprint != self._fingerprint:
                    self.edits, self._fingerprint = self._compare(folder), fingerprint
            except (UserError, OSError, ValueError):
                self.edits = self._fingerprint = None
                self._paused_until = started + _PAUSE_FACTOR * (monotonic() - started)
            return self.edits

    def check_in_background(self) -> None:
        if monotonic() >= self._paused_until and not self._checking.locked():
            Thread(target=self.look, daemon=True).start()

    def _compare(self, folder: Path) -> FileChanges | None:
        code, stored = read_code(folder), self._snapshot
        if self._repositories.is_unchanged(stored, replace(stored, id=code.snapshot)):
            return None
        if (rdfs := self._repositories.indexed(stored.id)) is None:
            return FileChanges()
        old, new = rdfs.catalogue.digests, code.digests
        files = (path for path in old if language_of(path) and rdfs[path].type.layer == 2)
        return FileChanges(
            tuple(path for path in new if path in old and old[path] != new[path]),
            tuple(path for path in new if path not in old),
            # One that is there but can no longer be read has not been deleted.
            tuple(path for path in files if path not in new and not (folder / path).exists()),
        )


@lru_cache(maxsize=32)
def watcher_of(repositories: Repositories, snapshot: Snapshot) -> FolderWatcher:
    """Shared by all the tabs that show that snapshot."""
    return FolderWatcher(repositories, snapshot)


def _name_or_count(paths: tuple[str, ...]) -> str:
    return listed(paths) if len(paths) <= _MOST_NAMED else counted(len(paths), "file")


def _fingerprint_of(folder: Path) -> int:
    stamps: list[object] = []
    for found in FolderWalk(folder, format_of).found():
        if not isinstance(found, SourceFile):
            stamps.append(found)
            continue
        with suppress(FileNotFoundError):
            status = os.lstat(os.path.join(folder, found.path))
            stamps.append((found.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return hash(frozenset(stamps))
