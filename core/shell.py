"""Writes the commands that we print, so that they can be pasted into a shell."""

import re
import shlex
from collections.abc import Iterable


def shell_command(words: Iterable[str]) -> str:
    return " ".join(map(shell_word, words))


def shell_word(text: str) -> str:
    """`shlex.quote` would write each quote of `d['key']` as `'"'"'`, which nobody can read."""
    if "'" in text and not re.search(r'["$`\\!]', text):
        return f'"{text}"'
    return shlex.quote(text)
