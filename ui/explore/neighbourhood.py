"""The code around the selection."""

from dataclasses import replace

from core.cig.graph import ROOT
from ui.code_graph import MORE_AT_A_TIME, Picture, draw
from ui.explore.tab import Tab

NEIGHBOURS_AT_REST = 11


def show(tab: Tab) -> None:
    selected, around = tab.selection, tab.surroundings
    # The most promising neighbours, and any that the CIG or the selection is about.
    shown = [
        neighbour
        for at, neighbour in enumerate(around.neighbours)
        if at < NEIGHBOURS_AT_REST + selected.extra
        or neighbour.vertex.id in tab.cig.mapped
        or neighbour.vertex.id == selected.vertex
    ]
    hidden = len(around.neighbours) - len(shown)
    if selected.centre == ROOT:
        title = "Code of the symptoms"
    else:
        name = selected.centre if selected.centre in tab.cig.by_id else around.centre[0].name
        title = f"Code around {name}"

    def pick(picked: dict[str, str]) -> None:
        if "all" in picked:
            tab.select(replace(selected, extra=selected.extra + MORE_AT_A_TIME if hidden else 0))
        else:
            tab.pick(picked)

    picture = Picture(
        key=f"{tab.explorer.exploration.id} {selected.centre} {selected.extra}",
        title=title,
        centre=around.centre,
        neighbours=shown,
        standings=around.standings,
        selected=selected.vertex,
        more=f"{hidden:,} more" if hidden else "Fewer" if selected.extra else "",
        badges=tab.cig.mapped,
        truth=tab.truth,
        is_large=tab.is_presenting,
    )
    draw(picture, pick)
