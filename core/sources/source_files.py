"""Decides which files are a project's source code, and reads them.

Folders, git revisions and archives all follow these rules.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

from core.errors import UserError
from core.sources import limits
from core.sources.limits import format_size

# Code in any language, so that what is not read can be listed. Templates that hold programs count;
# markup, styles, settings and data do not.
CODE_SUFFIXES = frozenset(
    {
        *("c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu", "m", "mm", "rs", "zig", "nim"),
        *("swift", "dart", "cs", "fs", "vb", "razor", "cshtml", "pas", "adb", "sol", "asm"),
        *("java", "kt", "scala", "groovy", "clj", "cljs", "jsp", "go", "py", "pyx", "pxd", "pyw"),
        *("rb", "erb", "php", "pl", "pm", "lua", "tcl", "r", "jl", "f", "f90", "gd", "sql"),
        *("ex", "exs", "erl", "hs", "ml", "elm", "el", "lisp", "rkt", "sh", "bash", "zsh", "ps1"),
        *("vue", "svelte", "astro", "coffee"),
    }
)
FOREIGN_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", "__MACOSX", "__pycache__"}
    | {"node_modules", "site-packages"}
)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
GITIGNORE = ".gitignore"

# Why a file was not read.
LINK = "a link, which is not followed"
OUTSIDE = "a path that leaves the root"
SPECIAL = "not an ordinary file"
SUBMODULE = "a submodule, which is not part of this commit"
UNREAD = "in a language that is not read"


class SourceLanguage(Protocol):
    """The part of a language that is needed to read a file's text."""

    @property
    def name(self) -> str: ...
    @property
    def decode(self) -> Callable[[bytes], str]: ...
    @property
    def flaw(self) -> Callable[[str, str], str | None]: ...
    @property
    def largest(self) -> int | None: ...


# Returns the language of a path, or None if the file is not source code.
LanguageOf = Callable[[str], SourceLanguage | None]


@dataclass(frozen=True, slots=True)
class Problem:
    """A file that was skipped or read in part."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A source file, before it is read."""

    path: str  # POSIX, from the root
    size: int
    read: Callable[[], bytes]


@dataclass(frozen=True)
class Tree:
    """One state of a repository's code."""

    name: str  # of its root
    place: str  # how messages refer to it
    sources: dict[str, str]  # text by path
    problems: list[Problem]

    def __str__(self) -> str:
        return self.place


class _Rule(NamedTuple):
    start: int  # where, in a path, the part below the rule's own folder begins
    regex: re.Pattern[str]
    ignores: bool
    only_folders: bool


class IgnoreRules:
    """Hides what is not the project's own code. It is never applied to a file that git tracks.

    Paths are POSIX and relative to the root, whose own path is empty.
    """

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
            # A match with a group is of a parent folder, which was checked above.
            if found and found.lastgroup is None:
                return rule.ignores
        return False

    def _hides_folder(self, folder: str) -> bool:
        return bool(folder) and (
            folder.rpartition("/")[2] in FOREIGN_FOLDERS
            or self.hides(folder, is_folder=True)
            or any(self._exists(f"{folder}/{mark}") for mark in _ENVIRONMENT_MARKERS)
        )

    def _rules_in(self, folder: str) -> list[_Rule]:
        """In order of precedence, starting with the last rule of the nearest .gitignore."""
        prefix = folder and f"{folder}/"
        above = self._rules(folder.rpartition("/")[0]) if folder else []
        content = self._gitignore(prefix + GITIGNORE)
        return _compile_rules(content, len(prefix))[::-1] + above if content else above


class _UnreadableError(Exception):
    pass


def read_tree(
    name: str, place: str, found: Iterable[SourceFile | Problem], language_of: LanguageOf
) -> Tree:
    files, problems = _select_within_limits(place, found, language_of)
    sources, total = {}, 0
    for file in files:  # in the order found, as an archive is slow to read backwards
        try:
            text = sources[printable_path(file.path)] = _read_text(file, language_of)
            _check_total(place, total := total + len(text))
        except OSError as error:
            problems.append(skipped_file(file.path, error.strerror))
        except _UnreadableError as error:
            problems.append(skipped_file(file.path, str(error)))
    problems.sort(key=lambda problem: problem.path)
    return Tree(
        printable_path(name), printable_path(place), dict(sorted(sources.items())), problems
    )


def is_code(path: str) -> bool:
    stem, _, suffix = path.rpartition(".")
    return suffix.lower() in CODE_SUFFIXES and stem[-1:] not in ("", "/")


def may_be_code(link: str, language_of: LanguageOf) -> bool:
    """Whether a symlink's name suggests a source file or a folder."""
    return language_of(link) is not None or "." not in link.rpartition("/")[2]


def size_limit(path: str, language_of: LanguageOf) -> int:
    language = language_of(path)
    return (language and language.largest) or limits.LARGEST_FILE


def skipped_file(path: str, reason: str | None) -> Problem:
    return Problem(printable_path(path), f"{reason}; skipped")


def unread_code(path: str) -> list[Problem]:
    """The problem to report for a file in no supported language, if it is code at all."""
    return [Problem(printable_path(path), UNREAD)] if is_code(path) else []


def printable_path(path: str) -> str:
    """Escapes the bytes of a file name that are not UTF-8, since those cannot be stored."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def too_large_error(place: str, limit: str) -> UserError:
    return UserError(
        f"{place} holds more than {limit}, which is the limit. "
        "Give the folder of the part that matters."
    )


def _select_within_limits(
    place: str, found: Iterable[SourceFile | Problem], language_of: LanguageOf
) -> tuple[list[SourceFile], list[Problem]]:
    files, problems, total = [], [], 0
    for item in found:
        if isinstance(item, Problem):
            problems.append(item)
        elif item.size > (largest := size_limit(item.path, language_of)):
            problems.append(skipped_file(item.path, f"larger than {format_size(largest)}"))
        else:
            files.append(item)
            # How much of a notebook is code is known only when it has been read.
            total += item.size if largest == limits.LARGEST_FILE else 0
        if len(files) > limits.MOST_SOURCE_FILES:
            raise too_large_error(place, f"{limits.MOST_SOURCE_FILES:,} source files")
        _check_total(place, total)
    return files, problems


def _check_total(place: str, size: int) -> None:
    if size > limits.MOST_SOURCE_BYTES:
        raise too_large_error(place, f"{format_size(limits.MOST_SOURCE_BYTES)} of source code")


def _read_text(file: SourceFile, language_of: LanguageOf) -> str:
    language = language_of(file.path)
    assert language is not None
    content = file.read()
    if b"\0" in content:
        raise _UnreadableError(f"binary or UTF-16, which is not {language.name} source")
    try:
        text = language.decode(content)
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise _UnreadableError(str(error)) from error
    if len(text) > limits.LARGEST_FILE:
        raise _UnreadableError(f"its code is larger than {format_size(limits.LARGEST_FILE)}")
    if flaw := language.flaw(file.path, text):
        raise _UnreadableError(flaw)
    return text


def _compile_rules(content: bytes, start: int) -> list[_Rule]:
    """Compiles each line alone: in one pathspec, `!folder` would unhide ignored files in it."""
    from pathspec import GitIgnoreSpec  # imported late, as a checkout does not need it

    rules = []
    for line in content.decode("utf-8-sig", "surrogateescape").splitlines():
        only_folders = line.rstrip().endswith("/")
        with suppress(ValueError, re.error):  # git also skips a malformed pattern
            spec = GitIgnoreSpec.from_lines([line.rstrip()[:-1] if only_folders else line])
            rules += [
                _Rule(start, pattern.regex, pattern.include, only_folders)
                for pattern in spec.patterns
                if pattern.regex and pattern.include is not None
            ]
    return rules
