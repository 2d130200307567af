"""An issue, and the repository that it is explored in."""

from dataclasses import dataclass, field
from datetime import datetime

from core.cig.steps import Snapshot
from core.retrieval.report import title_of
from core.words import clipped

LONGEST_TITLE = 200


@dataclass(frozen=True)
class Exploration:
    id: str
    title: str
    issue: str
    snapshot: Snapshot  # the one that it started on
    created_at: datetime
    # The real fix, if the person attached it, and what it changes by level. No reasoner gets these.
    patch: str = ""
    true_locations: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def matches(self, query: str) -> bool:
        text = " ".join([self.id, self.title, self.issue, self.snapshot.source]).casefold()
        return all(word in text for word in query.casefold().split())


def title_for(issue: str) -> str:
    return clipped(title_of(issue), LONGEST_TITLE)
