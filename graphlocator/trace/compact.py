"""Makes a run fit a recording: it folds repeated calls, and drops excess calls and depth."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from msgspec.structs import replace

from core.recording.format import Call
from core.recording.values import DEEPEST, UNKNOWN, Value, ValueTable, is_oversized

MAX_CALLS = 50_000
# Bytes of JSON, roughly: for a value without its texts, and for each of its parts.
_VALUE_SIZE, _PART_SIZE = 40, 8
# So many of the calls that matter most are kept so much deeper than the others.
_FAVOURED_CALLS, _FAVOURED_LEVELS = 1_000, 4
_TEXT_END = 100  # characters that stay at each end of a text for which there is no room


class CallNode:
    """A call in the tree, whose parent's index and number of repeats are not final yet."""

    __slots__ = ("call", "children", "generated_by", "left_out", "parent", "repeats")

    def __init__(self, call: Call, parent: "CallNode | None", left_out: set[int]) -> None:
        self.call = call
        self.parent = parent
        self.left_out = left_out
        self.children: list[CallNode] = []
        self.generated_by: set[CallNode | None] = set()  # None for a call that was not kept
        self.repeats = 1


def fold_repeats(nodes: list[CallNode], table: ValueTable) -> list[CallNode]:
    """Replaces siblings whose whole subtrees are identical by the first of them, with a count."""
    shapes: dict[object, int] = {}
    shape_of: dict[CallNode, int] = {}
    folded: set[CallNode] = set()
    makers = {maker for it in nodes for maker in it.generated_by}  # other calls refer to these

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
        may_fold = it.is_whole(table) and node not in makers
        shape = (
            (it.content_key(table) if may_fold else node, it.line, it.test),
            (tuple(it.lines), frozenset(node.left_out), frozenset(node.generated_by)),
            tuple((shape_of[child], child.repeats) for child in node.children),
        )
        shape_of[node] = shapes.setdefault(shape, len(shapes))
    distinct([it for it in nodes if it.parent is None])
    for node in nodes:
        if node.parent in folded:
            folded.add(node)
    return [it for it in nodes if it not in folded]


def drop_excess(nodes: list[CallNode], most: int = MAX_CALLS) -> list[CallNode]:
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
            node.parent.generated_by |= node.generated_by - {node.parent}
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


def trim_values(values: Sequence[Value], nodes: list[CallNode], room: int) -> Sequence[Value]:
    """The same table, with the values closed that lie too deep for `room` bytes or for a reader.

    It is `values` itself if none is. Values give up depth evenly, from the deepest level up.
    """
    # The level of each value: the least counts for the room, and the most for the reader.
    least, most = [2 * DEEPEST] * len(values), [-1] * len(values)
    favoured = set(islice(_by_priority(nodes), _FAVOURED_CALLS))
    for node in nodes:
        level = 0 if node in favoured else _FAVOURED_LEVELS
        for root in node.call.values:
            least[root], most[root] = min(level, least[root]), 0
    sizes = [0] * 2 * DEEPEST  # by level
    closed = set()
    for at in reversed(range(len(values))):
        if most[at] < 0:
            continue
        it = values[at]
        if it.parts and (most[at] >= DEEPEST - 1 or is_oversized(it)):
            closed.add(at)
            continue
        size = _VALUE_SIZE + len(it.text) + _PART_SIZE * len(it.parts) + sum(map(len, it.labels))
        sizes[least[at]] += size
        nearest, farthest = least[at] + 1, most[at] + 1
        for part in it.parts:
            if nearest < least[part]:
                least[part] = nearest
            if farthest > most[part]:
                most[part] = farthest
    levels = sum(size <= room for size in accumulate(sizes))
    if levels < len(sizes):
        closed.update(at for at, level in enumerate(least) if level >= levels - 1 and most[at] >= 0)
    return (
        [_closed(it) if at in closed else it for at, it in enumerate(values)] if closed else values
    )


def _closed(it: Value) -> Value:
    if it.parts:
        return replace(it, parts=(), labels=(), gap=0, missing=it.length or UNKNOWN)
    if it.has_parts or len(it.text) <= 2 * _TEXT_END:
        return it
    head, tail = (it.text[: it.gap], it.text[it.gap :]) if it.missing else (it.text, it.text)
    head, tail = head[:_TEXT_END], tail[-_TEXT_END:]
    missing = UNKNOWN if it.length is None else it.length - len(head) - len(tail)
    return replace(it, text=head + tail, gap=len(head), missing=missing)
