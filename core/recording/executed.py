"""What ran, in the repository's own terms, and the words for what could not be matched."""

from collections.abc import Collection, Iterable, Mapping

import msgspec

from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.recording.format import said_of
from core.recording.paths import may_be_own, plain_path, source_files
from core.text import clipped


def remarks(missing: Iterable[str], changed: Iterable[str], gone: Iterable[str] = ()) -> list[str]:
    """Of foreign paths with no file here, files that differ, and functions that are gone."""
    own = {plain_path(path) for path in missing if may_be_own(path)}
    kinds = (
        (
            ["/".join(path.split("/")[-2:]).lstrip("/") for path in own],
            "is not in this repository",
            "files are not in this repository",
        ),
        (set(changed), "differs from the code that ran", "files differ from the code that ran"),
        (set(gone), "ran, but is not in this code", "functions ran, but are not in this code"),
    )
    return [sentence for kind in kinds for sentence in said_of(*kind)]


def nothing_matched(subject: str, paths: Collection[str], rdfs: Rdfs) -> UserError:
    if not paths:
        return UserError(f"{subject} holds no code that ran. Record the run again.")
    files = source_files(rdfs)
    by_name = {file.rpartition("/")[2]: file for file in reversed(files)}

    def namesake(path: str) -> str | None:
        return by_name.get(plain_path(path).rpartition("/")[2])

    theirs = max(paths, key=lambda path: (may_be_own(path), namesake(path) is not None))
    return UserError(
        f"{subject} matches no file of this repository. It has paths such as "
        f"{clipped(theirs, 200)}, and the repository has {namesake(theirs) or files[0]}. "
        "Check that the run was of this project, and of its source files, not of a build."
    )
