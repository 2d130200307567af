"""Builds the tree of kept calls from a tracer's events: a frame starts, reaches a line, or ends.

Of a dropped call, only its lines and its function, in the caller's `left_out`, are recorded. If
something beneath it turns out to matter, it is kept after all and marked `late`, so that the parent
of a kept call is always its real caller.
"""

from __future__ import annotations

import itertools
import sys

from . import system
from .call_values import NoValues, Values
from .callers import Callers
from .code_names import is_delegating
from .frame_locals import release
from .generated_code import GeneratedCode
from .import_calls import ImportCalls
from .sampling import MAX_HELD, SamplingBudget
from .snapshots import error_field, must_propagate, name_of
from .state import GENERATOR, CallState, Elsewhere, FunctionState, TestState, ThreadState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .local_variables import LocalsWatch
    from .scope import Scope
    from .state import Coverage

_CODE = type((lambda: None).__code__)
_MAX_LATE_CALLERS = 1_000  # frames of one stack
_CHAINED = 4  # exceptions that are followed back through `raise … from` and `except`
_STACK_ENDS = 100  # frames that are kept at each end of a long traceback


class Recorder:
    def __init__(
        self, scope: Scope, values: bool, min_calls: int, safe_classes: dict[str, str]
    ) -> None:
        self.scope = scope
        self.values = Values(safe_classes) if values else NoValues(safe_classes)
        self.clock = itertools.count(1).__next__
        self.process = system.process_id()
        self.functions: dict[int, FunctionState] = {}  # by the id of the code, whose hash is slow
        self.budget = SamplingBudget(min_calls, self.values.budget, self.functions)
        self.import_calls = ImportCalls(self.functions)
        self.has_values = values
        self.keeps_passed = False  # whether a test that did not fail keeps its calls
        self.full_subtest = 0  # the number of one that is known to fail, and so is not spared
        self._in_reports: Coverage = {}  # never saved
        self.running: dict[FrameType, CallState] = {}
        self.generated = GeneratedCode(self.functions, self.running)
        self.test = self.outside = TestState("")
        self.tests: list[TestState] = []
        self.imports: Coverage = {}
        self.limits: set[str] = set()
        self.sources: list[tuple[str, bytes]] = []  # files as they were loaded, until saved
        self.callers = Callers(self)
        self.watch: LocalsWatch | None = None
        self.checkpoint: Callable[[], None] = lambda: None
        # The tracer replaces those of these callbacks that it needs.
        self.unmute: Callable[[FunctionState], None] = lambda function: None
        self.trace_frame: Callable[[FrameType], None] = lambda frame: None
        # Has the frame's end reported: each value that it returns or yields, or its exception.
        self.watch_end: Callable[[FrameType, Callable[..., None]], None] = lambda frame, end: None
        self.check: Callable[[], None] = lambda: None  # as each test begins and ends
        self.stop: Callable[[], None] = lambda: None
        # `Assertions` sets these.
        self.may_be_reporting = False  # in any thread
        self.is_reporting: Callable[[FunctionState, FrameType, CallState], bool] = lambda *_: False
        self.went_uncaught: Callable[[BaseException], None] = lambda error: None
        self.thread = ThreadState()
        self.thread.call = self.test.top

    def absorbs(self, fault: Exception) -> bool:
        """Notes a fault of the recorder's own. False if the error must reach the program."""
        if must_propagate(fault):
            return False
        if type(fault) is not RecursionError:
            self.limits.add("fault")
        return True

    def function_of(self, frame: FrameType) -> FunctionState | None:
        path = self.scope.path_of(frame)
        if not path:
            return None
        is_deep = self.scope.is_deep(frame, path)
        function = FunctionState(frame.f_code, path, path == self.scope.script, is_deep)
        if function.is_module:
            self.values.project_namespaces.add(id(frame.f_globals))
            self._keep_source(path)
        if self.watch and self.watch.wants(function):
            function.watch = self.watch
        return self.functions.setdefault(id(frame.f_code), function)

    def enter(self, function: FunctionState, frame: FrameType, fresh: bool) -> CallState | None:
        """A frame starts, or resumes. Returns its call, unless that is dropped."""
        above, now = self.current(), self.clock()
        if above.in_report or (
            (self.may_be_reporting or function.writes_text)
            and self.is_reporting(function, frame, above)
        ):
            return self._enter_report(function, frame, above, now)
        is_main = function.is_module and frame.f_globals.get("__name__") == "__main__"
        importing = above.importing or (function.is_module and not is_main)
        self._direct_lines_to(function, self.imports if importing else self.test.coverage)
        call = function.suspended.pop(id(frame), None)
        if call is not None and not fresh and (importing or not call.importing):
            if above is not call.parent and function.code.co_flags & GENERATOR:
                above.left_out[function] = now
            self.values.resume(call, frame)
            return self._activate(call, function, frame)
        if function.is_module and importing:
            self.budget.wake()
            call = CallState(function, above, self.test, now)
            call.importing = True
            call.line = above.frame.f_lineno if above.frame else None
            return self._activate(call, function, frame)
        if function.running:
            function.recursive = True
        if importing or function.inline:
            is_wanted = self.has_values and fresh and not function.inline
            if is_wanted and self.import_calls.admits(function, frame, above):
                return self._keep_at_import(function, frame, above)
            self.budget.pause(function)
        elif fresh and (is_main or self.budget.admits(function, frame.f_back, above, now)):
            return self._keep_with_callers(function, frame, late=False)
        elif fresh:
            self.test.thinned = True
        elif function.kept:
            self.budget.pause(function)
        above.left_out[function] = now
        return None

    def enter_unrecorded(self, frame: FrameType) -> bool:
        """Returns whether the frame's code is some that the project generated."""
        return self.generated.enters(frame, self.current(), self.clock())

    def current(self) -> CallState:
        """The innermost kept call of the running stack, or else the call that it works for."""
        if self.callers.greenlet is not None:
            self.callers.follow_greenlet()
        call = self.thread.call
        return self.callers.current(sys._getframe()) if isinstance(call, Elsewhere) else call

    def line_in_kept_call(self, call: CallState, function: FunctionState, line: int) -> None:
        """A kept call reaches a line for the first time."""
        if call.importing and function.is_module:
            self.budget.wake()  # any statement may be the one that makes a global
        if call.held:
            self.values.let_go(call)
        if call.thrown and not _is_being_handled(call.thrown[0]):
            call.thrown = None  # it was caught, and must not be kept alive
        if line not in function.covered:
            function.covered.add(line)
            function.ever_covered.add(line)
            if call.is_driver:
                self.budget.next_phase()
                self.checkpoint()

    def line_in_dropped_call(self, function: FunctionState, frame: FrameType, line: int) -> None:
        """A dropped call is the test's first to reach a line, so it is kept after all.

        Once the allowance is down to one call, it must be the whole run's first.
        """
        function.covered.add(line)
        if line in function.ever_covered and self.budget.allowance() <= 1:
            return
        function.ever_covered.add(line)
        above = self.current()
        is_wanted = not (function.inline or above.importing or above.in_report)
        if is_wanted and self.budget.allowance():
            self.keep_late(function, frame, line)

    def keep_late(self, function: FunctionState, frame: FrameType, line: int) -> CallState:
        call = self._keep_with_callers(function, frame, late=True)
        call.lines[line] = self.clock()
        return call

    def add_leaf(
        self, frame: FrameType, function_in: Callable[[FunctionState], FunctionState]
    ) -> CallState:
        """Keeps what a library does in that frame as a call, beneath the call that it serves."""
        self._keep_callers(frame)
        above, line = self.callers.parent_of(frame)
        if above.function is None:  # in a task that no code of the project's made
            above, line = self.current(), None
        assert above.function is not None
        call = CallState(function_in(above.function), above, self.test, self.clock())
        call.line, call.process = line, self.process
        self.test.calls.append(call)
        self.budget.held += 1
        return call

    def returned(self, call: CallState, frame: FrameType, value: object) -> None:
        self._leave(call, frame)
        assert call.function is not None
        if call.importing and call.function.is_module:
            call.returned = (None,)
        elif not call.in_report:
            self.values.end(call, frame, value)
            if type(value) is _CODE:
                self.generated.returned(call, value)

    def suspended(self, call: CallState, frame: FrameType, value: object) -> None:
        self._leave(call, frame)
        assert call.function is not None
        if not call.in_report:
            call.function.suspended[id(frame)] = call
            call.delegates = is_delegating(frame.f_code, frame.f_lasti)
            self.values.suspend(call, frame, value)

    def thrown_into(self, call: CallState, error: BaseException) -> None:
        """A call is resumed with an exception. What it waits for is a callee, and may raise too."""
        kind = type(error)
        if kind is GeneratorExit or call.in_report:
            return
        if call.delegates and name_of(kind) != "CancelledError":
            inner = call.unwound[-1].passed_on if call.unwound else None
            if inner != (id(error), name_of(kind)):
                return
        call.thrown = (error, _state_of(error))

    def raised(self, call: CallState, frame: FrameType, error: BaseException | None) -> None:
        thrown, as_thrown = call.thrown or (None, None)
        self._leave(call, frame)
        assert call.function is not None
        assert call.parent is not None
        if call.in_report:
            return
        kind = type(error)
        if error is not None and call.parent.function is None:
            self.went_uncaught(error)
        if error is not None and error is thrown and _state_of(error) == as_thrown:
            call.passed_on = (id(error), name_of(kind))
        own_error = None if kind is GeneratorExit or call.passed_on else error
        if call.importing and not call.function.is_module:
            self.values.fail(call, frame, own_error)
            return
        if call.importing:
            # Trying an optional import does not count as a failure.
            if (
                call.parent.importing
                or issubclass(kind, ImportError)
                or not issubclass(kind, Exception)
            ):
                return
            call.frame_id = id(frame)
            call.left_out = {}
            self._register(call, call.function)
        self.values.fail(call, frame, own_error)
        call.parent.unwound = (*call.parent.unwound[-_CHAINED:], call)
        has_room = self.budget.held < MAX_HELD and not self.budget.is_sparing
        if error is not None and (call.is_driver or has_room):
            self.keep_failing_stack(call, frame, error, thrown)

    def _leave(self, call: CallState, frame: FrameType) -> None:
        """The frame returns, raises or is suspended."""
        function = call.function
        assert function is not None
        del self.running[frame]
        function.running.remove(call)
        self.thread.call, call.outer = call.outer, call
        call.frame = call.error = call.thrown = None
        if call.left_at:
            call.left_at = system.now()
        if frame.f_lineno in call.lines:
            call.lines[frame.f_lineno] = self.clock()
        if function.watch:
            function.watch.leave(call, frame)
        if function.running:
            function.followed = 0
            if function.muted:
                self.unmute(function)
        if call.importing and function.is_module:
            self.budget.wake()
            self.import_calls.module_ended(call, frame)
        elif call.in_report:
            self.budget.wake()

    def _enter_report(
        self, function: FunctionState, frame: FrameType, above: CallState, now: int
    ) -> CallState | None:
        """Only the outermost such call is followed, to know when the run goes on."""
        if not function.running:
            self._direct_lines_to(function, self._in_reports)
        if above.in_report:
            self.budget.pause(function)
            above.left_out[function] = now
            return None
        call = CallState(function, above, self.test, now)
        call.in_report = True
        return self._activate(call, function, frame)

    def keep_failing_stack(
        self, call: CallState, frame: FrameType, first: BaseException, thrown: BaseException | None
    ) -> None:
        """Recovers dropped calls from the traceback, whose frames still hold their variables."""
        known = {frame: call}
        error: BaseException | None = first
        for _ in range(_CHAINED):
            if error is None or error is thrown:  # whose traceback is of other code's calls
                return
            entries = []
            entry = error_field(error, "__traceback__")
            while entry is not None:
                entries.append((entry.tb_frame, entry.tb_lineno))
                entry = entry.tb_next
            # The interpreter may not have added the frame that is unwinding yet.
            above, line = (call, frame.f_lineno) if error is first else (None, None)
            for place, (inner, at) in enumerate(entries):
                function = self.functions.get(id(inner.f_code))
                if inner in known:
                    above, line = known[inner], at
                elif above is not None and function is not None and not function.inline:
                    kept = [
                        it
                        for it in above.unwound
                        if it.frame_id == id(inner)
                        and it.function is function
                        and it.tick > above.left_out.get(function, 0)
                    ]
                    if kept and not call.is_driver:
                        break  # that call has already kept the stack beneath it
                    if not kept:
                        if (
                            _STACK_ENDS <= place < len(entries) - _STACK_ENDS
                            or inner in self.running
                        ):
                            continue
                        kept = [self._add(function, inner, above, late=True)]
                        kept[0].line, kept[0].lines = line, {at: 0}
                        self.values.fail(kept[0], inner, error)
                        release(inner)
                        above.unwound = (*above.unwound[-_CHAINED:], kept[0])
                    above = known[inner] = kept[-1]
                    line = at
            cause = error_field(error, "__cause__")
            error = error_field(error, "__context__") if cause is None else cause

    def _keep_source(self, path: str) -> None:
        """Reads the file now, as it may be edited later."""
        if (content := system.read(path)) is not None:
            self.sources.append((path, content))

    def _add(
        self, function: FunctionState, frame: FrameType, parent: CallState, late: bool
    ) -> CallState:
        call = CallState(function, parent, self.test, self.clock())
        call.frame_id = id(frame)
        call.is_driver = function.in_script or parent.function is None
        self.values.begin(call, function, frame)
        if late:
            call.late = True
            # All that started after it ran beneath it. With recursion, its start is not known.
            began = 0 if function.recursive else parent.left_out.get(function, 0)
            ticks = list(parent.left_out.items())
            call.left_out = {it: tick for it, tick in ticks if tick > began}
            makers = list(parent.generated_by.items())
            call.generated_by = {it: tick for it, tick in makers if tick > began}
        self._register(call, function)
        return call

    def _register(self, call: CallState, function: FunctionState) -> None:
        call.process = self.process
        self.test.calls.append(call)
        self.budget.spend(function, call.tick)
        if not self.budget.held % 256:
            self.checkpoint()

    def _keep_with_callers(
        self, function: FunctionState, frame: FrameType, late: bool
    ) -> CallState:
        self._keep_callers(frame)
        return self._keep(function, frame, late)

    def _keep_callers(self, frame: FrameType) -> None:
        dropped = []
        caller = frame.f_back
        while caller is not None and caller not in self.running:
            function = self.functions.get(id(caller.f_code))
            if function is None:
                if self.callers.is_job(caller):
                    break
            elif not function.inline:
                dropped.append((function, caller))
            caller = caller.f_back
        for function, caller in reversed(dropped[:_MAX_LATE_CALLERS]):
            self._keep(function, caller, late=True).lines[caller.f_lineno] = self.clock()

    def _keep(self, function: FunctionState, frame: FrameType, late: bool) -> CallState:
        above, line = self.callers.parent_of(frame)
        call = self._add(function, frame, above, late)
        call.line, call.was_read = line, late
        call.is_direct = frame.f_back is above.frame and not function.resumable
        if late:
            self.trace_frame(frame)
        return self._activate(call, function, frame)

    def _keep_at_import(
        self, function: FunctionState, frame: FrameType, above: CallState
    ) -> CallState:
        call = CallState(function, above, self.test, self.clock())
        call.importing, call.line = True, self._calling_line(above, frame)
        self.values.begin(call, function, frame)
        self.import_calls.add(call, function, above)
        return self._activate(call, function, frame)

    def _calling_line(self, above: CallState, frame: FrameType) -> int | None:
        caller = frame.f_back
        while caller is not None and caller is not above.frame:
            caller = caller.f_back
        return None if caller is None else caller.f_lineno

    def _activate(self, call: CallState, function: FunctionState, frame: FrameType) -> CallState:
        if function.followed != call.tick:  # a generator's resumptions count as one loop
            function.followed, function.line_events = call.tick, 0
            if function.muted:
                self.unmute(function)
        call.frame, call.outer = frame, self.thread.call
        self.running[frame] = self.thread.call = call
        function.running.append(call)
        if function.watch:
            function.watch.enter(call, frame)
        return call

    def _direct_lines_to(self, function: FunctionState, coverage: Coverage) -> None:
        if function.coverage is not coverage:
            function.coverage = coverage
            function.covered = coverage.setdefault(function, set())
            function.dropped_call_tracer = None
            if function.muted:
                self.unmute(function)


def _is_being_handled(error: BaseException) -> bool:
    handled = sys.exc_info()[1]
    for _ in range(_CHAINED):
        if handled is None or handled is error:
            break
        handled = error_field(handled, "__context__")
    return handled is error


def _state_of(error: BaseException) -> list[int]:
    """It differs once a handler has set the exception's arguments or a field, or added a note."""
    fields = error_field(error, "__dict__")
    notes = dict.get(fields, "__notes__")
    parts = [error_field(error, "args"), *dict.values(fields)]
    return [*map(id, parts), len(notes) if type(notes) is list else 0]
