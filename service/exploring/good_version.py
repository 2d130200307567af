"""Compares the code with the last good version, and finds the commits that changed it."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache

import msgspec
from packaging.version import Version

from core.cig.ranking import ranked_vertices
from core.diff.blame import commits_of_definition, commits_of_marks
from core.diff.definitions import changes_between
from core.diff.model import Changes
from core.digests import digest_of
from core.errors import UserError
from core.evidence.good_version import GoodVersion, changed_and_ran, readers_of, score_by_changes
from core.progress import Progress
from core.rdfs.languages import is_test_path, language_of
from core.rdfs.model import FOLDERS, FUNCTIONS, Vertex, VertexType
from core.rdfs.notebook_cells import is_in_notebook
from core.sources.addresses import PYPI, parse_release
from core.sources.history import Commit
from core.sources.version_numbers import version_that_worked
from core.text import clipped, listed
from service.exploring.cursor import Cursor
from service.exploring.stored_code import text_of
from service.repositories.git_history import History, earlier_version, history_as_read, history_of

LOOKED_UP = 12  # the likeliest changes, whose commits are kept with them
LAST_FEW = 3  # commits that are shown. One more is looked up, to tell whether there are others.
MOST_NAMED = 3


class ChangedCode(msgspec.Struct, forbid_unknown_fields=True):
    vertex: str
    ran: bool | None  # none without a failing run


def compare_with(
    here: Cursor, rev: str, progress: Progress, *, allow_no_change: bool = False
) -> tuple[GoodVersion, Changes]:
    repositories, cig = here.workspace.repositories, here.cig
    rdfs = here.rdfs(progress)
    files = (rdfs.ids[at] for at in rdfs.of_type({VertexType.FILE}).nonzero()[0].tolist())
    paths = [path for path in files if language_of(path)]
    earlier = earlier_version(repositories, here.snapshot, paths, rev, progress)
    # A file that is there but could not be read has not been deleted.
    skipped = {it.path for it in rdfs.catalogue.flawed}.difference(paths)
    old = {
        path: text
        for path, text in earlier.texts.items()
        if not is_test_path(path) and path not in skipped
    }
    new, uncompared = {}, []
    for path in paths:
        digest = rdfs.catalogue.digests[path]
        if path in old and digest_of(old[path].encode()) == digest:
            del old[path]
        elif path not in old and not earlier.knows(path):
            uncompared.append(path)
        elif not is_test_path(path):
            new[path] = rdfs.read(digest)
    found = {id_: it for id_, it in changes_between(old, new, progress).items() if id_ in rdfs}
    if not found and not allow_no_change:
        raise UserError(
            _nothing_changed(earlier.name, [*earlier.unknown, *skipped], old.keys() - new)
        )
    functions = sum(rdfs[id_].type in FUNCTIONS for id_ in found)
    name, readers = clipped(earlier.name, 40), readers_of(rdfs, found)
    # Sentences outlive the next commit, after which such a name means another version.
    is_relative = re.search(r"^(HEAD|@)$|[~^]|@\{", name)
    label = earlier.commit[:8] if earlier.commit and is_relative else name
    changes = Changes(label, earlier.commit, found, readers, uncompared)
    if (history := history_of(repositories, here.snapshot)) and (since := earlier.commit):
        progress("Finding the commits", None)
        without = replace(cig, evidence=replace(cig.evidence, good=None))
        relevance = score_by_changes(here.case(without, progress).relevance, changes)
        likeliest = [
            rdfs[it] for it in sorted(found, key=relevance.score, reverse=True)[:LOOKED_UP]
        ]
        with ThreadPoolExecutor(4) as pool:
            commits = pool.map(lambda it: _commits(history, it, new[it.path], since), likeliest)
            for vertex, own in zip(likeliest, commits, strict=True):
                found[vertex.id] = msgspec.structs.replace(found[vertex.id], commits=own)
    digest = digest_of(msgspec.json.encode(changes))
    good = GoodVersion(GoodVersion.ID, name, digest, functions, len(found), here.snapshot.id)
    return good, changes


def _nothing_changed(good: str, uncompared: Collection[str], gone: Collection[str]) -> str:
    said = [f"No code has changed since {good}, other than tests and format."]
    for heading, paths in (("Deleted or moved", gone), ("Not compared", uncompared)):
        if ordered := sorted({path for path in paths if not is_test_path(path)}):
            more = [f"{len(ordered) - MOST_NAMED:,} more"] if len(ordered) > MOST_NAMED else []
            said.append(f"{heading}: {listed([*ordered[:MOST_NAMED], *more])}.")
    advice = "look at the dependencies and the settings, or give an earlier one"
    return " ".join([*said, f"If that version did work, {advice}."])


def changed_code(here: Cursor, changes: Changes) -> list[ChangedCode]:
    """That which ran comes first, and the likelier before the rest."""
    runs = here.loaded_evidence.failing
    ran = changed_and_ran(changes, runs)
    places = {it.id: at for at, it in enumerate(ranked_vertices(here.cig))}
    ids = sorted(changes.by_vertex, key=lambda it: (it not in ran, places.get(it, len(places)), it))
    return [ChangedCode(id_, id_ in ran if runs else None) for id_ in ids]


def last_commits(explorer: Cursor, vertex: Vertex) -> list[Commit]:
    """Those since the good version if it has changed since, and else its last few."""
    changes = explorer.loaded_evidence.changes
    change = changes.by_vertex.get(vertex.id) if changes else None
    if change and change.commits:
        return change.commits
    history = history_of(explorer.workspace.repositories, explorer.snapshot)
    if history is None or vertex.type in FOLDERS or (text := text_of(explorer, vertex)) is None:
        return []
    return _commits(history, vertex, text, changes.commit if changes and change else None)


def commits_of_marked_lines(explorer: Cursor, vertex: Vertex) -> list[Commit]:
    """Empty unless those of all the lines are known. A notebook's lines are not git's."""
    lines = explorer.cig.marked_lines.get(vertex.id)
    if not lines or is_in_notebook(vertex) or (text := text_of(explorer, vertex)) is None:
        return []
    history = history_as_read(explorer.workspace.repositories, explorer.snapshot)
    if (own := history and history.pinned(vertex.path)) is None:
        return []
    path = vertex.path.removeprefix(own.prefix)
    commits = commits_of_marks(own.folder, own.head, path, text, lines)
    # A submodule may have been at a later commit than the pinned one, and not edited at all.
    return [] if own.prefix and Commit("") in commits else commits


def version_to_offer(explorer: Cursor) -> str | None:
    """One that the report says worked, if the source can be compared with it."""
    if explorer.cig.evidence.good or not (named := version_that_worked(explorer.exploration.issue)):
        return None
    snapshot = explorer.snapshot
    if snapshot.source.startswith(PYPI) and explorer.workspace.repositories.allows_history:
        return named if Version(named) < parse_release(snapshot.source)[1] else None
    return named if history_of(explorer.workspace.repositories, snapshot) else None


@lru_cache(maxsize=64)
def _commits(history: History, vertex: Vertex, text: str, since: str | None) -> list[Commit]:
    if (found := history.of_file(vertex.path, since)) is None:
        return []
    own, since = found
    inside = replace(
        vertex, id=vertex.id.removeprefix(own.prefix), path=vertex.path.removeprefix(own.prefix)
    )
    return commits_of_definition(own.folder, own.head, inside, text, LAST_FEW + 1, since)
