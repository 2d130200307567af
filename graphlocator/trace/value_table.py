"""Turns the recorder's snapshots into a recording's table of values, with each stored once."""

from typing import Any

from core.recording.previews import preview
from core.recording.values import UNKNOWN, Value, ValueKind, ValueTable
from graphlocator.trace.python.snapshots import CLOSED, ITEMS, LONG, MORE, PAIRS, WORD

_KINDS = {"[]": ValueKind.LIST, "()": ValueKind.TUPLE, "{}": ValueKind.SET}


class TableBuilder:
    """Nothing in the table is masked yet."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._places: dict[Value, int] = {}

    def add(self, snapshot: Any) -> int:
        value = self._value(snapshot)
        if value not in self._places:
            self._places[value] = len(self.values)
            self.values.append(value)
        return self._places[value]

    def _value(self, it: Any) -> Value:
        if type(it) is str:
            return Value(ValueKind.TEXT, it.encode(errors="backslashreplace").decode())
        if type(it) is bytes:
            return Value(ValueKind.BYTES, it.decode("latin-1"))
        if type(it) is not tuple:
            return Value(text=str(it))
        if it[0] == WORD:
            return Value(text=it[1])
        if it[0] == CLOSED:
            return Value(ValueKind.OBJECT, it[1].partition("(")[0], missing=UNKNOWN)
        if it[0] == LONG:
            ends = self._value(it[1] + it[2])
            return Value(ends.kind, ends.text, missing=it[3] - 2 * len(it[1]), gap=len(it[1]))
        if it[0] == ITEMS:
            _, brackets, length, items = it
            last = len(items) // 3
            places = (*range(len(items) - last), *range(length - last, length))
            labels = tuple(f"[{at}]" for at in places) if length > len(items) else ()
            parts = tuple(map(self.add, items))
            return Value(_KINDS[brackets], "", parts, labels, length - len(items))
        if it[0] == PAIRS:
            keys, table = list(map(self.add, it[2])), ValueTable(self.values)
            named = dict(zip((f"[{preview(table, key, 200)}]" for key in keys), it[3], strict=True))
            parts = tuple(map(self.add, named.values()))
            return Value(ValueKind.MAP, "", parts, tuple(named), it[1] - len(named))
        fields = enumerate(zip(it[2], it[3], strict=True))
        named = {f".{name}" if name else f"[{at}]": x for at, (name, x) in fields if name != MORE}
        parts = tuple(map(self.add, named.values()))
        return Value(ValueKind.OBJECT, it[1], parts, tuple(named), UNKNOWN if MORE in it[2] else 0)
