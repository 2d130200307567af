"""Sizes the nodes of a CIG to its room. They lose words before their letters shrink."""

from dataclasses import dataclass

import networkx as nx

# The pane of a 1440 by 900 window, and what it holds at the smallest legible scale.
ROOMS = ((700, 366), (815, 425))
PADDING = 12
LINE = 16
BETWEEN_SIBLINGS = 10
BETWEEN_ROWS = 24
BETWEEN_COLUMNS = 46
NARROWEST, WIDEST = 120, 640
MOST_LINES = 4
FEW_ABREAST = 4


@dataclass(frozen=True)
class Shape:
    is_upright: bool  # the issue is at the top, and else at the right
    width: int  # of a label
    lines: int


def shape_for(graph: "nx.DiGraph[str]") -> Shape | None:
    """None if it cannot be read whole. Edges run from cause to effect."""
    generations = list(nx.topological_generations(graph.reverse()))
    depth = len(generations)
    level = {id_: at for at, ids in enumerate(generations) for id_ in ids}
    # Each cause is drawn beside its nearest effect, so every node that has none takes a lane.
    hung_on = {max(graph[id_], key=level.__getitem__) for id_ in graph if graph[id_]}
    breadth = len(graph) - len(hung_on)
    for is_upright in (True, False) if breadth <= FEW_ABREAST else (False, True):
        for across, down in ROOMS:
            if is_upright:
                width = _share(across, breadth, BETWEEN_SIBLINGS)
                height = _share(down, depth, BETWEEN_ROWS)
            else:
                width = _share(across, depth, BETWEEN_COLUMNS)
                height = _share(down, breadth, BETWEEN_SIBLINGS)
            if width >= NARROWEST and height >= LINE:
                width = min(width, WIDEST)
                return Shape(is_upright, width, min(height // LINE, MOST_LINES - (width > 300)))
    return None


def smallest_shape(graph: "nx.DiGraph[str]") -> Shape:
    """For one that has to be scrolled."""
    is_chain = all(degree <= 1 for _, degree in graph.in_degree)
    return Shape(True, WIDEST, 1) if is_chain else Shape(False, 160, 1)


def _share(room: int, count: int, gap: int) -> int:
    return (room + gap) // count - gap - PADDING
