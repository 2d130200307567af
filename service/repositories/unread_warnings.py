"""Says what of a repository is not in its graph, and whether a report points at any of it."""

from core.exploration.steps import Snapshot
from core.rdfs.graph import Catalogue
from core.rdfs.unread_files import unread_files_in_report
from core.sources.source_files import UNREAD
from core.text import counted, listed
from service.repositories.snapshots import Repositories

_MOST_NAMED = 3


def summarise_unread(catalogue: Catalogue) -> str:
    """Such as `312 .rs files were not read (and 2 others)`. Empty if all was read."""
    if not catalogue.unread:
        count = len(catalogue.flawed)
        return f"{counted(count, 'file')} not fully read" if count else ""
    commonest = catalogue.unread_kinds[0]
    others = sum(not it.endswith(commonest.path[1:]) for it in catalogue.unread)
    others += len(catalogue.flawed)
    return f"{commonest.reason} (and {counted(others, 'other')})" if others else commonest.reason


def unread_warning(repositories: Repositories, snapshot: Snapshot, issue: str) -> str | None:
    """A plain sentence, if the report points at files that were not read."""
    rdfs = repositories.indexed(snapshot.id)
    return (describe_unread_in_report(rdfs.catalogue, issue) or None) if rdfs else None


def describe_unread_in_report(catalogue: Catalogue, issue: str) -> str:
    """A sentence on the files that the report names and the graph lacks, if there are any."""
    named = unread_files_in_report(catalogue, issue)
    if not named:
        return ""
    files = [path if why == UNREAD else f"{path} ({why})" for path, why in named.items()]
    more = [f"{len(files) - _MOST_NAMED:,} more"] if len(files) > _MOST_NAMED else []
    return (
        f"The report points at {listed([*files[:_MOST_NAMED], *more])}, which "
        f"{'was' if len(files) == 1 else 'were'} not read. A fault there cannot be found."
    )
