"""Links to a vertex in an editor and on GitHub, and says which commit its code is from."""

import os
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from core.exploration.steps import Snapshot
from core.rdfs.indexing import indexed_digest
from core.rdfs.languages import language_of
from core.rdfs.model import FOLDERS, Vertex
from core.rdfs.notebook_cells import is_in_notebook
from core.sources.git import try_git
from core.sources.history import file_at
from service.repositories.git_history import history_as_read
from service.repositories.snapshots import Repositories

_EDITORS = {
    "vscode": "vscode://file{path}:{line}",
    "cursor": "cursor://file{path}:{line}",
    "zed": "zed://file{path}:{line}",
    "pycharm": "pycharm://open?file={path}&line={line}",
}


def editor_link(repositories: Repositories, snapshot: Snapshot, vertex: Vertex) -> str | None:
    """None where the file is not on this machine, or was read from a commit."""
    folder = repositories.folder_of(snapshot.source)
    if snapshot.rev or not os.path.isfile(folder / vertex.path):
        return None
    chosen = os.environ.get("GRAPHLOCATOR_EDITOR", "vscode")
    path = quote("/" + (folder / vertex.path).as_posix().lstrip("/"), safe="/:")
    template = _EDITORS.get(chosen.lower(), chosen)
    # An editor's link cannot name a cell, and a line number would refer to the notebook's JSON.
    line = 1 if is_in_notebook(vertex) else vertex.span[0]
    return template.replace("{path}", path).replace("{line}", str(line))


def github_link(snapshot: Snapshot, vertex: Vertex) -> str | None:
    """None where the commit's file is known to differ from the one that was indexed."""
    if not snapshot.github:
        return None
    if not snapshot.rev and _is_uncommitted(snapshot, vertex.path, vertex.digest):
        return None
    has_lines = vertex.type.layer > 2 and not is_in_notebook(vertex)
    lines = "#L{}-L{}".format(*vertex.span) if has_lines else ""
    return f"https://github.com/{quote(snapshot.github + vertex.path)}{lines}"


def describe_difference_from_commit(
    repositories: Repositories, snapshot: Snapshot, vertex: Vertex
) -> str | None:
    """Says how a working tree's file differed from its commit's when it was read, if it did."""
    if snapshot.rev or not language_of(vertex.path) or vertex.type in FOLDERS:
        return None
    if (history := history_as_read(repositories, snapshot)) is None:
        return None
    if (own := history.pinned(vertex.path)) is None:
        return "the file is in another repository, inside this one"
    committed = file_at(own.folder, own.head, vertex.path.removeprefix(own.prefix))
    if indexed_digest(vertex.path, committed) == vertex.digest:
        return None
    if own.prefix:
        return f"the file was not as in {own.head[:12]}, at which its submodule was pinned"
    return "the file had uncommitted edits" if committed is not None else "the file was uncommitted"


@lru_cache(maxsize=1024)
def _is_uncommitted(snapshot: Snapshot, path: str, digest: str) -> bool:
    commit = "".join((snapshot.github or "").split("/")[3:4])
    is_known = commit.isalnum() and try_git(snapshot.source, "cat-file", "-t", commit)
    if not (language_of(path) and is_known):
        return False
    return indexed_digest(path, file_at(Path(snapshot.source), commit, path)) != digest
