"""Decides which calls are worth their cost. It counts and never times, so that runs repeat.

A kept call costs about a hundred dropped ones. So each function has an allowance of calls, which
shrinks as more are kept, and is renewed in each phase: each statement of the script or the test.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .calls import Call, Function

NEVER = 1 << 62
MOST_HELD = 40_000  # bounds the memory
# The calls of each function in a phase, while fewer than so many calls weigh on the run.
_ALLOWANCES = ((2_000, 100), (4_000, 15), (8_000, 4))
_EARNING = 400  # so many ticks pay for one kept call
_DIRECT = 10  # times the allowance, for what the script or the test calls itself


class Allowance:
    def __init__(self, least: int) -> None:
        self.least = least
        self.held = 0
        self.spent = 0  # in this phase
        self.earlier = 0.0  # what earlier phases and tests still weigh
        self.phase = 0
        self.now = 0
        self.sites: set[tuple[int, int, Function]] = set()
        self._resting: list[Function] = []

    def calls(self) -> int:
        if self.held >= MOST_HELD:
            return 0
        weight = self.spent + self.earlier - self.now // _EARNING
        for most, calls in _ALLOWANCES:
            if weight < most:
                return max(calls, self.least)
        return max(1, self.least)

    def admits(self, function: Function, caller: FrameType | None, above: Call, now: int) -> bool:
        self.now = now
        if function.phase != self.phase:
            function.phase, function.kept = self.phase, 0
        calls = self.calls()
        if not calls:
            # A function's first call, and a test's own, are kept whatever came before.
            first = not function.last_kept or (above.function is None and not function.kept)
            return first or self.rest(function)
        if caller is not None and calls > 1:
            site = (id(caller.f_code), caller.f_lasti, function)
            if site not in self.sites:
                self.sites.add(site)
                return True
        if function.kept < calls:
            return True
        if above.drives and caller is above.frame:
            # A loop's last turn is often the one that fails, so these go on being sampled.
            due = function.last_kept + _EARNING + self.held // 4
            return function.kept < calls * _DIRECT or now >= due or self.rest(function, due)
        return self.rest(function)

    def rest(self, function: Function, due: int = NEVER) -> bool:
        if not function.due:
            self._resting.append(function)
        function.due = due
        return False

    def wake(self) -> None:
        while self._resting:
            self._resting.pop().due = 0

    def spend(self, function: Function, now: int) -> None:
        function.kept += 1
        function.last_kept = now
        self.spent += 1
        self.held += 1

    def next_phase(self) -> None:
        self.earlier += self.spent / 4
        self.spent = 0
        if self.calls() > 1:
            self.phase += 1
            self.wake()

    def next_test(self, discarded: int) -> None:
        self.held -= discarded
        self.earlier += self.spent / 4 + discarded * 3 / 4  # those were kept for nothing
        self.spent = 0
        self.phase += 1
        self.sites.clear()
        self.wake()
