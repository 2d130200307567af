"""Memoizes the resolver's lookups, and notes which files and names each result depends on."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, TypeVarTuple

# A longer chain of re-exports or aliases is abandoned, well before Python's stack overflows.
MAX_DEPTH = 80

# Besides paths and names, a result may depend on these.
STARS = "<stars>"  # any file that a star import reaches
GUESS = "?"  # before a name: all the members with that name

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


class Lookups:
    """The memos of one resolver, and what the work that it is doing now has met."""

    def __init__(self) -> None:
        self.dependencies: set[str] = set()
        # Each lookup that needed a pending one. Which do depends on where a cycle is first entered.
        self.cycles: list[str] = []
        # How deeply the lookups so far would have nested if none had been memoized.
        self._height = 0
        self._pending: list[Hashable] = []
        self._memos: list[dict[Hashable, Any]] = []

    @property
    def may_be_cut_short(self) -> bool:
        """Whether a result may have been abandoned, in this order of lookups or in another."""
        return self._height > MAX_DEPTH

    def note_in(self, dependencies: set[str], cycles: list[str]) -> None:
        self.dependencies, self.cycles = dependencies, cycles

    def memoized(
        self, look_up: Callable[[*_Arguments], _Result], fallback: Callable[[*_Arguments], _Result]
    ) -> Callable[[*_Arguments], _Result]:
        """`fallback` gives the result inside a cycle, and beyond the greatest depth."""
        memo: dict[Hashable, tuple[_Result, tuple[str, ...], int] | None] = {}
        self._memos.append(memo)
        name = look_up.__name__

        def compute(arguments: tuple[*_Arguments]) -> tuple[_Result, tuple[str, ...], int]:
            if arguments in memo:
                if self._pending[-1] != (name, arguments):  # one that needs itself always will
                    self.cycles.append(f"{self._pending[-1]} needs {name, arguments}")
                return fallback(*arguments), (), 0
            if len(self._pending) >= MAX_DEPTH:
                return fallback(*arguments), (), 1
            memo[arguments] = None
            self._pending.append((name, arguments))
            outer = self.dependencies, self._height
            self.dependencies, self._height = set(), 0
            result = look_up(*arguments)
            entry = memo[arguments] = result, tuple(self.dependencies), self._height + 1
            self.dependencies, self._height = outer
            self._pending.pop()
            return entry

        def recall(*arguments: *_Arguments) -> _Result:
            result, dependencies, height = memo.get(arguments) or compute(arguments)
            self.dependencies.update(dependencies)
            if height > self._height:
                self._height = height
            return result

        return recall

    def clear(self) -> None:
        for memo in self._memos:
            memo.clear()
