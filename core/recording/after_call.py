"""An input as it was after a call. A recording has only how it came in, and what changed."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence

from msgspec.structs import replace

from core.recording.values import PartChange, Value, ValueKind, ValueTable

_INDEX = re.compile(r"\[([0-9]{1,9})\]")


def is_within(path: str, root: str) -> bool:
    return path == root or path.startswith((f"{root}.", f"{root}["))


def apply_changes(
    values: Sequence[Value], value: int, path: str, changes: Sequence[PartChange]
) -> tuple[ValueTable, int]:
    """A table that begins with `values`, and the place there of the value with those changes."""
    table = list(values)
    after = append_changed(table, value, path, changes)
    return ValueTable(table), after


def append_changed(table: list[Value], value: int, path: str, changes: Sequence[PartChange]) -> int:
    """Adds the value with those changes to the table, and gives its place."""
    return _changed(table, value, [replace(it, path=it.path.removeprefix(path)) for it in changes])


def _changed(table: list[Value], value: int, changes: Sequence[PartChange]) -> int:
    """The changes' paths start from the value."""
    it = table[value]
    whole = next((change.after for change in changes if not change.path), None)
    if whole is not None or not it.has_parts:
        return value if whole is None else whole
    parts, is_numbered = it.labelled_parts, not it.labels and it.kind is not ValueKind.MAP
    for change in changes:
        if change.after is None:
            parts.pop(change.path, None)
    added = {c.path: c.after for c in changes if c.before is None and c.after is not None}
    if is_numbered:
        # A change names a removed item by its old place, and any other by its new one.
        items = list(parts.values())
        places = sorted(int(found[1]) for path in added if (found := _INDEX.fullmatch(path)))
        for at in places:
            items.insert(at, added.get(f"[{at}]", value))
        parts = {f"[{at}]": part for at, part in enumerate(items)}
    inside = defaultdict(list)
    lengths = sorted(set(map(len, parts)), reverse=True)
    for change in changes:
        label = _first_label(change.path, parts, lengths)
        if label and (label != change.path or change.after is not None):
            inside[label].append(replace(change, path=change.path.removeprefix(label)))
        elif change.path in added and not label:
            parts[change.path], is_numbered = added[change.path], False
    parts |= {label: _changed(table, parts[label], found) for label, found in inside.items()}
    labels = () if is_numbered else tuple(parts)
    table.append(replace(it, parts=tuple(parts.values()), labels=labels))
    return len(table) - 1


def _first_label(path: str, labels: Container[str], lengths: Sequence[int]) -> str:
    """A key may hold dots and brackets, so only the labels tell where it ends.

    `lengths` are those of the labels, with the longest first.
    """
    heads = (path[:end] for end in lengths if end == len(path) or path.startswith((".", "["), end))
    return next((it for it in heads if it in labels), "")
