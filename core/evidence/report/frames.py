"""Finds the function of each frame in a stack trace.

A frame's name outranks its line. The reporter's version is seldom this one, and a bundler that
leaves no source map changes the lines, and often the file too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from core.evidence.report.bm25 import parts_in
from core.evidence.report.frame_files import files_at, is_built, is_in_package, may_define
from core.evidence.report.graph_features import graph_features_of
from core.evidence.report.parser import Trace
from core.rdfs.graph import Rdfs
from core.rdfs.languages import language_of
from core.rdfs.languages.language import Frame
from core.rdfs.model import bare_name
from core.rdfs.notebook_cells import NOTEBOOK

MOST_FRAMES = 200

# How a function is defined inside another, where it has no vertex of its own.
_NESTED = (
    r"\b(?:def|function\*?) +NAME(?![\w$])"
    r"|(?<![\w$])NAME *[=:] *(?:async *)?(?:function\b|(?:\([^()]*\)[^=\n]{0,80}|\w+ *)=>)"
    r"|(?<![\w$.])NAME *\([^()]*\)[^;=(){}\n]{0,80}\{"
)
# What a bundler adds to keep namesakes apart, as in `total2` and `total$1`.
_RENAMING = re.compile(r"\$?\d+$")


class PlacedTraces(NamedTuple):
    depths: dict[int, int]  # of each function, by position; 0 is where it raised
    bundles: dict[str, set[int]]  # for each path that is a bundle, the files of its frames


class _Match(NamedTuple):
    by_name: list[int]  # the functions that have the frame's name, or define it inside them
    by_line: list[int]  # those at its line, in files where the name finds nothing
    is_misplaced: bool  # its name is defined in its file, but not at its line


def place_traces(rdfs: Rdfs, traces: Iterable[Trace]) -> PlacedTraces:
    """Only the repository's own frames count, so that a library's do not push them down."""
    match = cache(partial(_match, rdfs))
    depths: dict[int, int] = {}
    bundles: defaultdict[str, set[int]] = defaultdict(set)
    for trace in traces:
        room = MOST_FRAMES - match.cache_info().currsize
        matches = {frame: match(frame) for frame in list(dict.fromkeys(trace))[:room]}
        unbundled = _unbundle(rdfs, matches)
        places = _place(rdfs, matches, unbundled)
        for frame, found in places.items():
            if any(frame.path == it.path for it in unbundled):
                bundles[frame.path].update(rdfs.vertex_table.files[found].tolist())
        own = (found for found in places.values() if found and not rdfs.in_tests[found[0]])
        for depth, found in enumerate(own):
            depths |= {at: min(depth, depths.get(at, depth)) for at in found}
    return PlacedTraces(depths, dict(bundles))


def functions_at(rdfs: Rdfs, frame: Frame) -> list[int]:
    """For a frame that stands alone, as a reference to a line does."""
    match = _match(rdfs, frame)
    return match.by_name + match.by_line


def _place(
    rdfs: Rdfs, matches: dict[Frame, _Match], unbundled: dict[Frame, list[int]]
) -> dict[Frame, list[int]]:
    # One frame that is not where its name is shows that all the lines of its file are off.
    shifted = {it.path for it, match in matches.items() if match.is_misplaced or it in unbundled}
    places = {
        frame: unbundled.get(frame)
        or match.by_name + ([] if frame.path in shifted else match.by_line)
        for frame, match in matches.items()
    }
    if shifted:
        for (frame, found), (_, callers) in pairwise(list(places.items())):
            if not found and callers and _may_be_bundled(frame):
                places[frame] = _only_callee(rdfs, callers, files_at(rdfs, frame))
    return places


def _match(rdfs: Rdfs, frame: Frame) -> _Match:
    table, is_function = rdfs.vertex_table, graph_features_of(rdfs).is_function
    by_name, by_line, is_misplaced = [], [], False

    def distance(position: int) -> int:
        line = frame.line or 0
        spans = table.spans[table.span_offsets[position] : table.span_offsets[position + 1]]
        return min(max(start - line, line - end, 0) for start, end in map(tuple, spans.tolist()))

    for file in files_at(rdfs, frame):
        inside = (table.files == file).nonzero()[0].tolist()
        functions = [at for at in inside if is_function[at]]
        # A compiled file's lines are not the source's.
        is_compiled = rdfs.ids[file].rpartition(".")[2] != frame.path.rpartition(".")[2]
        # A notebook's line number may count in a cell or in its JSON, so it is not used.
        has_lines = bool(frame.line) and not is_compiled and not frame.path.endswith(NOTEBOOK)
        namesakes = [at for at in inside if bare_name(rdfs.ids[at]) == frame.function]
        holders = _defining(rdfs, file, functions, frame.function)
        if named := namesakes or holders:
            by_name += sorted((at for at in named if is_function[at]), key=distance)[:1]
            is_misplaced |= has_lines and all(map(distance, namesakes + holders))
        elif has_lines and may_define(rdfs, file, frame.function):
            by_line += [at for at in functions if not distance(at)][:1]
    return _Match(by_name, by_line, is_misplaced)


def _defining(rdfs: Rdfs, file: int, functions: list[int], name: str | None) -> list[int]:
    """Those of a file's functions whose text defines a function of that name."""
    if name is None:
        return []
    text = rdfs.read(rdfs.catalogue.digests[rdfs.ids[file]])
    pattern = re.compile(_NESTED.replace("NAME", re.escape(name)))
    lines = [
        number
        for number, line in enumerate(text.split("\n"), 1)
        if name in line and pattern.search(line)
    ]
    table = rdfs.vertex_table
    return [
        at
        for at in functions
        for first, last in table.spans[table.span_offsets[at] : table.span_offsets[at + 1]].tolist()
        if any(first <= line <= last for line in lines)
    ]


def _unbundle(rdfs: Rdfs, matches: dict[Frame, _Match]) -> dict[Frame, list[int]]:
    """The functions of the frames whose file is a bundle, by their names alone.

    A name alone may be a library's or another project's. So a file counts as a bundle only if one
    of its frames calls the next, or is called by it, in this repository too.
    """
    known = {
        frame: [at for at in match.by_name if not is_built(rdfs.ids[at])]
        for frame, match in matches.items()
        if frame.function
    }
    guessed = {
        frame: _functions_named(rdfs, frame)
        for frame, found in known.items()
        if not found and _may_be_bundled(frame)
    }
    chain = [(frame, found) for frame, found in (known | guessed).items() if found]
    linked: defaultdict[Frame, set[int]] = defaultdict(set)
    for (inner, callees), (outer, callers) in pairwise(chain if guessed else ()):
        for caller in callers:
            if used := _used_by(rdfs, caller).intersection(callees):
                linked[inner] |= used
                linked[outer].add(caller)
    bundles = {frame.path for frame in guessed if frame in linked}
    return {
        frame: sorted(linked.get(frame, found))
        for frame, found in guessed.items()
        # A callback is not linked to its caller. A name of several words is seldom a library's too.
        if frame in linked
        or (frame.path in bundles and len(found) == 1 and len(parts_in(frame.function or "")) > 1)
    }


def _may_be_bundled(frame: Frame) -> bool:
    language = language_of(frame.path)
    return bool(language and language.is_transpiled) and not is_in_package(frame.path)


def _functions_named(rdfs: Rdfs, frame: Frame) -> list[int]:
    features, name = graph_features_of(rdfs), frame.function or ""
    original = name if name in rdfs.by_name else _RENAMING.sub("", name)
    return [
        at
        for at in rdfs.by_name.get(original, ())
        if features.is_function[at]
        and features.is_product[at]
        and not is_built(path := rdfs.vertex_at(at).path)
        and language_of(path) is language_of(frame.path)
    ]


def _only_callee(rdfs: Rdfs, callers: list[int], files: list[int]) -> list[int]:
    """The one function of these files that the callers use, if the callers lie elsewhere."""
    file_of, is_function = rdfs.vertex_table.files, graph_features_of(rdfs).is_function
    if any(file_of[at] in files for at in callers):  # the frame is then likely the caller's own
        return []
    used = {at for caller in callers for at in _used_by(rdfs, caller)}
    callees = [at for at in used if file_of[at] in files and is_function[at]]
    return callees if len(callees) == 1 else []


def _used_by(rdfs: Rdfs, user: int) -> set[int]:
    edges = graph_features_of(rdfs).used_by
    return set(edges.sources[edges.targets == user].tolist())
