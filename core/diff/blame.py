"""Finds the commits that changed a definition, ignoring those that only reformat it."""

from collections.abc import Collection
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice
from pathlib import Path

from core.diff.definitions import bodies_in, changes_between
from core.diff.normalize import normalize
from core.rdfs.languages import language_of
from core.rdfs.model import Vertex
from core.rdfs.notebook_cells import is_in_notebook
from core.sources.git import try_git
from core.sources.history import Commit, blame, commits_of_file, commits_of_lines, file_at

_MOST_SKIPPED = 6  # commits that only change the formatting


def commits_of_definition(
    folder: Path, head: str, vertex: Vertex, text: str, most: int, since: str | None = None
) -> list[Commit]:
    """The newest come first. `text` is the vertex's file, which may have uncommitted edits."""
    committed = _text_at(folder, head, vertex.path)
    body = bodies_in(vertex.path, committed).get(vertex.id) if committed else None
    if committed is None or body is None:
        return [Commit("")] if try_git(folder, "rev-parse", "--verify", head) else []

    def differs(old: str | None, new: str | None) -> bool:
        if since:  # by the same rules as the comparison, so a class's members do not count
            return vertex.id in _changed_ids(vertex.path, old, new)
        return old != new and _normalized_definition(old, vertex) != _normalized_definition(
            new, vertex
        )

    def changes_it(commit: Commit) -> bool:
        return differs(*(_text_at(folder, it, vertex.path) for it in (f"{commit.id}^", commit.id)))

    edits = [Commit("")] if differs(committed, text) else []
    revisions = [head, *([f"^{since}"] if since else [])]
    commits: list[Commit] = []
    follows_lines = not is_in_notebook(vertex) and (vertex.type.layer == 4 or not since)
    if follows_lines:
        touched = commits_of_lines(folder, vertex.path, body.spans, revisions, most + _MOST_SKIPPED)
        commits += (
            commit
            for commit, before, after in touched
            if normalize(before, vertex.path) != normalize(after, vertex.path)
        )
    # Where git cannot follow the lines, each version of the file is compared with the one before.
    # That also finds a definition that was moved into a block, which its own lines do not show.
    if not follows_lines or (since and not commits and not edits):
        commits += islice(filter(changes_it, commits_of_file(folder, vertex.path, revisions)), most)
    return [*edits, *commits][:most]


def commits_of_marks(
    folder: Path, head: str, path: str, text: str, lines: Collection[int]
) -> list[Commit]:
    """Those that last changed these lines of `text`, which may have uncommitted edits."""
    if (committed := _text_at(folder, head, path)) is None:
        return []
    blocks = SequenceMatcher(None, text.split("\n"), committed.split("\n")).get_matching_blocks()
    kept = [line - a + b for line in lines for a, b, size in blocks if a < line <= a + size]
    commits = blame(folder, head, path, kept) if kept else []
    if kept and not commits:
        return []
    return [Commit(""), *commits] if len(kept) < len(lines) else commits


@lru_cache(maxsize=32)
def _changed_ids(path: str, old: str | None, new: str | None) -> frozenset[str]:
    return frozenset(changes_between({path: old} if old else {}, {path: new} if new else {}))


def _normalized_definition(text: str | None, vertex: Vertex) -> str | None:
    if not text or not (body := bodies_in(vertex.path, text).get(vertex.id)):
        return None
    lines = (line for first, last in body.spans for line in body.file[first - 1 : last])
    return normalize("\n".join(lines), vertex.path)


def _text_at(folder: Path, rev: str, path: str) -> str | None:
    language = language_of(path)
    content = file_at(folder, rev, path)
    try:
        return None if content is None or language is None else language.decode(content)
    except (SyntaxError, LookupError, UnicodeError):
        return None
