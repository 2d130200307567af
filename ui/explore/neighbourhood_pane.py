"""The Code around pane: the selection's neighbours in the code graph, or the recorded calls."""

from dataclasses import replace

from core.cig.graph import ROOT
from ui.code_graph import NEIGHBOUR_PAGE_SIZE, GraphView, show_graph
from ui.explore import call_lists
from ui.explore.tab import Tab

INITIAL_NEIGHBOURS = 8


def show(tab: Tab) -> None:
    session = tab.explorer.debug_session
    if session and call_lists.is_shown():
        call_lists.show(tab, session)
        return
    selected, around = tab.selection, tab.surroundings
    # The most promising neighbours, and any that the CIG or the selection is about.
    most, wanted = (
        INITIAL_NEIGHBOURS + selected.extra_neighbours,
        {*tab.cig.mapped, selected.vertex},
    )
    shown = [
        neighbour
        for at, neighbour in enumerate(around.neighbours)
        if at < most or neighbour.vertex.id in wanted
    ]
    hidden = len(around.neighbours) - len(shown)
    if selected.centre == ROOT:
        title = "Code of the symptoms"
    else:
        is_unmapped = around.centre and selected.centre not in tab.cig.by_id
        name = around.centre[0].name if is_unmapped else selected.centre
        title = f"Code around {name}"

    def pick(picked: dict[str, str]) -> None:
        call_lists.switch_pane(picked)
        if "all" in picked:
            tab.select(
                replace(
                    selected,
                    extra_neighbours=selected.extra_neighbours + NEIGHBOUR_PAGE_SIZE
                    if hidden
                    else 0,
                )
            )
        else:
            tab.handle_pick(picked)

    view = GraphView(
        key=f"{tab.explorer.exploration.id} {selected.centre} {selected.extra_neighbours}",
        title=title,
        centre=around.centre,
        neighbours=shown,
        statuses=around.standings,
        selected=selected.vertex,
        more=f"{hidden:,} more" if hidden else "Fewer" if selected.extra_neighbours else "",
        badges=tab.cig.mapped,
        truth=tab.truth,
        has_calls=session is not None,
        is_large=tab.is_presenting,
    )
    show_graph(view, pick)
