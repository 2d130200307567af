"""Decides which calls are kept. It counts events and never measures time, so that runs repeat.

A kept call costs about as much as a hundred dropped ones. So each function has an allowance of
calls, which shrinks as more calls are kept. It is renewed in each phase, that is, for each
statement of the script or the test.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .state import CallState, FunctionState

_NEVER = 1 << 62
MAX_HELD = 40_000  # bounds the memory
# Pairs of a load and an allowance: below that load, each function gets so many calls in a phase.
_ALLOWANCES = ((2_000, 100), (4_000, 15), (8_000, 4))
_TICKS_PER_CALL = 400  # so many ticks take one kept call off the load
_DIRECT_CALL_FACTOR = 10  # times the allowance, for what the script or the test calls itself


class SamplingBudget:
    def __init__(self, min_calls: int) -> None:
        self.min_calls = min_calls
        self.held = 0
        self.spent = 0  # in this phase
        self.earlier_load = 0.0  # the load that earlier phases and tests left
        self.phase = 0
        self.now = 0
        self.sites: set[tuple[int, int, FunctionState]] = set()
        self._paused: list[FunctionState] = []

    def allowance(self) -> int:
        """How many calls of each function may now be kept in a phase."""
        if self.held >= MAX_HELD:
            return 0
        load = self.spent + self.earlier_load - self.now // _TICKS_PER_CALL
        for most, calls in _ALLOWANCES:
            if load < most:
                return max(calls, self.min_calls)
        return max(1, self.min_calls)

    def admits(
        self, function: FunctionState, caller: FrameType | None, above: CallState, now: int
    ) -> bool:
        self.now = now
        if function.phase != self.phase:
            function.phase, function.kept = self.phase, 0
        calls = self.allowance()
        if not calls:
            # A function's first call, and a test's own, are kept whatever came before.
            first = not function.last_kept or (above.function is None and not function.kept)
            return first or self.pause(function)
        if caller is not None and calls > 1:
            site = (id(caller.f_code), caller.f_lasti, function)
            if site not in self.sites:
                self.sites.add(site)
                return True
        if function.kept < calls:
            return True
        if above.is_driver and caller is above.frame:
            # A loop's last turn is often the one that fails, so these go on being sampled.
            due = function.last_kept + _TICKS_PER_CALL + self.held // 4
            return (
                function.kept < calls * _DIRECT_CALL_FACTOR
                or now >= due
                or self.pause(function, due)
            )
        return self.pause(function)

    def pause(self, function: FunctionState, due: int = _NEVER) -> bool:
        """Drops its calls until the tick `due`. Returns False, for `admits` to pass on."""
        if not function.due:
            self._paused.append(function)
        function.due = due
        return False

    def wake(self) -> None:
        """Ends every function's pause."""
        while self._paused:
            self._paused.pop().due = 0

    def spend(self, function: FunctionState, now: int) -> None:
        function.kept += 1
        function.last_kept = now
        self.spent += 1
        self.held += 1

    def next_phase(self) -> None:
        self.earlier_load += self.spent / 4
        self.spent = 0
        if self.allowance() > 1:
            self.phase += 1
            self.wake()

    def next_test(self, discarded: int) -> None:
        self.held -= discarded
        self.earlier_load += self.spent / 4 + discarded * 3 / 4  # the discarded calls were wasted
        self.spent = 0
        self.phase += 1
        self.sites.clear()
        self.wake()
