"""What is not the project's own code. None of this ever hides a file that git tracks."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

FOREIGN_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", "__MACOSX", "__pycache__"}
    | {"node_modules", "site-packages"}
)
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
GITIGNORE = ".gitignore"


class _Rule(NamedTuple):
    start: int  # where, in a path, the part below the rule's own folder begins
    regex: re.Pattern[str]
    ignores: bool
    only_folders: bool


class Ignores:
    """Paths are POSIX and start at the root, which is the empty one."""

    def __init__(self, exists: Callable[[str], bool], gitignore: Callable[[str], bytes]) -> None:
        self._exists = exists
        self._gitignore = gitignore
        self._rules = cache(self._rules_in)
        self.hides_folder = cache(self._hides_folder)

    def hides(self, path: str, *, is_folder: bool = False) -> bool:
        folder = path.rpartition("/")[0]
        if self.hides_folder(folder):
            return True
        for rule in self._rules(folder):
            found = (is_folder or not rule.only_folders) and rule.regex.search(path[rule.start :])
            # With a group, it matched a folder above the path, and that is settled already.
            if found and found.lastgroup is None:
                return rule.ignores
        return False

    def _hides_folder(self, folder: str) -> bool:
        return bool(folder) and (
            folder.rpartition("/")[2] in FOREIGN_FOLDERS
            or self.hides(folder, is_folder=True)
            or any(self._exists(f"{folder}/{mark}") for mark in ENVIRONMENT_MARKS)
        )

    def _rules_in(self, folder: str) -> list[_Rule]:
        """The one that decides comes first: the last in the nearest .gitignore."""
        prefix = folder and f"{folder}/"
        above = self._rules(folder.rpartition("/")[0]) if folder else []
        content = self._gitignore(prefix + GITIGNORE)
        return _compile(content, len(prefix))[::-1] + above if content else above


def _compile(content: bytes, start: int) -> list[_Rule]:
    """Rule by rule, as a whole pathspec lets a `!folder` bring back what is ignored inside it."""
    from pathspec import GitIgnoreSpec  # in a checkout git does this work

    rules = []
    for line in content.decode("utf-8-sig", "surrogateescape").splitlines():
        only_folders = line.rstrip().endswith("/")
        with suppress(ValueError, re.error):  # git too passes over a malformed pattern
            spec = GitIgnoreSpec.from_lines([line.rstrip()[:-1] if only_folders else line])
            rules += [
                _Rule(start, pattern.regex, pattern.include, only_folders)
                for pattern in spec.patterns
                if pattern.regex and pattern.include is not None
            ]
    return rules
