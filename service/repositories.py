"""Opens repositories, and finds again the snapshot that a step ran on."""

from functools import lru_cache
from pathlib import Path

from core.cig.steps import Snapshot
from core.errors import UserError
from core.progress import Progress, silent
from core.rdfs.graph import Rdfs
from core.rdfs.indexing import index
from core.rdfs.sources import folder_for, normalise
from core.retrieval.relevance import retrieve
from storage.index_cache import IndexCache


class SnapshotGoneError(UserError):
    """The code that a step ran on is neither in the cache nor at its source."""


class Repositories:
    def __init__(self, home: Path) -> None:
        self.cache = IndexCache(home / "cache")
        self.relevance = lru_cache(maxsize=16)(retrieve)
        self._releases = home / "releases"

    def open(self, typed: str, progress: Progress = silent) -> tuple[Snapshot, Rdfs]:
        """Indexes a source as it is now."""
        source = normalise(typed)
        rdfs = index(folder_for(source, self._releases, progress), self.cache, progress)
        return Snapshot(rdfs.snapshot, source), rdfs

    def reopen(self, snapshot: Snapshot, progress: Progress = silent) -> Rdfs:
        if cached := self.cache.graph(snapshot.id):
            return cached
        gone = "The code that this step ran on is no longer in the index cache, and"
        try:
            found, rdfs = self.open(snapshot.source, progress)
        except UserError as error:
            raise SnapshotGoneError(f"{gone} {snapshot.source} cannot be opened.") from error
        if found.id != snapshot.id:
            raise SnapshotGoneError(f"{gone} {snapshot.source} has changed since.")
        return rdfs
