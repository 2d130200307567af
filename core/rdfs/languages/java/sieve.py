"""Finds, among many overloads, the few that a call's arguments could fit."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain


class OverloadIndex:
    """Finds the few overloads that `count` arguments could fit. They are numbered as added."""

    def __init__(self, count: int) -> None:
        self._size = 0
        self._exact: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._accepting: list[dict[str | None, list[int]]] = [{} for _ in range(count)]

    def add(self, signature: tuple[str, ...], types: Iterable[str | None]) -> None:
        """`types` has the name of each parameter's type, if that is one of the project's."""
        self._exact[signature].append(self._size)
        for accepting, type_ in zip(self._accepting, types, strict=True):
            accepting.setdefault(type_, []).append(self._size)
        self._size += 1

    def exact(self, signature: Iterable[str]) -> list[int]:
        return self._exact.get(tuple(signature), [])

    def fitting(self, arguments: list[set[str] | None], limit: int) -> list[int] | None:
        """Filters by the most selective argument.

        Each argument is the set of its type's supertypes.
        """
        choices = (
            [accepting.get(name, []) for name in (None, *types)]
            for accepting, types in zip(self._accepting, arguments, strict=True)
            if types is not None
        )
        few = (sorted(chain(*groups)) for groups in choices if sum(map(len, groups)) <= limit)
        return min(few, key=len, default=None)
