"""Sizes the nodes of a CIG to its room. They lose words before their letters shrink."""

from dataclasses import dataclass
from functools import cache

import networkx as nx

Rooms = tuple[tuple[int, int], ...]

# The pane of a 1440 by 900 window, and what it holds at the smallest legible scale.
IN_THE_APP = ((700, 360), (815, 420))
PROJECTED = ((520, 260), (620, 300))
IN_A_REPLAY = ((790, 500), (920, 580))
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


def levels_of(graph: "nx.DiGraph[str]") -> dict[str, int]:
    """Each node's distance from the issue, by its longest path."""

    @cache
    def level(id_: str) -> int:
        return 1 + max(map(level, graph[id_]), default=-1)

    return {id_: level(id_) for id_ in graph}


def hung_on(graph: "nx.DiGraph[str]") -> dict[str, str]:
    """For each cause, the effect that it is drawn next to."""
    levels = levels_of(graph)
    return {id_: max(graph[id_], key=levels.__getitem__) for id_ in graph if graph[id_]}


def shape_for(graph: "nx.DiGraph[str]", rooms: Rooms) -> Shape | None:
    """None if it cannot be read whole. Edges run from cause to effect."""
    depth = max(levels_of(graph).values()) + 1
    breadth = len(graph) - len(set(hung_on(graph).values()))  # a lane for each that has no cause
    for is_upright in (True, False) if breadth <= FEW_ABREAST else (False, True):
        for across, down in rooms:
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
