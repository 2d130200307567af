"""Finds the lines of a vertex that a report points at, from the vertex's code alone."""

import re
from collections import Counter
from collections.abc import Collection

from core.evidence.report.bm25 import parts_in
from core.evidence.report.call_sites import without_prose
from core.evidence.report.parser import Report
from core.rdfs.model import Vertex, bare_name
from core.rdfs.notebook_cells import is_in_notebook
from core.rdfs.text_index import IDENTIFIER, phrases

MOST_LINES = 6
SHORTEST_QUOTED = 16  # characters of a line of code
FEW_USES = 3  # a name on more of a vertex's lines points at none of them
FEWEST_WORDS = 2  # a line must share this many with the report, as one may be chance

NumberedLines = list[tuple[int, str]]

_CALLED = re.compile(r"(?<!\w)(\w+)\(")
_ARROW = re.compile(r"^[> ]*-+> ?\d+ +(\S.*)", re.MULTILINE)  # IPython marks a frame's line so
# So common in prose or in code that sharing them says nothing.
_STOP_WORDS = frozenset(
    parts_in(
        """about after again all also another any anything because before being both class each
        else even every false first get here how import just like many more most much never new no
        none not nothing one only other out return same seems set since some something still such
        them those though thanks through true up use value very well were where without"""
    )
)


def pointed_lines(
    report: Report, vertex: Vertex, code: NumberedLines, known: Collection[int] = ()
) -> list[int]:
    """The lines that the report quotes or refers to, and those `known` to be evidence.

    If there are none, it gives the line most like the report and those that use the report's names.
    """
    # The text outranks the number, because the reporter's version is seldom this one.
    found = [*(quoted_lines(report, code) or referred_lines(report, vertex, code)), *known]
    if not found:
        names = {it.rpartition(".")[2] for it in report.names} - {bare_name(vertex.id)}
        closest = closest_line(report, vertex, code)
        found = [closest[0]] if closest else []
        found += _lines_using(vertex, code, names)
    return sorted(list(dict.fromkeys([*known, *found]))[:MOST_LINES])


def quoted_lines(report: Report, code: NumberedLines) -> list[int]:
    said = {" ".join(line.split()) for line in report.text.split("\n")}
    spoken = set(phrases(report.gist))
    return [
        number
        for number, line in code
        if (len(text := " ".join(line.split())) >= SHORTEST_QUOTED and text in said)
        or any(
            len(spoken.intersection(phrases(it))) > 1
            for it in line.replace("'", '"').split('"')[1::2]
        )
    ]


def referred_lines(report: Report, vertex: Vertex, code: NumberedLines) -> list[int]:
    if is_in_notebook(vertex):  # a frame does not say which cell its number counts in
        marked = {line.strip() for line in _ARROW.findall(report.text)}
        return [number for number, line in code if line.strip() in marked]
    frames = [*report.line_references, *(frame for trace in report.traces for frame in trace)]
    file, name, numbers = vertex.path.rpartition("/")[2], bare_name(vertex.id), dict(code)
    return [
        frame.line
        for frame in frames
        if frame.path.rpartition("/")[2] == file
        and frame.function in (None, name)
        and frame.line in numbers
    ]


def closest_line(report: Report, vertex: Vertex, code: NumberedLines) -> tuple[int, str] | None:
    """The line with most of the report's words. Words of the title count double."""
    title = set(parts_in(report.title))
    said = (title | set(parts_in(report.prose))) - _STOP_WORDS
    # Lines that define this function or call a named one are left out, since other facts cover
    # them.
    names = {bare_name(vertex.id), *(it.rpartition(".")[2] for it in report.names)}
    held = {}
    for number, line in code:
        shared = said.intersection(parts_in(line))
        if len(shared) >= FEWEST_WORDS and names.isdisjoint(_CALLED.findall(line)):
            held[number, line] = shared
    return max(held, key=lambda it: len(held[it]) + len(held[it] & title), default=None)


def _lines_using(vertex: Vertex, code: NumberedLines, names: set[str]) -> list[int]:
    blanked = without_prose(vertex, "\n".join(line for _, line in code)).split("\n")
    held = {
        number: names.intersection(IDENTIFIER.findall(line))
        for (number, _), line in zip(code[1:], blanked[1:], strict=True)
    }
    uses = Counter(name for found in held.values() for name in found)
    return [number for number, found in held.items() if any(uses[it] <= FEW_USES for it in found)]
