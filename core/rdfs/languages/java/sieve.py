"""Finds, among many overloads, the few that a call's arguments could fit."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain


class Sieve:
    """For calls with `count` arguments. Overloads are numbered as they are added."""

    def __init__(self, count: int) -> None:
        self._size = 0
        self._exact: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._taking: list[dict[str | None, list[int]]] = [{} for _ in range(count)]

    def add(self, signature: tuple[str, ...], types: Iterable[str | None]) -> None:
        """`types` has the name of each parameter's type, if that is one of the project's."""
        self._exact[signature].append(self._size)
        for taking, type_ in zip(self._taking, types, strict=True):
            taking.setdefault(type_, []).append(self._size)
        self._size += 1

    def exact(self, signature: Iterable[str]) -> list[int]:
        return self._exact.get(tuple(signature), [])

    def fitting(self, arguments: list[set[str] | None], most: int) -> list[int] | None:
        """By the argument that rules out most. Each is given as the types that it is one of."""
        choices = (
            [taking.get(name, []) for name in (None, *types)]
            for taking, types in zip(self._taking, arguments, strict=True)
            if types is not None
        )
        few = (sorted(chain(*groups)) for groups in choices if sum(map(len, groups)) <= most)
        return min(few, key=len, default=None)
