"""The lines of a vertex that a report points at. It needs only the code, not the repository."""

from collections import Counter
from collections.abc import Collection

from core.rdfs.model import Vertex, bare_name
from core.rdfs.terms import IDENTIFIER, phrases
from core.retrieval.report import Report

MOST_LINES = 6
SHORTEST_QUOTED = 16  # characters of a line of code
FEW_USES = 3  # a name on more of a vertex's lines points at none of them


def pointed_lines(
    report: Report, vertex: Vertex, code: list[tuple[int, str]], callees: Collection[str] = ()
) -> list[int]:
    """Those that it quotes or refers to. Failing that, those that use `callees` or its names."""
    said = {" ".join(line.split()) for line in report.text.split("\n")}
    spoken = set(phrases(report.gist))
    quoted = [
        number
        for number, line in code
        if (len(text := " ".join(line.split())) >= SHORTEST_QUOTED and text in said)
        or any(
            len(spoken.intersection(phrases(it))) > 1
            for it in line.replace("'", '"').split('"')[1::2]
        )
    ]
    frames = [*report.line_references, *(frame for trace in report.traces for frame in trace)]
    file, name, numbers = vertex.path.rpartition("/")[2], bare_name(vertex.id), dict(code)
    referred = [
        frame.line
        for frame in frames
        if frame.path.rpartition("/")[2] == file
        and frame.function in (None, name)
        and frame.line in numbers
    ]
    # The text outranks the number, because the reporter's version is seldom this one.
    found = quoted or referred or _using(code[1:], set(callees))
    names = {part for it in report.names for part in it.split(".")[-1:]} - {name}
    return sorted({*(found or _using(code[1:], names))})[:MOST_LINES]


def _using(code: list[tuple[int, str]], names: set[str]) -> list[int]:
    held = {number: names.intersection(IDENTIFIER.findall(line)) for number, line in code}
    uses = Counter(name for found in held.values() for name in found)
    return [number for number, found in held.items() if any(uses[it] <= FEW_USES for it in found)]
