"""Fits a CIG into its pane: which nodes to show, their size, and their positions.

Labels lose words before their font shrinks. Positions are only needed where there is no Mermaid.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

import networkx as nx

from core.cig.authors import OFFLINE
from core.cig.graph import ROOT, Cig

PaneSizes = tuple[tuple[int, int], ...]
Point = tuple[float, float]

MAX_VISIBLE_NODES = 14

# Each pane's size in a 1440 by 900 window, at full scale and at the smallest legible scale.
APP_PANE = ((700, 360), (815, 420))
PRESENTER_PANE = ((520, 260), (620, 300))
REPLAY_PANE = ((790, 500), (920, 580))

PADDING = 12
LINE_HEIGHT = 16
SIBLING_GAP = 10
ROW_GAP = 24
COLUMN_GAP = 50
MIN_LABEL_WIDTH, MAX_LABEL_WIDTH = 120, 640
MAX_LABEL_LINES = 4
MAX_UPRIGHT_LANES = 4


@dataclass(frozen=True)
class Shape:
    is_upright: bool  # the issue is at the top; otherwise it is at the right
    width: int  # of a label
    lines: int


@dataclass(frozen=True)
class Layout:
    is_upright: bool
    size: Point
    node_size: Point
    lines: int  # of text in a node
    corners: dict[str, Point]
    parents: dict[str, str]  # the effect that each cause is drawn next to
    routes: dict[tuple[str, str], list[Point]]  # from cause to effect


def path_to_issue(cig: Cig, id_: str) -> list[str]:
    """The path from a sub-issue to the issue along the strongest edges, preferring live ones."""
    if cig.experiment_chain[:1] == (id_,):
        return [*cig.experiment_chain, ROOT]
    path = [id_]
    while path[-1] != ROOT:
        path.append(max(cig.effects(path[-1]), key=lambda it: (cig.is_live(it), it.psi)).effect)
    return path


def visible_nodes(
    cig: Cig,
    recent: Sequence[str],
    selected: str | None,
    previous: set[str] | None = None,
    fits: Callable[[set[str]], bool] = lambda _: True,
) -> set[str]:
    """The recent nodes, the answer and the head of the queue, each with its path to the issue.

    The selected node and its causes are added. If they fit, no node is removed, so that the
    picture stays still.
    """

    def add_paths(shown: set[str], ids: Sequence[str], limit: int) -> set[str]:
        for id_ in ids:
            if len(shown) > limit:
                break
            more = shown.union(path_to_issue(cig, id_))
            if more != shown and len(more) <= limit + 1 and fits(more):
                shown = more
        return shown

    def fill(shown: set[str]) -> set[str]:
        answer = [x.id for x in cig.live_sub_issues if x.must_change]
        rest = sorted(cig.by_id, key=lambda it: it not in cig.live)
        return add_paths(
            add_paths(shown, recent, len(cig.by_id)),
            [*answer, *cig.queue[:3], *rest],
            MAX_VISIBLE_NODES,
        )

    everything = {ROOT, *cig.by_id}
    if len(cig.by_id) <= MAX_VISIBLE_NODES and fits(everything):
        return everything
    shown = previous or fill({ROOT})
    if selected is None:
        return shown
    path, causes = path_to_issue(cig, selected), list(cig.digraph.predecessors(selected))
    if (wanted := shown.union(path, causes)) == shown or fits(wanted):
        return wanted
    return fill(add_paths(set(path), causes, len(cig.by_id)))


def nodes_without_guesses(cig: Cig, selected: str | None) -> set[str]:
    """All but the offline reasoner's guesses, which say little beside a chain of wrong calls."""
    stated = (
        x.id
        for x in cig.sub_issues
        if x.text_by != OFFLINE or not cig.persons_roles.keys().isdisjoint(x.vertices)
    )
    return {id_ for it in (*stated, selected or ROOT) for id_ in path_to_issue(cig, it)}


def shape_for(graph: "nx.DiGraph[str]", pane_sizes: PaneSizes) -> Shape | None:
    """The largest labels with which the whole graph fits the pane, or None if it does not fit."""
    depth = max(_levels(graph).values()) + 1
    breadth = len(graph) - len(set(_parents(graph).values()))  # one lane for each leaf
    for is_upright in (True, False) if breadth <= MAX_UPRIGHT_LANES else (False, True):
        for pane_width, pane_height in pane_sizes:
            if is_upright:
                width = _label_size(pane_width, breadth, SIBLING_GAP)
                height = _label_size(pane_height, depth, ROW_GAP)
            else:
                width = _label_size(pane_width, depth, COLUMN_GAP)
                height = _label_size(pane_height, breadth, SIBLING_GAP)
            if width >= MIN_LABEL_WIDTH and height >= LINE_HEIGHT:
                width = min(width, MAX_LABEL_WIDTH)
                max_lines = MAX_LABEL_LINES - 1 if width > 300 else MAX_LABEL_LINES
                return Shape(is_upright, width, min(height // LINE_HEIGHT, max_lines))
    return None


def smallest_shape(graph: "nx.DiGraph[str]") -> Shape:
    """The shape for a graph that does not fit, and has to be scrolled."""
    is_chain = all(degree <= 1 for _, degree in graph.in_degree)
    return Shape(True, MAX_LABEL_WIDTH, 1) if is_chain else Shape(False, 160, 1)


def lay_out_graph(graph: "nx.DiGraph[str]", shape: Shape) -> Layout:
    """The nodes lie in lanes, so that a long edge can run between two and cross no node."""
    levels, lanes = _levels(graph), _lanes(graph)
    width, height = shape.width + PADDING, shape.lines * LINE_HEIGHT + PADDING
    length, thickness = (height, width) if shape.is_upright else (width, height)
    gap = ROW_GAP if shape.is_upright else COLUMN_GAP
    lane_width = thickness + SIBLING_GAP
    depth = (max(levels.values()) + 1) * (length + gap) - gap
    breadth = (max(lanes.values()) + 1) * lane_width

    def point(from_issue: float, across: float) -> Point:
        return (across, from_issue) if shape.is_upright else (depth - from_issue, across)

    def front(id_: str) -> int:
        return levels[id_] * (length + gap)

    def route(cause: str, effect: str) -> list[Point]:
        start, end = (lanes[it] * lane_width + thickness / 2 for it in (cause, effect))
        bend = front(effect) + length + 0.35 * gap
        path = [(front(cause), start), (bend, start)]
        if levels[cause] > levels[effect] + 1:
            start += thickness / 2 - 8
            turn, channel = front(cause) - 0.3 * gap, start + 8 + SIBLING_GAP / 2
            path = [(front(cause), start), (turn, start), (turn, channel), (bend, channel)]
        return [point(*it) for it in (*path, (bend, end), (front(effect) + length, end))]

    return Layout(
        shape.is_upright,
        (breadth, depth) if shape.is_upright else (depth, breadth),
        (width, height),
        shape.lines,
        {
            it: point(front(it) + (0 if shape.is_upright else length), lanes[it] * lane_width)
            for it in graph
        },
        _parents(graph),
        {(cause, effect): route(cause, effect) for cause, effect in graph.edges},
    )


def _levels(graph: "nx.DiGraph[str]") -> dict[str, int]:
    """Each node's distance from the issue, by its longest path."""

    @cache
    def level(id_: str) -> int:
        return 1 + max(map(level, graph[id_]), default=-1)

    return {id_: level(id_) for id_ in graph}


def _parents(graph: "nx.DiGraph[str]") -> dict[str, str]:
    """For each cause, the effect that it is drawn next to."""
    levels = _levels(graph)
    return {id_: max(graph[id_], key=levels.__getitem__) for id_ in graph if graph[id_]}


def _label_size(space: int, count: int, gap: int) -> int:
    return (space + gap) // count - gap - PADDING


def _lanes(graph: "nx.DiGraph[str]") -> dict[str, int]:
    effects, free = _parents(graph), count()
    lanes: dict[str, int] = {}

    def place(id_: str) -> int:
        taken = [place(cause) for cause, effect in effects.items() if effect == id_]
        lanes[id_] = taken[(len(taken) - 1) // 2] if taken else next(free)
        return lanes[id_]

    place(next(id_ for id_ in graph if id_ not in effects))
    return lanes
