"""Opens a repository as an indexed snapshot, finds a step's snapshot again, and clears caches."""

import os
import sqlite3
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from core.errors import UserError
from core.evidence.branch_evidence import Evidence, LoadedEvidence, apply_evidence
from core.evidence.report.relevance import Relevance, retrieve
from core.exploration.steps import Snapshot
from core.progress import Progress, silent
from core.rdfs.graph import Rdfs
from core.rdfs.indexing import index
from core.rdfs.languages import format_of
from core.rdfs.snapshot_ids import may_be_same_state
from core.sources.addresses import (
    PYPI,
    check_exists,
    is_file_url,
    normalise_source,
    parse_release,
    parse_remote,
    release_name,
)
from core.sources.git import is_bare
from core.sources.github import github_name, github_tree
from core.sources.revisions import (
    commit_of,
    parse_revision,
    read_revision,
    resolve_commit,
    tracking_commit,
)
from core.sources.source_files import Tree
from service.repositories.demos import bundled_demo, check_demo
from storage.index_cache import IndexCache


class SnapshotGoneError(UserError):
    """The code that a step ran on is neither in the cache nor at its source."""


class Repositories:
    allows_history = True  # whether other versions and commits may be read

    def __init__(self, home: Path) -> None:
        self.indexes = home / "cache"
        self.cache = IndexCache(self.indexes)
        self._retrieve = lru_cache(maxsize=48)(retrieve)  # enough for a classroom
        self.relevance = lru_cache(maxsize=48)(self._relevance)
        self.releases = home / "releases"
        self.clones = home / "clones"
        self.offered: dict[str, Snapshot] = {}  # by source: all that a classroom lets visitors open

    def open(
        self, typed: str, progress: Progress = silent, rev: str | None = None
    ) -> tuple[Snapshot, Rdfs]:
        """Indexes a source as it is now, or at a git revision."""
        return self._index(typed, progress, rev)

    def _index(self, typed: str, progress: Progress, rev: str | None) -> tuple[Snapshot, Rdfs]:
        root, found = self.find(typed, parse_revision(rev), progress)
        rdfs = index(root, self.cache, progress)
        return replace(found, id=rdfs.snapshot), rdfs

    def find(self, typed: str, rev: str | None, progress: Progress) -> tuple[Path | Tree, Snapshot]:
        """Returns the code, and its snapshot without an id. Rarer sources are imported late."""
        if remote := parse_remote(typed):
            from core.sources.clones import Clone

            clone = Clone(remote, self.clones, progress)
            commit, name = clone.fetch(rev), github_name(remote.url)
            found = Snapshot("", remote.url, name and f"{name}/blob/{commit}/", commit)
            return read_revision(clone.folder, commit, remote.name, remote.url, format_of), found
        check_demo(typed.strip())
        demo = bundled_demo(typed.strip())
        source = demo.source if demo else normalise_source(typed)
        path = self.folder_of(source)
        if not demo and not source.startswith(PYPI):
            check_exists(source)
            if path.is_dir():
                # To git, a file URL means what is committed there.
                head = commit_of(path, "HEAD") if is_file_url(typed) else None
                return _find_in_folder(path, rev or head)
        if rev:
            raise UserError(f"{source} is not a git repository. Leave out the revision.")
        if path.is_file():
            from core.sources.archives import read_archive

            return read_archive(path, format_of, progress), Snapshot("", source)
        if not path.is_dir():
            from core.sources import pypi

            pypi.download(*parse_release(source), path, format_of, progress)
        return path, Snapshot("", source)

    def _relevance(
        self, rdfs: Rdfs, issue: str, evidence: Evidence, opened: LoadedEvidence
    ) -> tuple[Relevance, Evidence]:
        return apply_evidence(self._retrieve(rdfs, issue), evidence, opened)

    def indexed(self, snapshot: str) -> Rdfs | None:
        """The snapshot's graph, if it is cached. Nothing is downloaded or indexed."""
        if not snapshot.isalnum():
            return None
        if cached := self.cache.graph(snapshot):
            return cached
        successor = self.cache.successor(snapshot)
        return self.cache.graph(successor) if successor else None

    def folder_of(self, source: str) -> Path:
        """Where a stored source's files would be. Nothing is downloaded."""
        if demo := bundled_demo(source):
            return demo.folder
        if source.startswith(PYPI):
            return self.releases / release_name(source)
        return Path(source)

    def reopen(self, snapshot: Snapshot, progress: Progress = silent) -> Rdfs:
        if cached := self.indexed(snapshot.id):
            return cached
        gone = "The code that this step ran on is no longer in the index cache, and"
        try:
            found, rdfs = self._index(snapshot.source, progress, snapshot.rev)
        except UserError as error:
            raise SnapshotGoneError(f"{gone} {snapshot.source} cannot be opened.") from error
        if not self.is_unchanged(snapshot, found):
            raise SnapshotGoneError(f"{gone} {snapshot.source} has changed since.")
        return rdfs

    def is_unchanged(self, stored: Snapshot, now: Snapshot) -> bool:
        """Also true if the ids differ only because an older release read fewer kinds of file."""
        if stored.id == now.id:
            return True
        if not may_be_same_state(stored.id, now.id):
            return False
        if known := self.indexed(stored.id):
            return known.snapshot == now.id
        self.cache.add_successor(stored.id, now.id)
        return True


def cache_sizes(repositories: Repositories) -> dict[str, int]:
    """The bytes taken by all that can be built or downloaded again."""
    return {
        "index": repositories.cache.size(),
        "releases": _folder_size(repositories.releases),
        "clones": _folder_size(repositories.clones),
    }


def clear_caches(repositories: Repositories, progress: Progress = silent) -> None:
    from core.sources.download_folders import remove_downloads  # filelock is slow to import

    remove_downloads(repositories.releases, progress)
    remove_downloads(repositories.clones, progress)
    try:
        repositories.cache.clear()
    except sqlite3.OperationalError:  # emptying a database needs room, and deleting it needs none
        for file in repositories.indexes.glob("index-*"):
            file.unlink(missing_ok=True)


def _find_in_folder(folder: Path, rev: str | None) -> tuple[Path | Tree, Snapshot]:
    source = str(folder)
    if not rev and not is_bare(folder):
        return folder, Snapshot(
            "", source, github_tree(folder), head=tracking_commit(folder, "HEAD")
        )
    commit = resolve_commit(folder, rev or "HEAD")
    name = folder.name.removesuffix(".git") or folder.parent.name
    found = Snapshot("", source, github_tree(folder, commit), commit)
    return read_revision(folder, commit, name, source, format_of), found


def _folder_size(downloads: Path) -> int:
    total = 0
    for folder, _, files in () if downloads.is_symlink() else os.walk(downloads):
        for file in files:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(folder, file)).st_size
    return total
