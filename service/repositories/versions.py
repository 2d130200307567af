"""A repository's earlier versions and its history, whichever kind of source it is."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from core.changes.versions import tags_of_version
from core.cig.steps import Snapshot
from core.errors import UserError
from core.progress import Progress, silent
from core.rdfs.languages import format_of, language_of
from core.sources.folders import read_sources
from core.sources.git import git
from core.sources.naming import PYPI, label, release_in, remote_in
from core.sources.revisions import checked_revision, commit_of
from core.words import listed
from service.repositories.opening import Repositories

TAGS_OFFERED = 5


@dataclass(frozen=True)
class History:
    folder: Path
    head: str


@dataclass(frozen=True)
class Earlier:
    name: str
    texts: dict[str, str]  # by path
    commit: str | None


def history_of(repositories: Repositories, snapshot: Snapshot) -> History | None:
    """As far as it is on this machine. Nothing is fetched."""
    if not repositories.has_past:
        return None
    if remote := remote_in(snapshot.source):
        from core.sources.clones import Clone

        folder = Clone(remote, repositories.clones, silent).folder
    elif not os.path.isabs(snapshot.source) or not (folder := Path(snapshot.source)).is_dir():
        return None
    head = commit_of(folder, snapshot.rev or "HEAD")
    # A folder may lie in some other project's checkout, which knows nothing of it.
    return History(folder, head) if head and git(folder, "ls-tree", head) else None


def earlier_version(
    repositories: Repositories, snapshot: Snapshot, typed: str, progress: Progress
) -> Earlier:
    if not repositories.has_past:
        raise UserError("The host offers each repository in one version, so none can be compared.")
    if (name := checked_revision(typed)) is None:
        raise UserError("No good version was given. Name a commit, a tag or a release.")
    source, rev = snapshot.source, None
    if source.startswith(PYPI):
        source, name = _earlier_release(source, name)
    elif remote := remote_in(source):
        from core.sources.clones import Clone

        clone = Clone(remote, repositories.clones, progress)
        rev = clone.fetch(_spelled(name, clone.tags()))
        with suppress(UserError):  # the changes are known without it, but not their commits
            clone.fetch_history()
    elif history := history_of(repositories, snapshot):
        rev = _commit(history.folder, name)
    else:
        raise UserError(
            f"{label(source)} has no git history, so it cannot be compared with {name}. "
            "Explore a git checkout or a release such as pypi:NAME==VERSION instead."
        )
    root, _ = repositories.find(source, rev, progress)
    texts, _ = read_sources(root, format_of)
    return Earlier(name, {path: text for path, text in texts.items() if language_of(path)}, rev)


def _earlier_release(source: str, typed: str) -> tuple[str, str]:
    project, current = release_in(source)
    try:
        version = Version(typed.rpartition("==")[2])
    except InvalidVersion:
        raise UserError(
            f"{typed} is not a version. A release has no commits, so give one before {current}."
        ) from None
    if version >= current:
        raise UserError(f"{version} is not earlier than {current}. Give the last one that worked.")
    return f"{PYPI}{project}=={version}", str(version)


def _spelled(name: str, tags: list[str]) -> str:
    alike = tags_of_version(name, tags)
    if name not in tags and len(alike) > 1:
        raise UserError(f"{name} could be the tag {' or '.join(alike[:TAGS_OFFERED])}. Name one.")
    return alike[0] if alike and name not in tags else name


def _commit(folder: Path, name: str) -> str:
    newest_first = ("for-each-ref", "--sort=-creatordate", "--format=%(refname:lstrip=2)")
    tags = os.fsdecode(git(folder, *newest_first, "refs/tags") or b"").split()
    if commit := commit_of(folder, name) or commit_of(folder, _spelled(name, tags)):
        return commit
    if git(folder, "rev-parse", "--is-shallow-repository") == b"true\n":
        raise UserError(
            f"{folder} is a shallow clone, and does not reach back to {name}. "
            "Run `git fetch --unshallow --tags` there, and try again."
        )
    known = f"Its newest tags are {listed(tags[:TAGS_OFFERED])}." if tags else "It has no tags."
    raise UserError(
        f"{folder} has no revision {name}. {known} Give a commit, or run `git fetch --tags` there."
    )
