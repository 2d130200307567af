"""Finds the lines of a notebook's code that a diff of its JSON changes."""

import json
import re
from contextlib import suppress
from difflib import SequenceMatcher

from unidiff.patch import Hunk

# Four levels deep, at an indentation of 1, 2 or 4. Outputs lie deeper.
_SOURCE_LINE = re.compile(r'(?: {4}| {8}| {16})"')


def changed_lines(hunks: list[Hunk], lines: list[str]) -> list[int]:
    """Those that go, and the one above what is added inside a block."""
    code = [line.rstrip() for line in lines]
    changed = []
    for hunk in hunks:
        body = [(it.line_type, text) for it in hunk if (text := _string_in(it.value)) is not None]
        old = [at for at, (mark, _) in enumerate(body) if mark != "+"]
        matcher = SequenceMatcher(None, [body[at][1] for at in old], code, autojunk=False)
        numbers = {
            old[start + offset]: line + offset + 1
            for start, line, size in matcher.get_matching_blocks()
            for offset in range(size)
        }
        # A cell's last line gains a line feed and a comma when another is put after it.
        added = {text for mark, text in body if mark == "+"}
        removed = {text for mark, text in body if mark == "-"}
        above = None
        for at, (mark, text) in enumerate(body):
            if mark != "+" and text:
                above = numbers.get(at)
            is_gone = mark == "-" and text and text not in added
            is_inside = mark == "+" and text[:1].isspace() and text not in removed
            if above and (is_gone or is_inside):
                changed.append(above)
    return changed


def _string_in(line: str) -> str | None:
    """nbformat writes each line of a cell as a string on a line of its own."""
    with suppress(ValueError):
        if _SOURCE_LINE.match(line):
            return str(json.loads(line.strip().removesuffix(","))).rstrip()
    return None
