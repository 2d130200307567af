"""The tracer for Python 3.12 and newer. It uses sys.monitoring, which can switch events off."""

from __future__ import annotations

import sys

from .assertions import is_assertion
from .frame_locals import IS_COPY, release
from .state import RESUMABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from .library_hooks import LibraryHooks
    from .recorder import Recorder
    from .state import FunctionState

_FREE_TOOLS = (4, 3)  # the others are meant for debuggers, coverage, profilers and optimizers
_MAX_LINE_EVENTS = 300  # after so many lines of one function, repeated lines are switched off


def start_tracing(recorder: Recorder, hooks: LibraryHooks) -> None:
    monitoring: Any = vars(sys)["monitoring"]
    events, disable = monitoring.events, monitoring.DISABLE
    if (tool := _claim_tool(recorder)) is None:
        return
    own_events = events.LINE | events.PY_RETURN | events.PY_YIELD | events.PY_RESUME
    functions, running, thread, clock = (
        recorder.functions,
        recorder.running,
        recorder.thread,
        recorder.clock,
    )
    get_frame, makers = sys._getframe, recorder.generated.makers

    ends: dict[int, tuple[CodeType, Callable[..., None]]] = {}  # by the id of a library's code

    def watch_end(frame: FrameType, end: Callable[..., None]) -> None:
        if id(code := frame.f_code) not in ends:
            monitoring.set_local_events(tool, code, events.PY_RETURN | events.PY_YIELD)
        ends[id(code)] = (code, end)

    def unmute(function: FunctionState) -> None:
        function.muted, function.line_events = False, 0
        monitoring.set_local_events(tool, function.code, 0)
        monitoring.set_local_events(tool, function.code, own_events)

    def entering(fresh: bool, can_disable: bool) -> Callable[..., object]:
        def enter(code: CodeType, offset: int, error: BaseException | None = None) -> object:
            try:
                function = functions.get(id(code))
                if function is not None:
                    now = clock()
                    if now < function.due:
                        left_out = thread.call.left_out
                        if function in left_out and not (
                            function.suspended and id(get_frame(1)) in function.suspended
                        ):
                            left_out[function] = now
                            return None
                elif not can_disable:
                    if id(code) in makers:
                        recorder.enter_unrecorded(get_frame(1))
                    return None
                frame = get_frame(1)
                function = function or recorder.function_of(frame)
                if function is not None:
                    call = recorder.enter(function, frame, fresh)
                    if call is not None and error is not None:
                        recorder.thrown_into(call, error)
                    if IS_COPY and call is not None:
                        release(frame)
                    return None
                may_be_generated = code.co_name == "<module>" or id(code) in makers
                if may_be_generated and recorder.enter_unrecorded(frame):
                    if code.co_flags & RESUMABLE:
                        monitoring.set_local_events(tool, code, events.PY_RESUME)
                    return None
                hook = hooks.of_file(code.co_filename).get(code.co_name)
                if hook is None:
                    return disable
                hook(frame)
                release(frame)
            except Exception as fault:
                if not recorder.absorbs(fault):
                    raise
            return None

        return enter

    def line(code: CodeType, number: int) -> object:
        try:
            function, frame = functions[id(code)], get_frame(1)
            call = running.get(frame)
            if call is not None:
                if number not in call.lines:
                    recorder.line_in_kept_call(call, function, number)
                call.lines[number] = clock()
                if function.watch:
                    function.watch.line(call, frame)
            elif number not in function.covered:
                recorder.line_in_dropped_call(function, frame, number)
            if function.running:
                function.line_events += 0 if function.watch else 1
                if (
                    function.line_events < _MAX_LINE_EVENTS
                    or number not in function.running[-1].lines
                ):
                    return None
            else:
                function.followed = 0
            function.muted = True
        except Exception as fault:
            if not recorder.absorbs(fault):
                raise
            return None
        return disable

    def leaving(end: Callable[..., None], can_disable: bool) -> Callable[..., object]:
        def leave(code: CodeType, offset: int, value: object) -> object:
            try:
                function = functions.get(id(code))
                if function is None:
                    if id(code) in ends:
                        outcome = (value, None) if can_disable else (None, value)
                        ends[id(code)][1](get_frame(1), *outcome)
                    return None
                if function.running:
                    frame: FrameType = get_frame(1)
                    if frame in running:
                        end(running[frame], frame, value)
                        if IS_COPY:
                            release(frame)
                elif can_disable:
                    function.muted, function.followed = True, 0
                    return disable
            except Exception as fault:
                if not recorder.absorbs(fault):
                    raise
            return None

        return leave

    def raising(code: CodeType, offset: int, error: BaseException) -> None:
        try:
            if id(code) in functions and is_assertion(error):
                hooks.assertions.raised_in(get_frame(1), error)
                release(get_frame(1))
        except Exception as fault:
            if not recorder.absorbs(fault):
                raise

    recorder.unmute, recorder.watch_end = unmute, watch_end
    recorder.trace_frame = release
    for event, callback in (
        (events.PY_START, entering(fresh=True, can_disable=True)),
        (events.PY_RESUME, entering(fresh=False, can_disable=False)),
        (events.PY_THROW, entering(fresh=False, can_disable=False)),
        (events.LINE, line),
        (events.RAISE, raising),
        (events.PY_RETURN, leaving(recorder.returned, can_disable=True)),
        (events.PY_YIELD, leaving(recorder.suspended, can_disable=True)),
        (events.PY_UNWIND, leaving(recorder.raised, can_disable=False)),
    ):
        monitoring.register_callback(tool, event, callback)
    monitoring.set_events(tool, events.PY_START | events.PY_THROW | events.PY_UNWIND | events.RAISE)

    def stop() -> None:
        monitoring.set_events(tool, 0)
        for event in (events.LINE, events.PY_RETURN, events.PY_YIELD, events.PY_RESUME):
            monitoring.register_callback(tool, event, None)

    recorder.stop = stop


def start_tracing_lines(recorder: Recorder, hooks: LibraryHooks) -> None:
    """Each line gives one event in each test, and is then switched off until the next test."""
    monitoring: Any = vars(sys)["monitoring"]
    events, disable = monitoring.events, monitoring.DISABLE
    if (tool := _claim_tool(recorder)) is None:
        return
    functions, get_frame = recorder.functions, sys._getframe
    muted: set[FunctionState] = set()

    def enter(code: CodeType, offset: int) -> object:
        try:
            frame = get_frame(1)
            if id(code) in functions or recorder.function_of(frame):
                monitoring.set_local_events(tool, code, events.LINE)
            elif hook := hooks.of_file(code.co_filename).get(code.co_name):
                hook(frame)
                return None
        except Exception as fault:
            if not recorder.absorbs(fault):
                raise
            return None
        return disable

    def line(code: CodeType, number: int) -> object:
        function = functions[id(code)]
        recorder.test.coverage.setdefault(function, set()).add(number)
        muted.add(function)
        return disable

    def unmute() -> None:
        """`restart_events` would do, but it would switch on all of the test runner's code too."""
        while muted:
            code = muted.pop().code
            monitoring.set_local_events(tool, code, 0)
            monitoring.set_local_events(tool, code, events.LINE)

    def stop() -> None:
        monitoring.set_events(tool, 0)
        monitoring.register_callback(tool, events.LINE, None)

    recorder.check, recorder.stop = unmute, stop
    monitoring.register_callback(tool, events.PY_START, enter)
    monitoring.register_callback(tool, events.LINE, line)
    monitoring.set_events(tool, events.PY_START)


def _claim_tool(recorder: Recorder) -> int | None:
    monitoring: Any = vars(sys)["monitoring"]
    tool = next((it for it in _FREE_TOOLS if monitoring.get_tool(it) is None), None)
    if tool is None:
        recorder.limits.add("displaced")
    else:
        monitoring.use_tool_id(tool, "graphlocator")
    return tool
