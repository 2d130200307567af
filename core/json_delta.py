"""Stores a JSON value as its difference from another, so that a series of them stays small.

An object's difference has the keys that changed. A list's has pieces: `[start, stop]` for a run of
the old items, and `{"new": […]}` for others. Anything else is `{"is": value}`.
"""

from collections import defaultdict, deque
from typing import Any

import msgspec


def make_delta(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        return {
            "keys": {key: make_delta(old[key], it) for key, it in new.items() if it != old[key]}
        }
    if isinstance(old, list) and isinstance(new, list):
        return {"pieces": list_delta(old, new)}
    return {"is": new}


def list_delta(old: list[Any], new: list[Any]) -> list[Any]:
    places: defaultdict[bytes, deque[int]] = defaultdict(deque)
    for at, item in enumerate(old):
        places[msgspec.json.encode(item)].append(at)
    found: list[Any] = []
    for item in new:
        last = found[-1] if found else None
        if unused := places.get(msgspec.json.encode(item)):
            at = unused.popleft()
            if isinstance(last, list) and last[1] == at:
                last[1] += 1
            else:
                found.append([at, at + 1])
        elif isinstance(last, dict):
            last["new"].append(item)
        else:
            found.append({"new": [item]})
    return found


def apply_delta(old: Any, by: Any) -> Any:
    """The new value, which shares all else with the old. Raises ValueError if they do not fit."""
    match old, by:
        case _, {"is": new}:
            return new
        case dict(), {"keys": dict(keys)} if keys.keys() <= old.keys():
            return old | {key: apply_delta(old[key], it) for key, it in keys.items()}
        case list(), {"pieces": list(parts)}:
            return _joined(old, parts)
    raise ValueError("a difference does not fit what came before")


def _joined(old: list[Any], parts: list[Any]) -> list[Any]:
    items: list[Any] = []
    used: set[int] = set()  # an item that could be repeated could double with every step
    for part in parts:
        match part:
            case {"new": list(new)}:
                items += new
            case [int(a), int(b)] if 0 <= a < b <= len(old) and used.isdisjoint(range(a, b)):
                used.update(range(a, b))
                items += old[a:b]
            case _:
                raise ValueError("a difference does not fit what came before")
    return items
