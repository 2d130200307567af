"""Recorded values: trees of parts, each stored once in a table and named by its place there."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from enum import StrEnum
from functools import cached_property
from itertools import zip_longest

import msgspec

from core.errors import UserError
from core.text import clipped, listed

MASK = "<masked>"
UNKNOWN = -1  # as a count of what is missing
# Limits on a table from a file.
DEEPEST = 100
MOST_VALUES = 2_000_000
_LONGEST_ALIGNED = 2_000  # items. Longer lists are compared place by place.


class ValueKind(StrEnum):
    ATOM = "atom"  # a number, a date, a member of an enum: `text` is how the language writes it
    TEXT = "text"
    BYTES = "bytes"  # `text` has one character for each byte
    LIST = "list"
    TUPLE = "tuple"
    SET = "set"
    MAP = "map"
    OBJECT = "object"


class Value(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Its parts come before it in the table, so no value holds itself."""

    kind: ValueKind = ValueKind.ATOM
    text: str = ""  # of a value with parts, its class, unless that is the language's plain one
    parts: tuple[int, ...] = ()
    # What a path adds to reach each part: `.size`, `['w']` or `[50]`. None means `[0]`, `[1]`, …
    labels: tuple[str, ...] = ()
    missing: int = 0  # how many parts or characters were not kept, or UNKNOWN
    gap: int = 0  # where in the text those characters were
    masked: bool = False  # all or some of its text or labels
    opaque: bool = False  # it has state that no recording can read, as a generator has
    identity: int = 0  # the same for one mutable object wherever it occurs. Others have 0.

    @property
    def has_parts(self) -> bool:
        return self.kind not in (ValueKind.ATOM, ValueKind.TEXT, ValueKind.BYTES)

    @property
    def labelled_parts(self) -> dict[str, int]:
        labels = self.labels or (f"[{at}]" for at in range(len(self.parts)))
        return dict(zip(labels, self.parts, strict=True))


class PartChange(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """None on either side means that there was no such part."""

    path: str
    before: int | None = None
    after: int | None = None


class ValueTable:
    def __init__(self, values: Sequence[Value]) -> None:
        self._values = values

    def __getitem__(self, value: int) -> Value:
        return self._values[value]

    def is_whole(self, value: int) -> bool:
        """Whether nothing in it, at any depth, was cut, masked or unreadable."""
        return self._wholeness[value]

    def equality_key(self, value: int) -> int | None:
        """The same for equal values. None if it is not whole, and so equals nothing."""
        return self._contents[value] if self.is_whole(value) else None

    def follow(self, value: int, root: str, path: str) -> tuple[int, str]:
        """The part that `path` names, and its path as the labels spell it. It starts with `root`."""
        reached, rest = root, _normalised(path).removeprefix(root)
        while rest:
            parts = self[value].labelled_parts
            fitting = [it for it in parts if rest == it or rest.startswith((f"{it}.", f"{it}["))]
            if not fitting:
                raise UserError(self._no_such_part(value, reached, rest))
            label = max(fitting, key=len)
            value, reached, rest = parts[label], reached + label, rest.removeprefix(label)
        return value, reached

    def changes(self, before: int, after: int, path: str) -> Iterator[PartChange]:
        """The innermost parts that are known to differ. One that was not kept is passed over.

        An object that another has replaced is one change, however alike the two are inside.
        """
        old, new = self[before], self[after]
        if self._contents[before] == self._contents[after]:
            return
        is_replaced = old.identity and new.identity and old.identity != new.identity
        if not old.has_parts or (old.kind, old.text) != (new.kind, new.text) or is_replaced:
            yield PartChange(path, before, after)
            return
        has_told = False
        for label, was, now in self._paired_parts(old, new):
            if was is not None and now is not None:
                for change in self.changes(was, now, path + label):
                    has_told = True
                    yield change
            elif not (old if was is None else new).missing:
                has_told = True
                yield PartChange(path + label, was, now)
        is_counted = UNKNOWN not in (old.missing, new.missing)
        is_resized = len(old.parts) + old.missing != len(new.parts) + new.missing
        is_reordered = old.labels != new.labels and not (old.missing or new.missing)
        if not has_told and ((is_counted and is_resized) or is_reordered):
            yield PartChange(path, before, after)

    def _paired_parts(self, old: Value, new: Value) -> Iterator[tuple[str, int | None, int | None]]:
        """Whole lists are aligned, so that an insertion does not change every item after it."""
        sizes = (len(old.parts), len(new.parts))
        if old.labels or new.labels or sizes[0] == sizes[1] or max(sizes) > _LONGEST_ALIGNED:
            was, now = old.labelled_parts, new.labelled_parts
            yield from ((label, was.get(label), now.get(label)) for label in was | now)
            return
        keys = ([self._alignment_key(part) for part in it.parts] for it in (old, new))
        matcher = SequenceMatcher(None, next(keys), next(keys), autojunk=False)
        for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            for a, b in zip_longest(range(old_start, old_end), range(new_start, new_end)):
                label = f"[{a if b is None else b}]"
                yield (
                    label,
                    None if a is None else old.parts[a],
                    None if b is None else new.parts[b],
                )

    def _alignment_key(self, value: int) -> int:
        return -self[value].identity or self._contents[value]

    def _no_such_part(self, value: int, reached: str, rest: str) -> str:
        labels = [clipped(it, 40) for it in self[value].labelled_parts]
        shown = labels if len(labels) <= 12 else [*labels[:10], f"{len(labels) - 10:,} more"]
        has = f"It has {listed(shown)}." if labels else "It has no parts."
        if self[value].missing and self[value].has_parts:
            return f"{reached}{rest} was not kept, if it was there. {has if labels else ''}".strip()
        return f"{reached} has no {rest}. {has}"

    @cached_property
    def _contents(self) -> list[int]:
        """The same number for values that read the same, whichever objects they are."""
        numbers: dict[object, int] = {}
        contents: list[int] = []
        for it in self._values:
            parts = tuple([contents[part] for part in it.parts])
            key = (it.kind, it.text, it.labels, parts, it.missing, it.gap)
            contents.append(numbers.setdefault(key, len(numbers)))
        return contents

    @cached_property
    def _wholeness(self) -> list[bool]:
        whole: list[bool] = []
        for it in self._values:
            is_flawed = it.missing or it.masked or it.opaque
            whole.append(not is_flawed and all(whole[part] for part in it.parts))
        return whole


def reachable(values: Sequence[Value], roots: Iterable[int]) -> tuple[list[Value], dict[int, int]]:
    """A table of only what the roots hold, and the new place of each value that is in it."""
    wanted = set(roots)
    for at in reversed(range(len(values))):
        if at in wanted:
            wanted.update(values[at].parts)
    places = {old: new for new, old in enumerate(sorted(wanted))}
    kept = [
        msgspec.structs.replace(it, parts=tuple([places[part] for part in it.parts]))
        if (it := values[old]).parts
        else it
        for old in places
    ]
    return kept, places


def find_table_problem(values: Sequence[Value]) -> str | None:
    """What is wrong with a table that came from a file, if anything is."""
    if len(values) > MOST_VALUES:
        return f"has more than {MOST_VALUES:,} values"
    depths: list[int] = []
    for at, it in enumerate(values):
        if it.parts and not (it.has_parts and min(it.parts) >= 0 and max(it.parts) < at):
            return "has a value whose parts are not there"
        if it.labels and not len(it.parts) == len(it.labels) == len(set(it.labels)):
            return "has a value whose labels do not fit its parts"
        if not all(label.startswith((".", "[")) for label in it.labels):
            return "has a label that is no step of a path"
        if it.missing < UNKNOWN or not 0 <= it.gap <= len(it.text):
            return "has a value with a bad count of what is missing"
        depths.append(1 + max([depths[part] for part in it.parts], default=0))
    return f"has a value over {DEEPEST} levels deep" if max(depths, default=0) > DEEPEST else None


def _normalised(path: str) -> str:
    """With quotes and spaces as labels have them. A key that is no literal must match as typed."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.unparse(ast.parse(path.strip(), mode="eval"))
    return path.strip()
