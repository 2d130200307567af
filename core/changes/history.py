"""Asks git which commits changed a definition."""

import os
import subprocess
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from core.changes.comparing import Body, bodies_in
from core.changes.model import Commit
from core.changes.shapes import shape_of
from core.rdfs.cells import is_in_notebook
from core.rdfs.languages import language_of
from core.rdfs.model import Vertex, snippet
from core.sources.git import git, start_git

LONGEST_WAIT = 4  # seconds: a long history is searched only so far
FORMAT_ONLY = 6  # how many such commits may be passed over
# A repository's settings could name programs for all of these.
_LOG = ("log", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-notes", "--no-color")


def commits_of(
    folder: Path, head: str, vertex: Vertex, text: str, most: int, since: str | None = None
) -> list[Commit]:
    """The newest first, less changes of format alone. `text` is of its file, perhaps edited."""
    committed = _text_at(folder, head, vertex.path)
    body = bodies_in(vertex.path, committed).get(vertex.id) if committed else None
    if committed is None or body is None:
        return [Commit("")] if git(folder, "rev-parse", "--verify", head) else []
    was = _code_in(committed, body)
    now = "\n".join(line for _, line in snippet(vertex, text))
    is_edited = was != now and shape_of(was, vertex.path) != shape_of(now, vertex.path)
    revisions = [head, *([f"^{since}"] if since else [])]
    if is_in_notebook(vertex):
        commits = _notebook_commits(folder, vertex, revisions)
    else:
        ranges = (f"-L{first},{last}:{vertex.path}" for first, last in body.spans)
        listed = _log(folder, f"-n{most + FORMAT_ONLY}", *ranges, *revisions)
        commits = _real_commits(listed, vertex.path, _cut_off(folder))
    return [*[Commit("")] * is_edited, *islice(commits, most - is_edited)]


def _code_in(text: str, body: Body) -> str:
    lines = text.split("\n")
    return "\n".join(line for first, last in body.spans for line in lines[first - 1 : last])


def _notebook_commits(folder: Path, vertex: Vertex, revisions: list[str]) -> Iterator[Commit]:
    """Git follows lines of the JSON, so each version is read and compared instead."""

    def shape_at(rev: str) -> str | None:
        text = _text_at(folder, rev, vertex.path)
        body = bodies_in(vertex.path, text).get(vertex.id) if text else None
        return shape_of(_code_in(text, body), vertex.path) if text and body else None

    deadline, cut_off = time.monotonic() + LONGEST_WAIT, _cut_off(folder)
    for entry in _log(folder, *revisions, "--", f":(literal){vertex.path}").split("\0")[1:]:
        commit = _commit_in(entry)
        if time.monotonic() > deadline:
            return
        if commit.id not in cut_off and shape_at(commit.id) != shape_at(f"{commit.id}^"):
            yield commit


def _commit_in(entry: str) -> Commit:
    id_, date, subject = [*entry.partition("\n")[0].split(" ", 2), "", ""][:3]
    return Commit(id_, date, subject)


def _text_at(folder: Path, rev: str, path: str) -> str | None:
    language = language_of(path)
    content = git(folder, "cat-file", "blob", f"{rev}:{_prefix(folder)}{path}")
    try:
        return None if content is None or language is None else language.decode(content)
    except (SyntaxError, LookupError, UnicodeError):
        return None


def _prefix(folder: Path) -> str:
    """A bare repository takes no relative path, and has no need of one."""
    return "" if (folder / "objects").is_dir() and (folder / "HEAD").is_file() else "./"


def _cut_off(folder: Path) -> set[str]:
    """Where a shallow clone ends, a commit seems to have written everything."""
    file = folder / os.fsdecode(git(folder, "rev-parse", "--git-path", "shallow") or b"").strip()
    return set(file.read_text().split()) if file.is_file() else set()


def _log(folder: Path, *arguments: str) -> str:
    shown = ("--format=%x00%H %as %s", "--no-merges", "--encoding=UTF-8")
    with start_git(folder, *_LOG, *shown, *arguments, GIT_FLUSH="1") as process:
        try:
            listed, _ = process.communicate(timeout=LONGEST_WAIT)
        except subprocess.TimeoutExpired:
            process.kill()
            listed, _ = process.communicate()
    return listed.decode(errors="replace").replace("\r\n", "\n")


def _real_commits(listed: str, path: str, cut_off: set[str]) -> Iterator[Commit]:
    """With -L, a commit's patch has the whole definition, before and after."""
    for entry in listed.split("\0")[1:]:
        commit, patch = _commit_in(entry), entry.partition("\n")[2]
        lines = patch.partition("\n@@")[2].split("\n")[1:]
        before, after = (
            "\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+"
        )
        if commit.id not in cut_off and shape_of(before, path) != shape_of(after, path):
            yield commit
