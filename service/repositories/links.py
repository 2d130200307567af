"""Links from a vertex to its line, in an editor and on GitHub."""

import os
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from core.cig.steps import Snapshot
from core.digests import digest_of
from core.rdfs.cells import is_in_notebook
from core.rdfs.languages import language_of
from core.rdfs.model import Vertex
from core.sources.git import git
from service.workspace import Workspace

_EDITORS = {
    "vscode": "vscode://file{path}:{line}",
    "cursor": "cursor://file{path}:{line}",
    "zed": "zed://file{path}:{line}",
    "pycharm": "pycharm://open?file={path}&line={line}",
}


def editor_link(workspace: Workspace, snapshot: Snapshot, vertex: Vertex) -> str | None:
    """None where the file is not on this machine, or was read from a commit."""
    folder = workspace.repositories.folder_of(snapshot.source)
    if snapshot.rev or not os.path.isfile(folder / vertex.path):
        return None
    chosen = os.environ.get("GRAPHLOCATOR_EDITOR", "vscode")
    path = quote("/" + (folder / vertex.path).as_posix().lstrip("/"), safe="/:")
    template = _EDITORS.get(chosen.lower(), chosen)
    # No editor's link can name a cell, and a line would be one of the JSON.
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


@lru_cache(maxsize=1024)
def _is_uncommitted(snapshot: Snapshot, path: str, digest: str) -> bool:
    commit = "".join((snapshot.github or "").split("/")[3:4])
    language = language_of(path)
    if not (language and commit.isalnum() and git(snapshot.source, "cat-file", "-t", commit)):
        return False
    content = git(Path(snapshot.source), "cat-file", "blob", f"{commit}:./{path}")
    try:
        return content is None or digest_of(language.decode(content).encode()) != digest
    except (SyntaxError, LookupError):
        return True
