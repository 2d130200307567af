"""Moves the line numbers of code that ran onto a version of it that differs."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from core.recording.outlines import Outline, Piece


class Anchor(NamedTuple):
    """A function or class that was found by its name."""

    line: int  # where it began in the code that ran
    piece: Piece | None  # none if it is gone
    shift: int


class Alignment:
    def __init__(self, outline: Outline, anchors: Iterable[Anchor]) -> None:
        self._outline = outline
        self._anchors = sorted(anchors, key=lambda anchor: anchor.line)
        self._starts = [anchor.line for anchor in self._anchors]

    def shift_near(self, line: int) -> int:
        at = max(bisect_right(self._starts, line) - 1, 0)
        return self._anchors[at].shift if self._anchors else 0

    def moved(self, lines: Iterable[int]) -> set[int]:
        """Without the lines whose place is unsure."""
        found = (self._moved(line) for line in lines)
        return {line for line in found if line and 0 < line <= len(self._outline.lines)}

    def _moved(self, line: int) -> int | None:
        at = bisect_right(self._starts, line)
        before = self._anchors[at - 1] if at else None
        after = self._anchors[at] if at < len(self._anchors) else None
        if before and before.piece is None:
            return None
        shift = before.shift if before else 0
        if before and before.piece == self._outline.function_at(line + shift):
            return line + shift
        # Between two anchors that moved alike, all else did too.
        if after and after.piece and after.shift == shift:
            return line + shift
        return None if self._outline.function_at(line + shift) else line + shift
