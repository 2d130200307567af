"""Reads a repository's past: its history, an earlier version, and the patch of a fix's commit."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from packaging.version import InvalidVersion, Version

from core.errors import UserError
from core.exploration.steps import Snapshot
from core.progress import Progress, silent
from core.rdfs.languages import format_of, language_of
from core.sources.addresses import PYPI, parse_release, parse_remote, source_label
from core.sources.folders import read_sources
from core.sources.git import try_git
from core.sources.revisions import (
    commit_of,
    parse_revision,
    read_revision,
    submodules_of,
    tracking_commit,
)
from core.sources.source_files import UNREAD, Problem
from core.sources.version_numbers import tags_of_version
from core.text import listed
from service.repositories.snapshots import Repositories

_TAGS_OFFERED = 5


@dataclass(frozen=True)
class History:
    folder: Path
    head: str
    is_checkout: bool = False  # the code is the working tree's, with any repositories inside it
    prefix: str = ""  # of the folder, where it is such an inner repository

    def of_file(self, path: str, since: str | None) -> "tuple[History, str | None] | None":
        """The history of the innermost repository around a file, and its commit at `since`."""
        name = _inner_repository(self.folder, path.removeprefix(self.prefix))
        if not self.is_checkout or name is None:
            return self, since
        folder = self.folder / name
        head, pinned = (
            commit_of(folder, "HEAD"),
            since and _submodule_commit(self.folder, since, name),
        )
        if head is None or (since and not pinned):
            return None
        return History(folder, head, True, f"{self.prefix}{name}/").of_file(path, pinned)

    def pinned(self, path: str) -> "History | None":
        """For a file in a submodule, its history up to the commit that this one pins."""
        found = self.of_file(path, self.head)
        return replace(found[0], head=found[1]) if found and found[1] else None


@dataclass(frozen=True)
class EarlierVersion:
    name: str
    texts: dict[str, str]  # by path
    commit: str | None
    unknown: list[str]  # files and folders whose earlier content is not known

    def knows(self, path: str) -> bool:
        return self._unknown.isdisjoint([path, *map(str, PurePosixPath(path).parents)])

    @cached_property
    def _unknown(self) -> frozenset[str]:
        return frozenset(self.unknown)


def history_of(repositories: Repositories, snapshot: Snapshot) -> History | None:
    """The history up to the snapshot's commit, if it is on this machine. Nothing is fetched."""
    if not repositories.allows_history:
        return None
    if remote := parse_remote(snapshot.source):
        from core.sources.clones import Clone

        folder = Clone(remote, repositories.clones, silent).folder
    elif not os.path.isabs(snapshot.source) or not (folder := Path(snapshot.source)).is_dir():
        return None
    head = tracking_commit(folder, snapshot.commit or "HEAD")
    if head is None and snapshot.head:  # it was rebased away and collected
        head = tracking_commit(folder, "HEAD")
    return History(folder, head, not snapshot.rev) if head else None


def history_as_read(repositories: Repositories, snapshot: Snapshot) -> History | None:
    """None where the snapshot's commit is not known, or is gone."""
    history = history_of(repositories, snapshot) if snapshot.commit else None
    return history if history and history.head == snapshot.commit else None


def earlier_version(
    repositories: Repositories, snapshot: Snapshot, paths: list[str], typed: str, progress: Progress
) -> EarlierVersion:
    """`paths` are the snapshot's files."""
    if not repositories.allows_history:
        raise UserError("The host offers each repository in one version, so none can be compared.")
    if (name := parse_revision(typed)) is None:
        raise UserError("No good version was given. Name a commit, a tag or a release.")
    source, rev = snapshot.source, None
    if source.startswith(PYPI):
        source, name = _earlier_release(source, name)
    elif remote := parse_remote(source):
        from core.sources.clones import Clone

        clone = Clone(remote, repositories.clones, progress)
        rev = clone.fetch(_match_tag(name, clone.tags()))
        with suppress(UserError):  # without history, only the changes' commits are missing
            clone.fetch_history()
    elif history := history_of(repositories, snapshot):
        rev = resolve_version(history.folder, name)
        if history.is_checkout:
            texts, unknown = _read_checkout_at(history.folder, rev, paths)
            return EarlierVersion(name, texts, rev, unknown)
    else:
        raise UserError(
            f"{source_label(source)} has no git history, so it cannot be compared with {name}. "
            "Explore a git checkout or a release such as pypi:NAME==VERSION instead."
        )
    root, _ = repositories.find(source, rev, progress)
    texts, unknown = _code_and_unknown(*read_sources(root, format_of))
    return EarlierVersion(name, texts, rev, unknown)


def patch_of_commit(
    repositories: Repositories, snapshot: Snapshot, commit: str, progress: Progress = silent
) -> str:
    """What a commit changed since its first parent. A commit's web address will do."""
    from core.sources.clones import Clone

    rev = parse_revision(re.sub(r"^\s*https?://.*/commits?/([0-9a-fA-F]+).*", r"\1", commit))
    if rev is None:
        raise UserError("No commit was given. Type its hash, or a branch or tag.")
    remote = parse_remote(snapshot.source)
    clone = remote and Clone(remote, repositories.clones, progress)
    folder = clone.folder if clone else repositories.folder_of(snapshot.source)
    # A release or a demo may lie inside some other project's checkout.
    is_local = os.path.isabs(snapshot.source)
    id_ = clone.fetch(rev) if clone else is_local and commit_of(folder, rev)
    if not id_:
        raise UserError(
            f"{snapshot.source} has no commit {rev}. Fetch it, or give the fix as a patch."
        )
    # A shallow clone hides a commit's parents from all but the commit's own text.
    parent = re.match(rb"tree \w+\nparent (\w+)", try_git(folder, "cat-file", "commit", id_) or b"")
    if parent and clone:
        clone.fetch(parent[1].decode())
    # diff-tree, unlike diff, is not changed by the person's git settings.
    patch = parent and try_git(
        folder, "diff-tree", "-p", "-M", "--relative", parent[1].decode(), id_
    )
    if not patch:
        raise UserError(
            f"Commit {rev} changes nothing here, or its parent is missing. Give the fix as a patch."
        )
    return patch.decode(errors="replace")


def _code_and_unknown(
    texts: dict[str, str], problems: list[Problem]
) -> tuple[dict[str, str], list[str]]:
    code = {path: text for path, text in texts.items() if language_of(path)}
    return code, [it.path for it in problems if it.reason != UNREAD]


def _read_checkout_at(
    folder: Path, commit: str, paths: list[str]
) -> tuple[dict[str, str], list[str]]:
    """Returns the texts at a commit, with its submodules, and the paths git knows nothing of."""
    tree = read_revision(folder, commit, folder.name, str(folder), format_of)
    texts, unknown = _code_and_unknown(tree.sources, tree.problems)
    listed = os.fsdecode(try_git(folder, "ls-files", "-z", "-t") or b"").split("\0")
    tracked = {line[2:] for line in listed}
    # A file is not deleted if a sparse checkout leaves it out, or if it is only no longer read.
    sparse = {line[2:] for line in listed if line.startswith("S")}
    for path in texts.keys() - set(paths):
        if path in sparse or os.path.lexists(folder / path):
            del texts[path]
            unknown.append(path)
    inner = defaultdict(list)
    for path in paths:
        if name := _inner_repository(folder, path):
            inner[name].append(path.removeprefix(f"{name}/"))
        elif path not in tracked and path not in texts:
            unknown.append(path)
    for name, own in inner.items():
        if pinned := _submodule_commit(folder, commit, name):
            its_texts, its_unknown = _read_checkout_at(folder / name, pinned, own)
            texts |= {f"{name}/{path}": text for path, text in its_texts.items()}
            unknown = [it for it in unknown if it != name] + [f"{name}/{it}" for it in its_unknown]
        elif name not in tracked:  # a repository of its own, and no submodule that was added since
            unknown += [path for it in own if (path := f"{name}/{it}") not in texts]
    return texts, unknown


def _inner_repository(folder: Path, path: str) -> str | None:
    above = reversed(PurePosixPath(path).parents[:-1])
    return next((str(it) for it in above if os.path.lexists(folder / it / ".git")), None)


def _submodule_commit(folder: Path, commit: str, name: str) -> str | None:
    """The commit that a submodule was at, if that is available. It may have had another path."""
    pointers = submodules_of(folder, commit)
    wanted = [pointers[name]] if name in pointers else pointers.values()
    return next((it for it in wanted if commit_of(folder / name, it)), None)


def _earlier_release(source: str, typed: str) -> tuple[str, str]:
    project, current = parse_release(source)
    try:
        version = Version(typed.rpartition("==")[2])
    except InvalidVersion:
        raise UserError(
            f"{typed} is not a version. A release has no commits, so give one before {current}."
        ) from None
    if version >= current:
        raise UserError(f"{version} is not earlier than {current}. Give the last one that worked.")
    return f"{PYPI}{project}=={version}", str(version)


def _match_tag(name: str, tags: list[str]) -> str:
    alike = tags_of_version(name, tags)
    if name not in tags and len(alike) > 1:
        raise UserError(f"{name} could be the tag {' or '.join(alike[:_TAGS_OFFERED])}. Name one.")
    return alike[0] if alike and name not in tags else name


def resolve_version(folder: Path, name: str) -> str:
    newest_first = ("for-each-ref", "--sort=-creatordate", "--format=%(refname:lstrip=2)")
    tags = os.fsdecode(try_git(folder, *newest_first, "refs/tags") or b"").split()
    if commit := commit_of(folder, name) or commit_of(folder, _match_tag(name, tags)):
        return commit
    if try_git(folder, "rev-parse", "--is-shallow-repository") == b"true\n":
        raise UserError(
            f"{folder} is a shallow clone, and does not reach back to {name}. "
            "Run `git fetch --unshallow --tags` there, and try again."
        )
    known = f"Its newest tags are {listed(tags[:_TAGS_OFFERED])}." if tags else "It has no tags."
    raise UserError(
        f"{folder} has no revision {name}. {known} Give a commit, or run `git fetch --tags` there."
    )
