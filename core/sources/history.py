"""Reads git's history: the commits that touched a file or some of its lines."""

import os
import re
import subprocess
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec

from core.sources.git import start_git, try_git
from core.text import clipped

_LONGEST_SEARCH = 4  # seconds: a long history is searched only in part
# These turn off the features for which a repository's settings could name a program to run.
_LOG = ("log", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-notes", "--no-color")


class Commit(msgspec.Struct, frozen=True):
    id: str  # empty for what was not committed when the code was read
    date: str = ""
    subject: str = ""

    @property
    def words(self) -> str:
        if not self.id:
            return "an edit that was not committed when the code was read"
        return f"{self.id[:8]} (“{clipped(self.subject, 60)}”)"


def file_at(folder: Path, rev: str, path: str) -> bytes | None:
    """The content of a file at a revision, or None if it was not there."""
    # A bare repository refuses a relative path, and does not need one.
    is_bare = (folder / "objects").is_dir() and (folder / "HEAD").is_file()
    return try_git(folder, "cat-file", "blob", f"{rev}:{'' if is_bare else './'}{path}")


def commits_of_lines(
    folder: Path, path: str, spans: Iterable[tuple[int, int]], revisions: list[str], most: int
) -> Iterator[tuple[Commit, str, str]]:
    """The commits that touched the spans, newest first, each with their text before and after."""
    ranges = (f"-L{first},{last}:{path}" for first, last in spans)
    for commit, patch in _log(folder, f"-n{most}", *ranges, *revisions):
        # With -L, a patch holds all the lines of the spans.
        lines = patch.partition("\n@@")[2].split("\n")[1:]
        before, after = (
            "\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+"
        )
        yield commit, before, after


def commits_of_file(folder: Path, path: str, revisions: list[str]) -> Iterator[Commit]:
    """The commits that touched a file, newest first. The caller's time counts towards the limit."""
    deadline = time.monotonic() + _LONGEST_SEARCH
    for commit, _ in _log(folder, *revisions, "--", f":(literal){path}"):
        if time.monotonic() > deadline:
            return
        yield commit


def blame(folder: Path, rev: str, path: str, lines: Collection[int]) -> list[Commit]:
    """The commits that last changed the lines, in their order. Empty unless all are known."""
    ranges = (f"-L{line},{line}" for line in lines)
    # The empty name sets aside a list of commits to ignore, which the settings may name.
    options = ("--porcelain", "--no-textconv", "--ignore-revs-file=")
    output = _output_in_time(folder, "blame", *options, *ranges, rev, "--", path)
    ids = re.findall(r"^([0-9a-f]{40,64}) \d+ \d+", output, re.MULTILINE)
    if len(ids) < len(lines):
        return []
    commits = [commit for commit, _ in _log(folder, "--no-walk=unsorted", *dict.fromkeys(ids))]
    return commits if len(commits) == len(set(ids)) else []


def _output_in_time(folder: Path, *arguments: str) -> str:
    with start_git(folder, *arguments, GIT_FLUSH="1") as process:
        try:
            output = process.communicate(timeout=_LONGEST_SEARCH)[0]
        except subprocess.TimeoutExpired:
            process.kill()
            output = process.communicate()[0]
    return output.decode(errors="replace").replace("\r\n", "\n")


def _log(folder: Path, *arguments: str) -> Iterator[tuple[Commit, str]]:
    """Each commit with its patch, as many as git lists within the time limit."""
    shown = ("--format=%x00%H %as %s", "--no-merges", "--encoding=UTF-8")
    output = _output_in_time(folder, *_LOG, *shown, *arguments)
    boundary = _shallow_boundary(folder)
    for entry in output.split("\0")[1:]:
        heading, _, patch = entry.partition("\n")
        commit = Commit(*heading.split(" ", 2))
        if commit.id not in boundary:
            yield commit, patch


def _shallow_boundary(folder: Path) -> set[str]:
    """The oldest commits of a shallow clone, which wrongly seem to have added every line."""
    path = os.fsdecode(try_git(folder, "rev-parse", "--git-path", "shallow") or b"").strip()
    file = folder / path
    return set(file.read_text().split()) if file.is_file() else set()
