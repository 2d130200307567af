"""Shortens an issue without cutting through its tracebacks."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

from core.evidence.report.traces import without_frames
from core.reasoners.agents.budget import both_ends, tokens

LONGEST_LINE = 300  # characters
TRACES_SHARE = 0.75  # the most that they take, since the report must still say what is wrong
_GAP = "[… shortened …]"
_GAP_TOKENS = tokens(_GAP) + 1
_ERROR = re.compile(
    r"\W*(E {3}|Caused by:|panic:|Exception in thread|[\w.$]*(Error|Exception)\b *(:|$))"
)
_NAMED_FAULT = re.compile(r"[\w.]+(: |$)")  # as a Python traceback ends, whatever the class


@lru_cache(maxsize=4)
def shortened(issue: str, room: int) -> str:
    """The errors and the frames nearest to them stay, then the start, and then the end."""
    if len(issue) <= room * 12 and tokens(issue) <= room:
        return issue
    lines = issue.split("\n")
    frames = [at for at, line in enumerate(lines) if line.strip() and not without_frames(line)]
    if not frames:
        return both_ends(issue, room)
    kept: dict[int, str] = {}
    left = room - _GAP_TOKENS

    def keep(positions: Iterable[int], until: float, longest: int = LONGEST_LINE) -> None:
        nonlocal left
        for at in (it for it in positions if it not in kept):
            line = lines[at][:longest] + "…" * (len(lines[at]) > longest)
            # A line opens a gap, closes one, or neither, by how many of its neighbours are kept.
            cost = tokens(line) + 1 + _GAP_TOKENS * (1 - (at - 1 in kept) - (at + 1 in kept))
            if left - cost < until:
                return
            kept[at], left = line, left - cost

    errors = _distinct(lines, _errors(lines, frames))
    inward = _distinct(lines, sorted(frames, key=lambda at: _distance(at, errors or [len(lines)])))
    errors.sort(key=lambda at: _distance(at, frames))
    for_prose = room * (1 - TRACES_SHARE)
    keep([0], for_prose)
    keep(errors, room / 2)
    keep(inward, for_prose)
    # The line after a frame is its code, and in Go the line before is its function.
    beside = (at - 1 if ".go:" in lines[at] else at + 1 for at in inward if at in kept)
    keep((at for at in beside if 0 <= at < len(lines)), room / 2)
    keep(range(len(lines)), left / 3, longest=max(left * 2, LONGEST_LINE))
    keep(reversed(range(len(lines))), 0)
    shown = (kept.get(at, _GAP) for at in range(len(lines)) if at in kept or at - 1 in kept)
    return "\n".join(shown)


def _errors(lines: list[str], frames: list[int]) -> list[int]:
    ends = {at + step for at in frames for step in (1, 2, 3)}
    return [
        at
        for at, line in enumerate(lines)
        if _ERROR.match(line, 0, LONGEST_LINE) or (at in ends and _NAMED_FAULT.match(line))
    ]


def _distinct(lines: list[str], positions: list[int]) -> list[int]:
    """A recursion, or a log, repeats the same few lines."""
    first: dict[str, int] = {}
    for at in positions:
        first.setdefault(lines[at], at)
    return list(first.values())


def _distance(at: int, others: list[int]) -> int:
    after = bisect_left(others, at)
    return min(abs(other - at) for other in others[max(after - 1, 0) : after + 1])
