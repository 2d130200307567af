"""One HTML file that replays the steps. It needs no server, network or library."""

from core.exploration.steps import Step
from core.json_delta import list_delta
from core.mermaid import edge_label
from core.rdfs.model import Vertex
from core.sources.addresses import source_label
from service.exploring.explorer import Explorer
from service.exploring.stored_code import cells_for, code_of
from service.rendering.assets import asset
from service.rendering.cig_layout import (
    REPLAY_PANE,
    Layout,
    Shape,
    lay_out_graph,
    nodes_without_guesses,
    shape_for,
    smallest_shape,
    visible_nodes,
)
from service.rendering.highlighting import highlight
from service.rendering.templates import render
from service.repositories.code_links import github_link

LOCATIONS_SHOWN = 8


def as_html(explorer: Explorer) -> str:
    exploration, line = explorer.exploration, explorer.line
    numbers: dict[Vertex, int] = {}  # of the code that the steps lead to
    steps: list[object] = []  # the lines of each one's HTML, as they differ from the last one's
    before: list[str] = []
    read = explorer.workspace.explorations.steps(exploration.id, line)
    for step, marker in zip(read, line, strict=True):
        lines = render(
            "replay_step",
            exploration=exploration,
            step=step,
            marker=marker,
            picture=_picture_of(step),
            best=_best_of(step),
            edge_label=edge_label,
            number_of=lambda vertex: numbers.setdefault(vertex, len(numbers)),
            locations_shown=LOCATIONS_SHOWN,
        ).split("\n")
        steps.append(list_delta(before, lines))
        before = lines
    codes = {vertex: code_of(explorer, vertex) for vertex in numbers}
    return render(
        "replay",
        exploration=exploration,
        source=source_label(explorer.snapshot.source),
        steps=steps,
        links={vertex: github_link(explorer.snapshot, vertex) for vertex in codes},
        codes={
            v: None if lines is None else highlight(v, lines, cells=cells_for(explorer, v))
            for v, lines in codes.items()
        },
        marked_lines={
            vertex: explorer.cig.marked_lines[id_]
            for id_, vertex in explorer.cig.vertices.items()
            if id_ in explorer.cig.marked_lines
        },
        style="".join(asset(f"styles/{name}.css") for name in ("panels", "code", "replay")),
        script=asset("scripts/replay.js"),
    )


def _best_of(step: Step) -> str | None:
    """The sub-issue of the first location."""
    best = step.ranking.functions or step.ranking.files
    return best[0].chain[0] if best and best[0].chain else None


def _picture_of(step: Step) -> Layout:
    cig, best = step.cig, _best_of(step)

    def shape_of(ids: set[str]) -> Shape | None:
        return shape_for(cig.digraph.subgraph(ids), REPLAY_PANE)

    if any(answer.sub_issue for answer in cig.evidence.answers):
        shown = nodes_without_guesses(cig, best)
    else:
        shown = visible_nodes(cig, step.change.added, best, fits=lambda ids: bool(shape_of(ids)))
    graph = cig.digraph.copy()  # a view would list its nodes in no fixed order
    graph.remove_nodes_from(cig.by_id.keys() - shown)
    return lay_out_graph(graph, shape_of(shown) or smallest_shape(graph))
