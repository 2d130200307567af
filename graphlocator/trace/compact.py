"""Makes the call tree fit a recording: it folds repeated calls, and drops the excess."""

from collections.abc import Iterator

from core.recording.format import Call
from core.recording.values import ValueTable

_MAX_CALLS = 50_000


class CallNode:
    """A call in the tree, whose parent's index and number of repeats are not final yet."""

    __slots__ = ("call", "children", "left_out", "parent", "repeats")

    def __init__(self, call: Call, parent: "CallNode | None", left_out: set[int]) -> None:
        self.call = call
        self.parent = parent
        self.left_out = left_out
        self.children: list[CallNode] = []
        self.repeats = 1


def fold_repeats(nodes: list[CallNode], table: ValueTable) -> list[CallNode]:
    """Replaces siblings whose whole subtrees are identical by the first of them, with a count."""
    shapes: dict[object, int] = {}
    shape_of: dict[CallNode, int] = {}
    folded: set[CallNode] = set()

    def distinct(siblings: list[CallNode]) -> list[CallNode]:
        first: dict[int, CallNode] = {}
        for node in siblings:
            if first.setdefault(shape_of[node], node) is not node:
                first[shape_of[node]].repeats += 1
                folded.add(node)
        return list(first.values())

    for node in reversed(nodes):
        node.children = distinct(node.children)
        it = node.call
        shape = (
            (it.content_key(table) if it.is_whole(table) else node, it.line, it.test),
            (tuple(it.lines), frozenset(node.left_out)),
            tuple((shape_of[child], child.repeats) for child in node.children),
        )
        shape_of[node] = shapes.setdefault(shape, len(shapes))
    distinct([it for it in nodes if it.parent is None])
    for node in nodes:
        if node.parent in folded:
            folded.add(node)
    return [it for it in nodes if it not in folded]


def drop_excess(nodes: list[CallNode], most: int = _MAX_CALLS) -> list[CallNode]:
    if len(nodes) <= most:
        return nodes
    kept: set[CallNode] = set()
    for node in _by_priority(nodes):
        if len(kept) >= most:
            break
        above: CallNode | None = node
        while above is not None and above not in kept:
            kept.add(above)
            above = above.parent
    for node in reversed(nodes):
        if node not in kept and node.parent is not None:
            node.parent.left_out |= node.left_out | {node.call.function}
    return [it for it in nodes if it in kept]


def _by_priority(nodes: list[CallNode]) -> Iterator[CallNode]:
    """The failing stacks, a call of each function from each caller, and then the latest."""
    failing: dict[CallNode, None] = {}
    for node in nodes:
        if node.call.error is not None and (node.parent is None or node.parent in failing):
            failing[node] = None
    yield from reversed(failing)
    yield from {it.call.function: it for it in nodes}.values()
    yield from {
        (it.parent and it.parent.call.function, it.call.function): it for it in nodes
    }.values()
    yield from reversed(nodes)
