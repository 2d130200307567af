"""Writes a snapshot as a short text, giving up detail evenly until it fits."""

from typing import Any

from graphlocator.joining.masking import MASK, Secrecy, is_secret, masked_text, secrecy_of, within
from graphlocator.recorder.snapshots import CLOSED, EXCEPTION, ITEMS, LONG, OBJECT, PAIRS, WORD

Snapshot = Any

ARGUMENT = 200  # characters
RESULT = 400
_LEAST = 22  # for a part, below which it says nothing


class Texts:
    def __init__(self) -> None:
        self._known: dict[tuple[Snapshot, int, Secrecy], str] = {}

    def of(self, value: Snapshot, room: int, secrecy: Secrecy = Secrecy.NONE) -> str:
        kind = type(value)
        if value is None:
            return "None"
        if kind is int:
            # Four digits and more may be a PIN.
            return MASK if secrecy is Secrecy.CERTAIN and value > 999 else str(value)
        if isinstance(value, tuple) and value[0] in (WORD, CLOSED):
            return str(value[1])
        key = (value, room, secrecy)
        text = self._known.get(key)
        if text is None:
            text = self._known[key] = self._write(value, room, secrecy)
        return text

    def of_error(self, error: Snapshot) -> str:
        """As `ValueError: message`. Its `__str__` is the program's code, so fields stand in."""
        if type(error) is str:
            return shorten(masked_text(error), RESULT)
        if error[0] != EXCEPTION:
            return self.of(error, RESULT)
        _, name, fields, values = error
        arguments = values[0][3] if values and values[0][0] == ITEMS else ()
        if len(arguments) == 1 and name != "KeyError" and (said := _plain(arguments[0])):
            return f"{name}: {shorten(said, RESULT)}"
        parts = [("", it) for it in arguments]
        parts += [it for it in zip(fields[1:], values[1:], strict=True) if it[1] not in arguments]
        return f"{name}: {self._fields(parts, RESULT, Secrecy.NONE)}" if parts else str(name)

    def _write(self, value: Snapshot, room: int, secrecy: Secrecy) -> str:
        if type(value) is not tuple or value[0] == LONG:
            return _string(value, room, secrecy)
        if value[0] == ITEMS:
            _, (opening, closing), length, items = value
            inner = self._row([("", it, secrecy) for it in items], length, room - 2)
            return f"{opening}{inner}{',' * (length == 1 and opening == '(')}{closing}"
        if value[0] == PAIRS:
            _, length, keys, values = value
            parts = [
                (f"{self.of(key, 50)}: ", it, max(within("", secrecy), secrecy_of_key(key)))
                for key, it in zip(keys, values, strict=True)
            ]
            return f"{{{self._row(parts, length, room - 2)}}}"
        _, name, fields, values = value
        named = list(zip(fields, values, strict=True))
        if value[0] == EXCEPTION and values and values[0][0] == ITEMS:
            named[:1] = [("", it) for it in values[0][3]]
        return f"{name}({self._fields(named, room - len(name) - 2, within(name, secrecy))})"

    def _fields(self, named: list[tuple[str, Snapshot]], room: int, secrecy: Secrecy) -> str:
        shown = [it for it in named if it[0] != "…"]
        parts = [
            (f"{name}=" if name else "", it, max(secrecy, secrecy_of(name))) for name, it in shown
        ]
        more = len(shown) < len(named)
        # A container needs room for a few of its items to say anything.
        least = [
            len(label) + 2 + min(len(self.of(it, room // 3 if _holds(it) else _LEAST, how)), 70)
            for label, it, how in parts
        ]
        if sum(least) - 2 > room:
            chosen: list[int] = []
            left = room - 1
            for place in sorted(range(len(parts)), key=lambda it: _dullness(shown, it)):
                if least[place] <= left or (not chosen and (room > 8 or not shown[place][0])):
                    chosen.append(place)
                    left -= least[place]
            more = more or len(chosen) < len(parts)
            parts = [parts[it] for it in sorted(chosen)]
        parts.sort(key=lambda it: it[0].startswith("_"))
        return ", ".join(self._shared(parts, room - 3 * more) + ["…"] * more)

    def _row(self, parts: list[tuple[str, Snapshot, Secrecy]], length: int, room: int) -> str:
        """The first items and the last, with a count of those between."""
        is_cut = len(parts) < length
        last = len(parts) // 3 if is_cut else len(parts)
        front, back, left = 0, 0, room - 10 * is_cut
        enough = max(_LEAST * 2, room // 4)  # a few items that can be read beat many that cannot
        while front + back < len(parts):
            from_back = front > 2 * back and back < last
            if not from_back and is_cut and front >= len(parts) - last:
                from_back = True
            label, it, how = parts[-1 - back if from_back else front]
            left -= len(label) + len(self.of(it, enough, how)) + 2
            if left < -2 and front:
                break
            front, back = front + (not from_back), back + from_back
        between = length - front - back
        texts = self._shared(parts[:front] + parts[len(parts) - back :], room - 10 * bool(between))
        if between:
            texts.insert(front, f"… {between} more")
        return ", ".join(texts)

    def _shared(self, parts: list[tuple[str, Snapshot, Secrecy]], room: int) -> list[str]:
        """Short parts are written whole, and long ones share the room that is left."""
        room -= sum(len(label) + 2 for label, _, _ in parts) - 2
        texts = [self.of(it, RESULT, how) for _, it, how in parts]
        if sum(map(len, texts)) > room:
            waiting = len(parts)
            for place in sorted(range(len(parts)), key=lambda it: len(texts[it])):
                share = max(_LEAST, room // waiting)
                if len(texts[place]) > share:
                    texts[place] = self.of(parts[place][1], share - share % 4, parts[place][2])
                room, waiting = room - len(texts[place]), waiting - 1
        return [label + text for (label, _, _), text in zip(parts, texts, strict=True)]


def secrecy_of_key(key: Snapshot) -> Secrecy:
    if type(key) is bytes:
        key = key.decode("latin-1")
    return secrecy_of(key) if type(key) is str else Secrecy.NONE


def shorten(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room * 2 // 3]}…{text[-(room // 3) :]}"


def _holds(value: Snapshot) -> bool:
    return type(value) is tuple and value[0] in (ITEMS, PAIRS)


def _dullness(fields: list[tuple[str, Snapshot]], place: int) -> tuple[bool, bool, int]:
    """Contents come first, then public fields: scalars, containers, objects and what is unset."""
    name, value = fields[place]
    if type(value) is not tuple:
        is_repeat = type(value) is str and any(value == it for _, it in fields[:place])
        rank = 3 if value is None or value == "" or is_repeat else 0
    elif value[0] == WORD:
        rank = 4 if value[1].startswith("<") else 3 if value[1] == "False" else 0
    elif _holds(value):
        rank = 1 if value[3] else 3
    else:
        rank = 4 if name == "parent" else {LONG: 0, OBJECT: 2}.get(value[0], 4)
    return bool(name), name.startswith("_") or rank == 4, rank


def _plain(value: Snapshot) -> str:
    if type(value) is tuple and value[0] == LONG and type(value[1]) is str:
        return f"{masked_text(value[1])}…{masked_text(value[2])}"
    return masked_text(value) if type(value) is str else ""


def _string(value: Snapshot, room: int, secrecy: Secrecy) -> str:
    is_long = type(value) is tuple
    head, tail, length = value[1:] if is_long else (value, value, len(value))
    is_bytes = type(head) is bytes
    if is_bytes:
        head, tail = head.decode("latin-1"), tail.decode("latin-1")
    if is_secret(head, secrecy) or (is_bytes and secrecy and length >= 16):
        return MASK
    head = masked_text(head)
    tail = masked_text(tail) if is_long else head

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
