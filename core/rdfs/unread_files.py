"""Finds the files that a report mentions but that were not indexed."""

import re
from collections import defaultdict
from posixpath import basename

from core.rdfs.graph import Catalogue
from core.sources.source_files import UNREAD

_PATH = re.compile(r"[\w.@+/\\-]+")
# Paths in third-party code, whose `src/lib.rs` must not be mistaken for the project's.
_THIRD_PARTY = re.compile(r"/\.cargo/|/rustc/|/node_modules/|/usr/include/|/gems/")


def unread_files_in_report(catalogue: Catalogue, report: str) -> dict[str, str]:
    """The files that the report names and the graph lacks, each with why it was not read."""
    reasons = dict.fromkeys(catalogue.unread, UNREAD) | {
        it.path: it.reason.removesuffix("; skipped")
        for it in catalogue.flawed
        if it.path not in catalogue.digests and "." in basename(it.path).lstrip(".")
    }
    by_name = defaultdict(list)
    for path in reasons:
        by_name[basename(path)].append(path)
    named = {}
    for word in dict.fromkeys(_PATH.findall(report) if reasons else ()):
        written = word.rstrip(".").replace("\\", "/").removeprefix("./")
        found = [it for it in by_name.get(basename(written), ()) if _is_same_file(it, written)]
        if found and not _THIRD_PARTY.search(written):
            longest = max(found, key=len)
            is_ambiguous = len(found) > 1 and len(longest) > len(written)
            named[written if is_ambiguous else longest] = reasons[longest]
    return named


def ends_in_unread_file(catalogue: Catalogue, trace: list[str]) -> bool:
    """By the innermost of the trace's paths that is in the repository."""
    unread = unread_files_in_report(catalogue, "\n".join(trace))
    for path in dict.fromkeys(trace) if unread else ():
        if not _THIRD_PARTY.search(path):
            written = path.removeprefix("./")
            if any(_is_same_file(it, written) for it in unread):
                return True
            if any(_is_same_file(it, written) for it in catalogue.digests):
                return False
    return False


def _is_same_file(path: str, written: str) -> bool:
    """The report may give less than the path (a bare name) or more (an absolute path)."""
    return f"/{path}".endswith(f"/{written}") or written.endswith(f"/{path}")
