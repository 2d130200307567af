"""Which parts of a call's outputs are the most likely to matter to someone who judges it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from itertools import count, islice

from core.recording.format import Call
from core.recording.run import Run
from core.recording.values import PartChange, Value, ValueKind

# Each of these multiplies a part's weight.
_NAMED = 3.0  # the function's code names it
_HANDED = 0.2  # the call was given it, and so did not make it
_UNSET = 0.2
_UNREADABLE = 0.1
_DEEPER = 0.7  # for each step of its path
_SHORT = 8  # characters. A longer part is shown once, however often it occurs.
_MOST_VISITED = 400  # parts, since a value may hold one part more often than could be counted

# A key that is never closed runs to the end, so that no part of a path is searched twice.
_NAME = re.compile(r"\.([^.\[]+)|\[b?['\"](.*?)(?:['\"]\]|\Z)", re.DOTALL)
_MANGLING = re.compile(r"^_[A-Z]\w*?(?=__\w)")


@dataclass(frozen=True)
class Salience:
    run: Run
    call: Call

    @cached_property
    def names(self) -> frozenset[str]:
        own = self.run.functions[self.call.function].names
        return frozenset((*own, *(_MANGLING.sub("", it) for it in own)))

    def is_named(self, path: str) -> bool:
        """Whether the function's code names the last attribute or key of that path."""
        found = _NAME.findall(path)
        return bool(found) and _MANGLING.sub("", "".join(found[-1])) in self.names

    def ranked_changes(self) -> list[PartChange]:
        """The weightiest first. Each change makes those beside it count for less."""
        ranked, seen = [], dict[str, int]()
        for change in self.call.changes:
            kind = re.sub(r"\[[^.]*", "[]", change.path)
            seen[kind] = seen.get(kind, 0) + 1
            steps = change.path.count(".") + change.path.count("[")
            weight = (_NAMED if self.is_named(change.path) else 1) * _DEEPER**steps
            ranked.append((weight / seen[kind], change))
        return [change for _, change in sorted(ranked, key=lambda it: -it[0])]

    def parts(self, value: int, fits: Callable[[int], bool]) -> Iterator[tuple[str, int]]:
        """Parts that fit or have no parts, with their paths from the value. Weightiest first."""
        order, seen = count(), set()
        waiting = [(-1.0, next(order), "", value)]
        for _ in range(_MOST_VISITED):
            if not waiting:
                return
            weight, _, path, at = heappop(waiting)
            it = self.run.table[at]
            if at in seen:
                continue
            if it.parts or len(it.text) > _SHORT:
                seen.add(at)
            if path and (not it.parts or fits(at)):
                yield path, at
                continue
            for place, (label, part) in enumerate(islice(it.labelled_parts.items(), _MOST_VISITED)):
                # Of many items, the first few say what the rest are like.
                rank = 1 if label.startswith(".") else 1 + place / 4
                share = self._weight(label, part) * _DEEPER / rank
                heappush(waiting, (weight * share, next(order), path + label, part))

    def ranked_lines(self, text: str) -> list[int]:
        """The places of its lines that say something, with those that no input has first."""
        lines = text.split("\n")
        places = (at for at, line in enumerate(lines) if line)
        return sorted(places, key=lambda at: lines[at] in self._handed_lines)

    def _weight(self, label: str, part: int) -> float:
        it, weight = self.run.table[part], _NAMED if self.is_named(label) else 1.0
        if _is_unset(it):
            return weight * _UNSET
        if not it.parts and (it.opaque or (it.has_parts and it.missing)):
            return weight * _UNREADABLE
        return weight * (_HANDED if part in self._handed else 1)

    @cached_property
    def _handed(self) -> set[int]:
        call = self.call
        found = {*call.inputs.values(), *call.closure.values(), *call.globals.values()}
        waiting = list(found)
        while waiting:
            new = set(self.run.table[waiting.pop()].parts) - found
            found |= new
            waiting += new
        return found

    @cached_property
    def _handed_lines(self) -> set[str]:
        values = (self.run.table[at] for at in self._handed)
        return {line for it in values if it.kind is ValueKind.TEXT for line in it.text.split("\n")}


def _is_unset(it: Value) -> bool:
    if it.kind is ValueKind.ATOM:
        return it.text in ("None", "False")
    return not (it.parts or it.missing or it.opaque or (it.text and not it.has_parts))
