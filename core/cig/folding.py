"""Chooses the part of a large CIG that is worth drawing."""

from collections.abc import Sequence

from core.cig.graph import ROOT, Cig

AT_REST = 14


def unfolded(
    cig: Cig, recent: Sequence[str], selected: str | None, kept: set[str] | None = None
) -> set[str]:
    """What just happened, the answer and the head of the queue, each with its way to the issue.

    The selection adds itself and its causes, and takes nothing away, so the picture stays still.
    """
    shown = {ROOT, *(kept or ())}

    def way_from(id_: str) -> list[str]:
        way = [id_]
        while way[-1] not in shown:
            strongest = max(cig.effects(way[-1]), key=lambda edge: (cig.is_live(edge), edge.psi))
            way.append(strongest.effect)
        return way

    answer = [x.id for x in cig.live_sub_issues if x.must_change]
    for id_ in recent:
        shown.update(way_from(id_))
    for id_ in (*answer, *cig.queue[:3], *sorted(cig.by_id, key=lambda it: it not in cig.live)):
        if len(shown.union(way := way_from(id_))) <= AT_REST + 1:
            shown.update(way)
    if selected is not None:
        shown.update(way_from(selected), cig.digraph.predecessors(selected))
    return shown
