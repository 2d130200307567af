"""Asks git which commits changed a definition."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from core.diff.definitions import bodies_in, changes_between
from core.diff.model import Commit
from core.diff.normalize import normalize
from core.rdfs.languages import language_of
from core.rdfs.model import Vertex
from core.rdfs.notebook_cells import is_in_notebook
from core.sources.git import start_git, try_git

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
        return [Commit("")] if try_git(folder, "rev-parse", "--verify", head) else []

    def differs(old: str | None, new: str | None) -> bool:
        if since:  # by the same rules as the comparison, so a class's members do not count
            return vertex.id in _changed(vertex.path, old, new)
        return old != new and _shape_in(old, vertex) != _shape_in(new, vertex)

    edits = [Commit("")] if differs(committed, text) else []
    revisions = [head, *([f"^{since}"] if since else [])]
    commits: list[Commit] = []
    follows_lines = not is_in_notebook(vertex) and (vertex.type.layer == 4 or not since)
    if follows_lines:
        ranges = (f"-L{first},{last}:{vertex.path}" for first, last in body.spans)
        listed = _log(folder, f"-n{most + FORMAT_ONLY}", *ranges, *revisions)
        commits += _real_commits(listed, vertex.path, _cut_off(folder))
    # A definition's own lines do not show that it was moved into a block.
    if not follows_lines or (since and not commits and not edits):
        commits += islice(_commits_by_reading(folder, vertex.path, revisions, differs), most)
    return [*edits, *commits][:most]


@lru_cache(maxsize=32)
def _changed(path: str, old: str | None, new: str | None) -> frozenset[str]:
    return frozenset(changes_between({path: old} if old else {}, {path: new} if new else {}))


def _shape_in(text: str | None, vertex: Vertex) -> str | None:
    if not text or not (body := bodies_in(vertex.path, text).get(vertex.id)):
        return None
    lines = (line for first, last in body.spans for line in body.file[first - 1 : last])
    return normalize("\n".join(lines), vertex.path)


def _commits_by_reading(
    folder: Path, path: str, revisions: list[str], differs: Callable[[str | None, str | None], bool]
) -> Iterator[Commit]:
    """Compares each version of the file with the one before, where git cannot follow the lines."""
    deadline, cut_off = time.monotonic() + LONGEST_WAIT, _cut_off(folder)
    for entry in _log(folder, *revisions, "--", f":(literal){path}").split("\0")[1:]:
        commit = _commit_in(entry)
        if time.monotonic() > deadline:
            return
        texts = (_text_at(folder, rev, path) for rev in (f"{commit.id}^", commit.id))
        if commit.id not in cut_off and differs(*texts):
            yield commit


def _commit_in(entry: str) -> Commit:
    id_, date, subject = [*entry.partition("\n")[0].split(" ", 2), "", ""][:3]
    return Commit(id_, date, subject)


def _text_at(folder: Path, rev: str, path: str) -> str | None:
    language = language_of(path)
    content = try_git(folder, "cat-file", "blob", f"{rev}:{_prefix(folder)}{path}")
    try:
        return None if content is None or language is None else language.decode(content)
    except (SyntaxError, LookupError, UnicodeError):
        return None


def _prefix(folder: Path) -> str:
    """A bare repository takes no relative path, and has no need of one."""
    return "" if (folder / "objects").is_dir() and (folder / "HEAD").is_file() else "./"


def _cut_off(folder: Path) -> set[str]:
    """Where a shallow clone ends, a commit seems to have written everything."""
    file = (
        folder / os.fsdecode(try_git(folder, "rev-parse", "--git-path", "shallow") or b"").strip()
    )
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
        if commit.id not in cut_off and normalize(before, path) != normalize(after, path):
            yield commit
