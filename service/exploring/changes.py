"""What an exploration shows of the code's past: the changes since a good version, and commits."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec
from packaging.version import Version

from core.changes.comparing import changes_between
from core.changes.history import commits_of
from core.changes.model import Changes, Commit
from core.changes.versions import version_that_worked
from core.digests import digest_of
from core.errors import UserError
from core.progress import Progress
from core.rdfs.languages import is_test_path, language_of
from core.rdfs.model import FOLDERS, FUNCTIONS, Vertex, VertexType
from core.retrieval.evidence import GoodVersion
from core.sources.naming import PYPI, release_in
from core.words import clipped
from service.exploring.kept_code import text_of
from service.repositories.versions import History, earlier_version, history_of

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

LOOKED_UP = 12  # the likeliest changes, whose commits are kept with them
LAST_FEW = 3


def compare_with(here: "Explorer", rev: str, progress: Progress) -> tuple[GoodVersion, Changes]:
    repositories, cig = here.workspace.repositories, here.cig
    earlier = earlier_version(repositories, here.snapshot, rev, progress)
    without = replace(cig, evidence=replace(cig.evidence, good=None))
    relevance = here.case(without, progress).relevance
    rdfs = relevance.rdfs
    old = {path: text for path, text in earlier.texts.items() if not is_test_path(path)}
    new = {}
    for path in (rdfs.ids[at] for at in rdfs.of_type({VertexType.FILE}).nonzero()[0].tolist()):
        digest = rdfs.catalogue.digests[path]
        if path in old and digest_of(old[path].encode()) == digest:
            del old[path]
        elif language_of(path) and not is_test_path(path):
            new[path] = rdfs.read(digest)
    found = {id_: it for id_, it in changes_between(old, new, progress).items() if id_ in rdfs}
    if not found:
        raise UserError(
            f"No code has changed since {earlier.name}, other than tests and format. If that "
            "version did work, look at the dependencies and the settings, or give an earlier one."
        )
    if (history := history_of(repositories, here.snapshot)) and (since := earlier.commit):
        progress("Finding the commits", None)
        likeliest = [rdfs[id_] for id_ in sorted(found, key=relevance.score, reverse=True)]
        likeliest = [vertex for vertex in likeliest if vertex.type.layer == 4][:LOOKED_UP]
        with ThreadPoolExecutor(4) as pool:
            commits = pool.map(lambda it: _commits(history, it, new[it.path], since), likeliest)
            for vertex, own in zip(likeliest, commits, strict=True):
                found[vertex.id] = msgspec.structs.replace(found[vertex.id], commits=own)
    changes = Changes(clipped(earlier.name, 40), earlier.commit, found)
    functions = sum(rdfs[id_].type in FUNCTIONS for id_ in found)
    return GoodVersion(changes.good, digest_of(msgspec.json.encode(changes)), functions), changes


def last_commits(explorer: "Explorer", vertex: Vertex) -> list[Commit]:
    """Those since the good version if it has changed since, and else its last few."""
    changes = explorer.opened.changes
    change = changes.by_vertex.get(vertex.id) if changes else None
    if change and change.commits:
        return change.commits
    history = history_of(explorer.workspace.repositories, explorer.snapshot)
    if history is None or vertex.type in FOLDERS or (text := text_of(explorer, vertex)) is None:
        return []
    return _commits(history, vertex, text, changes.commit if changes and change else None)


def version_to_offer(explorer: "Explorer") -> str | None:
    """One that the report says worked, if the source can be compared with it."""
    if explorer.cig.evidence.good or not (named := version_that_worked(explorer.exploration.issue)):
        return None
    snapshot = explorer.snapshot
    if snapshot.source.startswith(PYPI) and explorer.workspace.repositories.has_past:
        return named if Version(named) < release_in(snapshot.source)[1] else None
    return named if history_of(explorer.workspace.repositories, snapshot) else None


@lru_cache(maxsize=64)
def _commits(history: History, vertex: Vertex, text: str, since: str | None) -> list[Commit]:
    return commits_of(history.folder, history.head, vertex, text, LAST_FEW, since)
