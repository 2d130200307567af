"""Code that is not read, and the places in it that a report names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from posixpath import basename, splitext
from typing import TYPE_CHECKING

from core.sources.trees import UNREAD, Problem
from core.words import counted

if TYPE_CHECKING:
    from core.rdfs.graph import Catalogue

# A path, and the line after it as tracebacks, compilers and links write one.
_PLACE = re.compile(
    r"""([\w.@+/\\-]+)(?=((?:#L|:|\(|["'`]?,? \(?(?:on )?[Ll]ine )\d| in [\w.]+\(\))?)"""
)
# Someone else's code, which has a `src/lib.rs` of its own.
_INSTALLED = re.compile(r"/\.cargo/|/rustc/|/node_modules/|/usr/include/|/gems/")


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


def files_named(catalogue: "Catalogue", report: str, *, at_line: bool = False) -> dict[str, str]:
    """The files that the report names and the graph lacks, each with why it was not read."""
    reasons = dict.fromkeys(catalogue.unread, UNREAD) | {
        it.path: it.reason.removesuffix("; skipped")
        for it in catalogue.flawed
        if it.path not in catalogue.digests and "." in basename(it.path).lstrip(".")
    }
    by_name = defaultdict(list)
    for path in reasons:
        by_name[basename(path)].append(path)
    places = _PLACE.findall(report) if reasons else []
    named = {}
    for word in dict.fromkeys(word for word, line in places if line or not at_line):
        written = word.rstrip(".").replace("\\", "/").removeprefix("./")
        found = [it for it in by_name.get(basename(written), ()) if _agree(it, written)]
        if found and not _INSTALLED.search(written):
            longest = max(found, key=len)
            is_ambiguous = len(found) > 1 and len(longest) > len(written)
            named[written if is_ambiguous else longest] = reasons[longest]
    return named


def _agree(path: str, written: str) -> bool:
    """Either may be the longer: a bare name, or a path on the reporter's machine."""
    return f"/{path}".endswith(f"/{written}") or written.endswith(f"/{path}")
