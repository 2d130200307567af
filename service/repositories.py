"""Opens repositories, and finds again the snapshot that a step ran on."""

from functools import lru_cache
from pathlib import Path

from core.cig.steps import Snapshot
from core.errors import UserError
from core.progress import Progress, silent
from core.rdfs.checkouts import github_tree
from core.rdfs.graph import Rdfs
from core.rdfs.indexing import index
from core.rdfs.sources import PYPI, folder_for, normalise, release_name
from core.retrieval.relevance import retrieve
from service.demos import bundled_demo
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
        if demo := bundled_demo(typed.strip()):
            rdfs = index(demo.folder, self.cache, progress)
            return Snapshot(rdfs.snapshot, demo.source), rdfs
        source = normalise(typed)
        folder = folder_for(source, self._releases, progress)
        rdfs = index(folder, self.cache, progress)
        github = None if source.startswith(PYPI) else github_tree(folder)
        return Snapshot(rdfs.snapshot, source, github), rdfs

    def folder_of(self, source: str) -> Path:
        """Where a stored source's files would be. Nothing is downloaded."""
        if demo := bundled_demo(source):
            return demo.folder
        if source.startswith(PYPI):
            return self._releases / release_name(source)
        return Path(source)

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
