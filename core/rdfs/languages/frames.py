"""A frame of a stack trace, in any language."""

import re
from collections.abc import Callable
from dataclasses import dataclass

# The path of a frame in a notebook that the trace does not name.
ANY_CELL = "<cell>"


@dataclass(frozen=True)
class Frame:
    path: str  # as the reporter's machine has it, with forward slashes
    line: int | None
    function: str | None


# Takes a line of a report and the line before it.
FrameParser = Callable[[str, str], Frame | None]


def frame_of(path: str, line: str | None, name: str | None) -> Frame:
    function = re.search(r"^[\w$]+", (name or "").rpartition(".")[2])
    return Frame(
        path.replace("\\", "/"), int(line[:9]) if line else None, function[0] if function else None
    )


def frame_parser(*patterns: str) -> FrameParser:
    """Each form is a pattern with the groups `path`, `line` and `name`."""

    def frame_in(line: str, before: str) -> Frame | None:
        match = next(filter(None, (re.search(pattern, line) for pattern in patterns)), None)
        return match and frame_of(match["path"], match["line"], match["name"])

    return frame_in
