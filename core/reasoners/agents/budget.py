"""Fits text into a number of tokens, without any one model's tokenizer."""

import re
from collections.abc import Sequence

# Errs on the high side: digits and other scripts cost a token each or more, and words seldom do.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|\n\s*|[!-/:-@\[-`{-~]{1,2}|\S| {8}")
_WIDE = re.compile(r"[^\x00-\u2e7f]")


def tokens(text: str) -> int:
    return len(_PIECE.findall(text)) + len(_WIDE.findall(text))


def head(text: str, room: int) -> str:
    """As much of the start as fits."""
    text = text[: max(room, 0) * 12]
    while (size := tokens(text)) > max(room, 0):
        text = text[: min(len(text) - 1, len(text) * room // size)]
    return text


def both_ends(text: str, room: int) -> str:
    """A report states its point at the start, and a traceback at the end."""
    if len(text) <= room * 12 and tokens(text) <= room:
        return text
    gap = "\n[… shortened …]\n"
    room -= tokens(gap)
    return head(text, room * 2 // 3) + gap + head(text[::-1], room // 3 - 10)[::-1]


def leading(items: Sequence[str], room: int) -> list[str]:
    """As many of the first items as fit, a line each."""
    kept = []
    for item in items:
        room -= tokens(item) + 1
        if room < 0:
            break
        kept.append(item)
    return kept
