"""A run's calls as a tree in flat arrays, so that a sum over every subtree takes one pass."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from core.rdfs.text_index import Flags, Floats, Ints
from core.recording.format import Call
from core.recording.run import Run

_DISTINCTIVE_LENGTH = 30  # characters: two shorter results may be equal by chance
# How a short text shows a part that was cut, masked or opaque: `…`, `<masked>`, `<generator>`.
_GAP = re.compile(r"…|<\w")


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
        # The calls that one hides count as dropped, so that an answer about it does not clear them.
        hidden: defaultdict[int | None, set[int]] = defaultdict(set)
        for call in run.calls:
            if _hides_others(run, call):
                hidden[call.parent].add(call.function)
        for at, call in enumerate(run.calls):
            while stack and stack[-1] != call.parent:
                ends[stack.pop()] = at
            stack.append(at)
            functions = (call.function, *call.left_out, *hidden.get(at, ()))
            for code in {of_function[it] for it in functions} - {-1}:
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

    def can_be_judged(self, call: int) -> bool:
        """A test or a script only shows the fault."""
        return bool(self.code_of[call] >= 0) or self.run.is_query(call)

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

    def hides_others(self, call: int) -> bool:
        """Whether version 1 folded calls into it that may have differed from it."""
        return _hides_others(self.run, self.run.calls[call])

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
    def queries(self) -> Ints:
        return np.array([*filter(self.run.is_query, range(len(self)))], dtype=np.intp)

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
    def is_unkept(self) -> Flags:
        """For each entry of `ran_code`, whether it stands for calls that were not kept."""
        return np.asarray(self.ran_code != self.code_of[self.ran_at])

    @cached_property
    def wrapped(self) -> Ints:
        """For each call, the innermost one that it only wraps, or else itself.

        A wrapper has one callee, hands it nothing but what it was given, and ends as that does.
        """
        calls, wrapped = self.run.calls, np.arange(len(self))
        for at in reversed(range(len(calls) - 1)):
            outer, inner = calls[at], calls[at + 1]
            is_only_callee = inner.parent == at and self.ends[at] == self.ends[at + 1]
            if (
                is_only_callee
                and not (outer.left_out or self.run.is_query(at + 1))
                and _wraps(self.run, outer, inner)
            ):
                wrapped[at] = wrapped[at + 1]
        return wrapped

    @cached_property
    def first_similar(self) -> Ints:
        """For each call, the first that was made from the same place and ran the same lines."""
        calls = self.run.calls
        callers = (None if it.parent is None else calls[it.parent].function for it in calls)
        return _first_places(
            (it.function, caller, it.line, frozenset(it.lines), it.raised is None)
            for it, caller in zip(calls, callers, strict=True)
        )

    @cached_property
    def outcome_ids(self) -> Ints:
        """Calls with the same long result have the same number, as a wrapper and its callee do."""
        return _first_places(
            _outcome_key(self.run, it) or at for at, it in enumerate(self.run.calls)
        )

    @cached_property
    def first_alike(self) -> Ints:
        """For each call, the first that reads the same. Parts that were not kept may differ."""
        run = self.run
        if run.values:
            return _first_places(it.content_key(run.table) for it in run.calls)
        return _first_places(
            (
                it.function,
                str((it.arguments, it.yielded, it.changed)),
                it.returned,
                it.raised,
                it.late,
            )
            for it in run.calls
        )

    @cached_property
    def first_identical(self) -> Ints:
        """For each call, the first of the same function whose whole values are equal to its own."""
        is_whole = np.zeros(len(self), dtype=bool)
        for at in np.flatnonzero(np.bincount(self.first_alike) > 1).tolist():
            is_whole[at] = _is_whole(self.run, self.run.calls[at])
        return np.where(is_whole[self.first_alike], self.first_alike, np.arange(len(self)))


def _first_places(keys: Iterable[Hashable]) -> Ints:
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(it, at) for at, it in enumerate(keys)], dtype=np.intp)


def _outcome(call: Call) -> Hashable:
    return call.returned, call.raised, tuple(call.yielded)


def _wraps(run: Run, outer: Call, inner: Call) -> bool:
    if _outcome(outer) != _outcome(inner) or len(outer.changes) != len(inner.changes):
        return False
    if not run.values:
        return set(inner.arguments.values()) <= set(outer.arguments.values())
    given = {*outer.inputs.values(), *outer.closure.values()}
    # `*args`, `**kwargs` and `self.inner` hold what is handed on.
    given |= {part for it in given for part in run.table[it].parts}
    return set(inner.inputs.values()) <= given


def _outcome_key(run: Run, call: Call) -> Hashable | None:
    text = call.raised or call.returned or ""
    value = call.result if call.error is None else call.error
    if len(text) <= _DISTINCTIVE_LENGTH:
        return None
    if value is None:
        return None if _GAP.search(text) else text
    # One object is passed on, however much of it was kept.
    identity = 0 if run.table.is_whole(value) else run.table[value].identity
    return (
        (run.table.content_key(value), identity) if identity or run.table.is_whole(value) else None
    )


def _is_whole(run: Run, call: Call) -> bool:
    if run.values:
        return call.is_whole(run.table)
    # Version 1 has the short texts alone, and no closure variables.
    texts = (*call.arguments.values(), *call.yielded, *call.changed.values())
    has_gap = any(_GAP.search(it or "") for it in (*texts, call.returned, call.raised))
    return not (has_gap or call.late or "<locals>" in run.functions[call.function].name)


def _hides_others(run: Run, call: Call) -> bool:
    return call.repeats > 1 and not run.values and not _is_whole(run, call)


@lru_cache(maxsize=16)
def tree_of(run: Run) -> CallTree:
    return CallTree(run)
