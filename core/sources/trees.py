"""Reads the source files of a folder, a revision or an archive, all by the same rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from core.errors import UserError
from core.sources import limits
from core.sources.kinds import is_code
from core.sources.limits import size_in_words

LINK = "a link, which is not followed"
OUTSIDE = "a path that leaves the root"
SPECIAL = "not an ordinary file"
SUBMODULE = "a submodule, which is not part of this commit"
UNREAD = "in a language that is not read"


class SourceLanguage(Protocol):
    """As much of a language as it takes to get a file's text."""

    @property
    def name(self) -> str: ...
    @property
    def decode(self) -> Callable[[bytes], str]: ...
    @property
    def flaw(self) -> Callable[[str, str], str | None]: ...
    @property
    def largest(self) -> int | None: ...


# Given a path. None for a file that is not source code.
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
    place: str  # as messages call it
    sources: dict[str, str]  # text by path
    problems: list[Problem]

    def __str__(self) -> str:
        return self.place


class _UnreadableError(Exception):
    pass


def skipped(path: str, reason: str | None) -> Problem:
    return Problem(printable(path), f"{reason}; skipped")


def unread(path: str) -> list[Problem]:
    """For a file that is not read. Most are no code, and no problem."""
    return [Problem(printable(path), UNREAD)] if is_code(path) else []


def size_limit(path: str, language_of: LanguageOf) -> int:
    language = language_of(path)
    return (language and language.largest) or limits.LARGEST_FILE


def printable(path: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which cannot be stored."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def may_be_code(link: str, language_of: LanguageOf) -> bool:
    """By its name alone, a link may stand for a source file or a folder."""
    return language_of(link) is not None or "." not in link.rpartition("/")[2]


def read_tree(
    name: str, place: str, found: Iterable[SourceFile | Problem], language_of: LanguageOf
) -> Tree:
    files, problems = _within_limits(place, found, language_of)
    sources, total = {}, 0
    for file in files:  # in the order found, as an archive is slow to read backwards
        try:
            text = sources[printable(file.path)] = _text(file, language_of)
            _check_total(place, total := total + len(text))
        except OSError as error:
            problems.append(skipped(file.path, error.strerror))
        except _UnreadableError as error:
            problems.append(skipped(file.path, str(error)))
    problems.sort(key=lambda problem: problem.path)
    return Tree(printable(name), printable(place), dict(sorted(sources.items())), problems)


def _within_limits(
    place: str, found: Iterable[SourceFile | Problem], language_of: LanguageOf
) -> tuple[list[SourceFile], list[Problem]]:
    files, problems, total = [], [], 0
    for item in found:
        if isinstance(item, Problem):
            problems.append(item)
        elif item.size > (largest := size_limit(item.path, language_of)):
            problems.append(skipped(item.path, f"larger than {size_in_words(largest)}"))
        else:
            files.append(item)
            # How much of a notebook is code is known only when it has been read.
            total += item.size if largest == limits.LARGEST_FILE else 0
        if len(files) > limits.MOST_SOURCE_FILES:
            raise too_large(place, f"{limits.MOST_SOURCE_FILES:,} source files")
        _check_total(place, total)
    return files, problems


def _check_total(place: str, size: int) -> None:
    if size > limits.MOST_SOURCE_BYTES:
        raise too_large(place, f"{size_in_words(limits.MOST_SOURCE_BYTES)} of source code")


def too_large(place: str, limit: str) -> UserError:
    return UserError(
        f"{place} holds more than {limit}, which is the limit. "
        "Give the folder of the part that matters."
    )


def _text(file: SourceFile, language_of: LanguageOf) -> str:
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
        raise _UnreadableError(f"its code is larger than {size_in_words(limits.LARGEST_FILE)}")
    if flaw := language.flaw(file.path, text):
        raise _UnreadableError(flaw)
    return text
