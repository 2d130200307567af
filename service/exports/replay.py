"""One HTML file that replays the steps. It needs no server, network or library."""

from core.cig.folding import known, unfolded
from core.cig.steps import Step
from core.sources.naming import label
from service.exploring.explorer import Explorer
from service.exploring.kept_code import code_of
from service.rendering.assets import asset
from service.rendering.highlighting import highlighted
from service.rendering.placing import Placed, placed
from service.rendering.shapes import IN_A_REPLAY, Shape, shape_for, smallest_shape
from service.rendering.templates import render
from service.repositories.links import github_link

LOCATIONS_SHOWN = 8


def as_html(explorer: Explorer) -> str:
    workspace, exploration, line = explorer.workspace, explorer.exploration, explorer.line
    steps = [workspace.explorations.step(exploration.id, marker.number) for marker in line]
    vertices = [m.vertex for step in steps for x in step.cig.sub_issues for m in x.mappings]
    vertices += [at.vertex for step in steps for at in step.ranking.functions[:LOCATIONS_SHOWN]]
    codes = {vertex: code_of(explorer, vertex) for vertex in dict.fromkeys(vertices)}
    return render(
        "replay",
        exploration=exploration,
        source=label(explorer.snapshot.source),
        steps=list(zip(steps, line, strict=True)),
        picture_of=_picture_of,
        best_of=_best_of,
        links={vertex: github_link(explorer.snapshot, vertex) for vertex in codes},
        numbers={vertex: number for number, vertex in enumerate(codes)},
        codes={v: None if lines is None else highlighted(v, lines) for v, lines in codes.items()},
        locations_shown=LOCATIONS_SHOWN,
        style="".join(asset(f"styles/{name}.css") for name in ("panels", "code", "replay")),
        script=asset("scripts/replay.js"),
    )


def _best_of(step: Step) -> str | None:
    """The sub-issue of the first location."""
    best = step.ranking.functions or step.ranking.files
    return best[0].chain[0] if best and best[0].chain else None


def _picture_of(step: Step) -> Placed:
    cig, best = step.cig, _best_of(step)

    def shape_of(ids: set[str]) -> Shape | None:
        return shape_for(cig.digraph.subgraph(ids), IN_A_REPLAY)

    if any(answer.sub_issue for answer in cig.evidence.answers):
        shown = known(cig, best)
    else:
        shown = unfolded(cig, step.change.added, best, fits=lambda ids: bool(shape_of(ids)))
    graph = cig.digraph.copy()  # a view would list its nodes in no fixed order
    graph.remove_nodes_from(cig.by_id.keys() - shown)
    return placed(graph, shape_of(shown) or smallest_shape(graph))
