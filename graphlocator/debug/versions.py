"""Reads the versions of a checkout: its files as they are today, and at each commit.

Git is only asked to list and to print, so nothing is written and no hook or filter runs.
"""

import hashlib
import os
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from core.debugging.bisection import Commit
from core.file_system import is_link
from core.sources.git import run_git, start_git, try_git
from core.sources.revisions import commit_of

FILE, PROGRAM, LINK, _SUBMODULE = "100644", "100755", "120000", "160000"
CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".git"})
_MAIN_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "@{upstream}")
# Git holds something else than the file for these, and only their program could make the file.
_OPAQUE_FILTERS = frozenset({"lfs", "git-crypt", "crypt", "annex"})
# What git does not track is copied up to these limits, and beyond them is linked to.
_MAX_BYTES, _MAX_FILES_IN_FOLDER = 200_000_000, 5000
_MAX_COMMITS_READ = 2000


class Entry(NamedTuple):
    mode: str
    id: str  # of its content, as git would hash it


Version = Mapping[str, Entry]  # by path


class MissingFileError(Exception):
    """A partial clone lacks the file's content."""


class Checkout:
    """Today's files are read once, since the person may go on editing.

    The files that git ignores, and those that `stays` names, are today's in every version.
    """

    def __init__(self, root: Path, head: str, stays: Callable[[str], bool], home: Path) -> None:
        self.root, self.head, self._stays = root, head, stays
        self.shared: list[str] = []  # not copied: environments, and what is too large
        self.empty_folders: set[str] = set()  # such as one for output, which git does not list
        # Git turns these off where the file system lacks them, as on Windows.
        self.has_symlinks = _is_on(root, "core.symlinks")
        self._has_modes = _is_on(root, "core.fileMode")
        self._home = home
        self._contents: dict[str, bytes] = {}  # that git does not have
        self._holders: dict[str, Path] = {}  # the repository of each content of a submodule
        self._readers: dict[Path, subprocess.Popen[bytes]] = {}
        self._processes = ExitStack()
        self._room = _MAX_BYTES
        self._fixed: set[str] = set()  # whose content git does not hold
        self._kept: set[str] = set()
        self._same: dict[tuple[str, Entry], Entry] = {}  # today's entry, if only line ends differ
        self._today: dict[str, Entry] = {}
        self._committed = dict(self._list(root, head, ""))
        self._read_working_tree(root, "")
        self.today: Version = self._today

    def close(self) -> None:
        self._processes.close()

    def is_tracked(self, path: str) -> bool:
        return path in self._committed

    def keep(self, paths: Iterable[str]) -> None:
        """From now on, these files too are today's in every version."""
        self._kept.update(paths)

    def can_vary(self, path: str) -> bool:
        return not (self._is_outside_git(path) or path in self._kept or self._stays(path))

    def at(self, commit: Commit) -> Version:
        if commit is None:
            return self.today
        listed = self._files_at(commit)
        differing = (it for it in differing_paths(listed, self.today) if self.can_vary(it))
        return with_files(self.today, {path: listed.get(path) for path in differing})

    def kept_changes(self, commit: str) -> list[str]:
        """The files that have changed since that commit, and yet are today's in its version."""
        changed = differing_paths(self._files_at(commit), self.today)
        return [it for it in changed if not (self.can_vary(it) or self._is_outside_git(it))]

    def add(self, content: bytes, mode: str) -> Entry:
        entry = Entry(mode, self._hash(content))
        self._contents[entry.id] = content
        return entry

    def read(self, entry: Entry) -> bytes:
        if entry.id in self._contents:
            return self._contents[entry.id]
        folder = self._holders.get(entry.id, self.root)
        if folder not in self._readers:
            started = start_git(folder, "cat-file", "--batch")
            self._readers[folder] = self._processes.enter_context(started)
        reader = self._readers[folder]
        assert reader.stdin is not None
        assert reader.stdout is not None
        reader.stdin.write(f"{entry.id}\n".encode())
        reader.stdin.flush()
        heading = reader.stdout.readline().split()
        if len(heading) != 3:
            del self._readers[folder]  # some versions of git end there
            raise MissingFileError
        return bytes(reader.stdout.read(int(heading[2]) + 1)[:-1])

    def merge_base(self) -> str | None:
        """Where this branch left the main one."""
        bases = (try_git(self.root, "merge-base", self.head, it) for it in _MAIN_BRANCHES)
        return next((it.decode().strip() for it in bases if it), None)

    def commits_since(self, good: str) -> dict[Commit, list[str]]:
        """Each with its parents, which come before it."""
        order = ("--parents", "--topo-order", "--reverse")
        listed = run_git(self.root, "rev-list", *order, self.head, f"^{good}", "--").decode()
        return {commit: parents for commit, *parents in map(str.split, listed.splitlines())}

    def subject_of(self, commit: str) -> str:
        shown = ("--format=%s", "--encoding=UTF-8", "-n1")
        listed = run_git(self.root, "rev-list", *shown, commit, "--")
        return listed.decode(errors="replace").partition("\n")[2].strip()

    def lines_added(self, good: str, paths: Collection[str]) -> dict[str, Counter[bytes]]:
        """For each commit that touched those files, the lines that it added to them, stripped."""
        plain = ("--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color", "-p", "-U0")
        shown = ("--format=%x00%H", "--full-history", f"-n{_MAX_COMMITS_READ}")
        files = (f":(literal){it}" for it in paths)
        log = try_git(self.root, "log", *plain, *shown, self.head, f"^{good}", "--", *files)
        patches = (it.partition(b"\n") for it in (log or b"").split(b"\0")[1:])
        return {
            commit.decode(errors="replace"): Counter(
                it.strip() for it in re.findall(rb"(?m)^\+(.*)", patch)
            )
            for commit, _, patch in patches
            if patch.strip()
        }

    def _files_at(self, commit: str) -> Version:
        listed = self._list(self.root, commit, "")
        return {path: self._same.get((path, it), it) for path, it in listed}

    def _is_outside_git(self, path: str) -> bool:
        return path in self._fixed or any(f"{path}/".startswith(f"{it}/") for it in self.shared)

    def _hash(self, content: bytes) -> str:
        kind = "sha1" if len(self.head) == 40 else "sha256"
        blob = b"blob %d\0%b" % (len(content), content)
        return hashlib.new(kind, blob, usedforsecurity=False).hexdigest()

    def _list(self, folder: Path, commit: str, prefix: str) -> Iterator[tuple[str, Entry]]:
        for line in _paths(folder, "ls-tree", "-r", "-z", commit):
            about, _, path = line.partition("\t")
            mode, _, id_ = about.split()
            if not {"", ".", "..", *CACHES}.isdisjoint(path.lower().split("/")):
                continue
            if mode != _SUBMODULE:
                if prefix:
                    self._holders[id_] = folder
                yield prefix + path, Entry(mode, id_)
            elif _is_checkout(folder / path) and commit_of(folder / path, id_):
                yield from self._list(folder / path, id_, f"{prefix}{path}/")
            else:  # that commit of the submodule was never fetched, so it stays today's
                inside = f"{prefix}{path}/"
                yield from (it for it in self._today.items() if it[0].startswith(inside))

    def _read_working_tree(self, folder: Path, prefix: str) -> None:
        tracked = {it[2:]: it[0] for it in _paths(folder, "ls-files", "-z", "-t")}
        names = os.fsencode("\0".join(tracked))
        filters = _paths(folder, "check-attr", "-z", "--stdin", "filter", stdin=names)
        opaque = zip(filters[::3], filters[2::3], strict=True)
        self._fixed.update(prefix + path for path, it in opaque if it in _OPAQUE_FILTERS)
        for path, status in tracked.items():
            if _is_checkout(folder / path):
                self._read_working_tree(folder / path, f"{prefix}{path}/")
            elif status == "S" and not os.path.lexists(folder / path):  # of a sparse checkout
                self._fixed.add(prefix + path)
            elif prefix + path in self._fixed:
                self._read_untracked(prefix + path, is_ignored=True)
            else:
                self._read_file(prefix + path)
        others = ("ls-files", "-z", "--others", "--exclude-standard")
        untracked = _paths(folder, *others)
        marks = (it for it in untracked if it.endswith(("/pyvenv.cfg", "/conda-meta/history")))
        environments = tuple(it.removesuffix("conda-meta/history") for it in marks)
        environments = tuple(it.removesuffix("pyvenv.cfg") for it in environments)
        ignored = _paths(folder, *others, "--ignored", "--directory")
        for path in (*_paths(folder, *others, "--directory"), *ignored):
            if path.endswith("/") and not any((folder / path).glob("*")):
                self.empty_folders.add(prefix + path.rstrip("/"))
        for path in (*environments, *untracked):
            if path in environments or not path.startswith(environments):
                self._read_untracked(prefix + path.rstrip("/"), is_ignored=path.endswith("/"))
        # Files come first, so that a folder of data leaves room for a compiled extension.
        for path in sorted(ignored, key=lambda it: it.endswith("/")):
            self._read_untracked(prefix + path.rstrip("/"), is_ignored=True)

    def _read_untracked(self, path: str, *, is_ignored: bool) -> None:
        place = self.root / path
        is_read = path in self._today or any(f"{path}/".startswith(f"{it}/") for it in self.shared)
        if is_read or not CACHES.isdisjoint(path.split("/")) or place.is_relative_to(self._home):
            return
        is_folder = place.is_dir() and not is_link(place)
        files = [*islice(files_in(place), _MAX_FILES_IN_FOLDER + 1)] if is_folder else [place]
        size = sum(it.lstat().st_size for it in files if os.path.lexists(it))
        is_environment = is_folder and (
            place.name == "node_modules"
            or any((place / it).exists() for it in ("pyvenv.cfg", "conda-meta"))
        )
        if is_environment or len(files) > _MAX_FILES_IN_FOLDER or size > self._room:
            self.shared.append(path)
            return
        self._room -= size
        for own in (it.relative_to(self.root).as_posix() for it in files):
            if is_ignored and own not in self._today:
                self._fixed.add(own)
            self._read_file(own)

    def _read_file(self, path: str) -> None:
        file = self.root / path
        try:
            if not CACHES.isdisjoint(path.split("/")):
                return
            if file.is_symlink():
                mode, content = LINK, os.fsencode(os.readlink(file))
            elif file.is_file():
                mode, content = PROGRAM if file.stat().st_mode & 0o100 else FILE, file.read_bytes()
            else:
                return
        except OSError:  # the command cannot read it either
            self._fixed.add(path)
            return
        committed = self._committed.get(path)
        if committed and mode != LINK:
            is_on_disk = self.has_symlinks if committed.mode == LINK else self._has_modes
            mode = mode if is_on_disk else committed.mode
        entry = Entry(mode, self._hash(content))
        if committed is None or committed.id != entry.id:
            self._contents[entry.id] = content
            if committed and committed.id == self._hash(content.replace(b"\r\n", b"\n")):
                self._same[path, committed] = entry
        self._today[path] = entry


def differing_paths(one: Version, other: Version) -> list[str]:
    return sorted({path for path, _ in one.items() ^ other.items()})


def with_files(version: Version, files: Mapping[str, Entry | None]) -> Version:
    """A file that is given as None is removed."""
    return {path: it for path, it in {**version, **files}.items() if it}


def _is_checkout(folder: Path) -> bool:
    return not is_link(folder) and os.path.exists(folder / ".git")


def _is_on(folder: Path, setting: str) -> bool:
    return try_git(folder, "config", "--type=bool", setting) != b"false\n"


def _paths(folder: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
    return os.fsdecode(run_git(folder, *arguments, stdin=stdin)).split("\0")[:-1]


def files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [it for it in folders if it not in CACHES]
        links = [it for it in folders if is_link(Path(parent, it))]
        folders[:] = [it for it in folders if it not in links]
        yield from (Path(parent, it) for it in (*files, *links))
