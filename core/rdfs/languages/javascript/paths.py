"""Paths from the repository's root, whose own folder is the empty one, and patterns of them."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import TypeVar

T = TypeVar("T")


def join_paths(folder: str, *paths: str) -> str:
    """A normalized path from the repository's root. The root itself is ""."""
    path = posixpath.normpath(posixpath.join(folder, *paths).replace("\\", "/"))
    return "" if path == "." else path


def folders_above(path: str) -> Iterator[str]:
    """Nearest first."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def relative_to(folder: str, path: str) -> str | None:
    """The rest of `path`, if it lies in `folder`."""
    if not folder:
        return path
    return path[len(folder) + 1 :] if f"{path}/".startswith(f"{folder}/") else None


def best_match(patterns: Mapping[str, T], name: str) -> tuple[T, str] | None:
    """The entry for `name`, and what its `*` stands for. The longest prefix wins."""
    if name in patterns:
        return patterns[name], ""
    fits = []
    for pattern in patterns:
        start, star, end = pattern.partition("*")
        if star and name.startswith(start) and name[len(start) :].endswith(end):
            fits.append((len(start), len(end), pattern))
    if not fits:
        return None
    before, after, pattern = max(fits)
    return patterns[pattern], name[before : len(name) - after]
