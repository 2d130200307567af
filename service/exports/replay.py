"""One HTML file that replays the steps. It needs no server, network or library."""

from collections import Counter

import networkx as nx

from core.cig.graph import ROOT
from core.cig.steps import Step
from core.sources.naming import label
from service.exploring.explorer import Explorer
from service.exploring.kept_code import code_of
from service.rendering.assets import asset
from service.rendering.highlighting import highlighted
from service.rendering.templates import render
from service.repositories.links import github_link

LOCATIONS_SHOWN = 8


def as_html(explorer: Explorer) -> str:
    workspace, exploration, line = explorer.workspace, explorer.exploration, explorer.line
    steps = [workspace.explorations.step(exploration.id, marker.number) for marker in line]
    vertices = [m.vertex for step in steps for x in step.cig.sub_issues for m in x.mappings]
    vertices += [at.vertex for step in steps for at in step.ranking.functions[:LOCATIONS_SHOWN]]
    codes = {vertex: code_of(explorer, vertex) for vertex in dict.fromkeys(vertices)}
    rows = _rows(steps)
    return render(
        "replay",
        exploration=exploration,
        source=label(explorer.snapshot.source),
        steps=list(zip(steps, line, strict=True)),
        rows=rows,
        columns=_columns,
        last_column=max(column for _, column in rows),
        links={vertex: github_link(explorer.snapshot, vertex) for vertex in codes},
        numbers={vertex: number for number, vertex in enumerate(codes)},
        codes={v: None if lines is None else highlighted(v, lines) for v, lines in codes.items()},
        locations_shown=LOCATIONS_SHOWN,
        style="".join(asset(f"styles/{name}.css") for name in ("panels", "code", "replay")),
        script=asset("scripts/replay.js"),
    )


def _columns(step: Step) -> dict[str, int]:
    """Each node's distance from the issue, by its longest path."""
    generations = nx.topological_generations(step.cig.digraph.reverse())
    return {id_: column for column, ids in enumerate(generations) for id_ in ids}


def _rows(steps: list[Step]) -> dict[tuple[str, int], int]:
    """A row for each node in each column that it is ever in, so that nothing jumps."""
    rows, taken = {(ROOT, 0): 0}, Counter[int]()
    for step in steps:
        for id_, column in _columns(step).items():
            if (id_, column) not in rows:
                effects = (edge.effect for edge in step.cig.effects(id_))
                beside = min(rows.get((effect, column - 1), 0) for effect in effects)
                rows[id_, column] = max(taken[column], beside)
                taken[column] = rows[id_, column] + 1
    return rows
