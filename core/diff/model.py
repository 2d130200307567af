"""The changes since a last good version, as an exploration keeps them."""

from dataclasses import dataclass, field

import msgspec

from core.rdfs.languages import is_test_path
from core.rdfs.model import bare_name
from core.sources.history import Commit


class CodeChange(msgspec.Struct, frozen=True, omit_defaults=True):
    """The change to one definition. For a class or a file, its members are left out."""

    digest: str  # of the file, as it is now
    diff: list[str]  # unified, with that file's line numbers
    lines: list[int]  # those that are new, or that follow removed ones
    is_new: bool = False
    was: str | None = None  # its id, if it was moved or renamed too
    commits: list[Commit] = []  # the newest first. They are looked up for the likeliest code only.


@dataclass(frozen=True, eq=False)
class Changes:
    good: str
    commit: str | None = None  # the good version's, where there is history
    by_vertex: dict[str, CodeChange] = field(default_factory=dict)
    readers: dict[str, str] = field(default_factory=dict)  # the changed variable, by its reader
    uncompared: list[str] = field(default_factory=list)  # files whose earlier text is not known

    def status_of(self, vertex: str) -> str:
        """Like `describe_change`, but also describes code that is unchanged or was not compared."""
        path = vertex.partition("::")[0]
        if path in self.uncompared:
            return f"could not be compared with {self.good}"
        if is_test_path(path):
            same = f"is test code, so it was not compared with {self.good}"
        else:
            same = f"has not changed since {self.good}, unless in names, comments or layout"
        return self.describe_change(vertex) or same

    def describe_change(self, vertex: str, *, with_commit: bool = True) -> str | None:
        """Such as "changed since 4.1, in 0a1b2c3d (“Round once”)"."""
        if vertex in self.readers:
            return f"reads `{bare_name(self.readers[vertex])}`, which changed since {self.good}"
        if (change := self.by_vertex.get(vertex)) is None:
            return None
        did = f"{'is new' if change.is_new else 'changed'} since {self.good}"
        if not (with_commit and change.commits):
            return did
        where = "last in" if len(change.commits) > 1 else "in"
        return f"{did}, {where} {change.commits[0].words}"
