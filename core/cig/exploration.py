"""An issue, and the repository that it is explored in."""

from dataclasses import dataclass
from datetime import datetime

from core.cig.steps import Snapshot


@dataclass(frozen=True)
class Exploration:
    id: str
    title: str
    issue: str
    snapshot: Snapshot  # the one that it started on
    created_at: datetime

    def matches(self, query: str) -> bool:
        text = " ".join([self.id, self.title, self.issue, self.snapshot.source]).casefold()
        return all(word in text for word in query.casefold().split())
