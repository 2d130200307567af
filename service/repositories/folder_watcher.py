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

MOST_NAMED = 3
# The rest after a look is this many times as long as the look, so a large tree costs little.
REST = 10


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
            f"{_named(paths)} {'was' if len(paths) == 1 else 'were'} {verb}"
            for verb, paths in kinds
            if paths
        ]
        return f"This step shows older code: {'; '.join(said) or 'the folder has changed'}."


def _named(paths: tuple[str, ...]) -> str:
    return listed(paths) if len(paths) <= MOST_NAMED else counted(len(paths), "file")


class FolderWatcher:
    """Of the folder of one snapshot. It reads files only when one's size or times have changed."""

    def __init__(self, repositories: Repositories, snapshot: Snapshot) -> None:
        self._repositories, self._snapshot = repositories, snapshot
        self._looking = Lock()
        self._stamp: int | None = None
        self._rests_until = 0.0
        self.edits: FileChanges | None = None  # as of the last look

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
        with self._looking:
            started = monotonic()
            try:
                stamp = _stamp_of(folder)  # first, or an edit during the reading would be missed
                self._rests_until = started + REST * (monotonic() - started)
                if stamp != self._stamp:
                    self.edits, self._stamp = self._compare(folder), stamp
            except (UserError, OSError, ValueError):
                self.edits = self._stamp = None
                self._rests_until = started + REST * (monotonic() - started)
            return self.edits

    def check_in_background(self) -> None:
        if monotonic() >= self._rests_until and not self._looking.locked():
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


def _stamp_of(folder: Path) -> int:
    stamps: list[object] = []
    for found in FolderWalk(folder, format_of).found():
        if not isinstance(found, SourceFile):
            stamps.append(found)
            continue
        with suppress(FileNotFoundError):
            status = os.lstat(os.path.join(folder, found.path))
            stamps.append((found.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return hash(frozenset(stamps))
