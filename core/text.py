"""Formats numbers, lists and scores for people to read."""

import re
from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:.2f}"


def score_in_words(score: float) -> str:
    """Rounded, since on new projects a score is no more exact than this."""
    if score >= 0.99:  # which only a person's answers give
        return ">0.9"
    if score >= 0.7:
        return "0.7+"
    return "<0.1" if score < 0.05 else f"{score + 1e-9:.1f}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def clipped(text: str, length: int) -> str:
    """On one line, and no longer than `length`."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def with_line_feeds(text: str) -> str:
    return re.sub(r"\r+\n?", "\n", text)
