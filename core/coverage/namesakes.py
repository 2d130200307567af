"""Tells which file a coverage file means, where one name fits several.

A report of several source roots or modules names each file from its own root, so `utils.py` may
stand for `api/utils.py` in one entry and for `worker/utils.py` in the next.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from core.coverage.model import CoveredFile
from core.rdfs.graph import Rdfs
from core.recording.file_outline import FileOutline
from core.recording.match_paths import match_paths, may_be_project_file, normalize_path


class Placement(NamedTuple):
    file: CoveredFile
    paths: list[str]  # in the repository: none if it is missing, and several if it is ambiguous


def place_files(files: list[CoveredFile], rdfs: Rdfs) -> list[Placement]:
    # Files that did not run still help to tell where the project was.
    matched = match_paths((file.path for file in files), rdfs)
    rooted = match_paths((path for file in files for path in _under_roots(file)), rdfs)
    modules = {_module(ours, theirs) for theirs, ours in matched.items()} - {None}
    by_path = defaultdict(list)
    for file in files:
        by_path[file.path].append(file)
    placements: list[Placement] = []
    for path, entries in by_path.items():
        in_roots = [rooted[it] for it in _under_roots(entries[0]) if it in rooted]
        candidates = [*dict.fromkeys(in_roots)] or _candidates(
            entries, matched.get(path), modules, rdfs
        )
        placements += map(Placement, entries, _choose(entries, candidates, rdfs))
    return placements


def describe_ambiguity(placements: list[Placement]) -> list[str]:
    """One sentence with the cause and the remedy, if any of these could be several files."""
    ambiguous = {it.file.path: it.paths for it in placements if len(it.paths) > 1}
    if not ambiguous:
        return []
    (name, paths), *others = ambiguous.items()
    more = f", with {len(others)} more of that kind" if others else ""
    remedy = (
        "Give the .coverage file, or what `coverage json` writes."
        if name.endswith(".py")
        else "Have the tool write paths from the repository's root, or one report for each module."
    )
    return [f"{name} may be {paths[0]} or {paths[1]}, so it is left out{more}. {remedy}"]


def _under_roots(file: CoveredFile) -> list[str]:
    return _in_order(f"{root}/{file.path}" if root else file.path for root in file.roots)


def _in_order(paths: Iterable[str]) -> list[str]:
    """As coverage.py lists files, which reads digits as a number."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda it: it[0].zfill(20), path))


def _module(ours: str, theirs: str) -> str | None:
    """The folder that a relative path starts from, if it ends the repository's path."""
    end = f"/{normalize_path(theirs)}"
    return f"/{ours}".removesuffix(end) if f"/{ours}".endswith(end) else None


def _candidates(
    entries: list[CoveredFile], match: str | None, modules: set[str | None], rdfs: Rdfs
) -> list[str]:
    """The files that a path may mean, which is just its match unless the report gives a doubt."""
    path = normalize_path(entries[0].path)
    named = (rdfs.ids[at] for at in rdfs.by_name.get(path.rpartition("/")[2], ()))
    namesakes = _in_order(it for it in named if "::" not in it and _module(it, path) is not None)
    if len(namesakes) > 1 and may_be_project_file(path):
        are_different = len({(it.module, *it.listed) for it in entries}) > 1
        is_undecided = not match and ("/" in path or len(entries) > 1)
        if are_different or is_undecided or _in_module(entries[0], namesakes):
            return namesakes
        if match in (measured := [it for it in namesakes if _module(it, path) in modules]):
            return measured
    return [match] if match else []


def _choose(entries: list[CoveredFile], candidates: list[str], rdfs: Rdfs) -> list[list[str]]:
    """For each entry of one name, the candidates that it cannot be told from."""
    if len(candidates) < 2:
        # Two entries with different lines are two files, of which the repository has only one.
        is_contested = entries[0].roots and len({tuple(it.listed) for it in entries}) > 1
        return [
            _best_fitting(it, candidates, rdfs) if is_contested else candidates for it in entries
        ]
    left = []
    for entry in entries:
        own = _in_module(entry, candidates) or candidates
        left.append(_best_fitting(entry, own, rdfs) or own)
    is_ordered = entries[0].roots and entries[0].path.endswith(".py")
    if is_ordered and len(entries) == len(candidates):
        pairs = list(zip(candidates, left, strict=True))
        if all(path in paths for path, paths in pairs):
            return [[path] for path in candidates]
    taken = {paths[0]: it.listed for it, paths in zip(entries, left, strict=True) if not paths[1:]}
    return [
        [path for path in paths if taken.get(path, entry.listed) == entry.listed] or paths
        for entry, paths in zip(entries, left, strict=True)
    ]


def _in_module(file: CoveredFile, paths: list[str]) -> list[str]:
    """Those beneath a folder with the name of the file's module."""
    if not file.module:
        return []
    return [it for it in paths if file.module in (_module(it, file.path) or "").split("/")]


def _best_fitting(file: CoveredFile, paths: list[str], rdfs: Rdfs) -> list[str]:
    """Of the files with code on every listed line, those with most functions where it has them."""
    outlines = (FileOutline(path, rdfs) for path in paths)
    found = {it.path: _functions_in_place(file, it) for it in outlines if _has_lines(file, it)}
    return [path for path, count in found.items() if count == max(found.values())]


def _has_lines(file: CoveredFile, outline: FileOutline) -> bool:
    if not all(0 < line <= len(outline.lines) for line in file.listed):
        return False
    # Tools that build on V8 list every line of a file, blank or not.
    lists_all = len(set(file.listed)) == max(file.listed, default=0) >= len(outline.lines) - 1
    return lists_all or all(outline.lines[line - 1].strip() for line in file.listed)


def _functions_in_place(file: CoveredFile, outline: FileOutline) -> int:
    return sum(
        any(it.contains(hit.line) for it in outline.by_name.get(hit.bare_name, ()))
        for hit in file.functions
    )
