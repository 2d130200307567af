"""Finds the source files under a folder."""

import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from core.sources import limits
from core.sources.git import try_git
from core.sources.source_files import (
    FOREIGN_FOLDERS,
    LINK,
    SPECIAL,
    IgnoreRules,
    LanguageOf,
    Problem,
    SourceFile,
    Tree,
    is_code,
    read_tree,
    skipped_file,
    too_large_error,
    unread_code,
)
from core.sources.worktrees import are_of_one_repository

_Found = Iterator[SourceFile | Problem]


def read_sources(
    root: Path | Tree, language_of: LanguageOf
) -> tuple[dict[str, str], list[Problem]]:
    """The text of each source file by its POSIX path, and the files that had to be skipped."""
    if not isinstance(root, Tree):
        root = read_tree(root.name, str(root), FolderWalk(root, language_of).found(), language_of)
    return root.sources, list(root.problems)


class FolderWalk:
    """Lists a folder's source files. Paths are strings, as pathlib is slower than the reading."""

    def __init__(self, root: Path, language_of: LanguageOf) -> None:
        self._root = os.path.join(root, "")
        self._language_of = language_of
        self._seen: set[str] = set()
        self._listed_folders: set[str] = set()  # folders that git listed, which nothing hides
        self._ignores = IgnoreRules(self._seen.__contains__, self._gitignore)
        self._foreign = IgnoreRules(self._exists, lambda _: b"")
        self._is_reached_directly = cache(self._has_no_link)
        self._entries = 0
        self._folders = [""]

    def found(self) -> _Found:
        while self._folders:
            folder = self._folders.pop()
            prefix = folder and f"{folder}/"
            try:
                with os.scandir(self._root + folder) as listing:
                    entries = {prefix + entry.name: entry for entry in listing}
            except OSError as error:
                if not self._ignores.hides_folder(folder):
                    yield skipped_file(folder or ".", error.strerror)
                continue
            self._count(len(entries))
            self._seen.update(entries)
            if folder not in self._listed_folders and self._ignores.hides_folder(folder):
                continue
            is_top = f"{prefix}.git" in entries
            listed = self._listed_by_git(folder) if is_top or not folder else None
            # If the enclosing checkout ignores the whole folder, it is walked without git.
            if listed is not None and (is_top or any(map(self._language_of, listed))):
                yield from self._in_checkout(listed)
            else:
                yield from self._in_folder(entries)

    def _listed_by_git(self, folder: str) -> list[str] | None:
        def listing(*which: str) -> list[str] | None:
            names = try_git(self._root + folder, "ls-files", "-z", *which)
            if names is None:
                return None
            prefix = folder and f"{folder}/"
            return [prefix + name.rstrip("/") for name in os.fsdecode(names).split("\0") if name]

        if (tracked := listing("--cached")) is None:
            return None
        excluded = (f"--exclude={name}/" for name in FOREIGN_FOLDERS)
        others = listing("--others", "--exclude-standard", *excluded) or []
        return [*dict.fromkeys(tracked), *(it for it in others if not self._foreign.hides(it))]

    def _in_checkout(self, listed: list[str]) -> _Found:
        self._count(len(listed))
        for path in listed:
            if self._is_reached_directly(path.rpartition("/")[0]):
                yield from self._inspect(path)

    def _has_no_link(self, folder: str) -> bool:
        """Git still lists the files of a folder that a link has replaced."""
        above, _, name = folder.rpartition("/")
        return not folder or (
            name != ".."
            and self._is_reached_directly(above)
            and not os.path.islink(self._root + folder)
        )

    def _in_folder(self, entries: dict[str, os.DirEntry[str]]) -> _Found:
        for path, entry in entries.items():
            if entry.is_dir(follow_symlinks=False):
                self._folders.append(path)
            elif entry.is_symlink() or self._language_of(path) or is_code(path):
                yield from () if self._ignores.hides(path) else self._inspect(path)

    def _inspect(self, path: str) -> _Found:
        file = self._root + path
        try:
            status = os.lstat(file)
        except (FileNotFoundError, NotADirectoryError):
            return  # tracked, but deleted from the working tree
        except OSError as error:
            yield skipped_file(path, error.strerror)
            return
        if stat.S_ISDIR(status.st_mode):  # a submodule or a nested repository, if git listed it
            if self._is_other_worktree(path):
                return
            self._folders.append(path)
            self._listed_folders.add(path)
        elif stat.S_ISLNK(status.st_mode):
            is_foreign = posixpath.basename(path) in FOREIGN_FOLDERS
            if self._language_of(path) or not (is_foreign or os.path.isfile(file)):
                yield skipped_file(path, LINK)
        elif self._language_of(path):
            is_ordinary = stat.S_ISREG(status.st_mode)
            read = partial(_read, file)
            yield (
                SourceFile(path, status.st_size, read)
                if is_ordinary
                else skipped_file(path, SPECIAL)
            )
        else:
            yield from unread_code(path)

    def _is_other_worktree(self, path: str) -> bool:
        """Coding agents make worktrees inside the checkout, and each is a copy of all its code."""
        folder = Path(self._root + path)
        return os.path.isfile(folder / ".git") and are_of_one_repository(folder, folder.parent)

    def _count(self, entries: int) -> None:
        self._entries += entries
        if self._entries > limits.MOST_FOLDER_ENTRIES:
            raise too_large_error(self._root, f"{limits.MOST_FOLDER_ENTRIES:,} files and folders")

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._root + path)

    def _gitignore(self, path: str) -> bytes:
        if path in self._seen:
            with suppress(OSError):
                status = os.lstat(self._root + path)
                if stat.S_ISREG(status.st_mode) and status.st_size <= limits.LARGEST_FILE:
                    return _read(self._root + path)
        return b""


def _read(file: str) -> bytes:
    with open(file, "rb", buffering=0) as stream:
        return stream.readall()
