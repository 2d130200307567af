"""A run's calls as a tree in flat arrays, so that a sum over every subtree takes one pass."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from core.rdfs.text_index import Floats, Ints
from core.recording.run import Run

_DISTINCTIVE_LENGTH = 30  # characters: two shorter results may be equal by chance


class CallTree:
    """The subtree of call `i` is the calls from `i` up to, but not including, `ends[i]`.

    `code` lists the ids of the product's vertices that ran, and the arrays refer to them by index.
    `code_of` gives each call's own, or -1. `ran_at` and `ran_code` are parallel: they pair each
    call with its own code, and with that of its dropped callees.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.code = sorted({id_ for id_ in run.product_vertices if id_})
        numbers = {id_: at for at, id_ in enumerate(self.code)}
        of_function = [numbers.get(id_ or "", -1) for id_ in run.product_vertices]
        self.code_of = np.array([of_function[call.function] for call in run.calls], dtype=np.intp)
        ends = [len(run.calls)] * len(run.calls)
        # To count a vertex once in a subtree, it is added at each call that ran it, and subtracted
        # at the nearest common caller of each two such calls that follow each other.
        ran: list[tuple[int, int]] = []
        subtracted: list[tuple[int, int]] = []
        latest: dict[int, int] = {}
        stack: list[int] = []
        for at, call in enumerate(run.calls):
            while stack and stack[-1] != call.parent:
                ends[stack.pop()] = at
            stack.append(at)
            for code in {of_function[it] for it in (call.function, *call.left_out)} - {-1}:
                ran.append((at, code))
                if depth := bisect_right(stack, latest.get(code, -1)):
                    subtracted.append((stack[depth - 1], code))
                latest[code] = at
        self.ends = np.array(ends, dtype=np.intp)
        self.ran_at, self.ran_code = np.array(ran, dtype=np.intp).reshape(-1, 2).T
        self._subtracted_at, self._subtracted_code = (
            np.array(subtracted, dtype=np.intp).reshape(-1, 2).T
        )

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
        """The nearest comes first."""
        parent = self.run.calls[call].parent
        while parent is not None:
            yield parent
            parent = self.run.calls[parent].parent

    def code_beneath(self, call: int) -> Ints:
        """The code that ran in the call's subtree, including its own."""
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
            ran - np.bincount(self._subtracted_at, weights[self._subtracted_code], len(self))
        )

    @cached_property
    def line_counts(self) -> Ints:
        """For each vertex in `code`, how many of its lines ran, and at least one."""
        ran = (self.run.estimated_lines_in(self.run.vertices[it]) for it in self.code)
        return np.array([len(lines) or 1 for lines in ran])

    @cached_property
    def later_runs(self) -> Ints:
        """For each entry of `ran_code`, how often that code ran again afterwards."""
        order = np.argsort(self.ran_code, kind="stable")
        ends = np.cumsum(np.bincount(self.ran_code, minlength=len(self.code)))
        return np.asarray(ends[self.ran_code] - np.argsort(order) - 1)

    @cached_property
    def outcome_ids(self) -> Ints:
        """Calls with the same long result have the same number, as a wrapper and its callee do."""
        first: dict[object, int] = {}
        results = (it.raised or it.returned or "" for it in self.run.calls)
        keys = (text if len(text) > _DISTINCTIVE_LENGTH else at for at, text in enumerate(results))
        return np.array([first.setdefault(it, at) for at, it in enumerate(keys)], dtype=np.intp)

    @cached_property
    def first_identical(self) -> Ints:
        """For each call, the index of the first call with the same function and values."""
        first: dict[object, int] = {}
        readings = (
            (it.function, str((it.arguments, it.yielded, it.changed)), it.returned, it.raised)
            for it in self.run.calls
        )
        return np.array([first.setdefault(it, at) for at, it in enumerate(readings)], dtype=np.intp)


@lru_cache(maxsize=16)
def tree_of(run: Run) -> CallTree:
    return CallTree(run)
