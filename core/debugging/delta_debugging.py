"""Finds a small set of changes that has an effect: delta debugging, with the likeliest first."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, combinations
from typing import TypeVar

_Change = TypeVar("_Change")

_MOST_PAIRED = 5  # changes, among which each pair is left out in turn


def smaller_sets(
    weights: Mapping[_Change, float], has_effect: Callable[[list[_Change]], bool]
) -> Iterator[list[_Change]]:
    """Yields ever smaller sets that have the effect, so a search that is cut short has a result.

    All the changes together must have it, and none must not. From the last set, no single change
    can be left out. `has_effect` may be asked about a set more than once.
    """
    rest = sorted(weights, key=lambda it: -weights[it])
    needed: list[_Change] = []
    yield rest
    while rest and not (needed and has_effect(needed)):
        # The last change of the shortest beginning that has the effect is needed for it.
        sums = [0.0, *accumulate(weights[it] for it in rest)]
        without, enough = 0, len(rest)
        while enough - without > 1:
            half = (sums[without] + sums[enough]) / 2
            middle = min((abs(sums[at] - half), at) for at in range(without + 1, enough))[1]
            if has_effect(tried := [*rest[:middle], *needed]):
                enough = middle
                yield tried
            else:
                without = middle
        needed.insert(0, rest[enough - 1])
        rest = rest[: enough - 1]
    yield needed
    # Half of a pair that only works whole, such as a call and its callee's new parameter, makes a
    # run fail in another way. The other half then seems needed, though neither is.
    while smaller := next(filter(has_effect, _subsets(needed)), None):
        yield (needed := smaller)


def _subsets(changes: list[_Change]) -> Iterator[list[_Change]]:
    sizes = (1, 2) if len(changes) <= _MOST_PAIRED else (1,)
    for size in sizes:
        if size < len(changes):
            yield from map(list, combinations(changes, len(changes) - size))
