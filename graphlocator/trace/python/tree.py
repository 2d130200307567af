"""Grows the tree of kept calls from the interpreter's events.

A dropped call leaves only its function in `left_out`, and its lines. When something beneath it
turns out to matter, it is kept after all, as a late call, so that a parent is the real caller.
"""

from __future__ import annotations

import _thread
import itertools
import os
import sys
from io import FileIO

from .allowance import Allowance
from .calls import GENERATOR, Call, Function, Test
from .snapshots import is_the_programs
from .values import NoValues, Values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .calls import Coverage
    from .scope import Scope

_MOST_LATE = 1_000  # frames of one stack


class Tree:
    def __init__(self, scope: Scope, values: bool, least: int) -> None:
        self.scope = scope
        self.values = Values() if values else NoValues()
        self.allowance = Allowance(least)
        self.clock = itertools.count(1).__next__
        self.process = os.getpid()
        self.functions: dict[int, Function] = {}  # by the id of the code, whose hash is slow
        self.running: dict[FrameType, Call] = {}
        self.test = self.outside = Test("")
        self.tests: list[Test] = []
        self.imports: Coverage = {}
        self.limits: set[str] = set()
        self.sources: list[tuple[str, bytes]] = []  # files as they were loaded, until saved
        self.tasks: dict[int, tuple[int, Call, int | None]] = {}  # who made each, by its frame
        self.threads: dict[int, tuple[Call, int | None]] = {}
        self.checkpoint: Callable[[], None] = lambda: None
        # The listener sets those of these that it needs.
        self.unmute: Callable[[Function], None] = lambda function: None
        self.follow: Callable[[FrameType], None] = lambda frame: None
        self.check: Callable[[], None] = lambda: None
        self.stop: Callable[[], None] = lambda: None
        tree = self

        class Thread(_thread._local):
            def __init__(self) -> None:
                self.call = tree.test.top  # the innermost kept call, or what started the thread
                self.line: int | None = None
                self.new = True

        self.thread = Thread()

    def survives(self, fault: Exception) -> bool:
        """The recorder's own faults must not reach the program."""
        if is_the_programs(fault):
            return False
        if type(fault) is not RecursionError:
            self.limits.add("fault")
        return True

    def function_of(self, frame: FrameType) -> Function | None:
        path = self.scope.path_of(frame)
        if not path:
            return None
        function = Function(frame.f_code, path, path == self.scope.script)
        if function.is_module:
            self._keep_source(path)
        return self.functions.setdefault(id(frame.f_code), function)

    def _keep_source(self, path: str) -> None:
        """It may be edited before the run is over. Tests replace `open`, but not `FileIO`."""
        try:
            if os.path.isfile(path):  # reading a pipe would take the program's input
                with FileIO(path) as file:
                    self.sources.append((path, file.readall()))
        except OSError:
            return

    def enter(self, function: Function, frame: FrameType, fresh: bool) -> Call | None:
        """A frame starts, or resumes. Gives its call if that is kept."""
        above, now = self.current(), self.clock()
        is_main = function.is_module and frame.f_globals.get("__name__") == "__main__"
        importing = above.importing or (function.is_module and not is_main)
        self._count_in(function, self.imports if importing else self.test.coverage)
        call = function.suspended.pop(id(frame), None)
        if call is not None and not fresh:
            if above is not call.parent and function.code.co_flags & GENERATOR:
                above.left_out[function] = now
            self.values.resume(call, frame)
            return self._run(call, function, frame)
        if function.is_module and importing:
            self.allowance.wake()
            call = Call(function, above, self.test, now)
            call.importing = True
            return self._run(call, function, frame)
        if function.running:
            function.recursive = True
        if importing or function.inline:
            self.allowance.rest(function)
        elif fresh and (is_main or self.allowance.admits(function, frame.f_back, above, now)):
            return self._keep(function, frame, self._keep_callers(frame), late=False)
        elif fresh:
            self.test.thinned = True
        elif function.kept:
            self.allowance.rest(function)
        above.left_out[function] = now
        return None

    def current(self) -> Call:
        thread = self.thread
        if thread.new:
            thread.new = False
            thread.call, thread.line = self.started_by() or (thread.call, None)
        if thread.call.test is not self.test and thread.call.frame is None:
            thread.call, thread.line = self.test.top, None  # a thread that serves many tests
        return thread.call

    def started_by(self) -> tuple[Call, int | None] | None:
        known = getattr(sys.modules.get("threading"), "_active", {})
        return self.threads.pop(id(known.get(_thread.get_ident())), None)

    def first_turn(self, call: Call, function: Function, line: int) -> None:
        """A kept call reaches a line for its first time."""
        if line not in function.covered:
            function.covered.add(line)
            if call.drives:
                self.allowance.next_phase()
                self.checkpoint()

    def new_line(self, function: Function, frame: FrameType, line: int) -> None:
        """A dropped call takes a way that no call before it took, which makes it worth keeping."""
        function.covered.add(line)
        if not function.inline and not self.current().importing and self.allowance.calls() > 1:
            call = self._keep(function, frame, self._keep_callers(frame), late=True)
            call.lines[line] = self.clock()

    def leave(self, call: Call, frame: FrameType) -> None:
        """The frame returns, raises or is suspended."""
        function = call.function
        assert function is not None
        del self.running[frame]
        function.running.remove(call)
        self.thread.call, call.outer = call.outer, call
        call.frame = call.error = None
        if frame.f_lineno in call.lines:
            call.lines[frame.f_lineno] = self.clock()
        if function.running and function.muted:
            self.unmute(function)
        if call.importing:
            self.allowance.wake()

    def add(self, function: Function, frame: FrameType, parent: Call, late: bool) -> Call:
        call = Call(function, parent, self.test, self.clock())
        call.frame_id = id(frame)
        call.drives = function.in_script or parent.function is None
        self.values.begin(call, function, frame)
        if late:
            call.late = True
            # What began since it did ran beneath it. Recursion hides when that was.
            began = 0 if function.recursive else parent.left_out.get(function, 0)
            ticks = list(parent.left_out.items())
            call.left_out = {it: tick for it, tick in ticks if tick > began}
        self.register(call, function)
        return call

    def register(self, call: Call, function: Function) -> None:
        call.process = self.process
        self.test.calls.append(call)
        self.allowance.spend(function, call.tick)
        if not self.allowance.held % 256:
            self.checkpoint()

    def _keep_callers(self, frame: FrameType) -> Call:
        dropped = []
        caller = frame.f_back
        while caller is not None and caller not in self.running:
            function = self.functions.get(id(caller.f_code))
            if function is not None and not function.inline:
                dropped.append((function, caller))
            caller = caller.f_back
        above = self.thread.call
        for function, caller in reversed(dropped[:_MOST_LATE]):
            above = self._keep(function, caller, above, late=True)
            above.lines[caller.f_lineno] = self.clock()
        return above

    def _keep(self, function: Function, frame: FrameType, above: Call, late: bool) -> Call:
        line = self._line_in(above, frame)
        if function.resumable and id(frame) in self.tasks:
            code, maker, made_at = self.tasks.pop(id(frame))
            if code == id(function.code) and maker.test is self.test:
                above, line = maker, made_at
        call = self.add(function, frame, above, late)
        call.line = line
        if late:
            self.follow(frame)
        return self._run(call, function, frame)

    def _line_in(self, above: Call, frame: FrameType) -> int | None:
        caller = frame.f_back
        while caller is not None and caller is not above.frame:
            caller = caller.f_back
        return self.thread.line if caller is None else caller.f_lineno

    def _run(self, call: Call, function: Function, frame: FrameType) -> Call:
        function.turns = 0
        if function.muted:
            self.unmute(function)
        call.frame, call.outer = frame, self.thread.call
        self.running[frame] = self.thread.call = call
        function.running.append(call)
        return call

    def _count_in(self, function: Function, coverage: Coverage) -> None:
        if function.coverage is not coverage:
            function.coverage = coverage
            function.covered = coverage.setdefault(function, set())
            function.follower = None
            if function.muted:
                self.unmute(function)
