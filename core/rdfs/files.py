"""Finds and reads the source files under a folder."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from core.rdfs.checkouts import git
from core.rdfs.languages import Language, language_of
from core.rdfs.model import Problem

LARGEST_FILE = 5_000_000
_NOT_THE_PROJECT = frozenset({".git", ".hg", ".svn", ".tox", ".nox", "__pycache__", "node_modules"})
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class _UnreadableError(Exception):
    pass


def read_sources(root: Path) -> tuple[dict[str, str], list[Problem]]:
    """The text of each source file by its POSIX path, and the files that had to be skipped."""
    sources: dict[str, str] = {}
    problems: list[Problem] = []
    for path in sorted(set(_paths(root, problems))):
        if language := language_of(path):
            shown = os.fsencode(path).decode(errors="replace")
            try:
                sources[shown] = _read(root / path, language)
            except FileNotFoundError:
                continue  # tracked, but deleted from the working tree
            except OSError as error:
                problems.append(Problem(shown, f"{error.strerror}; skipped"))
            except _UnreadableError as error:
                problems.append(Problem(shown, f"{error}; skipped"))
    return sources, problems


def _read(file: Path, language: Language) -> str:
    if file.is_symlink():
        raise _UnreadableError("a link, which is not followed")
    if file.stat().st_size > LARGEST_FILE:
        raise _UnreadableError(f"larger than {LARGEST_FILE // 1_000_000} MB")
    if not file.is_file():
        raise _UnreadableError("not an ordinary file")
    content = file.read_bytes()
    if b"\0" in content:
        raise _UnreadableError(f"binary or UTF-16, which is not {language.name} source")
    try:
        return language.decode(content)
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise _UnreadableError(str(error)) from error


def _paths(root: Path, problems: list[Problem]) -> Iterator[str]:
    @cache
    def is_foreign(folder: PurePosixPath) -> bool:
        return bool(folder.name) and (
            folder.name in _NOT_THE_PROJECT
            or any(os.path.exists(root / folder / mark) for mark in _ENVIRONMENT_MARKS)
            or is_foreign(folder.parent)
        )

    def relative(path: str) -> PurePosixPath:
        return PurePosixPath(Path(path).relative_to(root).as_posix())

    def unlisted(error: OSError) -> None:
        problems.append(Problem(str(relative(error.filename)), f"{error.strerror}; skipped"))

    for current, folders, files in os.walk(root, onerror=unlisted):
        here = relative(current)
        tracked = _git_files(current, "--cached") if ".git" in folders + files else None
        if tracked is None:
            folders[:] = sorted(name for name in folders if not is_foreign(here / name))
            yield from (str(here / name) for name in files)
            continue
        others = _git_files(current, "--others", "--exclude-standard") or []
        listed = tracked + [name for name in others if not is_foreign((here / name).parent)]
        yield from (str(here / name) for name in listed)
        # Git lists a submodule or a nested repository as one entry, so the walk goes on there.
        folders[:] = [name for name in listed if os.path.isdir(os.path.join(current, name))]


def _git_files(folder: str, *which: str) -> list[str] | None:
    listed = git(folder, "ls-files", "-z", *which)
    return None if listed is None else [os.fsdecode(name) for name in listed.split(b"\0") if name]
