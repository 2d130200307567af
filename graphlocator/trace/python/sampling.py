"""Decides which calls are kept, and how deep. It counts, and never times, so that runs repeat.

A kept call costs about as much as a hundred dropped ones. So each function has an allowance of
calls, which shrinks as more calls are kept. It is renewed in each phase, that is, for each
statement of the script or the test.

In a large suite nearly all of that work would be thrown away, since nearly all tests pass. There
the budget is `sparing`: it admits only what a test calls itself, and what no earlier test ran.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType

    from .state import CallState, FunctionState

_NEVER = 1 << 62
MAX_HELD = 40_000  # bounds the memory
# Pairs of a load and an allowance: below that load, each function gets so many calls in a phase.
_ALLOWANCES = ((2_000, 100), (4_000, 15), (8_000, 4))
_TICKS_PER_CALL = 400  # so many ticks take one kept call off the load
# The same for the load of the test's values, since a call with large ones costs ten times as much.
# Each tick takes one off that load.
_ALLOWANCES_BY_VALUES = ((1_500_000, 100), (5_000_000, 15), (5_500_000, 4))
# Beyond this load of values, a function that has had so many calls kept gets one in a phase.
_HEAVY_LOAD, _MANY_CALLS = 1_000_000, 100
_DIRECT_CALL_FACTOR = 10  # times the allowance, for what the script or the test calls itself

# Pairs of a load and a room: below that load, each input gets so much room. The load is the room
# that the run has used, and several times what the function itself has.
_ROOMS = (
    (100_000, 10_000),
    (300_000, 2_500),
    (800_000, 600),
    (2_000_000, 200),
    (2_500_000, 80),
)
_LEAST_ROOM = 30
_OWN_WEIGHT = 5
_OBJECT_LOAD = 20  # on top of its room, since it takes far longer to read than a number
_MAX_ROOMY_YIELDS = 200
# A suspended call's inputs are read again for its first few resumptions, and then until the run,
# or the function with its weight, has used up so much on that.
_WATCHED_RESUMPTIONS, _MAX_WATCHING_LOAD = 2, 600_000
# Most calls at import turn out not to matter, so they start with less room and lose it sooner.
_IMPORT_HANDICAP, _IMPORT_WEIGHT = 100_000, 10
_DEEP_ROOM, _MAX_DEEP_LOAD = 2_000_000, 12_000_000
# The sides of a failed assertion get the first, until the test has used up so much on assertions.
_ASSERTION_ROOM, _LATE_ASSERTION_ROOM, _MAX_ASSERTION_LOAD = 100_000, 200, 1_000_000


class SamplingBudget:
    def __init__(
        self, min_calls: int, values: ValueBudget, functions: dict[int, FunctionState]
    ) -> None:
        self.min_calls = min_calls
        self._values, self._functions = values, functions
        self._values_before = 0  # their load when the test began
        self.is_sparing = False
        self.subtest: CallState | None = None  # the call that is running one
        self._outermost: set[FunctionState] = set()  # that it, or the test, has called itself
        self.held = 0
        self.spent = 0  # in this phase
        self.earlier_load = 0.0  # the load that earlier phases and tests left
        self.phase = 0
        self.now = self._test_began = 0
        self.sites: set[tuple[int, int, FunctionState]] = set()
        self._paused: list[FunctionState] = []

    def allowance(self) -> int:
        """How many calls of each function may now be kept in a phase."""
        if self.held >= MAX_HELD:
            return 0
        if self.is_sparing:
            return 1
        load = self.spent + self.earlier_load - self.now // _TICKS_PER_CALL
        by_values = _step(_ALLOWANCES_BY_VALUES, self._load_of_values(), 1)
        return max(min(_step(_ALLOWANCES, load, 1), by_values), self.min_calls)

    def _load_of_values(self) -> int:
        return self._values.spent - self._values_before - (self.now - self._test_began)

    def spare(self, is_wanted: bool) -> None:
        """`--calls` overrules it."""
        self.is_sparing = self._values.is_sparing = is_wanted and not self.min_calls

    def admits(
        self, function: FunctionState, caller: FrameType | None, above: CallState, now: int
    ) -> bool:
        self.now = now
        if function.phase != self.phase:
            function.phase, function.kept = self.phase, 0
        calls = self.allowance()
        if calls and function.is_deep:
            return True
        if not calls:
            # A function's first call, and a test's own, are kept whatever came before.
            first = not function.last_kept or (above.function is None and not function.kept)
            return first or self.pause(function)
        is_followed = above is self.subtest or (
            self.is_sparing and (above.is_driver or above.function is None)
        )
        if is_followed and function not in self._outermost and self._is_outermost(caller, above):
            self._outermost.add(function)
            return True
        if self.is_sparing:
            return not function.last_kept or self.pause(function)
        if caller is not None and calls > 1:
            site = (id(caller.f_code), caller.f_lasti, function)
            if site not in self.sites:
                self.sites.add(site)
                return True
        is_direct = above.is_driver and caller is above.frame
        if function.all_kept >= _MANY_CALLS and self._load_of_values() >= _HEAVY_LOAD:
            calls = calls if is_direct else max(1, self.min_calls)
        if function.kept < calls:
            return True
        if is_direct:
            # A loop's last turn is often the one that fails, so these go on being sampled.
            due = function.last_kept + _TICKS_PER_CALL + self.held // 4
            return (
                function.kept < calls * _DIRECT_CALL_FACTOR
                or now >= due
                or self.pause(function, due)
            )
        return self.pause(function)

    def _is_outermost(self, caller: FrameType | None, above: CallState) -> bool:
        """Whether only libraries, lambdas and comprehensions lie between it and `above`."""
        while caller is not None and caller is not above.frame:
            between = self._functions.get(id(caller.f_code))
            if between is not None and not between.inline:
                return False
            caller = caller.f_back
        return True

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
        function.all_kept += 1
        function.last_kept = now
        self.spent += 1
        self.held += 1

    def next_phase(self) -> None:
        self.earlier_load += self.spent / 4
        self.spent = 0
        if self.allowance() > 1:
            self.phase += 1
            self.wake()
        elif self.is_sparing:
            self.wake()  # the test itself may call a function that was dropped further down

    def next_subtest(self, call: CallState) -> None:
        """Whatever the load, it keeps a call of each function that it calls itself."""
        self.subtest = call
        self._outermost.clear()
        self.wake()

    def start_afresh(self) -> None:
        """What comes next has the room of a run that has just begun."""
        self.spare(False)
        self._values.renew(list(self._functions.values()))
        self.next_test(0)
        self.earlier_load = 0

    def next_test(self, discarded: int) -> None:
        self.held -= discarded
        self.earlier_load += self.spent / 4 + discarded * 3 / 4  # the discarded calls were wasted
        self.spent = 0
        self.phase += 1
        self._values_before, self._test_began = self._values.spent, self.now
        self.subtest = None
        self._outermost.clear()
        self.sites.clear()
        self.wake()


class ValueBudget:
    """How much room each value gets. It shrinks as the run, and the function, use room up."""

    def __init__(self) -> None:
        self.is_sparing = False
        self.spent = 0
        self.spent_at_import = _IMPORT_HANDICAP
        self.spent_deep = 0
        self.spent_on_assertions = 0
        self.spent_watching = 0

    @property
    def is_deep_spent(self) -> bool:
        return self.spent_deep >= _MAX_DEEP_LOAD

    def room_for(self, function: FunctionState, importing: bool) -> int:
        if function.is_deep and not self.is_deep_spent:
            return _DEEP_ROOM
        if self.is_sparing:
            return _LEAST_ROOM
        load = self.spent_at_import if importing else self.spent
        return _step(_ROOMS, load + _OWN_WEIGHT * function.room_spent, _LEAST_ROOM)

    def room_for_assertion(self) -> int:
        is_spent = self.spent_on_assertions >= _MAX_ASSERTION_LOAD
        return _LATE_ASSERTION_ROOM if is_spent else _ASSERTION_ROOM

    def is_roomy(self, function: FunctionState, yields: int) -> bool:
        """Whether a generator's values are still kept, beyond the first few."""
        return yields <= _MAX_ROOMY_YIELDS and self.room_for(function, False) >= _ROOMS[1][1]

    def may_watch(self, function: FunctionState, resumptions: int) -> bool:
        """Whether a call's inputs are still read when it resumes and when it is next suspended."""
        if resumptions <= _WATCHED_RESUMPTIONS:
            return True
        load = self.spent_watching + _OWN_WEIGHT * function.room_spent_watching
        return load < (_MAX_DEEP_LOAD if function.is_deep else _MAX_WATCHING_LOAD)

    def spend_watching(self, function: FunctionState, room: int, objects: int) -> None:
        """Counted apart, so that it takes no room from the values that are shown."""
        load = room + (objects + 1) * _OBJECT_LOAD
        self.spent_watching += load
        function.room_spent_watching += load

    def spend(self, function: FunctionState, importing: bool, room: int, objects: int) -> None:
        load = room + objects * _OBJECT_LOAD
        if function.is_deep and not self.is_deep_spent:
            self.spent_deep += room
        elif importing:
            self.spent_at_import += load * _IMPORT_WEIGHT
        else:
            self.spent += load
            function.room_spent += load

    def renew(self, functions: Iterable[FunctionState]) -> None:
        self.spent = self.spent_watching = 0
        for it in functions:
            it.room_spent = it.room_spent_watching = 0


def _step(steps: tuple[tuple[int, int], ...], load: float, least: int) -> int:
    for most, granted in steps:
        if load < most:
            return granted
    return least
