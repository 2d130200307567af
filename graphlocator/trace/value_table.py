"""Turns the recorder's snapshots into a recording's table of values, with each stored once."""

from typing import Any

from msgspec.structs import replace

from core.recording.previews import Previewer
from core.recording.values import LONGEST_LABEL, UNKNOWN, Value, ValueKind
from graphlocator.trace.python.snapshots import (
    CLOSED,
    EXCEPTION,
    ITEMS,
    LONG,
    MORE,
    OPAQUE,
    ORIGIN,
    PAIRS,
    TRACKED,
    WORD,
)
from graphlocator.trace.source_files import printable

Snapshot = Any

_KINDS = {"[]": ValueKind.LIST, "()": ValueKind.TUPLE, "{}": ValueKind.SET}
_KEY_WIDTH = LONGEST_LABEL - 20  # characters, leaving some for brackets and a count
# Any other word in angle brackets stands for more than it says, as `<generator rows>` does.
_DEFINITIONS = ("<class ", "<function ", "<module ")


class TableBuilder:
    """Nothing in the table is masked yet."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._places: dict[Value, int] = {}
        self._scalars: dict[object, int] = {}
        self._added: dict[int, int] = {}  # by the address of a snapshot, which many calls share
        self._snapshots: list[Snapshot] = []  # so that those addresses stay their own
        self._identities: dict[int, int] = {}
        self._field_labels: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._origins: dict[str, dict[str, int]] = {}  # of the definitions of each name, numbered
        self._previewer = Previewer(self.values, _KEY_WIDTH)

    def add(self, snapshot: Snapshot) -> int:
        if type(snapshot) is not tuple or snapshot[0] == WORD:
            place = self._scalars.get(snapshot)
            if place is None:
                place = self._scalars[snapshot] = self.store(self._value(snapshot))
            return place
        place = self._added.get(id(snapshot))
        if place is None:
            place = self._added[id(snapshot)] = self.store(self._value(snapshot))
            self._snapshots.append(snapshot)
        return place

    def store(self, value: Value) -> int:
        place = self._places.setdefault(value, len(self.values))
        if place == len(self.values):
            self.values.append(value)
        return place

    def _value(self, it: Snapshot) -> Value:
        if type(it) is str:
            return Value(ValueKind.TEXT, printable(it))
        if type(it) is bytes:
            return Value(ValueKind.BYTES, it.decode("latin-1"))
        if type(it) is not tuple:
            return Value(text=str(it))
        tag = it[0]
        if tag == TRACKED:
            identity = self._identities.setdefault(it[1], len(self._identities) + 1)
            return replace(self._value(it[2]), identity=identity)
        if tag == OPAQUE:
            return replace(self._value(it[1]), opaque=True)
        if tag == WORD:
            return Value(text=self._name(it[1]), opaque=_says_too_little(it[1]))
        if tag == CLOSED:
            return Value(ValueKind.OBJECT, printable(it[1].partition("(")[0]), missing=UNKNOWN)
        if tag == LONG:
            head, tail = self._value(it[1]), self._value(it[2])
            missing = it[3] - len(it[1]) - len(it[2])
            return Value(head.kind, head.text + tail.text, missing=missing, gap=len(head.text))
        if tag == ITEMS:
            return self._items(_KINDS[it[1]], it[2], it[3])
        if tag == PAIRS:
            return self._pairs(*it[1:])
        return self._object(*it)

    def _items(self, kind: ValueKind, length: int, items: tuple[Snapshot, ...]) -> Value:
        parts = [self.add(it) for it in items]
        if length > len(items):
            last = len(items) // 3
            places = (*range(len(items) - last), *range(length - last, length))
            labels = tuple([f"[{at}]" for at in places])
            return Value(kind, "", tuple(parts), labels, length - len(items))
        if kind is ValueKind.SET and any(type(it) is not int for it in items):
            parts.sort(key=self._key_text)  # its own order differs from run to run
        return Value(kind, "", tuple(parts))

    def _pairs(
        self, length: int, keys: tuple[Snapshot, ...], values: tuple[Snapshot, ...]
    ) -> Value:
        """A map is opaque if its labels do not tell all about its keys."""
        labels: dict[str, None] = {}
        counts: dict[str, int] = {}
        opaque = False
        for key in keys:
            if type(key) is tuple:
                text = self._key_text(place := self.add(key))
                opaque = opaque or MORE in text or not self._is_whole(place)
            else:
                text = repr(key)
            if len(text) > _KEY_WIDTH:
                text, opaque = (
                    f"{text[: _KEY_WIDTH // 2 - 1]}{MORE}{text[-_KEY_WIDTH // 2 :]}",
                    True,
                )
            counts[text] = count = counts.get(text, 0) + 1
            labels[f"[{text}]" if count == 1 else f"[{text} #{count}]"] = None
        parts = tuple([self.add(it) for it in values])
        return Value(ValueKind.MAP, "", parts, tuple(labels), length - len(keys), opaque=opaque)

    def _object(
        self, tag: int, name: str, fields: tuple[str, ...], values: tuple[Snapshot, ...]
    ) -> Value:
        opaque = name.startswith(_DEFINITIONS) and _says_too_little(name)
        name, missing = self._name(name), 0
        if fields[-1:] == (MORE,):
            missing = UNKNOWN if values[-1] is None else values[-1]
            fields, values = fields[:-1], values[:-1]
        is_container = fields[:1] == ("",) and "" not in fields[1:] and tag != EXCEPTION
        if is_container and type(values[0]) is tuple and values[0][0] in (ITEMS, PAIRS):
            return self._container_subclass(name, fields, values, missing)
        if tag == EXCEPTION and fields[:1] == ("",):
            fields = ("args", *fields[1:])
        parts = tuple([self.add(it) for it in values])
        return Value(ValueKind.OBJECT, name, parts, self._labels_of(fields), missing, opaque=opaque)

    def _name(self, text: str) -> str:
        """Different functions or classes of one name are numbered, as in `<class Row #2>`."""
        if text.startswith(_DEFINITIONS) and ORIGIN in text:
            has_origin = not _says_too_little(text)
            text, _, origin = text.partition(ORIGIN)
            if has_origin:
                origins = self._origins.setdefault(text, {})
                number = origins.setdefault(origin, len(origins) + 1)
                text = text if number == 1 else f"{text[:-1]} #{number}>"
        return printable(text)

    def _container_subclass(
        self, name: str, fields: tuple[str, ...], values: tuple[Snapshot, ...], missing: int
    ) -> Value:
        """Its items are its own parts, and its fields follow them."""
        it = replace(self._value(values[0]), text=name)
        if len(fields) > 1:
            parts = it.parts + tuple([self.add(value) for value in values[1:]])
            it = replace(it, parts=parts, labels=(*it.labelled_parts, *self._labels_of(fields[1:])))
        # A count of what is missing would be taken for one of items.
        return replace(it, missing=UNKNOWN) if missing else it

    def _labels_of(self, fields: tuple[str, ...]) -> tuple[str, ...]:
        labels = self._field_labels.get(fields)
        if labels is None:
            unique: dict[str, None] = {}
            for at, field in enumerate(map(printable, fields)):
                label = f".{field}" if field else f"[{at}]"
                unique[f"[{at}]" if label in unique else label] = None
            labels = self._field_labels[fields] = tuple(unique)
        return labels

    def _key_text(self, key: int) -> str:
        return self._previewer.preview(key, _KEY_WIDTH)

    def _is_whole(self, key: int) -> bool:
        it = self.values[key]
        return not (it.missing or it.opaque) and all(map(self._is_whole, it.parts))


def _says_too_little(word: str) -> bool:
    if word.startswith(_DEFINITIONS):
        return "<lambda>" in word or word.endswith(ORIGIN)
    return word.startswith("<")
