"""Writes the commands that we print, so that they can be pasted into this system's shell."""

import re
import shlex
import sys
from collections.abc import Iterable

# PowerShell would cut `-a.b` and `-a:b` in two.
_PLAIN_ON_WINDOWS = re.compile(r"(?!-[^-].*[.:])[\w+=:./\\-]+", re.ASCII)
# What keeps a meaning between double quotes. PowerShell also takes curly quotes for straight ones.
_LIVE_IN_DOUBLE_QUOTES = re.compile(r'[$`“”„\x00-\x1f]|%(?=\w+[%:])|\\(?="|\Z)')
# cmd does not know single quotes.
_LIVE_IN_SINGLE_QUOTES = re.compile(r"""['‘’‚‛"&|<>^%\x00-\x1f]""")


def shell_command(words: Iterable[str], platform: str = sys.platform, **variables: str) -> str:
    """`variables` are set for the command."""
    command = " ".join(shell_word(it, platform) for it in words)
    if platform != "win32":
        return "".join(f"{name}={posix_word(it)} " for name, it in variables.items()) + command
    settings = "".join(f"$env:{name}={_windows_string(it)}; " for name, it in variables.items())
    # Without `&`, PowerShell takes a quoted program for a string.
    return settings + (f"& {command}" if command.startswith(("'", '"')) else command)


def shell_word(text: str, platform: str = sys.platform) -> str:
    if platform != "win32":
        return posix_word(text)
    return text if _PLAIN_ON_WINDOWS.fullmatch(text) else _windows_string(text)


def posix_word(text: str) -> str:
    """`shlex.quote` would write each quote of `d['key']` as `'"'"'`, which nobody can read."""
    if "'" in text and not re.search(r'["$`\\!]', text):
        return f'"{text}"'
    return shlex.quote(text)


def split_words(text: str) -> list[str]:
    """The reverse of `posix_word`. A backslash is an ordinary character, as in a Windows path."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)


def _windows_string(text: str) -> str:
    """Right for both PowerShell and cmd where one form can be, and else for PowerShell.

    Then no part of the text runs in cmd or Git Bash either, as it could after a backtick escape.
    """
    if _LIVE_IN_DOUBLE_QUOTES.search(text) and not _LIVE_IN_SINGLE_QUOTES.search(text):
        return f"'{text}'"
    spelled = _LIVE_IN_DOUBLE_QUOTES.sub(lambda it: f"$([char]{ord(it[0])})", text)
    return '"' + spelled.replace('"', '""') + '"'
