"""The one selection that both graphs and all the lists share."""

from dataclasses import dataclass, replace

from core.cig.graph import ROOT, Cig
from core.cig.steps import Step


@dataclass(frozen=True)
class Selection:
    centre: str  # the sub-issue, or the lone vertex, whose neighbourhood is drawn
    sub_issue: str | None = None
    vertex: str | None = None
    shows_all: bool = False  # of the centre's neighbours


def of_sub_issue(cig: Cig, id_: str) -> Selection:
    if id_ not in cig.by_id:
        return Selection(ROOT, ROOT)
    return Selection(id_, id_, cig[id_].vertices[0])


def of_location(cig: Cig, vertex: str) -> Selection:
    return Selection(cig.mapped.get(vertex, vertex), cig.mapped.get(vertex), vertex)


def of_neighbour(cig: Cig, vertex: str, before: Selection) -> Selection:
    """The picture stays where it is, so that one neighbour after another can be read."""
    return replace(before, sub_issue=cig.mapped.get(vertex), vertex=vertex)


def on_arrival(step: Step) -> Selection:
    """What the step added, seen from the sub-issue that it worked on."""
    cig, change = step.cig, step.change
    first = next(iter([*change.added, *filter(None, [change.subject]), *cig.queue]), ROOT)
    return replace(of_sub_issue(cig, first), centre=change.subject or first)
