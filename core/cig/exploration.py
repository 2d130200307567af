"""An issue, and the repository that it is explored in."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from textwrap import dedent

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
    review: bool = False  # proposals wait for the person


def title_for(issue: str) -> str:
    """A report that opens with a Python traceback goes by its error."""
    title = title_of(re.sub(r"\A\s*(```|~~~)\w*\n", "", issue))
    if title.startswith("Traceback (most recent call last)"):
        errors = re.findall(
            r"^Traceback .*\n(?:[ \t].*\n|\n)+([A-Za-z_].*)", dedent(issue), re.MULTILINE
        )
        title = errors[-1] if errors else title
    return clipped(title, LONGEST_TITLE)
