"""Fits a prompt into a model's window: counts tokens, sizes each part and shortens text.

The counts are estimates, so that no model's tokenizer is needed.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import lru_cache

from core.errors import UserError
from core.evidence.report.parser import without_frames

# Tokens kept for the instructions, the headings, the tools' schemas and a request to try again.
RESERVED_TOKENS = 2000
FULL_SIZE_ROOM = 64_000  # with this many tokens of room, every part has its largest size
SMALLEST_SCALE = 0.1

LONGEST_LINE = 300  # characters
# The largest share of an issue's tokens that its traces get, since the report must still say what
# is wrong.
TRACES_SHARE = 0.75

# This overestimates. A digit or a non-Latin character costs a token or more, while a word seldom
# costs more than one.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|\n\s*|[!-/:-@\[-`{-~]{1,2}|\S| {8}")
_WIDE_CHARACTER = re.compile(r"[^\x00-\u2e7f]")
_GAP = "[… shortened …]"
_ERROR_LINE = re.compile(
    r"\W*(E {3}|Caused by:|panic:|Exception in thread|[\w.$]*(Error|Exception)\b *(:|$))"
)
_EXCEPTION_LINE = re.compile(r"[\w.]+(: |$)")  # the last line of a Python traceback


class PromptPart(Enum):
    """A part of a prompt, with its usual and its largest size in tokens.

    The candidates and neighbours always fill their room, so they grow little. The issue, the chosen
    code and the results of calls take only what they need, so they may grow much.
    """

    ISSUE = (1200, 3000)
    GRAPH = (800, 1500)
    STEERING = (400, 800)
    RUN = (900, 1400)
    CANDIDATES = (2000, 2200)
    CHOSEN_CODE = (1500, 3000)
    NEIGHBOURS = (1100, 1300)
    RESULTS = (2400, 5000)


# The CausalAgent's prompt has all the other parts, and is the larger of the two.
_CAUSAL_PARTS = [part for part in PromptPart if part is not PromptPart.CANDIDATES]


def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text)) + len(_WIDE_CHARACTER.findall(text))


def keep_start(text: str, room: int) -> str:
    """As much of the start of the text as fits in `room` tokens."""
    text = text[: max(room, 0) * 12]
    while (size := count_tokens(text)) > max(room, 0):
        text = text[: min(len(text) - 1, len(text) * room // size)]
    return text


def keep_both_ends(text: str, room: int) -> str:
    """Cuts out the middle, as a report makes its point at the start and a traceback at the end."""
    if len(text) <= room * 12 and count_tokens(text) <= room:
        return text
    gap = f"\n{_GAP}\n"
    room -= count_tokens(gap)
    return keep_start(text, room * 2 // 3) + gap + keep_start(text[::-1], room // 3 - 10)[::-1]


def items_that_fit(items: Sequence[str], room: int) -> list[str]:
    """As many of the first items as fit in `room` tokens, at one line each."""
    kept = []
    for item in items:
        room -= count_tokens(item) + 1
        if room < 0:
            break
        kept.append(item)
    return kept


def next_page_hint(total: int, reached: int) -> str:
    return f"{total - reached:,} more: add skip={reached}." if reached < total else ""


def part_sizes(room: int, *, has_run: bool) -> dict[PromptPart, int]:
    """The tokens that each part gets, in a prompt of at most `room` tokens."""
    usual = sum(part.value[0] for part in _CAUSAL_PARTS if has_run or part is not PromptPart.RUN)
    scale = min(1, (room - RESERVED_TOKENS) / usual)
    if scale < SMALLEST_SCALE:
        raise UserError(
            "The model's window is too small for the prompts. "
            "Use a window of at least 4,096 tokens."
        )
    spare = max(0, room - RESERVED_TOKENS - usual)
    growth = min(1, spare / (FULL_SIZE_ROOM - RESERVED_TOKENS - usual))
    return {
        part: int(part.value[0] * scale + (part.value[1] - part.value[0]) * growth)
        for part in PromptPart
    }


@lru_cache(maxsize=4)
def shorten_issue(issue: str, room: int) -> str:
    """Shortens an issue to `room` tokens without cutting through its tracebacks.

    It keeps first the errors and the frames nearest to them, then the start, and then the end.
    """
    if len(issue) <= room * 12 and count_tokens(issue) <= room:
        return issue
    lines = issue.split("\n")
    frames = [at for at, line in enumerate(lines) if line.strip() and not without_frames(line)]
    if not frames:
        return keep_both_ends(issue, room)
    kept: dict[int, str] = {}
    gap_tokens = count_tokens(_GAP) + 1
    left = room - gap_tokens

    def keep(positions: Iterable[int], until: float, longest: int = LONGEST_LINE) -> None:
        nonlocal left
        for at in (it for it in positions if it not in kept):
            line = lines[at][:longest] + ("…" if len(lines[at]) > longest else "")
            # Keeping a line adds a gap marker if neither neighbour is kept, and removes one if both
            # are.
            cost = count_tokens(line) + 1 + gap_tokens * (1 - (at - 1 in kept) - (at + 1 in kept))
            if left - cost < until:
                return
            kept[at], left = line, left - cost

    errors = _without_repeats(lines, _error_lines(lines, frames))
    inward = _without_repeats(
        lines, sorted(frames, key=lambda at: _distance(at, errors or [len(lines)]))
    )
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


def _error_lines(lines: list[str], frames: list[int]) -> list[int]:
    ends = {at + step for at in frames for step in (1, 2, 3)}
    return [
        at
        for at, line in enumerate(lines)
        if _ERROR_LINE.match(line, 0, LONGEST_LINE) or (at in ends and _EXCEPTION_LINE.match(line))
    ]


def _without_repeats(lines: list[str], positions: list[int]) -> list[int]:
    """The first position of each distinct line, as a recursion or a log repeats a few lines."""
    first: dict[str, int] = {}
    for at in positions:
        first.setdefault(lines[at], at)
    return list(first.values())


def _distance(at: int, others: list[int]) -> int:
    after = bisect_left(others, at)
    return min(abs(other - at) for other in others[max(after - 1, 0) : after + 1])
