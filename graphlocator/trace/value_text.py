"""Formats a snapshot as a short, redacted text, and a changed argument so that the change shows."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from graphlocator.trace.python.snapshots import (
    CLOSED,
    EXCEPTION,
    ITEMS,
    LONG,
    MORE,
    OBJECT,
    PAIRS,
    WORD,
)
from graphlocator.trace.redact import MASK, Redactor, Secrecy, secrecy_of, secrecy_of_fields

Snapshot = Any
Names = frozenset[str]
_Part = tuple[str, Snapshot, Secrecy]  # with its label

SELF_WIDTH, ARGUMENT_WIDTH, RESULT_WIDTH = 200, 300, 400  # characters
_TOO_LONG = " " * (RESULT_WIDTH + 1)
_MIN_WIDTH = 24  # in fewer characters than this, a part says nothing
_COUNT_WIDTH = 10  # of `… 12 more`
_NONE: Names = frozenset()
# The priority of a field, and within that its kind. The lower ones are shown first.
_CONTENTS, _NAMED, _INFORMATIVE, _UNINFORMATIVE = range(4)
_SCALAR, _CONTAINER, _OBJECT, _UNSET, _OPAQUE = range(5)
_MANGLED = re.compile(r"^_[A-Z]\w*?(?=__\w)")

_MAX_CHANGES = 8
_SHORT_VALUE = 80  # a value of at most so many characters is shown whole after a change
_DELETED = "<deleted>"


class ValueFormatter:
    """Drops detail evenly until a value fits its room, which is a number of characters.

    A value is first formatted whole, so that only the parts that are shown have to be cut.
    """

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._wholes: dict[tuple[Snapshot, Secrecy], str] = {}
        self._cuts: dict[tuple[Snapshot, int, Secrecy, Names], str] = {}

    def format(
        self, value: Snapshot, room: int, secrecy: Secrecy = Secrecy.NONE, used: Names = _NONE
    ) -> str:
        """The fields that are named in `used` are the last to be dropped."""
        whole = self._whole(value, secrecy)
        if len(whole) <= room or type(value) is int or value is None:
            return whole
        key = (value, room, secrecy, used)
        text = self._cuts.get(key)
        if text is None:
            text = self._cuts[key] = self._cut(value, room, secrecy, used)
        return text

    def format_error(self, error: Snapshot) -> str:
        """As `ValueError: message`. Built from fields, since `__str__` is the program's code."""
        if type(error) is str:
            return _shorten(self._redactor.redact(error), RESULT_WIDTH)
        if error[0] != EXCEPTION:
            return self.format(error, RESULT_WIDTH)
        _, name, fields, values = error
        arguments = _arguments_of(error)
        message = _message_text(arguments[0], self._redactor) if len(arguments) == 1 else ""
        if message and name != "KeyError":
            return f"{name}: {_shorten(message, RESULT_WIDTH)}"
        parts = [("", it) for it in arguments]
        parts += [it for it in zip(fields[1:], values[1:], strict=True) if it[1] not in arguments]
        if not parts:
            return str(name)
        shown = self.format((OBJECT, "", *zip(*parts, strict=True)), RESULT_WIDTH)
        return f"{name}: {shown[1:-1]}"

    def _whole(self, value: Snapshot, secrecy: Secrecy) -> str:
        """Its text with nothing dropped, or `_TOO_LONG`."""
        if type(value) is tuple:
            if value[0] == WORD or value[0] == CLOSED:
                return str(value[1])
        elif value is None:
            return "None"
        elif type(value) is int:
            # Four digits and more may be a PIN.
            return MASK if secrecy is Secrecy.CERTAIN and value > 999 else str(value)
        key = (value, secrecy)
        text = self._wholes.get(key)
        if text is None:
            text = self._wholes[key] = self._write_whole(value, secrecy)
        return text

    def _write_whole(self, value: Snapshot, secrecy: Secrecy) -> str:
        if type(value) is not tuple or value[0] == LONG:
            text = _format_string(value, RESULT_WIDTH * 2, secrecy, self._redactor)
            return text if len(text) <= RESULT_WIDTH else _TOO_LONG
        opening, parts, closing = self._layout(value, secrecy)
        texts, size = [], 0
        for label, it, part_secrecy in parts:
            texts.append(text := label + self._whole(it, part_secrecy))
            if (size := size + len(text)) > RESULT_WIDTH:
                return _TOO_LONG
        if value[0] in (ITEMS, PAIRS):
            if between := _length(value) - len(parts):
                texts.insert(len(parts) - len(parts) // 3, f"… {between} more")
        elif value[2][-1:] == (MORE,):
            texts.append(MORE)
        return f"{opening}{', '.join(texts)}{closing}"

    def _layout(self, value: Snapshot, secrecy: Secrecy) -> tuple[str, list[_Part], str]:
        if value[0] == ITEMS:
            _, (opening, closing), length, items = value
            comma = "," if length == 1 and opening == "(" else ""
            return opening, [("", it, secrecy) for it in items], comma + closing
        if value[0] == PAIRS:
            inner = secrecy_of_fields("", secrecy)
            parts = [
                (f"{self.format(key, 50)}: ", it, max(inner, _secrecy_of_key(key)))
                for key, it in zip(value[2], value[3], strict=True)
            ]
            return "{", parts, "}"
        name, fields, values = value[1], *_fields_of(value)
        return f"{name}(", _parts(fields, values, secrecy_of_fields(name, secrecy)), ")"

    def _cut(self, value: Snapshot, room: int, secrecy: Secrecy, used: Names) -> str:
        if type(value) is not tuple or value[0] == LONG:
            return _format_string(value, room, secrecy, self._redactor)
        if value[0] in (WORD, CLOSED):
            return str(value[1])
        opening, parts, closing = self._layout(value, secrecy)
        room -= len(opening) + len(closing)
        if value[0] in (ITEMS, PAIRS):
            return opening + self._cut_items(parts, _length(value), room) + closing
        return opening + self._cut_fields(_fields_of(value)[0], parts, room, used) + closing

    def _cut_fields(self, names: Sequence[str], parts: list[_Part], room: int, used: Names) -> str:
        """`names` ends in `MORE` if there are fields beyond `parts`."""
        ranks = _ranks(names, parts, used)
        chosen: list[int] = []
        left = spare = room - 1
        for index in sorted(range(len(parts)), key=ranks.__getitem__):
            # An unset or private field gets only the room that the others do not need.
            free = spare if ranks[index][0] >= _UNINFORMATIVE else left
            if chosen and free < 8:
                break
            label, it, part_secrecy = parts[index]
            whole = len(self._whole(it, part_secrecy))
            least = len(label) + 2 + min(whole, _min_width(it, room))
            if least <= free or (not chosen and (room > 8 or not label or type(it) is not tuple)):
                chosen.append(index)
                left, spare = left - least, spare - len(label) - 2 - whole
        more = len(chosen) < len(names)
        shown = [parts[it] for it in sorted(chosen)]
        if more:
            return ", ".join([*self._share_room(shown, room - 3), MORE])
        return ", ".join(self._share_room(shown, room))

    def _cut_items(self, parts: list[_Part], length: int, room: int) -> str:
        """The first items and the last, with a count of those between."""
        is_cut = len(parts) < length
        last = len(parts) // 3 if is_cut else len(parts)
        front, back, left = 0, 0, room - _COUNT_WIDTH if is_cut else room
        enough = max(_MIN_WIDTH, room // 8)  # a few items that can be read beat many that cannot
        while front + back < len(parts):
            from_back = front > 2 * back and back < last
            if not from_back and is_cut and front >= len(parts) - last:
                from_back = True
            label, it, part_secrecy = parts[-1 - back if from_back else front]
            left -= (
                len(label)
                + min(len(self._whole(it, part_secrecy)), max(enough, _min_width(it, room)))
                + 2
            )
            if left < -2 and front:
                break
            front, back = front + (not from_back), back + from_back
        between = length - front - back
        shown = parts[:front] + parts[len(parts) - back :]
        texts = self._share_room(shown, room - _COUNT_WIDTH if between else room)
        if between:
            texts.insert(front, f"… {between} more")
        return ", ".join(texts)

    def _share_room(self, parts: list[_Part], room: int) -> list[str]:
        """Short parts are written whole, and long ones share the room that is left."""
        room -= sum([len(label) + 2 for label, _, _ in parts]) - 2
        texts = [self._whole(it, part_secrecy) for _, it, part_secrecy in parts]
        waiting = len(parts)
        for size, index in sorted(zip(map(len, texts), range(waiting), strict=True)):
            share = max(_MIN_WIDTH, room // waiting)
            if size > share:
                _, it, part_secrecy = parts[index]
                texts[index] = self.format(
                    it, share - share % 8, part_secrecy
                )  # rounded, for the cache
            room, waiting = room - len(texts[index]), waiting - 1
        return [label + text for (label, _, _), text in zip(parts, texts, strict=True)]


def is_clean_exit(error: Snapshot) -> bool:
    """Whether it is a `SystemExit` that gives status 0. Without values, no status is known."""
    if error[:2] != (EXCEPTION, "SystemExit") or not error[3]:
        return False
    return _arguments_of(error) in ((), (0,), (None,), ((WORD, "None"),), ((WORD, "False"),))


def differs(before: Snapshot, after: Snapshot) -> bool:
    """A part that was opened in only one of the two snapshots does not count as changed."""
    if before == after:
        return False
    if type(before) is not tuple or type(after) is not tuple:
        return True
    if CLOSED in (before[0], after[0]):
        return bool(before[0] == after[0])
    if before[0] != after[0] or len(before) != 4 or before[0] not in (ITEMS, PAIRS, OBJECT):
        return True
    if (
        before[0] == OBJECT
        and before[1] == after[1]
        and (_is_label_only(before) or _is_label_only(after))
    ):
        old = dict(zip(before[2], before[3], strict=True))
        return any(differs(old.get(key, it), it) for key, it in zip(*after[2:], strict=True))
    if before[1:3] != after[1:3] and not _same_keys(before, after):
        return True
    return len(before[3]) == len(after[3]) and any(map(differs, before[3], after[3]))


def format_change(
    formatter: ValueFormatter,
    before: Snapshot,
    after: Snapshot,
    secrecy: Secrecy,
    room: int = RESULT_WIDTH,
) -> str:
    alike = type(before) is tuple and type(after) is tuple and before[0] == after[0]
    if not alike or after[0] not in (ITEMS, PAIRS, OBJECT, EXCEPTION):
        return formatter.format(after, room, secrecy)
    whole = formatter.format(after, room, secrecy)
    if "…" not in whole and len(whole) <= _SHORT_VALUE:
        return whole
    if after[0] in (OBJECT, EXCEPTION):
        if (
            before[1] != after[1]
            or after[2].count("") > 1
            or _is_label_only(before)
            or _is_label_only(after)
        ):
            return whole
        secrecy = secrecy_of_fields(after[1], secrecy)
        fields = _changed_entries(formatter, before, after, secrecy, room - len(after[1]))
        return f"{after[1]}({fields})"
    if "…" not in whole:
        return whole
    if after[0] == PAIRS:
        entries = _changed_entries(formatter, before, after, secrecy, room)
        return f"{{{entries}}}" if entries.strip("…") else whole
    return _changed_items(formatter, before, after, secrecy, room) or whole


def _length(value: Snapshot) -> int:
    return int(value[2] if value[0] == ITEMS else value[1])


def _min_width(value: Snapshot, room: int) -> int:
    """The room that it needs to say anything: a few of its items, or its class and one field."""
    if type(value) is not tuple or value[0] == LONG:
        return _MIN_WIDTH + 8
    if value[0] in (ITEMS, PAIRS):
        return max(_MIN_WIDTH, min(room // 3, 70))
    return len(value[1]) + (_MIN_WIDTH if value[0] in (OBJECT, EXCEPTION) else 0)


def _fields_of(value: Snapshot) -> tuple[tuple[str, ...], tuple[Snapshot, ...]]:
    kind, _, fields, values = value
    if kind == EXCEPTION and values and values[0][0] == ITEMS:
        arguments = values[0][3]
        return ("",) * len(arguments) + fields[1:], arguments + values[1:]
    return fields, values


def _parts(fields: tuple[str, ...], values: Sequence[Snapshot], secrecy: Secrecy) -> list[_Part]:
    labels, secrecies = _headings(fields, secrecy)
    return list(zip(labels, values, secrecies, strict=False))  # which leaves out `MORE`


@cache
def _headings(fields: tuple[str, ...], secrecy: Secrecy) -> tuple[list[str], list[Secrecy]]:
    named = [it for it in fields if it != MORE]
    return [_label_of(it) for it in named], [max(secrecy, secrecy_of(it)) for it in named]


@cache
def _label_of(field: str) -> str:
    return f"{_MANGLED.sub('', field)}=" if field else ""


def _secrecy_of_key(key: Snapshot) -> Secrecy:
    if type(key) is bytes:
        key = key.decode("latin-1")
    return secrecy_of(key) if type(key) is str else Secrecy.NONE


def _shorten(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room * 2 // 3]}…{text[-(room // 3) :]}"


def _ranks(names: Sequence[str], parts: list[_Part], used: Names) -> list[tuple[int, int]]:
    """Contents come first, then the fields that the function names, then those that say most."""
    ranks, seen = [], set()
    for name, (_, value, _) in zip(names, parts, strict=False):
        kind = _kind(name, value)
        if type(value) is str:
            kind = _UNSET if value in seen and len(value) > 1 else kind
            seen.add(value)
        if not name or name in used:
            tier = _NAMED if name else _CONTENTS
        elif name.startswith("_") or kind == _OPAQUE:
            tier = _UNINFORMATIVE + 1
        else:
            tier = _UNINFORMATIVE if kind == _UNSET else _INFORMATIVE
        ranks.append((tier, kind))
    if all(
        tier >= _UNINFORMATIVE for tier, _ in ranks
    ):  # as in a class that keeps everything private
        return [(_INFORMATIVE if kind < _UNSET else tier, kind) for tier, kind in ranks]
    return ranks


def _kind(name: str, value: Snapshot) -> int:
    if type(value) is not tuple:
        return _UNSET if value is None or value == "" else _SCALAR
    if value[0] == WORD:
        return _OPAQUE if value[1].startswith("<") else _UNSET if value[1] == "False" else _SCALAR
    if value[0] in (ITEMS, PAIRS):
        return _CONTAINER if value[3] else _UNSET
    if value[0] == LONG:
        return _SCALAR
    return _OBJECT if value[0] == OBJECT and name != "parent" else _OPAQUE


def _message_text(value: Snapshot, redactor: Redactor) -> str:
    if type(value) is tuple and value[0] == LONG and type(value[1]) is str:
        return f"{redactor.redact(value[1])}…{redactor.redact(value[2])}"
    return redactor.redact(value) if type(value) is str else ""


def _format_string(value: Snapshot, room: int, secrecy: Secrecy, redactor: Redactor) -> str:
    is_long = type(value) is tuple
    head, tail, length = value[1:] if is_long else (value, value, len(value))
    is_bytes = type(head) is bytes
    if is_bytes:
        head, tail = head.decode("latin-1"), tail.decode("latin-1")
    if redactor.note_if_secret(head, secrecy) or (is_bytes and secrecy and length >= 16):
        return MASK
    head = redactor.redact(head)
    tail = redactor.redact(tail) if is_long else head

    def quoted(text: str) -> str:
        return repr(text.encode("latin-1") if is_bytes else text)

    if not is_long and len(whole := quoted(head)) <= max(room, _MIN_WIDTH):
        return whole
    size = f" ({length:,} {'bytes' if is_bytes else 'characters'})" if room >= 100 else ""
    each = max(6, (room - len(size) - 5) // 2)
    front, back = head[:each], tail[-each:]
    while len(quoted(front)) + len(quoted(back)) > 2 * each + 8:  # escapes take more room
        front, back = front[: len(front) * 4 // 5], back[len(back) // 5 + 1 :]
    return f"{quoted(front)}…{quoted(back)}{size}"


def _arguments_of(error: Snapshot) -> Snapshot:
    values = error[3]
    return values[0][3] if values and values[0][0] == ITEMS else ()


def _same_keys(before: Snapshot, after: Snapshot) -> bool:
    """Whether two dicts have the same keys, allowing for keys that were opened in only one."""
    is_alike = before[0] == PAIRS and before[1] == after[1] and len(before[2]) == len(after[2])
    return is_alike and not any(map(differs, before[2], after[2]))


def _is_label_only(value: Snapshot) -> bool:
    """Whether the object was too deep to open, so that only one identifying field was read."""
    return bool(value[2][1:] == (MORE,))


def _changed_entries(
    formatter: ValueFormatter, before: Snapshot, after: Snapshot, secrecy: Secrecy, room: int
) -> str:
    """An object's fields or a dict's entries: those that changed, and `…` for the others."""
    old = dict(zip(after[2] if _same_keys(before, after) else before[2], before[3], strict=True))
    new = dict(zip(after[2], after[3], strict=True))
    is_dict = after[0] == PAIRS
    changed = [key for key, it in new.items() if key not in old or differs(old[key], it)]
    is_whole = after[1] == len(new) if is_dict else MORE not in new
    gone = [key for key in old if key not in new and key != MORE] if is_whole else []
    shown = [it for it in changed + gone if it != MORE]
    if not is_dict and type(new.get("")) is str and "" not in shown:
        shown.insert(0, "")  # an element's tag
    if len(shown) > _MAX_CHANGES and not is_dict:
        shown.sort(key=lambda it: it.startswith("_"))
    shown = shown[: _MAX_CHANGES * 2]

    def write(key: Snapshot, share: int) -> str:
        label = f"{formatter.format(key, 50)}: " if is_dict else _label_of(key)
        if key not in new:
            return label + _DELETED
        part_secrecy = max(secrecy, _secrecy_of_key(key))
        return label + format_change(formatter, old.get(key), new[key], part_secrecy, share)

    parts = {key: write(key, room) for key in shown}
    if sum(map(len, parts.values())) > room:
        for index, key in enumerate(sorted(shown, key=lambda it: len(parts[it]))):
            share = max(24, room // (len(shown) - index))
            if len(parts[key]) > share:
                parts[key] = write(key, share)
            room -= len(parts[key]) + 2
    more = not is_whole or any(key not in parts for key in new)
    return ", ".join([*parts.values(), MORE] if more else parts.values())


def _changed_items(
    formatter: ValueFormatter, before: Snapshot, after: Snapshot, secrecy: Secrecy, room: int
) -> str:
    """A long sequence's items that changed or were added, with counts of those around them."""
    old, new = _by_index(before), _by_index(after)
    if after[2] < before[2]:
        return ""
    indexes = [
        index
        for index, it in new.items()
        if index >= before[2] or (index in old and differs(old[index], it))
    ]
    if not indexes or len(indexes) > _MAX_CHANGES:
        return ""
    parts, reached = [], 0
    for index in [*indexes, after[2]]:
        if index > reached:
            parts.append(f"… {index - reached} more")
        if index < after[2]:
            was = old.get(index) if before[2] == after[2] else None
            share = max(24, (room - 20) // len(indexes))
            parts.append(format_change(formatter, was, new[index], secrecy, share))
        reached = index + 1
    return f"{after[1][0]}{', '.join(parts)}{after[1][1]}"


def _by_index(sequence: Snapshot) -> dict[int, Snapshot]:
    _, _, length, items = sequence
    last = len(items) // 3 if len(items) < length else 0
    indexes = [*range(len(items) - last), *range(length - last, length)]
    return dict(zip(indexes, items, strict=True))
