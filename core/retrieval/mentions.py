"""Finds the vertices that a report points at outright."""

import re
from dataclasses import dataclass
from itertools import pairwise

from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, VertexType
from core.rdfs.search import named
from core.rdfs.terms import IDENTIFIER
from core.retrieval.report import Frame, Report


@dataclass(frozen=True)
class Mentions:
    """By position. A name that several vertices share counts for less with each."""

    named: dict[int, float]
    named_in_title: dict[int, float]
    qualified: dict[int, float]  # as in `Cart.total`
    files: dict[int, float]
    frames: dict[int, int]  # the depth of each function in a traceback; 0 is where it raised


def find_mentions(rdfs: Rdfs, report: Report) -> Mentions:
    def shared(groups: list[list[int]]) -> dict[int, float]:
        found: dict[int, float] = {}
        for group in groups:
            for position in (kept := [at for at in group if not rdfs.in_tests[at]]):
                found[position] = max(found.get(position, 0), len(kept) ** -0.5)
        return found

    def by_name(names: list[str]) -> dict[int, float]:
        return shared([rdfs.by_name.get(name, []) for name in dict.fromkeys(names)])

    dotted = [name.split(".") for name in report.names]
    pairs = {f"{a}.{b}" for parts in dotted for a, b in pairwise(parts)}
    qualified = shared([named(rdfs, pair) for pair in sorted(pairs)])
    is_file = rdfs.of_type({VertexType.FILE})
    files = shared([_files_at(rdfs, path) for path in report.paths])
    files |= {position: weight for position, weight in qualified.items() if is_file[position]}
    functions = [at for frame in report.frames for at in _functions_at(rdfs, frame)]
    return Mentions(
        named=by_name([part for parts in dotted for part in parts]),
        named_in_title=by_name(IDENTIFIER.findall(report.title)),
        qualified=qualified,
        files=files,
        frames={at: len(functions) - 1 - order for order, at in enumerate(functions)},
    )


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
    for file in _files_at(rdfs, frame.path):
        inside = (rdfs.vertex_table.files == file).nonzero()[0].tolist()
        functions = {at: v for at in inside if (v := rdfs.vertex_at(at)).type in FUNCTIONS}
        line = frame.line or 0
        distances = {
            at: min(max(start - line, line - end, 0) for start, end in vertex.spans)
            for at, vertex in functions.items()
        }
        # The name outranks the line, because the reporter's version is seldom this one.
        namesakes = [at for at, v in functions.items() if v.name.split(".")[-1] == frame.function]
        around = [at for at, distance in distances.items() if not distance]
        found += sorted(namesakes or around, key=distances.__getitem__)[:1]
    return found
