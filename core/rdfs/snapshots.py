"""Names a state of a repository, so that a release which reads more of it still knows the name.

An id starts with a digest of only what the first release read, made as that release made it. If
there is more, a mark of the kinds of file that are read now follows, and a digest of the rest.
"""

from collections.abc import Mapping

import msgspec

from core.digests import digest_of
from core.rdfs.assembly import listings
from core.rdfs.languages import LANGUAGES, SUFFIXES, format_of
from core.sources.kinds import CODE_SUFFIXES
from core.sources.trees import OUTSIDE, SUBMODULE, UNREAD, Problem, skipped

# Stored ids depend on this, so a new language is never added to it.
_FIRST_READ = (".py", ".java", ".go", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_OF_ANY_PATH = {skipped("", reason).reason for reason in (OUTSIDE, SUBMODULE)}


def _digest(*parts: object) -> str:
    return digest_of(msgspec.json.encode(parts))


_LENGTH = len(_digest())
_SETTINGS = [settings.path for language in LANGUAGES for settings in language.settings]
_KINDS = _digest(SUFFIXES, _SETTINGS, sorted(CODE_SUFFIXES))[:4]


def snapshot_id(
    package: str, files: Mapping[str, str], problems: list[Problem], settings: Mapping[str, str]
) -> str:
    """`files` has each source file's digest."""
    first = {path: digest for path, digest in files.items() if path.endswith(_FIRST_READ)}
    folders = {folder: digest_of(text.encode()) for folder, text in listings(first).items()}
    known = [problem for problem in problems if _was_listed(problem)]
    start = _digest(package, folders | first, known)
    if (first, known) == (files, problems) and not settings:
        return start
    return start + _KINDS + _digest(files, problems, settings)[:12]


def may_succeed(stored: str, now: str) -> bool:
    """Whether the two differ only in kinds of file that may not have been read for `stored`."""
    return stored[:_LENGTH] == now[:_LENGTH] and not stored.startswith(_KINDS, _LENGTH)


def _was_listed(problem: Problem) -> bool:
    if problem.path.endswith(_FIRST_READ) or problem.reason in _OF_ANY_PATH:
        return True
    return problem.reason != UNREAD and not format_of(problem.path)
