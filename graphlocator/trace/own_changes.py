"""Tells what a generator or a coroutine changed from what other code did while it was suspended."""

import re
from collections.abc import Iterator, Sequence

from core.recording.format import Call
from core.recording.values import PartChange, ValueTable

_LAST_INDEX = re.compile(r"\[[0-9]+\]$")
_STEP = re.compile(r"[.\[]|$")


def changes_between(table: ValueTable, whole: PartChange) -> list[PartChange]:
    """Narrows the change of a whole input down to the parts that differ."""
    if whole.before is None or whole.after is None:  # a variable came or went
        return [] if whole.before == whole.after else [whole]
    return table.changes(whole.before, whole.after, whole.path)


def own_changes(
    table: ValueTable, call: Call, wholes: Sequence[PartChange], gaps: Sequence[PartChange]
) -> tuple[list[PartChange], bool]:
    """What is left of the call's changes, and whether that is all that it changed itself.

    `wholes` are its inputs at its start and its end, and `gaps` on both sides of a suspension.
    """
    latest: dict[str, int | None] = {**call.globals, **call.closure, **call.inputs}
    ends = {it.path: latest.get(it.path) for it in gaps} | {it.path: it.after for it in wholes}
    own, foreign = [], _Places()
    for gap in gaps:
        own += changes_between(table, PartChange(gap.path, latest.get(gap.path), gap.before))
        for it in changes_between(table, gap):
            foreign.add(_extent(it))
        latest[gap.path] = gap.after
    for name, end in ends.items():
        own += changes_between(table, PartChange(name, latest.get(name), end))

    made, doubtful = set(own), _Places()
    kept: dict[PartChange, None] = {}
    for it in call.changes:
        if it in made or not foreign.overlaps(_extent(it)):
            kept[it] = None
        else:
            doubtful.add(it.path)
    # Of a part that both changed, the call's last change is shown. An item's place may have moved.
    taken = _Places()
    for it in kept:
        taken.add(it.path)
    for it in reversed(own):
        is_shared = doubtful.holds(it.path) or foreign.overlaps(it.path)
        if is_shared and _extent(it) == it.path and not taken.overlaps(it.path):
            kept[it] = None
            taken.add(it.path)
    lost = (it for it in own if it not in kept)
    is_all = not any(foreign.overlaps(_extent(it)) or doubtful.overlaps(it.path) for it in lost)
    return list(kept), is_all


def _extent(change: PartChange) -> str:
    """An item that comes or goes may move all the others."""
    is_replaced = change.before is not None and change.after is not None
    return change.path if is_replaced else _LAST_INDEX.sub("", change.path)


class _Places:
    """A set of paths, each with all that lies within it."""

    def __init__(self) -> None:
        self._paths: set[str] = set()
        self._around: set[str] = set()

    def add(self, path: str) -> None:
        self._paths.add(path)
        self._around.update(_way_to(path))

    def holds(self, path: str) -> bool:
        return not self._paths.isdisjoint(_way_to(path))

    def overlaps(self, path: str) -> bool:
        return path in self._around or self.holds(path)


def _way_to(path: str) -> Iterator[str]:
    return (path[: it.start()] for it in _STEP.finditer(path))
