"""Places a CIG's nodes and edges, for a page that has no Mermaid."""

from dataclasses import dataclass
from itertools import count

import networkx as nx

from service.rendering import shapes
from service.rendering.shapes import Shape, hung_on, levels_of

Point = tuple[float, float]


@dataclass(frozen=True)
class Placed:
    is_upright: bool
    size: Point
    node_size: Point
    lines: int  # of text in a node
    corners: dict[str, Point]
    hung_on: dict[str, str]  # the effect that each cause is drawn next to
    routes: dict[tuple[str, str], list[Point]]  # from cause to effect


def placed(graph: "nx.DiGraph[str]", shape: Shape) -> Placed:
    """The nodes lie in lanes, so that a long edge can run between two and cross no node."""
    levels, lanes = levels_of(graph), _lanes(graph)
    width, height = shape.width + shapes.PADDING, shape.lines * shapes.LINE + shapes.PADDING
    length, girth = (height, width) if shape.is_upright else (width, height)
    gap = shapes.BETWEEN_ROWS if shape.is_upright else shapes.BETWEEN_COLUMNS
    beside = girth + shapes.BETWEEN_SIBLINGS
    depth = (max(levels.values()) + 1) * (length + gap) - gap
    breadth = (max(lanes.values()) + 1) * beside

    def point(from_issue: float, across: float) -> Point:
        return (across, from_issue) if shape.is_upright else (depth - from_issue, across)

    def front(id_: str) -> int:
        return levels[id_] * (length + gap)

    def route(cause: str, effect: str) -> list[Point]:
        start, end = (lanes[it] * beside + girth / 2 for it in (cause, effect))
        bend = front(effect) + length + 0.35 * gap
        way = [(front(cause), start), (bend, start)]
        if levels[cause] > levels[effect] + 1:
            start += girth / 2 - 8
            turn, alley = front(cause) - 0.3 * gap, start + 8 + shapes.BETWEEN_SIBLINGS / 2
            way = [(front(cause), start), (turn, start), (turn, alley), (bend, alley)]
        return [point(*it) for it in (*way, (bend, end), (front(effect) + length, end))]

    return Placed(
        shape.is_upright,
        (breadth, depth) if shape.is_upright else (depth, breadth),
        (width, height),
        shape.lines,
        {
            it: point(front(it) + length * (not shape.is_upright), lanes[it] * beside)
            for it in graph
        },
        hung_on(graph),
        {(cause, effect): route(cause, effect) for cause, effect in graph.edges},
    )


def _lanes(graph: "nx.DiGraph[str]") -> dict[str, int]:
    effects, free = hung_on(graph), count()
    lanes: dict[str, int] = {}

    def place(id_: str) -> int:
        taken = [place(cause) for cause, effect in effects.items() if effect == id_]
        lanes[id_] = taken[(len(taken) - 1) // 2] if taken else next(free)
        return lanes[id_]

    place(next(id_ for id_ in graph if id_ not in effects))
    return lanes
