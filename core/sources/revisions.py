"""Reads a commit's source files from git's objects. Nothing is checked out, so no filter runs."""

import io
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from core.errors import UserError
from core.sources.addresses import strip_quotes
from core.sources.git import GitError, run_git, try_git
from core.sources.source_files import (
    LINK,
    OUTSIDE,
    SUBMODULE,
    LanguageOf,
    Problem,
    SourceFile,
    Tree,
    may_be_code,
    read_tree,
    size_limit,
    skipped_file,
    unread_code,
)

_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_BATCH = 50_000_000  # bytes that are in memory at once, since notebooks may add up to far more


def parse_revision(typed: str | None) -> str | None:
    """Returns None if nothing was typed. Refuses what git could take for an option."""
    rev = strip_quotes(typed or "")
    if rev.startswith(("-", "^")) or not rev.isprintable():
        raise UserError(f"{rev!r} is not a revision. Give a branch, a tag or a commit.")
    return rev or None


def commit_of(folder: Path, rev: str) -> str | None:
    found = try_git(folder, "rev-parse", "--verify", "--end-of-options", f"{rev}^{{commit}}")
    return found.decode().strip() if found else None


def tracking_commit(folder: Path, rev: str) -> str | None:
    """None also for a folder in some other project's checkout, which knows nothing of it."""
    commit = commit_of(folder, rev)
    return commit if commit and try_git(folder, "ls-tree", commit) else None


def resolve_commit(folder: Path, rev: str) -> str:
    if commit := commit_of(folder, rev):
        return commit
    try:
        run_git(folder, "rev-parse", "--git-dir")
    except GitError as error:
        raise UserError(
            f"Git cannot read {folder} ({error}). Leave out the revision to index its files."
        ) from error
    raise no_revision_error(str(folder), rev)


def no_revision_error(place: str, rev: str) -> UserError:
    return UserError(
        f"{place} has no revision {rev}. Give a branch, a tag or a commit that it has."
    )


def read_revision(
    folder: Path, commit: str, name: str, source: str, language_of: LanguageOf
) -> Tree:
    """In a folder below the top of a checkout, only that folder is read."""
    place = f"{source} at {commit[:12]}"
    try:
        return read_tree(name, place, _list_files(folder, commit, language_of), language_of)
    except GitError as error:
        raise UserError(f"Git cannot read {place} ({error}). Fetch that commit whole.") from error


def submodules_of(folder: Path, commit: str) -> dict[str, str]:
    """The commit of each, by its path."""
    listed = os.fsdecode(try_git(folder, "ls-tree", "-r", "-d", "-z", commit) or b"").split("\0")
    rows = (line.partition("\t") for line in listed if line.startswith(_SUBMODULE_MODE))
    return {path: about.split()[2] for about, _, path in rows}


def _list_files(
    folder: Path, commit: str, language_of: LanguageOf
) -> Iterator[SourceFile | Problem]:
    blobs = {}
    for line in os.fsdecode(run_git(folder, "ls-tree", "-r", "-z", commit)).split("\0")[:-1]:
        about, _, path = line.partition("\t")
        mode, _, blob = about.split()
        if {"", ".", ".."} & set(path.split("/")):
            yield skipped_file(path, OUTSIDE)
        elif mode == _SUBMODULE_MODE:
            yield skipped_file(path, SUBMODULE)
        elif mode == _LINK_MODE:
            yield from [skipped_file(path, LINK)] if may_be_code(path, language_of) else []
        elif language_of(path):
            blobs[path] = blob
        else:
            yield from unread_code(path)
    sizes = _sizes(folder, set(blobs.values()) - _missing_blobs(folder, commit))
    batches: defaultdict[int, list[str]] = defaultdict(list)
    total = 0

    @lru_cache(maxsize=1)  # the files are read in this order
    def contents(batch: int) -> dict[str, bytes]:
        return _contents(folder, batches[batch])

    def read(batch: int, blob: str) -> bytes:
        return contents(batch)[blob]

    for path, blob in blobs.items():
        if blob in sizes:
            if sizes[blob] <= size_limit(path, language_of):
                total += sizes[blob]
                batches[total // _BATCH].append(blob)
            yield SourceFile(path, sizes[blob], partial(read, total // _BATCH, blob))
        else:
            yield skipped_file(path, "its content is not in this partial clone")


def _missing_blobs(folder: Path, commit: str) -> set[str]:
    """Asking for a blob that a partial clone lacks would end the whole batch."""
    listed = run_git(
        folder, "rev-list", "--objects", "--missing=print", "--quiet", f"{commit}^{{tree}}", "--"
    )
    return {line.removeprefix("?") for line in listed.decode().split()}


def _sizes(folder: Path, blobs: set[str]) -> dict[str, int]:
    stdin = "".join(f"{blob}\n" for blob in blobs).encode()
    listed = run_git(folder, "cat-file", "--batch-check", "--buffer", stdin=stdin)
    rows = (line.split() for line in listed.decode().splitlines())
    return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}


def _contents(folder: Path, blobs: list[str]) -> dict[str, bytes]:
    stdin = "".join(f"{blob}\n" for blob in blobs).encode()
    batch = io.BytesIO(run_git(folder, "cat-file", "--batch", "--buffer", stdin=stdin))
    contents = {}
    for blob in blobs:
        contents[blob] = batch.read(int(batch.readline().split()[2]))
        batch.readline()
    return contents
