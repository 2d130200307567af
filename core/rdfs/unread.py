"""Code in languages that are not read."""

from collections import Counter
from collections.abc import Iterable
from posixpath import splitext

from core.sources.trees import Problem
from core.words import counted


def by_kind(paths: Iterable[str]) -> list[Problem]:
    """One for each suffix, the commonest first, with a pattern such as `*.rs` for its path."""
    counts = Counter(splitext(path)[1] for path in paths)
    return [
        Problem(
            f"*{suffix}",
            f"{counted(count, f'{suffix} file')} {'was' if count == 1 else 'were'} not read",
        )
        for suffix, count in sorted(counts.items(), key=lambda it: (-it[1], it[0]))
    ]
