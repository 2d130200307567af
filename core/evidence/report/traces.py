"""Reads the stack traces in a report, and its references to lines of code."""

import re
from collections.abc import Iterator
from itertools import pairwise

from core.rdfs.languages import ANY_SUFFIX, LANGUAGES
from core.rdfs.languages.language import Frame, frame_of

# No frame is longer. The limit keeps the patterns' work in proportion to the text.
LONGEST_LINE = 500

# A folder or a file may be in brackets, as in `app/(admin)/[id]/page.tsx`.
PATH = (
    r"(?<![\w./\\%@-])(?:[\w./\\%@-]|(?<=[/\\])[(\[]{1,2}[\w.-]{1,40}[)\]]{1,2}(?=[/\\.])){1,300}"
    + ANY_SUFFIX
)
_LINE_REFERENCE = re.compile(rf"(?P<path>{PATH})(?:#L|:|`?,? \(?[Ll]ine )(?P<line>\d+)", re.ASCII)
_ARROW = re.compile(r"-+> ?(\d+)")  # older IPython marks the line in an excerpt
_NEW_TRACE = re.compile(
    "|".join([r"[\w.]*(Error|Exception)\b", *(language.trace_start for language in LANGUAGES)])
)

Trace = tuple[Frame, ...]  # innermost first, whichever way its language prints it


def read_traces(text: str) -> tuple[Trace, ...]:
    traces: list[list[Frame]] = [[]]
    was_inward = False
    for before, line in pairwise(["", *_lines(text)]):
        if found := _frame_in(line, before):
            frame, is_inward = found
            if is_inward != was_inward:
                traces.append([])
            traces[-1].insert(len(traces[-1]) if is_inward else 0, frame)
            was_inward = is_inward
        elif _NEW_TRACE.match(line):
            traces.append([])
        elif (arrow := _ARROW.match(line)) and traces[-1] and traces[-1][0].line is None:
            last = traces[-1][0]
            traces[-1][0] = frame_of(last.path, arrow[1], last.function)
    return tuple(dict.fromkeys(tuple(trace) for trace in traces if trace))


def read_line_references(text: str) -> tuple[Frame, ...]:
    """Such as `cart.py:12`, or a link that ends in `cart.py#L12`. Frames are not among them."""
    matches = _LINE_REFERENCE.finditer(without_frames(text))
    return tuple(dict.fromkeys(frame_of(match["path"], match["line"], None) for match in matches))


def without_frames(text: str) -> str:
    return "\n".join(
        line for line in _lines(text, longest=None) if not _frame_in(line[:LONGEST_LINE], "")
    )


def _lines(text: str, longest: int | None = LONGEST_LINE) -> Iterator[str]:
    # A trace that was pasted from a JSON log has its line ends escaped.
    text = re.sub(r"\\n(?=\\t| {2})(?:\\t)?", "\n", text)
    return (line.lstrip("> \t\xa0")[:longest].rstrip() for line in text.splitlines())


def _frame_in(line: str, before: str) -> tuple[Frame, bool] | None:
    """The frame, and whether its language prints the innermost first."""
    for language in LANGUAGES:
        is_possible = any(mark in line for mark in (*language.suffixes, *language.frame_markers))
        if is_possible and language.frame_in and (frame := language.frame_in(line, before)):
            return frame, language.is_innermost_first
    return None
