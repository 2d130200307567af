"""Chooses the part of a large CIG that is worth drawing."""

from collections.abc import Callable, Sequence

from core.cig.authors import OFFLINE
from core.cig.graph import ROOT, Cig

AT_REST = 14


def way_to_issue(cig: Cig, id_: str) -> list[str]:
    """From that sub-issue along the strongest edges, the live ones first."""
    way = [id_]
    while way[-1] != ROOT:
        way.append(max(cig.effects(way[-1]), key=lambda it: (cig.is_live(it), it.psi)).effect)
    return way


def unfolded(
    cig: Cig,
    recent: Sequence[str],
    selected: str | None,
    kept: set[str] | None = None,
    fits: Callable[[set[str]], bool] = lambda _: True,
) -> set[str]:
    """What just happened, the answer and the head of the queue, each with its way to the issue.

    The selection adds itself and its causes. If they fit it takes nothing away, so that the
    picture stays still.
    """

    def grown(shown: set[str], ids: Sequence[str], most: int) -> set[str]:
        for id_ in ids:
            if len(shown) > most:
                break
            more = shown.union(way_to_issue(cig, id_))
            if more != shown and len(more) <= most + 1 and fits(more):
                shown = more
        return shown

    def filled(shown: set[str]) -> set[str]:
        answer = [x.id for x in cig.live_sub_issues if x.must_change]
        rest = sorted(cig.by_id, key=lambda it: it not in cig.live)
        return grown(
            grown(shown, recent, len(cig.by_id)), [*answer, *cig.queue[:3], *rest], AT_REST
        )

    everything = {ROOT, *cig.by_id}
    if len(cig.by_id) <= AT_REST and fits(everything):
        return everything
    shown = kept or filled({ROOT})
    if selected is None:
        return shown
    way, causes = way_to_issue(cig, selected), list(cig.digraph.predecessors(selected))
    if (wanted := shown.union(way, causes)) == shown or fits(wanted):
        return wanted
    return filled(grown(set(way), causes, len(cig.by_id)))


def known(cig: Cig, selected: str | None) -> set[str]:
    """All but the offline reasoner's guesses, which say little beside a chain of wrong calls."""
    told = (
        x.id
        for x in cig.sub_issues
        if x.text_by != OFFLINE or not cig.persons_roles.keys().isdisjoint(x.vertices)
    )
    return {id_ for it in (*told, selected or ROOT) for id_ in way_to_issue(cig, it)}
