"""Writes a snapshot as a short text, giving up detail evenly until it fits."""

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

RECEIVER, ARGUMENT, RESULT = 200, 300, 400  # characters
_TOO_LONG = " " * (RESULT + 1)
_LEAST = 24  # for a part, below which it says nothing
_NONE: Names = frozenset()
_CONTENTS, _NAMED, _TELLING, _DULL = range(4)
_SCALAR, _CONTAINER, _OBJECT, _UNSET, _REMOTE = range(5)
_MANGLED = re.compile(r"^_[A-Z]\w*?(?=__\w)")


class ValueFormatter:
    """A value is measured whole first, so that only the parts that are shown have to be cut."""

    def __init__(self, masker: Redactor) -> None:
        self._masker = masker
        self._wholes: dict[tuple[Snapshot, Secrecy], str] = {}
        self._cuts: dict[tuple[Snapshot, int, Secrecy, Names], str] = {}

    def of(
        self, value: Snapshot, room: int, secrecy: Secrecy = Secrecy.NONE, used: Names = _NONE
    ) -> str:
        """Of an object's fields, those in `used` are the last to be given up."""
        whole = self._whole(value, secrecy)
        if len(whole) <= room or type(value) is int or value is None:
            return whole
        key = (value, room, secrecy, used)
        text = self._cuts.get(key)
        if text is None:
            text = self._cuts[key] = self._cut(value, room, secrecy, used)
        return text

    def of_error(self, error: Snapshot) -> str:
        """As `ValueError: message`. Its `__str__` is the program's code, so fields stand in."""
        if type(error) is str:
            return shorten(self._masker.text(error), RESULT)
        if error[0] != EXCEPTION:
            return self.of(error, RESULT)
        _, name, fields, values = error
        arguments = _arguments_of(error)
        said = _plain(arguments[0], self._masker) if len(arguments) == 1 else ""
        if said and name != "KeyError":
            return f"{name}: {shorten(said, RESULT)}"
        parts = [("", it) for it in arguments]
        parts += [it for it in zip(fields[1:], values[1:], strict=True) if it[1] not in arguments]
        if not parts:
            return str(name)
        shown = self.of((OBJECT, "", *zip(*parts, strict=True)), RESULT)
        return f"{name}: {shown[1:-1]}"

    def _whole(self, value: Snapshot, secrecy: Secrecy) -> str:
        """Its text with nothing given up, or `_TOO_LONG`."""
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
            text = _string(value, RESULT * 2, secrecy, self._masker)
            return text if len(text) <= RESULT else _TOO_LONG
        opening, parts, closing = self._layout(value, secrecy)
        texts, size = [], 0
        for label, it, how in parts:
            texts.append(text := label + self._whole(it, how))
            if (size := size + len(text)) > RESULT:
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
            comma = "," * (length == 1 and opening == "(")
            return opening, [("", it, secrecy) for it in items], comma + closing
        if value[0] == PAIRS:
            inner = secrecy_of_fields("", secrecy)
            parts = [
                (f"{self.of(key, 50)}: ", it, max(inner, secrecy_of_key(key)))
                for key, it in zip(value[2], value[3], strict=True)
            ]
            return "{", parts, "}"
        name, fields, values = value[1], *_fields_of(value)
        return f"{name}(", _parts(fields, values, secrecy_of_fields(name, secrecy)), ")"

    def _cut(self, value: Snapshot, room: int, secrecy: Secrecy, used: Names) -> str:
        if type(value) is not tuple or value[0] == LONG:
            return _string(value, room, secrecy, self._masker)
        if value[0] in (WORD, CLOSED):
            return str(value[1])
        opening, parts, closing = self._layout(value, secrecy)
        room -= len(opening) + len(closing)
        if value[0] in (ITEMS, PAIRS):
            return opening + self._row(parts, _length(value), room) + closing
        return opening + self._fields(_fields_of(value)[0], parts, room, used) + closing

    def _fields(self, names: Sequence[str], parts: list[_Part], room: int, used: Names) -> str:
        """`names` ends in `MORE` if there are fields beyond `parts`."""
        ranks = _ranks(names, parts, used)
        chosen: list[int] = []
        left = spare = room - 1
        for place in sorted(range(len(parts)), key=ranks.__getitem__):
            # A dull field gets only the room that the others have no use for.
            free = spare if ranks[place][0] >= _DULL else left
            if chosen and free < 8:
                break
            label, it, how = parts[place]
            whole = len(self._whole(it, how))
            least = len(label) + 2 + min(whole, _least(it, room))
            if least <= free or (not chosen and (room > 8 or not label or type(it) is not tuple)):
                chosen.append(place)
                left, spare = left - least, spare - len(label) - 2 - whole
        more = len(chosen) < len(names)
        shown = [parts[it] for it in sorted(chosen)]
        return ", ".join(self._shared(shown, room - 3 * more) + [MORE] * more)

    def _row(self, parts: list[_Part], length: int, room: int) -> str:
        """The first items and the last, with a count of those between."""
        is_cut = len(parts) < length
        last = len(parts) // 3 if is_cut else len(parts)
        front, back, left = 0, 0, room - 10 * is_cut
        enough = max(_LEAST, room // 8)  # a few items that can be read beat many that cannot
        while front + back < len(parts):
            from_back = front > 2 * back and back < last
            if not from_back and is_cut and front >= len(parts) - last:
                from_back = True
            label, it, how = parts[-1 - back if from_back else front]
            left -= len(label) + min(len(self._whole(it, how)), max(enough, _least(it, room))) + 2
            if left < -2 and front:
                break
            front, back = front + (not from_back), back + from_back
        between = length - front - back
        texts = self._shared(parts[:front] + parts[len(parts) - back :], room - 10 * bool(between))
        if between:
            texts.insert(front, f"… {between} more")
        return ", ".join(texts)

    def _shared(self, parts: list[_Part], room: int) -> list[str]:
        """Short parts are written whole, and long ones share the room that is left."""
        room -= sum([len(label) + 2 for label, _, _ in parts]) - 2
        texts = [self._whole(it, how) for _, it, how in parts]
        waiting = len(parts)
        for size, place in sorted(zip(map(len, texts), range(waiting), strict=True)):
            share = max(_LEAST, room // waiting)
            if size > share:
                _, it, how = parts[place]
                texts[place] = self.of(it, share - share % 8, how)  # fewer rooms, to cache
            room, waiting = room - len(texts[place]), waiting - 1
        return [label + text for (label, _, _), text in zip(parts, texts, strict=True)]


def _length(value: Snapshot) -> int:
    return int(value[2] if value[0] == ITEMS else value[1])


def _least(value: Snapshot, room: int) -> int:
    """The room that it needs to say anything: a few of its items, or its class and one field."""
    if type(value) is not tuple or value[0] == LONG:
        return _LEAST + 8
    if value[0] in (ITEMS, PAIRS):
        return max(_LEAST, min(room // 3, 70))
    return len(value[1]) + _LEAST * (value[0] in (OBJECT, EXCEPTION))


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
    return [label_of(it) for it in named], [max(secrecy, secrecy_of(it)) for it in named]


@cache
def label_of(field: str) -> str:
    return f"{_MANGLED.sub('', field)}=" if field else ""


def secrecy_of_key(key: Snapshot) -> Secrecy:
    if type(key) is bytes:
        key = key.decode("latin-1")
    return secrecy_of(key) if type(key) is str else Secrecy.NONE


def shorten(text: str, room: int) -> str:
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
        elif name.startswith("_") or kind == _REMOTE:
            tier = _DULL + 1
        else:
            tier = _DULL if kind == _UNSET else _TELLING
        ranks.append((tier, kind))
    if all(tier >= _DULL for tier, _ in ranks):  # as in a class that keeps everything private
        return [(_TELLING if kind < _UNSET else tier, kind) for tier, kind in ranks]
    return ranks


def _kind(name: str, value: Snapshot) -> int:
    if type(value) is not tuple:
        return _UNSET if value is None or value == "" else _SCALAR
    if value[0] == WORD:
        return _REMOTE if value[1].startswith("<") else _UNSET if value[1] == "False" else _SCALAR
    if value[0] in (ITEMS, PAIRS):
        return _CONTAINER if value[3] else _UNSET
    if value[0] == LONG:
        return _SCALAR
    return _OBJECT if value[0] == OBJECT and name != "parent" else _REMOTE


def _plain(value: Snapshot, masker: Redactor) -> str:
    if type(value) is tuple and value[0] == LONG and type(value[1]) is str:
        return f"{masker.text(value[1])}…{masker.text(value[2])}"
    return masker.text(value) if type(value) is str else ""


def _string(value: Snapshot, room: int, secrecy: Secrecy, masker: Redactor) -> str:
    is_long = type(value) is tuple
    head, tail, length = value[1:] if is_long else (value, value, len(value))
    is_bytes = type(head) is bytes
    if is_bytes:
        head, tail = head.decode("latin-1"), tail.decode("latin-1")
    if masker.hides(head, secrecy) or (is_bytes and secrecy and length >= 16):
        return MASK
    head = masker.text(head)
    tail = masker.text(tail) if is_long else head

    def quoted(text: str) -> str:
        return repr(text.encode("latin-1") if is_bytes else text)

    if not is_long and len(whole := quoted(head)) <= max(room, _LEAST):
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


def is_clean_exit(error: Snapshot) -> bool:
    """Whether it is a `SystemExit` that gives status 0. Without values, no status is known."""
    if error[:2] != (EXCEPTION, "SystemExit") or not error[3]:
        return False
    return _arguments_of(error) in ((), (0,), (None,), ((WORD, "None"),), ((WORD, "False"),))


_MOST_SHOWN = 8
_AT_A_GLANCE = 80  # characters, in which a change needs no pointing out
_GONE = "<deleted>"


def differs(before: Snapshot, after: Snapshot) -> bool:
    """A part that was looked into only one of the two times is not known to have changed."""
    if before == after:
        return False
    if type(before) is not tuple or type(after) is not tuple:
        return True
    if CLOSED in (before[0], after[0]):
        return bool(before[0] == after[0])
    if before[0] != after[0] or len(before) != 4 or before[0] not in (ITEMS, PAIRS, OBJECT):
        return True
    if before[0] == OBJECT and before[1] == after[1] and (_glanced(before) or _glanced(after)):
        old = dict(zip(before[2], before[3], strict=True))
        return any(differs(old.get(key, it), it) for key, it in zip(*after[2:], strict=True))
    if before[1:3] != after[1:3] and not _same_keys(before, after):
        return True
    return len(before[3]) == len(after[3]) and any(map(differs, before[3], after[3]))


def _same_keys(before: Snapshot, after: Snapshot) -> bool:
    """Of two dicts, whose keys may be objects that were looked into only once."""
    is_alike = before[0] == PAIRS and before[1] == after[1] and len(before[2]) == len(after[2])
    return is_alike and not any(map(differs, before[2], after[2]))


def _glanced(value: Snapshot) -> bool:
    return bool(value[2][1:] == (MORE,))


def format_change(
    texts: ValueFormatter, before: Snapshot, after: Snapshot, secrecy: Secrecy, room: int = RESULT
) -> str:
    alike = type(before) is tuple and type(after) is tuple and before[0] == after[0]
    if not alike or after[0] not in (ITEMS, PAIRS, OBJECT, EXCEPTION):
        return texts.of(after, room, secrecy)
    whole = texts.of(after, room, secrecy)
    if "…" not in whole and len(whole) <= _AT_A_GLANCE:
        return whole
    if after[0] in (OBJECT, EXCEPTION):
        if before[1] != after[1] or after[2].count("") > 1 or _glanced(before) or _glanced(after):
            return whole
        secrecy = secrecy_of_fields(after[1], secrecy)
        return f"{after[1]}({_entries(texts, before, after, secrecy, room - len(after[1]))})"
    if "…" not in whole:
        return whole
    if after[0] == PAIRS:
        entries = _entries(texts, before, after, secrecy, room)
        return f"{{{entries}}}" if entries.strip("…") else whole
    return _items(texts, before, after, secrecy, room) or whole


def _entries(
    texts: ValueFormatter, before: Snapshot, after: Snapshot, secrecy: Secrecy, room: int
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
    if len(shown) > _MOST_SHOWN and not is_dict:
        shown.sort(key=lambda it: it.startswith("_"))
    shown = shown[: _MOST_SHOWN * 2]

    def write(key: Snapshot, share: int) -> str:
        label = f"{texts.of(key, 50)}: " if is_dict else label_of(key)
        if key not in new:
            return label + _GONE
        how = max(secrecy, secrecy_of_key(key))
        return label + format_change(texts, old.get(key), new[key], how, share)

    parts = {key: write(key, room) for key in shown}
    if sum(map(len, parts.values())) > room:
        for place, key in enumerate(sorted(shown, key=lambda it: len(parts[it]))):
            share = max(24, room // (len(shown) - place))
            if len(parts[key]) > share:
                parts[key] = write(key, share)
            room -= len(parts[key]) + 2
    more = not is_whole or any(key not in parts for key in new)
    return ", ".join([*parts.values(), *["…"] * more])


def _items(
    texts: ValueFormatter, before: Snapshot, after: Snapshot, secrecy: Secrecy, room: int
) -> str:
    """A long sequence's items that changed or were added, with counts of those around them."""
    old, new = _by_place(before), _by_place(after)
    if after[2] < before[2]:
        return ""
    places = [
        place
        for place, it in new.items()
        if place >= before[2] or (place in old and differs(old[place], it))
    ]
    if not places or len(places) > _MOST_SHOWN:
        return ""
    parts, reached = [], 0
    for place in [*places, after[2]]:
        if place > reached:
            parts.append(f"… {place - reached} more")
        if place < after[2]:
            was = old.get(place) if before[2] == after[2] else None
            share = max(24, (room - 20) // len(places))
            parts.append(format_change(texts, was, new[place], secrecy, share))
        reached = place + 1
    return f"{after[1][0]}{', '.join(parts)}{after[1][1]}"


def _by_place(sequence: Snapshot) -> dict[int, Snapshot]:
    _, _, length, items = sequence
    last = len(items) // 3 if len(items) < length else 0
    places = [*range(len(items) - last), *range(length - last, length)]
    return dict(zip(places, items, strict=True))
