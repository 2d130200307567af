"""Writes recorded values as short texts on one line, giving up detail evenly until they fit."""

import re
from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

from core.recording.values import MASK, UNKNOWN, PartChange, Value, ValueKind, ValueTable

Names = frozenset[str]
_Part = tuple[str, int]  # a value with its heading, such as `size=`

MORE = "…"
_NONE: Names = frozenset()
_USUAL_ROOM = 400  # characters
_MIN_WIDTH = 24  # in fewer characters than this, a part says nothing
_COUNT_WIDTH = 10  # of `… 12 more`
_NAME_WIDTH = 60  # of a class, a field or a key
_MOST_FIELDS = 200  # that are considered for showing
_BRACKETS = {
    ValueKind.LIST: ("[", "]"),
    ValueKind.TUPLE: ("(", ")"),
    ValueKind.SET: ("{", "}"),
    ValueKind.MAP: ("{", "}"),
}
# The priority of a field, and within that its kind. The lower ones are shown first.
_CONTENTS, _NAMED, _INFORMATIVE, _UNINFORMATIVE = range(4)
_SCALAR, _CONTAINER, _OBJECT, _UNSET, _OPAQUE = range(5)
_MANGLED = re.compile(r"^_[A-Z]\w*?(?=__\w)")
_INDEX = re.compile(r"\[[0-9]{1,18}\]")
_FIRST_STEP = re.compile(r"\.[^.\[]+|\[.*?\](?=$|[.\[])")

_MAX_CHANGES = 8
_SHORT_VALUE = 80  # a value of at most so many characters is shown whole after a change
_DELETED = "<deleted>"
_OWN_REPR, _OWN_STR = ".__repr__()", ".__str__()"

_previewers: WeakKeyDictionary[ValueTable, "Previewer"] = WeakKeyDictionary()


def preview(table: ValueTable, value: int, room: int, used: Names = _NONE) -> str:
    """About `room` characters. An object's fields that are in `used` are the last to be dropped."""
    return _previewer(table, room).preview(value, room, used)


def preview_error(table: ValueTable, error: int, room: int) -> str:
    """As `ValueError: message`."""
    return _previewer(table, room).preview_error(error, room)


def _previewer(table: ValueTable, room: int) -> "Previewer":
    if room > _USUAL_ROOM:
        return Previewer(table.values, room)
    if table not in _previewers:
        _previewers[table] = Previewer(table.values)
    return _previewers[table]


class Previewer:
    """A value is first written whole, so that only the parts that are shown have to be cut.

    Texts are remembered, since a part may occur in a value more often than could be counted.
    """

    def __init__(self, values: Sequence[Value], most_room: int = _USUAL_ROOM) -> None:
        self._values = values
        self._most_room = most_room
        self._too_long = " " * (most_room + 1)
        self._wholes: dict[int, str] = {}
        self._kinds: dict[int, int] = {}
        self._cuts: dict[tuple[int, int, Names], str] = {}

    def preview(self, value: int, room: int, used: Names = _NONE) -> str:
        whole = self._whole(value)
        if len(whole) <= room and whole is not self._too_long:
            return whole
        key = (value, room, used)
        text = self._cuts.get(key)
        if text is None:
            text = self._cuts[key] = self._cut(self._values[value], room, used)
        return text

    def preview_error(self, error: int, room: int) -> str:
        """It is built from the fields, unless the exception's own text was recorded."""
        it = self._values[error]
        if it.kind is ValueKind.TEXT:
            return _message(it, room)
        if it.kind is not ValueKind.OBJECT:
            return self.preview(error, room)
        name, arguments = _name(it.text), self.arguments_of(error)
        if own := self._own_text(it):
            return (
                f"{name}: {_message(own, room)}" if _OWN_STR in it.labels else _message(own, room)
            )
        if len(arguments) == 1 and name != "KeyError":
            only = self._values[arguments[0]]
            if only.kind is ValueKind.TEXT and only.text:
                return f"{name}: {_message(only, room)}"
        fields = [("", part) for part in arguments]
        others = self._fields(it, spread=False)[self._holds_arguments(it) :]
        fields += [field for field in others if field[1] not in arguments]
        if not fields:
            return name
        texts = [heading + self._whole(part) for heading, part in fields]
        if sum(map(len, texts)) + 2 * len(texts) <= min(room, self._most_room):
            return f"{name}: {', '.join(texts)}"
        return f"{name}: {self._cut_fields(fields, False, room, _NONE)}"

    def arguments_of(self, error: int) -> tuple[int, ...]:
        it = self._values[error]
        return self._values[it.parts[0]].parts[:_MOST_FIELDS] if self._holds_arguments(it) else ()

    def preview_change(self, after: int, path: str, changes: list[PartChange], room: int) -> str:
        """The value at `path` after these changes in it, written so that they show."""
        it, whole = self._values[after], self.preview(after, room)
        is_complete = MORE not in whole
        if is_complete and (len(whole) <= _SHORT_VALUE or not _has_fields(it)):
            return whole
        if not it.has_parts or self._own_text(it) or any(change.path == path for change in changes):
            return whole
        if _has_items_and_fields(it):
            return whole
        parts = it.labelled_parts
        by_label: dict[str, list[PartChange]] = {}
        for change in changes:
            step = _FIRST_STEP.match(change.path, len(path))
            if step is None or not (step[0] in parts or change.after is None):
                return whole
            by_label.setdefault(step[0], []).append(change)
        opening, closing = _brackets(it)
        room -= len(opening) + len(closing)
        if _has_fields(it) or it.kind is ValueKind.MAP:
            inner = self._changed_entries(it, path, by_label, room)
        else:
            inner = self._changed_items(it, path, by_label, room)
        return f"{opening}{inner}{closing}" if inner else whole

    def _whole(self, value: int) -> str:
        """Its text with nothing dropped, or `_too_long`."""
        text = self._wholes.get(value)
        if text is None:
            text = self._write_whole(self._values[value])
            text = self._wholes[value] = text if len(text) <= self._most_room else self._too_long
        return text

    def _write_whole(self, it: Value) -> str:
        if not it.has_parts:
            return _scalar(it, 2 * self._most_room)
        if self._own_text(it):
            return self._cut(it, 2 * self._most_room, _NONE)
        if 3 * len(it.parts) > self._most_room:
            return self._too_long
        if not (it.parts or it.missing) and it.opaque:
            return f"<{_name(it.text)}>"
        if not (it.parts or it.missing or it.text) and it.kind is ValueKind.SET:
            return "set()"
        if _has_items_and_fields(it):
            items, own = _split(it)
            fields = [
                heading + self._whole(part) for heading, part in self._fields(own, spread=False)
            ]
            return f"{_name(it.text)}({', '.join([self._write_whole(items), *fields])})"
        has_fields = _has_fields(it)
        texts, size = [], 0
        for heading, part in self._fields(it) if has_fields else _items(it, range(len(it.parts))):
            texts.append(text := heading + self._whole(part))
            if (size := size + len(text)) > self._most_room:
                return self._too_long
        if it.missing:
            texts = [*texts, MORE] if has_fields else _with_counts(it, range(len(texts)), texts)
        opening, closing = _brackets(it)
        return f"{opening}{', '.join(texts)}{closing}"

    def _own_text(self, it: Value) -> Value | None:
        """What the object's own `repr` or `str` gave, if the project said that one is safe."""
        if it.labels and it.labels[-1] in (_OWN_REPR, _OWN_STR):
            own = self._values[it.parts[-1]]
            return own if own.kind is ValueKind.TEXT and own.text else None
        return None

    def _holds_arguments(self, it: Value) -> bool:
        """Whether its first part is a tuple, as an exception's arguments are."""
        return bool(it.parts) and self._values[it.parts[0]].kind is ValueKind.TUPLE

    def _fields(self, it: Value, *, spread: bool = True) -> list[_Part]:
        """An exception's arguments are spread, as in `ValueError('bad', 2)`."""
        parts = it.parts[:_MOST_FIELDS]
        headings = map(_field_heading, it.labels) if it.labels else [""] * len(parts)
        fields = list(zip(headings, parts, strict=False))
        if spread and fields and fields[0][0] in ("", "args="):
            arguments = self._values[parts[0]]
            if arguments.kind is ValueKind.TUPLE and not arguments.missing:
                fields[:1] = [("", part) for part in arguments.parts[:_MOST_FIELDS]]
        return fields

    def _cut(self, it: Value, room: int, used: Names) -> str:
        if not it.has_parts:
            return _scalar(it, room)
        if own := self._own_text(it):
            if it.labels[-1] == _OWN_REPR:
                return _on_one_line(_message(own, room))
            return f"{_name(it.text)}({_scalar(own, room - len(it.text) - 2)})"
        if not (it.parts or it.missing):
            return self._write_whole(it)
        if _has_items_and_fields(it):
            items, own = _split(it)
            room -= len(it.text) + 4
            first = self._cut(items, room * 2 // 3, used)
            fields = self._cut_fields(
                self._fields(own, spread=False), False, room - len(first), used
            )
            return f"{_name(it.text)}({first}, {fields})"
        opening, closing = _brackets(it)
        room -= len(opening) + len(closing)
        if room < 4 or not it.parts:
            inner = MORE
        elif _has_fields(it):
            has_more = bool(it.missing) or len(it.parts) > _MOST_FIELDS
            inner = self._cut_fields(self._fields(it), has_more, room, used)
        else:
            inner = self._cut_items(it, room)
        return f"{opening}{inner}{closing}"

    def _cut_fields(self, fields: list[_Part], has_more: bool, room: int, used: Names) -> str:
        ranks = self._ranks(fields, used)
        chosen: list[int] = []
        left = spare = room - 1
        for index in sorted(range(len(fields)), key=ranks.__getitem__):
            # An unset or private field gets only the room that the others do not need.
            free = spare if ranks[index][0] >= _UNINFORMATIVE else left
            if chosen and free < 8:
                break
            heading, part = fields[index]
            if chosen and len(heading) + 2 >= free:
                continue
            it, whole = self._values[part], len(self._whole(part))
            least = len(heading) + 2 + min(whole, _min_width(it, room))
            if least <= free or (not chosen and (room > 8 or not heading or not it.has_parts)):
                chosen.append(index)
                left, spare = left - least, spare - len(heading) - 2 - whole
        shown = [fields[index] for index in sorted(chosen)]
        if has_more or len(chosen) < len(fields):
            return ", ".join([*self._share_room(shown, room - 3), MORE])
        return ", ".join(self._share_room(shown, room))

    def _cut_items(self, it: Value, room: int) -> str:
        """The first items and the last, with a count of those between."""
        count, front, back = len(it.parts), 0, 0
        left = room - _COUNT_WIDTH if it.missing or 3 * count > room else room
        enough = max(_MIN_WIDTH, room // 8)  # a few items that can be read beat many that cannot
        while front + back < count:
            from_back = front > 2 * back
            at = count - 1 - back if from_back else front
            part = it.parts[at]
            width = len(self._whole(part))
            if width > enough:
                width = min(width, max(enough, _min_width(self._values[part], room)))
            left -= width + 2 + (len(_key_heading(it.labels[at])) if _has_keys(it) else 0)
            if left < -2 and front:
                break
            front, back = front + (not from_back), back + from_back
        shown = [*range(front), *range(count - back, count)]
        is_all = len(shown) == count and not it.missing
        texts = self._share_room(_items(it, shown), room if is_all else room - _COUNT_WIDTH)
        return ", ".join(texts if is_all else _with_counts(it, shown, texts))

    def _share_room(self, parts: list[_Part], room: int) -> list[str]:
        """Short parts are written whole, and long ones share the room that is left."""
        room -= sum([len(heading) + 2 for heading, _ in parts]) - 2
        least = min(_MIN_WIDTH, room)
        texts = [self._whole(part) for _, part in parts]
        waiting = len(parts)
        for size, index in sorted(zip(map(len, texts), range(waiting), strict=True)):
            share = room // waiting
            share = max(least, share - share % 8)  # rounded, so that fewer texts are remembered
            if size > max(share, room // waiting):
                texts[index] = self.preview(parts[index][1], share)
            room, waiting = room - len(texts[index]), waiting - 1
        return [heading + text for (heading, _), text in zip(parts, texts, strict=True)]

    def _ranks(self, fields: list[_Part], used: Names) -> list[tuple[int, int]]:
        """Contents come first, then the fields that the function names, then the most telling."""
        ranks, seen = [], set()
        names = _unmangled(used)
        for heading, part in fields:
            name, kind = heading[:-1], self._kinds.get(part)
            if kind is None:
                kind = self._kinds[part] = _kind(self._values[part])
            if kind == _OBJECT and name == "parent":
                kind = _OPAQUE
            elif part in seen and (it := self._values[part]).kind is ValueKind.TEXT:
                kind = _UNSET if len(it.text) > 1 else kind
            seen.add(part)
            if not name or name in names:
                tier = _NAMED if name else _CONTENTS
            elif name.startswith("_") or kind == _OPAQUE:
                tier = _UNINFORMATIVE + 1
            else:
                tier = _UNINFORMATIVE if kind == _UNSET else _INFORMATIVE
            ranks.append((tier, kind))
        # A class may keep everything private.
        if all(tier >= _UNINFORMATIVE for tier, _ in ranks):
            return [(_INFORMATIVE if kind < _UNSET else tier, kind) for tier, kind in ranks]
        return ranks

    def _changed_entries(
        self, it: Value, path: str, by_label: dict[str, list[PartChange]], room: int
    ) -> str:
        """An object's fields or a map's entries: those that changed, and `…` for the others."""
        parts, shown = it.labelled_parts, list(by_label)
        tag = parts.get("[0]") if _has_fields(it) and "[0]" not in shown else None
        if tag is not None and self._values[tag].kind is ValueKind.TEXT:
            shown.insert(0, "[0]")  # an element's tag
        if len(shown) > _MAX_CHANGES:
            shown.sort(key=lambda label: label.startswith("._"))
        shown = shown[: max(1, min(2 * _MAX_CHANGES, room // _MIN_WIDTH))]
        texts: dict[str, str] = {}
        for label in sorted(shown, key=lambda label: len(by_label.get(label, ()))):
            heading = _field_heading(label) if _has_fields(it) else _key_heading(label)
            share = room // (len(shown) - len(texts)) - len(heading)
            if label not in parts:
                text = _DELETED
            elif label in by_label and share > _MIN_WIDTH:
                text = self.preview_change(parts[label], path + label, by_label[label], share)
            else:
                text = self.preview(parts[label], max(share, _MIN_WIDTH))
            texts[label] = heading + text
            room -= len(texts[label]) + 2
        has_more = it.missing or any(label not in texts for label in parts)
        return ", ".join([*(texts[label] for label in shown), *([MORE] if has_more else [])])

    def _changed_items(
        self, it: Value, path: str, by_label: dict[str, list[PartChange]], room: int
    ) -> str:
        """A long sequence's items that changed or were added, with counts of those around them."""
        is_removal = (
            change.after is None and change.path == path + label
            for label, changes in by_label.items()
            for change in changes
        )
        if len(by_label) > _MAX_CHANGES or any(is_removal):
            return ""
        share = max(_MIN_WIDTH, (room - 2 * _COUNT_WIDTH) // len(by_label))
        texts = {
            at: self.preview_change(part, path + label, by_label[label], share)
            for at, (label, part) in enumerate(it.labelled_parts.items())
            if label in by_label
        }
        return ", ".join(_with_counts(it, list(texts), list(texts.values())))


def _has_fields(it: Value) -> bool:
    return it.kind is ValueKind.OBJECT or (bool(it.labels) and it.labels[0][0] == ".")


def _has_items_and_fields(it: Value) -> bool:
    """As a subclass of a list or a dict may. Its fields follow its items."""
    return it.kind is not ValueKind.OBJECT and bool(it.labels) and it.labels[-1][0] == "."


def _split(it: Value) -> tuple[Value, Value]:
    at = next(at for at, label in enumerate(it.labels) if label[0] == ".")
    items = Value(it.kind, "", it.parts[:at], it.labels[:at], it.missing)
    return items, Value(ValueKind.OBJECT, it.text, it.parts[at:], it.labels[at:])


def _has_keys(it: Value) -> bool:
    return it.kind is ValueKind.MAP and bool(it.labels)


def _brackets(it: Value) -> tuple[str, str]:
    if _has_fields(it):
        return f"{_name(it.text)}(", ")"
    opening, closing = _BRACKETS[it.kind]
    if it.kind is ValueKind.TUPLE and len(it.parts) == 1 and not it.missing:
        closing = ",)"
    return (f"{_name(it.text)}({opening}", f"{closing})") if it.text else (opening, closing)


def _items(it: Value, shown: Sequence[int]) -> list[_Part]:
    if _has_keys(it):
        return [(_key_heading(it.labels[at]), it.parts[at]) for at in shown]
    return [("", it.parts[at]) for at in shown]


def _with_counts(it: Value, shown: Sequence[int], texts: list[str]) -> list[str]:
    """The texts of the parts in `shown`, with a count wherever other items lie between them."""
    length = len(it.parts) + max(it.missing, 0)
    counted, reached = [], 0
    for at, text in zip(shown, texts, strict=True):
        if it.labels and it.kind is not ValueKind.MAP and _INDEX.fullmatch(it.labels[at]):
            place = int(it.labels[at][1:-1])
        else:
            place = at + max(it.missing, 0) if 0 < it.gap <= at else at
        counted += [f"… {place - reached} more", text] if place > reached else [text]
        reached = place + 1
    if it.missing == UNKNOWN:
        return [*counted, MORE]
    return [*counted, f"… {length - reached} more"] if length > reached else counted


@lru_cache(maxsize=4096)
def _field_heading(label: str) -> str:
    if label.startswith("."):
        return f"{_MANGLED.sub('', _name(label[1:]))}="
    return "" if _INDEX.fullmatch(label) else _key_heading(label)


def _key_heading(label: str) -> str:
    return f"{_name(label[1:-1])}: "


@lru_cache(maxsize=256)
def _unmangled(names: Names) -> Names:
    return frozenset(_MANGLED.sub("", _name(it)) for it in names)


def _name(text: str) -> str:
    return _on_one_line(_shortened(text, _NAME_WIDTH))


def _on_one_line(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(it if it.isprintable() else repr(it)[1:-1] for it in text)


def _shortened(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    return f"{text[: room * 2 // 3]}…{text[len(text) - room // 3 :]}"


def _message(it: Value, room: int) -> str:
    """It keeps its lines."""
    text = f"{it.text[: it.gap]}…{it.text[it.gap :]}" if it.missing else it.text
    return _shortened(text, room)


def _min_width(it: Value, room: int) -> int:
    """The room that it needs to say anything: a few of its items, or its class and one field."""
    if it.kind is ValueKind.OBJECT:
        return min(len(it.text), _NAME_WIDTH) + _MIN_WIDTH
    if it.has_parts:
        return max(_MIN_WIDTH, min(room // 3, 70))
    return min(len(it.text), _NAME_WIDTH) if it.kind is ValueKind.ATOM else _MIN_WIDTH + 8


def _kind(it: Value) -> int:
    if it.kind is ValueKind.ATOM:
        is_unset = it.text in ("None", "False")
        return _OPAQUE if it.text.startswith("<") else _UNSET if is_unset else _SCALAR
    if not it.has_parts:
        return _SCALAR if it.text else _UNSET
    if not it.parts:
        return _OPAQUE if it.missing or it.kind is ValueKind.OBJECT else _UNSET
    return _OBJECT if it.kind is ValueKind.OBJECT else _CONTAINER


def _scalar(it: Value, room: int) -> str:
    text = it.text
    if it.kind is ValueKind.ATOM or (it.masked and text == MASK):
        shown = _on_one_line(_shortened(text, max(room, _NAME_WIDTH)))
        return f"{shown}…" if it.missing and MORE not in shown else shown
    is_bytes = it.kind is ValueKind.BYTES

    def quoted(piece: str) -> str:
        return repr(piece.encode("latin-1", "backslashreplace") if is_bytes else piece)

    most = max(room, _MIN_WIDTH)
    if not it.missing and len(text) <= most and len(whole := quoted(text)) <= most:
        return whole
    size = ""
    if room >= 100 and it.missing != UNKNOWN:
        size = f" ({len(text) + it.missing:,} {'bytes' if is_bytes else 'characters'})"
    each = max(6, (room - len(size) - 5) // 2)
    middle = it.gap if it.missing else len(text) // 2
    front, back = text[: min(each, middle)], text[max(middle, len(text) - each) :]
    while len(quoted(front)) + len(quoted(back)) > 2 * each + 8:  # escapes take more room
        front, back = front[: len(front) * 4 // 5], back[len(back) // 5 + 1 :]
    return f"{quoted(front)}…{quoted(back) if back else ''}{size}"
