"""Chooses the part of a large CIG that is worth drawing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

import networkx as nx

from core.cig.authors import OFFLINE
from core.cig.graph import ROOT, Cig

MAX_VISIBLE_NODES = 14
PaneSizes = tuple[tuple[int, int], ...]
# The pane of a 1440 by 900 window, and what it holds at the smallest legible scale.
APP_PANE = ((700, 360), (815, 420))
PRESENTER_PANE = ((520, 260), (620, 300))
REPLAY_PANE = ((790, 500), (920, 580))
PADDING = 12
LINE_HEIGHT = 16
SIBLING_GAP = 10
ROW_GAP = 24
COLUMN_GAP = 46
MIN_LABEL_WIDTH, MAX_LABEL_WIDTH = 120, 640
MAX_LABEL_LINES = 4
MAX_UPRIGHT_LANES = 4
Point = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    is_upright: bool  # the issue is at the top, and else at the right
    width: int  # of a label
    lines: int


@dataclass(frozen=True)
class Layout:
    is_upright: bool
    size: Point
    node_size: Point
    lines: int  # of text in a node
    corners: dict[str, Point]
    hung_on: dict[str, str]  # the effect that each cause is drawn next to
    routes: dict[tuple[str, str], list[Point]]  # from cause to effect


def path_to_issue(cig: Cig, id_: str) -> list[str]:
    """From that sub-issue along the strongest edges, the live ones first."""
    way = [id_]
    while way[-1] != ROOT:
        way.append(max(cig.effects(way[-1]), key=lambda it: (cig.is_live(it), it.psi)).effect)
    return way


def visible_nodes(
    cig: Cig,
    recent: Sequence[str],
    selected: str | None,
    kept: set[str] | None = None,
    fits: Callable[[set[str]], bool] = lambda _: True,
) -> set[str]:
    """What just happened, the answer and the head of the queue, each with its way to the issue.

    The selection adds itself and its causes. If they fit it takes nothing away, so that the
    picture stays still.
    """

    def grown(shown: set[str], ids: Sequence[str], most: int) -> set[str]:
        for id_ in ids:
            if len(shown) > most:
                break
            more = shown.union(path_to_issue(cig, id_))
            if more != shown and len(more) <= most + 1 and fits(more):
                shown = more
        return shown

    def filled(shown: set[str]) -> set[str]:
        answer = [x.id for x in cig.live_sub_issues if x.must_change]
        rest = sorted(cig.by_id, key=lambda it: it not in cig.live)
        return grown(
            grown(shown, recent, len(cig.by_id)),
            [*answer, *cig.queue[:3], *rest],
            MAX_VISIBLE_NODES,
        )

    everything = {ROOT, *cig.by_id}
    if len(cig.by_id) <= MAX_VISIBLE_NODES and fits(everything):
        return everything
    shown = kept or filled({ROOT})
    if selected is None:
        return shown
    way, causes = path_to_issue(cig, selected), list(cig.digraph.predecessors(selected))
    if (wanted := shown.union(way, causes)) == shown or fits(wanted):
        return wanted
    return filled(grown(set(way), causes, len(cig.by_id)))


def nodes_without_guesses(cig: Cig, selected: str | None) -> set[str]:
    """All but the offline reasoner's guesses, which say little beside a chain of wrong calls."""
    told = (
        x.id
        for x in cig.sub_issues
        if x.text_by != OFFLINE or not cig.persons_roles.keys().isdisjoint(x.vertices)
    )
    return {id_ for it in (*told, selected or ROOT) for id_ in path_to_issue(cig, it)}


def shape_for(graph: "nx.DiGraph[str]", rooms: PaneSizes) -> Shape | None:
    """None if it cannot be read whole. Edges run from cause to effect."""
    depth = max(_levels(graph).values()) + 1
    breadth = len(graph) - len(set(_parents(graph).values()))  # a lane for each that has no cause
    for is_upright in (True, False) if breadth <= MAX_UPRIGHT_LANES else (False, True):
        for across, down in rooms:
            if is_upright:
                width = _label_size(across, breadth, SIBLING_GAP)
                height = _label_size(down, depth, ROW_GAP)
            else:
                width = _label_size(across, depth, COLUMN_GAP)
                height = _label_size(down, breadth, SIBLING_GAP)
            if width >= MIN_LABEL_WIDTH and height >= LINE_HEIGHT:
                width = min(width, MAX_LABEL_WIDTH)
                return Shape(
                    is_upright, width, min(height // LINE_HEIGHT, MAX_LABEL_LINES - (width > 300))
                )
    return None


def smallest_shape(graph: "nx.DiGraph[str]") -> Shape:
    """For one that has to be scrolled."""
    is_chain = all(degree <= 1 for _, degree in graph.in_degree)
    return Shape(True, MAX_LABEL_WIDTH, 1) if is_chain else Shape(False, 160, 1)


def lay_out_graph(graph: "nx.DiGraph[str]", shape: Shape) -> Layout:
    """The nodes lie in lanes, so that a long edge can run between two and cross no node."""
    levels, lanes = _levels(graph), _lanes(graph)
    width, height = shape.width + PADDING, shape.lines * LINE_HEIGHT + PADDING
    length, girth = (height, width) if shape.is_upright else (width, height)
    gap = ROW_GAP if shape.is_upright else COLUMN_GAP
    beside = girth + SIBLING_GAP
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
            turn, alley = front(cause) - 0.3 * gap, start + 8 + SIBLING_GAP / 2
            way = [(front(cause), start), (turn, start), (turn, alley), (bend, alley)]
        return [point(*it) for it in (*way, (bend, end), (front(effect) + length, end))]

    return Layout(
        shape.is_upright,
        (breadth, depth) if shape.is_upright else (depth, breadth),
        (width, height),
        shape.lines,
        {
            it: point(front(it) + length * (not shape.is_upright), lanes[it] * beside)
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


def _label_size(room: int, count: int, gap: int) -> int:
    return (room + gap) // count - gap - PADDING


def _lanes(graph: "nx.DiGraph[str]") -> dict[str, int]:
    effects, free = _parents(graph), count()
    lanes: dict[str, int] = {}

    def place(id_: str) -> int:
        taken = [place(cause) for cause, effect in effects.items() if effect == id_]
        lanes[id_] = taken[(len(taken) - 1) // 2] if taken else next(free)
        return lanes[id_]

    place(next(id_ for id_ in graph if id_ not in effects))
    return lanes
