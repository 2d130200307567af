"""Snapshot ids, which stay recognizable when a later release reads more kinds of file.

An id starts with a digest of the files that the first release read, computed as that release did.
If there are other files, it continues with a digest of the supported kinds and one of all files.
"""

from collections.abc import Mapping

import msgspec

from core.digests import digest_of
from core.rdfs.assembly import folder_listings
from core.rdfs.languages import LANGUAGES, SUFFIXES, format_of
from core.sources.source_files import (
    CODE_SUFFIXES,
    OUTSIDE,
    SUBMODULE,
    UNREAD,
    Problem,
    skipped_file,
)

# What the first release read. Stored ids depend on this, so a new language is never added to it.
_FIRST_JS_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_FIRST_SUFFIXES = (".py", ".java", ".go", *_FIRST_JS_SUFFIXES)
_REASONS_FOR_ANY_PATH = {skipped_file("", reason).reason for reason in (OUTSIDE, SUBMODULE)}


def _digest(*parts: object) -> str:
    return digest_of(msgspec.json.encode(parts))


_DIGEST_LENGTH = len(_digest())
_SETTINGS = [settings.path for language in LANGUAGES for settings in language.settings]
_KINDS_DIGEST = _digest(SUFFIXES, _SETTINGS, sorted(CODE_SUFFIXES))[:4]


def snapshot_id(
    package: str, files: Mapping[str, str], problems: list[Problem], settings: Mapping[str, str]
) -> str:
    """`files` has each source file's digest."""
    first = {path: digest for path, digest in files.items() if path.endswith(_FIRST_SUFFIXES)}
    folders = {folder: digest_of(text.encode()) for folder, text in folder_listings(first).items()}
    known = [problem for problem in problems if _listed_by_first_release(problem)]
    start = _digest(package, folders | first, known)
    if (first, known) == (files, problems) and not settings:
        return start
    return start + _KINDS_DIGEST + _digest(files, problems, settings)[:12]


def may_be_same_state(stored: str, now: str) -> bool:
    """Whether `now` may be the state `stored`, read by a release that supports more file kinds."""
    is_same_start = stored[:_DIGEST_LENGTH] == now[:_DIGEST_LENGTH]
    return is_same_start and not stored.startswith(_KINDS_DIGEST, _DIGEST_LENGTH)


def _listed_by_first_release(problem: Problem) -> bool:
    if problem.path.endswith(_FIRST_SUFFIXES) or problem.reason in _REASONS_FOR_ANY_PATH:
        return True
    return problem.reason != UNREAD and not format_of(problem.path)
