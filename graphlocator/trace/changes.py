"""Writes an argument as it was after a call, showing the part that changed."""

from graphlocator.trace.masking import Secrecy, within
from graphlocator.trace.python.snapshots import CLOSED, EXCEPTION, ITEMS, MORE, OBJECT, PAIRS
from graphlocator.trace.texts import RESULT, Snapshot, Texts, label_of, secrecy_of_key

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


def changed_text(
    texts: Texts, before: Snapshot, after: Snapshot, secrecy: Secrecy, room: int = RESULT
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
        secrecy = within(after[1], secrecy)
        return f"{after[1]}({_entries(texts, before, after, secrecy, room - len(after[1]))})"
    if "…" not in whole:
        return whole
    if after[0] == PAIRS:
        entries = _entries(texts, before, after, secrecy, room)
        return f"{{{entries}}}" if entries.strip("…") else whole
    return _items(texts, before, after, secrecy, room) or whole


def _entries(texts: Texts, before: Snapshot, after: Snapshot, secrecy: Secrecy, room: int) -> str:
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
        return label + changed_text(texts, old.get(key), new[key], how, share)

    parts = {key: write(key, room) for key in shown}
    if sum(map(len, parts.values())) > room:
        for place, key in enumerate(sorted(shown, key=lambda it: len(parts[it]))):
            share = max(24, room // (len(shown) - place))
            if len(parts[key]) > share:
                parts[key] = write(key, share)
            room -= len(parts[key]) + 2
    more = not is_whole or any(key not in parts for key in new)
    return ", ".join([*parts.values(), *["…"] * more])


def _items(texts: Texts, before: Snapshot, after: Snapshot, secrecy: Secrecy, room: int) -> str:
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
            parts.append(changed_text(texts, was, new[place], secrecy, share))
        reached = place + 1
    return f"{after[1][0]}{', '.join(parts)}{after[1][1]}"


def _by_place(sequence: Snapshot) -> dict[int, Snapshot]:
    _, _, length, items = sequence
    last = len(items) // 3 if len(items) < length else 0
    places = [*range(len(items) - last), *range(length - last, length)]
    return dict(zip(places, items, strict=True))
