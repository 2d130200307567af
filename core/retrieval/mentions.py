"""Finds the vertices that a report points at outright."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from pathlib import PurePosixPath

from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, VertexType, bare_name
from core.rdfs.terms import IDENTIFIER
from core.retrieval.report import Report
from core.retrieval.structure import file_name, structure_of
from core.retrieval.traces import Frame

MOST_FRAMES = 200
MOST_PATHS = 200

# Python calls these for an operator or a built-in, so a report seldom spells them out.
_SPECIAL_METHODS = {
    r"[=!]=|\b(in)?equal(s|ity)?\b|\bcompar": ("__eq__", "__ne__"),
    r"\b(un)?hash": ("__hash__",),
    r"\b(un)?pickl": ("__getstate__", "__setstate__", "__reduce__"),
    r"copy\b|\bcopied": ("__copy__", "__deepcopy__"),
    r"\brepr(esentation)?\b": ("__repr__",),
    r"\bstr\(": ("__str__",),
    r"\blen\b": ("__len__",),
    r"\biter(\b|at|ab)": ("__iter__",),
    r"\bindexing|\bslic(e|ing)|\bsubscript": ("__getitem__", "__setitem__"),
    r"\bmultipl(y|ied|ication)": ("__mul__", "__rmul__"),
    r"\bconstruct|\binstantiat|\binitiali[sz]": ("__init__", "__new__", "constructor"),
}


@dataclass(frozen=True)
class Mentions:
    """By position. A name that several vertices share counts for less with each."""

    named: dict[int, float]
    named_in_prose: dict[int, float]
    named_in_title: dict[int, float]
    spelled: dict[int, float]  # its name is any word of the report, even a plain one
    implied: frozenset[int]  # the special method behind an operator or a word
    qualified: dict[int, float]  # as in `Cart.total`
    files: dict[int, float]
    frames: dict[int, int]  # the depth of each function in a trace; 0 is where it raised
    referenced: frozenset[int]  # it holds a line that the report refers to


def find_mentions(rdfs: Rdfs, report: Report) -> Mentions:
    structure = structure_of(rdfs)

    def shared(groups: Iterable[list[int]]) -> dict[int, float]:
        found: dict[int, float] = {}
        for group in groups:
            for position in (kept := [at for at in group if not rdfs.in_tests[at]]):
                found[position] = max(found.get(position, 0), len(kept) ** -0.5)
        return found

    def is_meant(position: int, name: str) -> bool:
        """A Java constructor has its class's name, which means the class unless it is called."""
        is_constructor = structure.is_function[position] and not structure.has_own_name[position]
        return not is_constructor or f"{name}(" in report.text

    def by_name(names: Iterable[str]) -> dict[int, float]:
        parts = dict.fromkeys(part for name in names for part in name.split("."))
        return shared([at for at in rdfs.by_name.get(it, ()) if is_meant(at, it)] for it in parts)

    pairs = {pair for name in report.names for pair in pairwise(name.split("."))}
    qualified = shared(_members(rdfs, *pair) for pair in sorted(pairs))
    is_file = rdfs.of_type({VertexType.FILE})
    traced = [frame.path for trace in report.traces for frame in trace]
    paths = list(dict.fromkeys([*report.paths, *traced]))[:MOST_PATHS]
    files = shared(_files_at(rdfs, path) for path in paths)
    files |= {position: weight for position, weight in qualified.items() if is_file[position]}
    implied = (
        names for sign, names in _SPECIAL_METHODS.items() if re.search(sign, report.prose.lower())
    )
    references = report.line_references[:MOST_FRAMES]
    return Mentions(
        named=by_name(report.names),
        named_in_prose=by_name(report.prose_names),
        named_in_title=by_name(IDENTIFIER.findall(report.title)),
        spelled=by_name(IDENTIFIER.findall(report.gist)),
        implied=frozenset(by_name(name for names in implied for name in names)),
        qualified=qualified,
        files=files,
        frames=_depths(rdfs, report),
        referenced=frozenset(at for frame in references for at in _functions_at(rdfs, frame)),
    )


def _members(rdfs: Rdfs, holder: str, name: str) -> list[int]:
    """What `holder.name` means. The holder is a class, a module or a package."""
    containers, ids = rdfs.vertex_table.containers, rdfs.ids

    def holder_of(position: int) -> str:
        id_ = ids[containers[position]]
        if "::" in id_:
            return bare_name(id_)
        # Go names a function by its package, which is the folder.
        return PurePosixPath(id_).parent.name if id_.endswith(".go") else file_name(id_)

    candidates = (*rdfs.by_name.get(name, ()), *rdfs.by_name.get(f"{name}.py", ()))
    return [at for at in candidates if holder_of(at) == holder]


def _depths(rdfs: Rdfs, report: Report) -> dict[int, int]:
    """Only the repository's own frames count, so that a library's do not push them down."""
    functions_at = cache(partial(_functions_at, rdfs))
    depths: dict[int, int] = {}
    for trace in report.traces:
        room = MOST_FRAMES - functions_at.cache_info().currsize
        frames = list(dict.fromkeys(trace))[:room]
        own = (
            found for found in map(functions_at, frames) if found and not rdfs.in_tests[found[0]]
        )
        for depth, found in enumerate(own):
            depths |= {at: min(depth, depths.get(at, depth)) for at in found}
    return depths


def _files_at(rdfs: Rdfs, path: str) -> list[int]:
    """The files whose paths end most like `path`, which may come from another machine."""
    parts = [part for part in re.split(r"[\\/]", path) if part not in ("", ".")][::-1]

    def agreement(position: int) -> int:
        own = rdfs.ids[position].split("/")[::-1]
        pairs = enumerate(zip(own, parts, strict=False))
        differs = next((at for at, (ours, theirs) in pairs if ours != theirs), None)
        # A name alone, in folders that differ, is another project's file.
        return min(len(own), len(parts)) if differs is None else differs if differs > 1 else 0

    agreements = {at: agreement(at) for at in rdfs.by_name.get(parts[0] if parts else "", ())}
    best = max(agreements.values(), default=0)
    return [position for position, length in agreements.items() if length == best > 0]


def _functions_at(rdfs: Rdfs, frame: Frame) -> list[int]:
    found = []
    line = frame.line or 0
    table = rdfs.vertex_table

    def distance(position: int) -> int:
        spans = table.spans[table.span_offsets[position] : table.span_offsets[position + 1]]
        return min(max(start - line, line - end, 0) for start, end in map(tuple, spans.tolist()))

    for file in _files_at(rdfs, frame.path):
        inside = (table.files == file).nonzero()[0].tolist()
        # The name outranks the line, because the reporter's version is seldom this one.
        namesakes = [at for at in inside if bare_name(rdfs.ids[at]) == frame.function]
        nearest = sorted(namesakes, key=distance) or (at for at in inside if not distance(at))
        found += [at for at in nearest if rdfs.vertex_at(at).type in FUNCTIONS][:1]
    return found
