"""Recorded values: trees of parts, each stored once in a table and named by its place there."""

import ast
import operator
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from enum import StrEnum
from functools import cached_property
from itertools import compress, count, zip_longest

import msgspec

from core.errors import UserError
from core.text import clipped, listed

MASK = "<masked>"
UNKNOWN = -1  # as a count of what is missing
# Limits on a table from a file.
DEEPEST = 100
MOST_VALUES = 2_000_000
MOST_PARTS = 100_000  # of one value
LONGEST_LABEL = 2_000
LONGEST_PATH = 5_000  # of a change
_MOST_MISSING = 2**63
_LONGEST_ALIGNED = 200  # items between the first and the last that differ
# A value with more changes in it counts as one change.
_MOST_CHANGES, _MOST_CHANGED_ITEMS = 50, 10
_MOST_COMPARED = 200_000  # parts, for one pair of values
_KEY = re.compile(r"""\[\s*+(b?'(?:[^'\\]|\\.)*+'|b?"(?:[^"\\]|\\.)*+"|[^\]]{1,200}+)\s*+\]""")
_INDEX = re.compile(r"\[[0-9]{1,18}\]")


class NotKeptError(UserError):
    """A path names a part that the recording may have left out."""


class ValueKind(StrEnum):
    ATOM = "atom"  # a number, a date, a member of an enum: `text` is how the language writes it
    TEXT = "text"
    BYTES = "bytes"  # `text` has one character for each byte
    LIST = "list"
    TUPLE = "tuple"
    SET = "set"
    MAP = "map"
    OBJECT = "object"


_SCALARS = frozenset({ValueKind.ATOM, ValueKind.TEXT, ValueKind.BYTES})
_SEQUENCES = frozenset({ValueKind.LIST, ValueKind.TUPLE, ValueKind.SET})


class Value(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Its parts come before it in the table, so no value holds itself."""

    kind: ValueKind = ValueKind.ATOM
    text: str = ""  # of a value with parts, its class, unless that is the language's plain one
    parts: tuple[int, ...] = ()
    # What a path adds to reach each part: `.size`, `['w']` or `[50]`. None means `[0]`, `[1]`, …
    labels: tuple[str, ...] = ()
    missing: int = 0  # how many parts or characters were not kept, or UNKNOWN
    gap: int = 0  # where in the text those characters were, or in a map those entries
    masked: bool = False  # all or some of its text or labels
    opaque: bool = False  # it has state that no recording can read, as a generator has
    identity: int = 0  # the same for one mutable object wherever it occurs. Others have 0.

    @property
    def has_parts(self) -> bool:
        return self.kind not in _SCALARS

    @property
    def length(self) -> int | None:
        """How many parts or characters it had, if that is known."""
        kept = len(self.parts if self.has_parts else self.text)
        return None if self.missing == UNKNOWN else kept + self.missing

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
        self.values = values

    def __getitem__(self, value: int) -> Value:
        return self.values[value]

    def is_whole(self, value: int) -> bool:
        """Whether nothing in it, at any depth, was cut, masked or unreadable."""
        return self._wholeness[value]

    def content_key(self, value: int) -> int:
        """The same for values whose kept parts are the same. They are equal only if whole."""
        return self._contents[value]

    def follow(self, value: int, root: str, path: str) -> tuple[int, str]:
        """The part that `path` names, and its path as labels spell it. It starts with `root`."""
        reached, rest = root, path.strip().removeprefix(root)
        while rest:
            parts = self[value].labelled_parts
            label = _first_label(parts, rest)
            if label is None:
                label = _first_label(parts, spelled := _respelled(rest, self[value]))
                if label is None:
                    raise self._no_such_part(value, reached, clipped(rest, 200))
                rest = spelled
            value, reached, rest = parts[label], reached + label, rest.removeprefix(label)
        return value, reached

    def changes(self, before: int, after: int, path: str) -> list[PartChange]:
        """The innermost parts that are known to differ. One that was not kept is passed over.

        An object that another has replaced is one change, however alike the two are inside.
        So is a value in which very many parts differ.
        """
        self._comparison.steps_left = _MOST_COMPARED
        found = self._comparison.changes(before, after)
        return [PartChange(path + it.path, it.before, it.after) for it in found]

    def _no_such_part(self, value: int, reached: str, rest: str) -> UserError:
        labels = [clipped(it, 40) for it in self[value].labelled_parts]
        shown = labels if len(labels) <= 12 else [*labels[:10], f"{len(labels) - 10:,} more"]
        has = f"It has {listed(shown)}." if labels else "It has no parts."
        if self[value].missing and self[value].has_parts:
            said = f"{reached}{rest} was not kept, if it was there. {has if labels else ''}"
            return NotKeptError(said.strip())
        return UserError(f"{reached} has no {rest}. {has}")

    @cached_property
    def _comparison(self) -> "_Comparison":
        """It is kept, since a call's callers see the same changes again."""
        return _Comparison(self.values, self._contents)

    @cached_property
    def _contents(self) -> list[int]:
        """The same number for values that read the same, whichever objects they are."""
        numbers: dict[object, int] = {}
        contents: list[int] = []
        for it in self.values:
            parts = it.parts and tuple(map(contents.__getitem__, it.parts))
            key = (it.kind, it.text, it.labels, parts, it.missing, it.gap, it.masked, it.opaque)
            contents.append(numbers.setdefault(key, len(numbers)))
        return contents

    @cached_property
    def _wholeness(self) -> list[bool]:
        whole: list[bool] = []
        for it in self.values:
            is_flawed = it.missing or it.masked or it.opaque
            whole.append(not is_flawed and all(map(whole.__getitem__, it.parts)))
        return whole


class _Comparison:
    """Finds changes, with paths from the values compared. It compares each pair only once."""

    def __init__(self, values: Sequence[Value], contents: list[int]) -> None:
        self._values, self._contents = values, contents
        self._found: dict[tuple[int, int], list[PartChange]] = {}
        self.steps_left = _MOST_COMPARED

    def changes(self, before: int, after: int) -> list[PartChange]:
        if self._contents[before] == self._contents[after]:
            return []
        if (before, after) not in self._found:
            inner = self._inner_changes(self._values[before], self._values[after])
            self._found[before, after] = [PartChange("", before, after)] if inner is None else inner
        return self._found[before, after]

    def _inner_changes(self, old: Value, new: Value) -> list[PartChange] | None:
        """None if it changed as a whole."""
        if old.kind is not new.kind:
            return None
        if not old.has_parts:
            return [] if _may_be_one_text(old, new) else None
        is_replaced = old.identity and new.identity and old.identity != new.identity
        if old.text != new.text or is_replaced or self.steps_left < 0:
            return None
        self.steps_left -= len(old.parts) + len(new.parts)
        groups: list[tuple[PartChange, list[PartChange]]] = []
        growth = 0
        for label, was, now in self._paired_parts(old, new):
            if was is not None and now is not None:
                if inner := self.changes(was, now):
                    groups.append((PartChange(label, was, now), inner))
            elif is_known_to_lack(old if was is None else new, label):
                groups.append((PartChange(label, was, now), []))
                growth += 1 if was is None else -1
        if old.length is not None and new.length not in (None, old.length + growth):
            return None  # parts that were not kept came or went
        if not groups and old.labels != new.labels and not (old.missing or new.missing):
            return None  # they are in another order
        if groups and old.kind is ValueKind.SET:
            return None  # its items have no places that a path could name
        return _fewest(groups, _MOST_CHANGED_ITEMS if old.kind in _SEQUENCES else _MOST_CHANGES)

    def _paired_parts(self, old: Value, new: Value) -> Iterator[tuple[str, int | None, int | None]]:
        """Whole lists are aligned, so that an insertion does not change every item after it."""
        if (
            old.labels == new.labels
            and len(old.parts) == len(new.parts)
            and old.kind is not ValueKind.SET
        ):
            for at in compress(count(), map(operator.ne, old.parts, new.parts)):
                yield old.labels[at] if old.labels else f"[{at}]", old.parts[at], new.parts[at]
            return
        if old.labels or new.labels or old.missing or new.missing:
            was, now = old.labelled_parts, new.labelled_parts
            yield from ((label, was.get(label), now.get(label)) for label in was | now)
            return
        keys = ([self._alignment_key(part) for part in it.parts] for it in (old, new))
        for a, b in aligned(*keys):
            label = f"[{a if b is None else b}]"
            yield label, None if a is None else old.parts[a], None if b is None else new.parts[b]

    def _alignment_key(self, value: int) -> int:
        return -self._values[value].identity or self._contents[value]


def aligned(old: list[int], new: list[int]) -> Iterator[tuple[int | None, int | None]]:
    """The places of the items that correspond, with None for one that came or went."""
    shorter = min(len(old), len(new))
    start = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    end = next((at for at in range(shorter - start) if old[~at] != new[~at]), shorter - start)
    a, b = range(start, len(old) - end), range(start, len(new) - end)
    blocks = [(a, b)]
    if max(len(a), len(b)) <= _LONGEST_ALIGNED:
        matcher = SequenceMatcher(None, old[start : a.stop], new[start : b.stop], autojunk=False)
        blocks = [(a[i:j], b[k:m]) for _, i, j, k, m in matcher.get_opcodes()]
    last = (range(a.stop, len(old)), range(b.stop, len(new)))
    for places in ((range(start), range(start)), *blocks, last):
        yield from zip_longest(*places)


def _fewest(
    groups: list[tuple[PartChange, list[PartChange]]], most: int
) -> list[PartChange] | None:
    """Each group is a changed part, with the changes in it. The largest give way to their part."""
    if len(groups) > most:
        return None
    excess = sum(len(inner) or 1 for _, inner in groups) - _MOST_CHANGES
    for at in sorted(range(len(groups)), key=lambda at: -len(groups[at][1])):
        part, inner = groups[at]
        # Half is left for the name of the input, and for what masking adds.
        if excess > 0 or any(len(part.path + it.path) > LONGEST_PATH // 2 for it in inner):
            excess -= len(inner) - 1
            groups[at] = (part, [])
    return [
        change
        for part, inner in groups
        for change in [PartChange(part.path + it.path, it.before, it.after) for it in inner]
        or [part]
    ]


def is_known_to_lack(value: Value, label: str) -> bool:
    """For a label that none of its kept parts has."""
    if not value.missing:
        return True
    is_index = value.kind in (ValueKind.LIST, ValueKind.TUPLE) and _INDEX.fullmatch(label)
    return bool(is_index) and value.length is not None and int(label[1:-1]) >= value.length


def _may_be_one_text(old: Value, new: Value) -> bool:
    """Whether they differ only in how much of them was kept."""
    if not (old.missing or new.missing) or old.length != new.length:
        return False
    heads = sorted((it.text[: it.gap] if it.missing else it.text for it in (old, new)), key=len)
    tails = sorted((it.text[it.gap :] if it.missing else it.text for it in (old, new)), key=len)
    return heads[1].startswith(heads[0]) and tails[1].endswith(tails[0])


def reachable(values: Sequence[Value], roots: Iterable[int]) -> tuple[list[Value], dict[int, int]]:
    """A table of only what the roots hold, and the new place of each value that is in it."""
    is_wanted = bytearray(len(values))
    for root in roots:
        is_wanted[root] = True
    for at in reversed(range(len(values))):
        if is_wanted[at]:
            for part in values[at].parts:
                is_wanted[part] = True
    places = {old: new for new, old in enumerate(compress(range(len(values)), is_wanted))}
    kept = [
        msgspec.structs.replace(it, parts=tuple(map(places.__getitem__, it.parts)))
        if (it := values[old]).parts and old != new
        else it
        for old, new in places.items()
    ]
    return kept, places


def is_oversized(value: Value) -> bool:
    return len(value.parts) > MOST_PARTS or max(map(len, value.labels), default=0) > LONGEST_LABEL


def find_table_problem(values: Sequence[Value]) -> str | None:
    """What is wrong with a table that came from a file, if anything is."""
    if len(values) > MOST_VALUES:
        return f"has more than {MOST_VALUES:,} values"
    depths: list[int] = []
    checked: set[tuple[str, ...]] = {()}  # the objects of one class have the same labels
    for at, it in enumerate(values):
        if not (UNKNOWN <= it.missing < _MOST_MISSING and 0 <= it.gap <= len(it.parts or it.text)):
            return "has a value with a bad count of what is missing"
        if it.labels and len(it.labels) != len(it.parts):
            return "has a value whose labels do not fit its parts"
        if not it.parts:
            depths.append(1)
            continue
        if not (it.has_parts and min(it.parts) >= 0 and max(it.parts) < at):
            return "has a value whose parts are not there"
        if (it.labels not in checked or not it.labels) and is_oversized(it):
            return "has a value that is too large"
        if it.labels not in checked:
            if len(set(it.labels)) < len(it.labels):
                return "has a value with the same label twice"
            if not all(label.startswith((".", "[")) for label in it.labels):
                return "has a label that is no step of a path"
            checked.add(it.labels)
        depths.append(1 + max(map(depths.__getitem__, it.parts)))
    return f"has a value over {DEEPEST} levels deep" if max(depths, default=0) > DEEPEST else None


def _first_label(labels: Iterable[str], path: str) -> str | None:
    """The longest that fits, since a key may hold dots and brackets."""
    fitting = [it for it in labels if path.startswith(it) and path[len(it) :][:1] in ("", ".", "[")]
    return max(fitting, key=len, default=None)


def _respelled(path: str, within: Value) -> str:
    """With its first key as a label has it, whichever quotes and spaces it was typed with."""
    found = _KEY.match(path)
    if found is None:
        return path
    try:
        with warnings.catch_warnings(action="ignore"):  # of an unknown escape
            key = ast.literal_eval(found[1])
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return path
    if type(key) is int and key < 0 and within.kind in _SEQUENCES and within.length:
        key += within.length
    return f"[{key!r}]{path[found.end() :]}"
