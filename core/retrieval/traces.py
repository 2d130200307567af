"""Reads the stack traces in a report, and its references to lines of code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

# No frame is longer. The limit keeps the patterns' work in proportion to the text.
LONGEST_LINE = 500

SCRIPT = r"\.[cm]?[jt]sx?"
SUFFIX = rf"(?:\.py|\.java|\.go|{SCRIPT})"
# A folder or a file may be in brackets, as in `app/(admin)/[id]/page.tsx`.
PATH = (
    r"(?<![\w./\\%@-])(?:[\w./\\%@-]|(?<=[/\\])[(\[]{1,2}[\w.-]{1,40}[)\]]{1,2}(?=[/\\.])){1,300}"
    + SUFFIX
)
_PLACE = rf"(?P<path>(?:[^()]|\([^()]*\))+?{SCRIPT})(?:\?[^:\s]*)?:(?P<line>\d+)(?::\d+)?"

_OUTERMOST_FIRST = (
    r'File ["“](?P<path>[^"”]+)["”], line (?P<line>\d+)(?:, in (?P<name>[\w.]+))?',  # Python
    r"^(?P<path>[^:]*:?[^:]+\.py):(?P<line>\d+)(?::? in (?P<name>[\w.]+)|: ?\w*$)",  # pytest
    r"^(?P<path>[^:]*:?[^:]+\.py):(?P<line>\d+), in (?P<name>[\w.]+)",  # IPython
    r"^(?P<path>[^:]*:?[^:]+\.py)c? in (?P<name>[\w.]+)\((?P<line>)",  # older IPython
)
_INNERMOST_FIRST = (
    rf"\bat (?:async )?(?:new )?(?P<name>[^\s()]+)(?: \[as \S+\])? \({_PLACE}\)",  # V8
    rf"^at (?:async )?(?P<name>){_PLACE}$",  # V8, in a function without a name
    rf"^(?P<name>[\w$./<]*)@{_PLACE}$",  # Firefox and Safari
)
_FORMS = [
    (re.compile(form), form in _INNERMOST_FIRST) for form in _OUTERMOST_FIRST + _INNERMOST_FIRST
]
_JAVA = re.compile(
    r"(?<![\w$.])(?P<class>[\w$.]+)\.(?P<name>[\w$<>]+) ?"
    r"\((?P<file>[\w$]+\.java)(?::(?P<line>\d+))?\)"
)
# Go gives the function one line, and its place the next.
_GO_PLACE = re.compile(r"^(?P<path>[^:]*:?[^:]+\.go):(?P<line>\d+)(?: \+0x\w+.*| \(0x\w+\))?$")
_GO_CALL = re.compile(r"\.(?P<name>\w+)(?:\[\.\.\.\])?(?:-fm)?\([^()]*\)$")
_LINE_REFERENCE = re.compile(rf"(?P<path>{PATH})(?:#L|:|`?,? \(?[Ll]ine )(?P<line>\d+)", re.ASCII)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ARROW = re.compile(r"-+> ?(\d+)")  # older IPython marks the line in an excerpt
_NEW_TRACE = re.compile(r"Traceback \(most|Caused by: |goroutine \d|[\w.]*(Error|Exception)\b")


@dataclass(frozen=True)
class Frame:
    path: str  # as the reporter's machine has it, with forward slashes
    line: int | None
    function: str | None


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
            traces[-1][0] = _frame(last.path, arrow[1], last.function)
    return tuple(dict.fromkeys(tuple(trace) for trace in traces if trace))


def read_line_references(text: str) -> tuple[Frame, ...]:
    """Such as `cart.py:12`, or a link that ends in `cart.py#L12`. Frames are not among them."""
    matches = _LINE_REFERENCE.finditer(without_frames(text))
    return tuple(dict.fromkeys(_frame(match["path"], match["line"], None) for match in matches))


def without_frames(text: str) -> str:
    return "\n".join(
        line for line in _lines(text, longest=None) if not _frame_in(line[:LONGEST_LINE], "")
    )


def _lines(text: str, longest: int | None = LONGEST_LINE) -> Iterator[str]:
    # A trace that was pasted from a JSON log has its line ends escaped.
    text = re.sub(r"\\n(?=\\t| {2})(?:\\t)?", "\n", _COLOUR.sub("", text))
    return (line.lstrip("> \t\xa0")[:longest].rstrip() for line in text.splitlines())


def _frame_in(line: str, before: str) -> tuple[Frame, bool] | None:
    """The frame, and whether its language prints the innermost first."""
    if not re.search(rf"{SUFFIX}c?\b", line):
        return None
    if match := _JAVA.search(line):
        folders = match["class"].split(".")[:-1]
        name = match["name"]
        if name == "<init>":
            name = re.split(r"[.$]", match["class"])[-1]
        name = re.sub(r"^lambda\$(\w+)\$\d+$", r"\1", name)
        return _frame("/".join([*folders, match["file"]]), match["line"], name), True
    if match := _GO_PLACE.match(line):
        call = _GO_CALL.search(re.sub(r"(\.func\d+|\.\d+)+\(", "(", before))
        return _frame(match["path"], match["line"], call["name"] if call else None), True
    for form, is_inward in _FORMS:
        if match := form.search(line):
            path = match["path"].removeprefix("File ")
            return _frame(path, match["line"], match["name"]), is_inward
    return None


def _frame(path: str, line: str | None, name: str | None) -> Frame:
    function = re.search(r"^[\w$]+", (name or "").rpartition(".")[2])
    return Frame(
        path.replace("\\", "/"), int(line[:9]) if line else None, function[0] if function else None
    )
