"""Says what of a repository is not in its graph, and whether a report points at any of it."""

import re
from collections import defaultdict
from posixpath import basename
from typing import TYPE_CHECKING

from core.rdfs.graph import Catalogue
from core.sources.trees import UNREAD
from core.words import counted, listed

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

MOST_NAMED = 3

_PATH = re.compile(r"[\w.@+/\\-]+")
# Someone else's code, which has a `src/lib.rs` of its own.
_INSTALLED = re.compile(r"/\.cargo/|/rustc/|/node_modules/|/usr/include/|/gems/")


def in_brief(catalogue: Catalogue) -> str:
    """Such as `312 .rs files were not read (and 2 others)`. Empty if all was read."""
    if not catalogue.unread:
        count = len(catalogue.flawed)
        return f"{counted(count, 'file')} not fully read" if count else ""
    commonest = catalogue.unread_kinds[0]
    others = sum(not it.endswith(commonest.path[1:]) for it in catalogue.unread)
    others += len(catalogue.flawed)
    return commonest.reason + f" (and {counted(others, 'other')})" * bool(others)


def unread_warning(explorer: "Explorer") -> str | None:
    """A plain sentence, if the report points at files that were not read."""
    rdfs = explorer.workspace.repositories.indexed(explorer.snapshot.id)
    return (pointed_at(rdfs.catalogue, explorer.exploration.issue) or None) if rdfs else None


def pointed_at(catalogue: Catalogue, issue: str) -> str:
    """A sentence on the files that the report names and the graph lacks, if there are any."""
    reasons = dict.fromkeys(catalogue.unread, UNREAD) | {
        it.path: it.reason.removesuffix("; skipped")
        for it in catalogue.flawed
        if it.path not in catalogue.digests and "." in basename(it.path).lstrip(".")
    }
    by_name = defaultdict(list)
    for path in reasons:
        by_name[basename(path)].append(path)
    named = {}
    for word in dict.fromkeys(_PATH.findall(issue)) if reasons else ():
        written = word.rstrip(".").replace("\\", "/").removeprefix("./")
        found = [it for it in by_name.get(basename(written), ()) if _agree(it, written)]
        if found and not _INSTALLED.search(written):
            longest = max(found, key=len)
            is_ambiguous = len(found) > 1 and len(longest) > len(written)
            named[written if is_ambiguous else longest] = reasons[longest]
    if not named:
        return ""
    files = [path if why == UNREAD else f"{path} ({why})" for path, why in named.items()]
    more = [f"{len(files) - MOST_NAMED:,} more"] * (len(files) > MOST_NAMED)
    return (
        f"The report points at {listed([*files[:MOST_NAMED], *more])}, which "
        f"{'was' if len(files) == 1 else 'were'} not read. A fault there cannot be found."
    )


def _agree(path: str, written: str) -> bool:
    """Either may be the longer: a bare name, or a path on the reporter's machine."""
    return f"/{path}".endswith(f"/{written}") or written.endswith(f"/{path}")
