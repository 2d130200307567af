"""A run as a row of moments, the start and the end of each call, with the values seen at each.

A recording has no clock, so the order is that of the call tree. It is the true one except for
generators, threads and folded repeats.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec import structs

from core.recording.after_call import apply_changes, is_within
from core.recording.call_paths import YIELDS, input_path, input_roots, output_roots
from core.recording.call_tree import CallTree
from core.recording.format import Call
from core.recording.values import PartChange, Value, ValueKind, ValueTable

MISSING = -1  # as the place of an item that its container lacks
_CACHED_OBJECTS = 64


@dataclass(frozen=True)
class Part:
    """A part of a value, as it was at one moment."""

    moment: int
    root: str
    labels: tuple[str, ...]
    places: tuple[int, ...]  # in the table: of the root, and of what each label leads to
    piece: tuple[int, int] | None = None  # of a text, counting the characters not kept too

    @property
    def value(self) -> int:
        return self.places[-1]

    @property
    def path(self) -> str:
        piece = f"[{self.piece[0]}:{self.piece[1]}]" if self.piece else ""
        return self.root + "".join(self.labels) + piece

    def inner(self, label: str, place: int) -> "Part":
        return Part(self.moment, self.root, (*self.labels, label), (*self.places, place))

    def outer(self, depth: int) -> "Part":
        """What holds it, so many steps from the root."""
        return Part(self.moment, self.root, self.labels[:depth], self.places[: depth + 1])

    def with_piece(self, piece: tuple[int, int] | None) -> "Part":
        return replace(self, piece=piece)


class Sighting(NamedTuple):
    moment: int
    root: str
    place: int  # of the value that was looked for


@dataclass(frozen=True)
class Sightings:
    """Where some values were seen, oldest first."""

    timeline: "Timeline"
    all: list[Sighting]
    inward: dict[int, int]  # for each value that holds one, its next part on the way there

    def before(self, moment: int) -> Iterator[Sighting]:
        """The latest first."""
        return (self.all[at] for at in reversed(range(bisect_left(self.all, (moment,)))))

    @cached_property
    def out_of_order(self) -> list[Sighting]:
        timeline = self.timeline
        return [it for it in self.all if timeline.is_out_of_order[timeline.call_at[it.moment]]]

    def part(self, sighting: Sighting) -> Part:
        place = self.timeline.roots[sighting.moment][sighting.root]
        part = Part(sighting.moment, sighting.root, (), (place,))
        while (place := self.inward[part.value]) != part.value:
            holder = self.timeline.table[part.value]
            part = part.inner(label_at(holder, holder.parts.index(place)), place)
        return part


class Timeline:
    """`table` is the run's, with each input as its call left it added at the end."""

    def __init__(self, tree: CallTree) -> None:
        self.tree, self.run = tree, tree.run
        calls = tree.run.calls
        self.table, afterwards = _inputs_afterwards(tree.run.values, calls)
        self.call_at: list[int] = []
        self.starts, self.ends = [0] * len(calls), [0] * len(calls)
        self.roots: list[dict[str, int]] = []
        running: list[int] = []
        for at in range(len(calls) + 1):
            while running and (at == len(calls) or running[-1] != calls[at].parent):
                done = running.pop()
                self.ends[done] = len(self.call_at)
                self.call_at.append(done)
                inputs = afterwards.get(done, self.roots[self.starts[done]])
                self.roots.append(inputs | outputs_of(calls[done]))
            if at < len(calls):
                running.append(at)
                self.starts[at] = len(self.call_at)
                self.call_at.append(at)
                self.roots.append(input_roots(calls[at]))
        self.sightings_of = lru_cache(_CACHED_OBJECTS)(self._sightings_of)

    def is_start(self, moment: int) -> bool:
        return self.starts[self.call_at[moment]] == moment

    def running_before(self, moment: int) -> int | None:
        """The call whose own code ran just before that moment."""
        call = self.call_at[moment]
        return self.run.calls[call].parent if self.is_start(moment) else call

    def callees_before(self, moment: int) -> Iterator[int]:
        """Of the call that was running just before it, those that had ended, the latest first."""
        at = moment - 1
        while at >= 0 and not self.is_start(at):
            yield self.call_at[at]
            at = self.starts[self.call_at[at]] - 1

    def new_roots(self, call: int) -> dict[str, int]:
        """Its outputs, and the inputs that it changed."""
        given, left = self.roots[self.starts[call]], self.roots[self.ends[call]]
        return {name: place for name, place in left.items() if given.get(name) != place}

    def sightings(self, places: Iterable[int]) -> Sightings:
        """A root that holds several of these counts once, for the nearest that has any parts."""
        holders, first_holder = self._holders
        inward: dict[int, int] = {}
        found: list[Sighting] = []
        full: list[int] = []
        closed: list[int] = []
        for place in places:
            it = self.table[place]
            (closed if it.missing and not it.parts else full).append(place)
        for group in (full, closed):
            waiting = [(it, it) for it in group if it not in inward]
            inward.update(waiting)
            for place, sought in waiting:
                found += [Sighting(*it, sought) for it in self._uses_as_root.get(place, ())]
                for holder in holders[first_holder[place] : first_holder[place + 1]].tolist():
                    if holder not in inward:
                        inward[holder] = place
                        waiting.append((holder, sought))
        return Sightings(self, sorted(found), inward)

    def _sightings_of(self, identity: int) -> Sightings:
        return self.sightings(self._snapshots[identity])

    @cached_property
    def is_out_of_order(self) -> list[bool]:
        """For each call, whether it may also have run later than its place in the tree says."""
        found: list[bool] = []
        for it in self.run.calls:
            is_beneath = it.parent is not None and found[it.parent]
            found.append(is_beneath or bool(it.yielded) or it.repeats > 1)
        return found

    @cached_property
    def calls_of(self) -> dict[int, list[int]]:
        """By function."""
        found = defaultdict(list)
        for at, call in enumerate(self.run.calls):
            found[call.function].append(at)
        return dict(found)

    @cached_property
    def variable_uses(self) -> dict[str, list[tuple[int, str]]]:
        """By its last name, each moment at which a global or closure variable was read, and how."""
        found: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for at, (start, end) in enumerate(zip(self.starts, self.ends, strict=True)):
            for name in self.roots[start] | self.roots[end]:
                if self.is_variable(at, name):
                    found[name.rpartition(".")[2]] += [(start, name), (end, name)]
        return {name: sorted(uses) for name, uses in found.items()}

    def is_variable(self, call: int, root: str) -> bool:
        """Whether that root is a global or a closure variable."""
        it = self.run.calls[call]
        is_argument = any(input_path(name, it) == root for name in it.inputs)
        return not is_argument and root not in outputs_of(it)

    @cached_property
    def _snapshots(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for place, it in enumerate(self.table.values):
            if it.identity:
                found[it.identity].append(place)
        return found

    @cached_property
    def _uses_as_root(self) -> dict[int, list[tuple[int, str]]]:
        found = defaultdict(list)
        for moment, roots in enumerate(self.roots):
            for name, place in roots.items():
                found[place].append((moment, name))
        return found

    @cached_property
    def _holders(self) -> tuple[np.ndarray, list[int]]:
        """The holders of all values in one array, and where those of each value begin."""
        values = self.table.values
        parts = np.fromiter(chain.from_iterable(it.parts for it in values), dtype=np.int32)
        counts = [len(it.parts) for it in values]
        holders = np.repeat(np.arange(len(values), dtype=np.int32), counts)
        firsts = np.cumsum(np.bincount(parts, minlength=len(values)))
        return holders[np.argsort(parts, kind="stable")], [0, *firsts.tolist()]


@lru_cache(maxsize=4)
def timeline_of(tree: CallTree) -> Timeline:
    return Timeline(tree)


def label_at(value: Value, at: int) -> str:
    return value.labels[at] if value.labels else f"[{at}]"


def outputs_of(call: Call) -> dict[str, int]:
    return output_roots(call) | {f"{YIELDS}[{at}]": it for at, it in enumerate(call.yields)}


def _inputs_afterwards(
    values: list[Value], calls: list[Call]
) -> tuple[ValueTable, dict[int, dict[str, int]]]:
    """The changed inputs become the fields of one object, so that the table is copied only once."""
    afterwards: dict[int, dict[str, int]] = {}
    fields: dict[tuple[int, str], str] = {}
    inside: list[PartChange] = []
    for at, call in enumerate(calls):
        if not call.changes:
            continue
        afterwards[at] = roots = input_roots(call)
        for change in call.changes:
            path = input_path(change.path, call)
            root = max((it for it in roots if is_within(path, it)), key=len, default=path)
            if root != path:
                field = fields.setdefault((at, root), f".f{len(fields)}")
                inside.append(structs.replace(change, path=field + path.removeprefix(root)))
            elif change.after is None:
                roots.pop(root, None)
            else:
                roots[root] = change.after
    fields = {(at, root): it for (at, root), it in fields.items() if root in afterwards[at]}
    before = tuple(afterwards[at][root] for at, root in fields)
    holder = Value(ValueKind.OBJECT, parts=before, labels=tuple(fields.values()))
    table, after = apply_changes([*values, holder], len(values), "", inside)
    for (at, root), place in zip(fields, table[after].parts, strict=False):
        afterwards[at][root] = place
    return table, afterwards
