"""The code around the selection."""

from dataclasses import replace

from core.cig.graph import ROOT
from ui.code_graph import MORE_AT_A_TIME, Picture, draw
from ui.explore.desk import Desk

NEIGHBOURS_AT_REST = 11


def show(desk: Desk) -> None:
    selected, around = desk.selection, desk.surroundings
    # The most promising neighbours, and any that the CIG or the selection is about.
    shown = [
        neighbour
        for at, neighbour in enumerate(around.neighbours)
        if at < NEIGHBOURS_AT_REST + selected.extra
        or neighbour.vertex.id in desk.cig.mapped
        or neighbour.vertex.id == selected.vertex
    ]
    hidden = len(around.neighbours) - len(shown)
    if selected.centre == ROOT:
        title = "Code of the symptoms"
    else:
        name = selected.centre if selected.centre in desk.cig.by_id else around.centre[0].name
        title = f"Code around {name}"

    def pick(picked: dict[str, str]) -> None:
        if "all" in picked:
            desk.select(replace(selected, extra=selected.extra + MORE_AT_A_TIME if hidden else 0))
        else:
            desk.pick(picked)

    picture = Picture(
        key=f"{desk.explorer.exploration.id} {selected.centre} {selected.extra}",
        title=title,
        centre=around.centre,
        neighbours=shown,
        standings=around.standings,
        selected=selected.vertex,
        more=f"{hidden:,} more" if hidden else "Fewer" if selected.extra else "",
        badges=desk.cig.mapped,
        truth=desk.truth,
        is_large=desk.is_presenting,
    )
    draw(picture, pick)
