"""Tells whether an object is one that was seen before, without keeping it alive.

A weak reference settles that for most instances. A list, a dict or an instance with slots cannot
have one, and its address is soon given to another. It counts as the same only on some evidence: a
running call holds it, its holder still does, or it begins with the items that it had.
"""

from __future__ import annotations

import _weakref
import gc
import itertools

from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MAX_REMEMBERED = 100_000
_FIRST_ITEMS = 12
_MAX_HOLDERS = 6  # that are followed up from an object
_MAX_SEARCHED = 1_000  # items of a holder


class Identity:
    __slots__ = (
        "address", "first_items", "holder", "is_gone", "kind", "number", "reference", "seen",
        "snapshot",
    )  # fmt: skip

    def __init__(self, number: int, value: object) -> None:
        self.number, self.address, self.kind = number, id(value), id(type(value))
        self.reference: Callable[[], object] | None = None
        self.holder: Identity | None = None  # the object in which it was last found
        self.first_items: list[object] = []
        self.is_gone = False
        self.seen = 0  # the number of the last walk that met it
        self.snapshot: object = None  # the latest, which an equal one need not be stored beside


class Identities:
    def __init__(self) -> None:
        self.pinned: dict[int, object] = {}  # by address, what running calls hold anyway
        self._by_address: dict[int, Identity] = {}
        self.start_numbering()

    def start_numbering(self) -> None:
        """Each process has numbers of its own."""
        self._next_number = itertools.count(system.process_id() << 32).__next__

    def of_referable(self, value: object, now: int) -> Identity:
        known = self._by_address.get(id(value))
        if known is None or known.reference is None or known.reference() is not value:
            known = self._add(value)
            known.reference = _weakref.ref(value)
        known.seen = now
        return known

    def of_unreferable(
        self, value: object, holder: Identity | None, now: int, since: int = 0
    ) -> Identity:
        """Its items alone do not vouch for an object that was last seen before the walk `since`."""
        known, items = self._by_address.get(id(value)), _first_items(value)
        if (
            known is None
            or known.kind != id(type(value))
            or not (
                (holder is not None and known.holder is holder)
                or known.address in self.pinned
                or (known.seen >= since and _continues(known, items))
                or self._find(known, _MAX_HOLDERS) is value
            )
        ):
            known = self._add(value)
        known.holder, known.first_items, known.seen = holder or known.holder, items, now
        return known

    def of_namespace(self, namespace: dict[str, object], now: int) -> Identity:
        known = self._by_address.get(id(namespace))
        if known is None or known.kind != id(dict):
            return self.of_unreferable(namespace, None, now)
        known.seen = now
        return known

    def pin(self, value: object) -> bool:
        """Call it once the value has been read. False if another call has pinned it."""
        if id(value) in self.pinned:
            return False
        self.pinned[id(value)] = value
        return True

    def forget(self, address: int) -> None:
        known = self._by_address.pop(address, None)
        if known is not None:
            known.is_gone, known.snapshot = True, None

    def _add(self, value: object) -> Identity:
        self.forget(id(value))
        if len(self._by_address) >= _MAX_REMEMBERED:
            latest = sorted(self._by_address.values(), key=lambda it: it.seen)
            self._by_address = {it.address: it for it in latest[_MAX_REMEMBERED // 2 :]}
        known = self._by_address[id(value)] = Identity(self._next_number(), value)
        return known

    def _find(self, known: Identity, steps: int) -> object:
        """The object itself, if it can be reached from one that is known to be alive."""
        if known.reference is not None:
            return known.reference()
        if known.is_gone:
            return None
        if known.address in self.pinned:
            return self.pinned.get(known.address)
        holder: Any = self._find(known.holder, steps - 1) if known.holder and steps else None
        if holder is None or _is_large(holder):
            return None
        parts = gc.get_referents(holder)
        if type(holder) is not list and type(holder) is not dict:  # its fields may be in a dict
            parts += gc.get_referents(
                *[it for it in parts if type(it) is dict and not _is_large(it)]
            )
        addresses = list(map(id, parts))
        return parts[addresses.index(known.address)] if known.address in addresses else None


def _is_large(value: Any) -> bool:
    kind = type(value)
    base: Any = list if issubclass(kind, list) else dict if issubclass(kind, dict) else None
    return base is not None and base.__len__(value) > _MAX_SEARCHED


def _continues(known: Identity, items: list[object]) -> bool:
    """Whether it is as it was, or has only grown. Any list could have grown from an empty one."""
    if known.holder is not None and known.holder.is_gone:
        return False
    return known.first_items == (items[: len(known.first_items)] or items)


def _first_items(value: Any) -> list[object]:
    """Texts and numbers by their hash, since their addresses are used again soonest."""
    if type(value) is list:
        items = value[:_FIRST_ITEMS]
    elif type(value) is dict:
        items = [it for pair in itertools.islice(value.items(), _FIRST_ITEMS // 2) for it in pair]
    else:
        items = gc.get_referents(value)[:_FIRST_ITEMS]
    return [
        hash(it) if type(it) is str or type(it) is int or type(it) is float else id(it)
        for it in items
    ]
