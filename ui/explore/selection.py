"""The one selection that both graphs and all the lists share."""

from dataclasses import dataclass, replace

from core.cig.graph import ROOT, Cig
from core.cig.steps import Draft, Kind, Step


@dataclass(frozen=True)
class Selection:
    centre: str  # the sub-issue, or the lone vertex, whose neighbourhood is drawn
    sub_issue: str | None = None
    vertex: str | None = None
    extra: int = 0  # how many more of the centre's neighbours were asked for
    is_picked: bool = False  # by the person, and so worth scrolling to


def of_sub_issue(cig: Cig, id_: str, vertex: str | None = None) -> Selection:
    if id_ not in cig.by_id:
        return Selection(ROOT, ROOT)
    return Selection(id_, id_, vertex or cig[id_].vertices[0])


def of_location(cig: Cig, vertex: str) -> Selection:
    return Selection(cig.mapped.get(vertex, vertex), cig.mapped.get(vertex), vertex)


def of_neighbour(cig: Cig, vertex: str, before: Selection) -> Selection:
    """The picture stays where it is, so that one neighbour after another can be read."""
    return replace(before, sub_issue=cig.mapped.get(vertex), vertex=vertex)


def on_draft(cig: Cig, draft: Draft) -> Selection:
    """The first code that waits for the person's word."""
    chosen = of_sub_issue(cig, draft.chosen or ROOT)
    proposed = draft.proposal.sub_issues if draft.proposal else ()
    return of_neighbour(cig, proposed[0].vertices[0], chosen) if proposed else chosen


def on_arrival(step: Step) -> Selection:
    """What the step added, seen from the sub-issue that it worked on."""
    cig, change = step.cig, step.change
    best = step.ranking.functions or step.ranking.files
    if change.kind is Kind.ITERATION and best and not cig.queue:
        return of_location(cig, best[0].vertex.id)  # the end: what matters now is the answer
    added = sorted(change.added, key=lambda id_: (id_ not in cig.live, -cig.influence(id_)))
    first = next(iter([*added, *filter(None, [change.subject]), *cig.queue]), ROOT)
    return replace(of_sub_issue(cig, first), centre=change.subject or first)
