"""The shape of a run's calls, laid out so that a sum beneath every call takes one pass."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from core.rdfs.text_index import Floats, Ints
from core.recording.run import Run

TELLING = 30  # characters: a shorter result may be the same by chance


class CallTree:
    """A call's subtree is the calls from it up to its end. Code is known by its place in `code`."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.code = sorted({id_ for id_ in run.product_vertices if id_})
        numbers = {id_: at for at, id_ in enumerate(self.code)}
        of_function = [numbers.get(id_ or "", -1) for id_ in run.product_vertices]
        self.code_of = np.array([of_function[call.function] for call in run.calls], dtype=np.intp)
        ends = [len(run.calls)] * len(run.calls)
        # A piece of code counts for each call that it ran in, less once where two such calls meet.
        ran: list[tuple[int, int]] = []
        met: list[tuple[int, int]] = []
        latest: dict[int, int] = {}
        above: list[int] = []
        for at, call in enumerate(run.calls):
            while above and above[-1] != call.parent:
                ends[above.pop()] = at
            above.append(at)
            for code in {of_function[it] for it in (call.function, *call.left_out)} - {-1}:
                ran.append((at, code))
                if depth := bisect_right(above, latest.get(code, -1)):
                    met.append((above[depth - 1], code))
                latest[code] = at
        self.ends = np.array(ends, dtype=np.intp)
        self.ran_at, self.ran_code = np.array(ran, dtype=np.intp).reshape(-1, 2).T
        self._met_at, self._met_code = np.array(met, dtype=np.intp).reshape(-1, 2).T

    def __len__(self) -> int:
        return len(self.run.calls)

    def contains(self, call: int, other: int) -> bool:
        return bool(call <= other < self.ends[call])

    def callees(self, call: int | None) -> Iterator[int]:
        at, end = (0, len(self)) if call is None else (call + 1, self.ends[call])
        while at < end:
            yield at
            at = int(self.ends[at])

    def callers(self, call: int) -> Iterator[int]:
        """Its callers, the nearest first."""
        parent = self.run.calls[call].parent
        while parent is not None:
            yield parent
            parent = self.run.calls[parent].parent

    def code_beneath(self, call: int) -> Ints:
        """Its own included."""
        first, last = self.ran_at.searchsorted([call, self.ends[call]])
        return np.unique(self.ran_code[first:last])

    def vertices_beneath(self, call: int) -> list[str]:
        own = self.code_of[call]
        return [self.code[at] for at in sorted(self.code_beneath(call), key=lambda it: it != own)]

    def sum_of_calls(self, weights: Floats) -> Floats:
        """For each call, the sum of these weights of calls over its subtree."""
        running = np.concatenate([[0], np.cumsum(weights)])
        return np.asarray(running[self.ends] - running[:-1])

    def sum_of_code(self, weights: Floats) -> Floats:
        """For each call, the sum of these weights over the code that ran in it, each once."""
        ran = np.bincount(self.ran_at, weights[self.ran_code], len(self)).astype(float)
        return self.sum_of_calls(
            ran - np.bincount(self._met_at, weights[self._met_code], len(self))
        )

    @cached_property
    def line_counts(self) -> Ints:
        """By code: how many of its lines ran, and at least one."""
        ran = (self.run.estimated_lines_in(self.run.vertices[it]) for it in self.code)
        return np.array([len(lines) or 1 for lines in ran])

    @cached_property
    def later_runs(self) -> Ints:
        """For each time that some code ran, how often it ran again."""
        order = np.argsort(self.ran_code, kind="stable")
        ends = np.cumsum(np.bincount(self.ran_code, minlength=len(self.code)))
        return np.asarray(ends[self.ran_code] - np.argsort(order) - 1)

    @cached_property
    def outcome_ids(self) -> Ints:
        """Calls with the same long result have the same number, as a wrapper and its callee do."""
        first: dict[object, int] = {}
        results = (it.raised or it.returned or "" for it in self.run.calls)
        keys = (text if len(text) > TELLING else at for at, text in enumerate(results))
        return np.array([first.setdefault(it, at) for at, it in enumerate(keys)], dtype=np.intp)

    @cached_property
    def first_identical(self) -> Ints:
        """Calls that read the same have the same number: the place of the first of them."""
        first: dict[object, int] = {}
        readings = (
            (it.function, str((it.arguments, it.yielded, it.changed)), it.returned, it.raised)
            for it in self.run.calls
        )
        return np.array([first.setdefault(it, at) for at, it in enumerate(readings)], dtype=np.intp)


@lru_cache(maxsize=16)
def tree_of(run: Run) -> CallTree:
    return CallTree(run)
