"""Writes and reads the steps of a JSON export, one at a time, so that memory holds only a few.

A step's graph repeats most of its parent's. A compact export therefore writes it as a difference,
except in the newest step, where programs look for the answer.
"""

import zlib
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import msgspec

from core.exploration.archive import VERSION, Entry
from core.json_delta import apply_delta, make_delta
from storage.old_formats import add_authors, mark_derived_edges

Json = dict[str, Any]


class _StepPosition(msgspec.Struct):
    number: int
    parent: int | None


class _EntryPosition(msgspec.Struct):
    step: _StepPosition


class _ParentStates:
    """Holds each step's state until its last child has used it."""

    def __init__(self, parents: Sequence[int | None]) -> None:
        self._parents = parents
        self._last_children = {parent: number for number, parent in enumerate(parents)}
        self._states: dict[int | None, Json] = {}

    def state_before(self, number: int) -> Json | None:
        parent = self._parents[number]
        is_last = self._last_children[parent] == number
        return self._states.pop(parent, None) if is_last else self._states.get(parent)

    def keep(self, number: int, state: Json) -> None:
        if number in self._last_children:
            self._states[number] = state


class CompressedEntry:
    """An entry's JSON. All are held in memory until their total size has been checked."""

    def __init__(self, encoded: bytes) -> None:
        self.size, self._compressed = len(encoded), zlib.compress(encoded, 1)

    def text(self) -> str:
        return zlib.decompress(self._compressed).decode()


class EntryWriter:
    def __init__(self, parents: Sequence[int | None], *, is_compact: bool) -> None:
        self._parents, self._newest = _ParentStates(parents), len(parents) - 1
        self._is_compact = is_compact

    def __call__(self, entry: Entry) -> CompressedEntry:
        plain = msgspec.json.decode(msgspec.json.encode(entry))
        step, number = plain["step"], entry.step.number
        if self._is_compact and number < self._newest:
            before, state = self._parents.state_before(number), _state_of(step)
            self._parents.keep(number, state)
            if before:
                del step["change"]["cig"], step["change"]["queue"], step["ranking"]
                step["difference"] = make_delta(before, state)
        return CompressedEntry(msgspec.json.encode(plain))


class EntryReader:
    """Decodes the entries again on each pass. A damaged one raises ValueError or TypeError."""

    def __init__(self, written: Sequence[msgspec.Raw], version: int) -> None:
        self._written, self._version = written, version
        self._positions = [msgspec.json.decode(it, type=_EntryPosition).step for it in written]

    def __len__(self) -> int:
        return len(self._written)

    def __contains__(self, entry: object) -> bool:
        return any(it == entry for it in self)

    def __iter__(self) -> Iterator[Entry]:
        parents = _ParentStates([position.parent for position in self._positions])
        for number, written in enumerate(self._written):
            plain, before = msgspec.json.decode(written), parents.state_before(number)
            step = plain["step"]
            if "difference" in step:
                state = apply_delta(before, step["difference"])
                step["ranking"] = state["ranking"]
                step["change"] |= {"cig": state["cig"], "queue": state["queue"]}
            entry = msgspec.convert(plain, Entry)  # validates it before any upgrade
            cig, change = step["change"]["cig"], entry.step.change
            if self._version == 1:
                cig |= {name: cig.get(name, []) for name in ("sub_issues", "edges")}
                add_authors(cig, before and before["cig"], change.author, change.kind)
            parents.keep(number, _state_of(step))
            if self._version == 2 and change.cig.evidence.answers:
                # On a copy, since the next step's difference is from what was written.
                step["change"]["cig"] = cig = deepcopy(cig)
                mark_derived_edges(cig.get("edges", []), cig["evidence"]["answers"])
            if self._version < VERSION:
                entry = msgspec.convert(plain, Entry)
            yield entry


def _state_of(step: Json) -> Json:
    change = step["change"]
    return {"cig": change["cig"], "queue": change.get("queue", []), "ranking": step["ranking"]}
