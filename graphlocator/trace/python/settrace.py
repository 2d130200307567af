"""The tracer before Python 3.12. It uses sys.settrace, which allows one tracer per thread."""

from __future__ import annotations

import sys

from .assertions import is_assertion
from .code_names import YIELD_FROM
from .coverage_tracer import SharedTracing, set_frame_tracer
from .frame_locals import PendingRelease, release_after_event
from .state import shares_cells

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType
    from typing import Any

    from .library_hooks import LibraryHooks
    from .recorder import Recorder
    from .state import CallState, FunctionState

# These are the same from 3.8 to 3.11. Importing `opcode` could hide the program's own module.
_RETURN_VALUE, _YIELD_VALUE, _RESUME = 83, 86, 151
_HAS_RESUME = sys.version_info[:2] >= (3, 11)
_ALWAYS_WRITES_BACK = sys.version_info[:2] < (3, 11)  # 3.11 does so only if `f_locals` was read
_LOCALS = ("f_locals",)


class _Refresh(map):  # type: ignore[type-arg]
    """`_Refresh(getattr, (frame,), _LOCALS)` reads `frame.f_locals` at the moment it is freed.

    When a trace function returns, Python writes `f_locals` back into the frame's closure cells,
    which undoes what another thread or a signal handler has assigned since it was read. Held in a
    variable of the trace function, this reads it again after that function's last instruction.
    No bytecode runs from there to the write, so nothing can come between them.
    """

    __slots__ = ()
    __del__ = map.__next__


def start_tracing(recorder: Recorder, hooks: LibraryHooks) -> None:
    functions, running, thread, clock = (
        recorder.functions,
        recorder.running,
        recorder.thread,
        recorder.clock,
    )
    makers = recorder.generated.makers
    foreign: dict[str, dict[str, Callable[[FrameType], None]]] = {}

    def enter(frame: FrameType, event: str, argument: object) -> Any:
        try:
            _refresh: object
            code = frame.f_code
            function = functions.get(id(code))
            if function is None:
                file_hooks = foreign.get(code.co_filename)
                if file_hooks is not None:
                    if file_hooks and code.co_name in file_hooks:
                        _refresh = _Refresh(getattr, (frame,), _LOCALS)
                        file_hooks[code.co_name](frame)
                        return release_after_event(frame, None)
                    if _ALWAYS_WRITES_BACK and (code.co_freevars or code.co_cellvars):
                        _refresh = _refresh_for(frame)
                    if code.co_name == "<module>" or (makers and id(code) in makers):
                        recorder.enter_unrecorded(frame)
                    return None
                function = recorder.function_of(frame)
                if function is None:
                    _refresh = _guard_cells(frame)
                    if not recorder.scope.is_settled(code.co_filename):
                        if code.co_name == "<module>" or id(code) in makers:
                            recorder.enter_unrecorded(frame)
                        return None
                    foreign[code.co_filename] = hooks.of_file(code.co_filename)
                    result = enter(frame, event, argument)
                    _refresh = _guard_cells(frame)
                    return result
            now = clock()
            if now < function.due:
                left_out = thread.call.left_out
                if function in left_out and not (
                    function.suspended and id(frame) in function.suspended
                ):
                    left_out[function] = now
                    if _ALWAYS_WRITES_BACK and function.shares_cells:
                        _refresh = _Refresh(getattr, (frame,), _LOCALS)
                    return function.dropped_call_tracer
            if function.shares_cells:
                _refresh = _Refresh(getattr, (frame,), _LOCALS)
            fresh = not function.resumable or _is_fresh(frame)
            call = recorder.enter(function, frame, fresh)
            if call is not None and not fresh:
                call.was_resumed = True
            function.dropped_call_tracer = function.dropped_call_tracer or tracer_for_dropped(
                function
            )
            if call is None and not function.shares_cells:
                return function.dropped_call_tracer
            return release_after_event(frame, trace_kept if call else function.dropped_call_tracer)
        except Exception as fault:
            if not recorder.absorbs(fault):
                raise
            return None

    def tracer_for_dropped(function: FunctionState) -> object:
        covered = function.covered
        always_refreshes = _ALWAYS_WRITES_BACK and function.shares_cells

        # Returning None leaves the frame's trace function as it is.
        def trace_dropped(frame: FrameType, event: str, argument: Any) -> Any:
            if always_refreshes:
                _refresh: object = _Refresh(getattr, (frame,), _LOCALS)
            if frame.f_lineno not in covered and event == "line":
                try:
                    _refresh = _refresh_for(frame)
                    covered.add(frame.f_lineno)
                    recorder.line_in_dropped_call(function, frame, frame.f_lineno)
                    return release_after_event(frame, None)
                except Exception as fault:
                    if not recorder.absorbs(fault):
                        raise
            elif argument is not None and event == "exception":
                try:
                    if is_assertion(argument[1]) and argument[2] is not None:
                        _refresh = _refresh_for(frame)
                        BaseException.with_traceback(argument[1], argument[2])
                        hooks.assertions.raised_in(frame, argument[1])
                        if frame in running:  # it has just been kept
                            running[frame].error, running[frame].throwing = argument[1], True
                        return release_after_event(frame, None)
                except Exception as fault:
                    if not recorder.absorbs(fault):
                        raise
            return None

        return trace_dropped

    def trace_kept(frame: FrameType, event: str, argument: Any) -> Any:
        try:
            call = running.get(frame)
            if call is None:
                _refresh = _guard_cells(frame)
                return None
            if _ALWAYS_WRITES_BACK and call.function.shares_cells:  # type: ignore[union-attr]
                _refresh = _Refresh(getattr, (frame,), _LOCALS)
            if event == "line":
                number = frame.f_lineno
                if number not in call.lines:
                    recorder.line_in_kept_call(call, functions[id(frame.f_code)], number)
                call.lines[number], call.was_resumed = clock(), False
                if call.function and call.function.watch:
                    call.was_read = True
                    call.function.watch.line(call, frame)
                if call.error is not None:
                    # Kept while it is being handled, since `finally` re-raises it with no event.
                    call.error, call.throwing = sys.exc_info()[1], False
            elif event == "exception":
                if call.was_resumed and (call.delegates or _is_at_yield(frame)):
                    recorder.thrown_into(call, argument[1])
                call.error, call.was_resumed = argument[1], False
                call.throwing = not issubclass(argument[0], (StopIteration, StopAsyncIteration))
                if argument[2] is not None:  # before 3.11 only a handler would attach it
                    BaseException.with_traceback(argument[1], argument[2])
                if call.unwound and not call.unwound[-1].throwing:
                    _correct_raised(recorder, call, argument[1], argument[2])
                if is_assertion(argument[1]):
                    call.was_read = True
                    hooks.assertions.raised_in(frame, argument[1])
            elif event == "return":
                call.was_read = True
                _leave(recorder, call, frame, argument)
            if call.was_read and not _ALWAYS_WRITES_BACK:
                call.was_read, _refresh = False, _refresh_for(frame)
                return release_after_event(frame, None)
        except Exception as fault:
            _refresh = _refresh_for(frame)
            if not recorder.absorbs(fault):
                raise
        return None

    def trace_frame(frame: FrameType) -> None:
        set_frame_tracer(frame, trace_kept)

    def watch_end(frame: FrameType, end: Callable[..., None]) -> None:
        def trace_library(frame: FrameType, event: str, argument: Any) -> Any:
            try:
                if event == "line":
                    _refresh = _guard_cells(frame)
                    return None
                _refresh = _refresh_for(frame)
                if event == "exception":
                    end(frame, None, argument[1])
                elif event == "return" and (
                    frame.f_code.co_code[frame.f_lasti] == _RETURN_VALUE or _is_at_yield(frame)
                ):
                    end(frame, argument, None)
                return release_after_event(frame, None)
            except Exception as fault:
                if not recorder.absorbs(fault):
                    raise
                return None

        frame.f_trace = trace_library

    recorder.trace_frame, recorder.watch_end = trace_frame, watch_end
    _install(enter, recorder, hooks)


def start_tracing_lines(recorder: Recorder, hooks: LibraryHooks) -> None:
    """Notes each test's lines, and no calls."""
    functions = recorder.functions
    foreign: dict[str, dict[str, Callable[[FrameType], None]]] = {}

    def enter(frame: FrameType, event: str, argument: object) -> Any:
        try:
            code = frame.f_code
            _refresh: object = (code.co_freevars or code.co_cellvars) and _guard_cells(frame)
            file_hooks = foreign.get(code.co_filename)
            if file_hooks is None:
                if function := functions.get(id(code)) or recorder.function_of(frame):
                    return tracer_for(function)
                if not recorder.scope.is_settled(code.co_filename):
                    return None
                file_hooks = foreign[code.co_filename] = hooks.of_file(code.co_filename)
            if code.co_name in file_hooks:
                _refresh = _refresh_for(frame)
                file_hooks[code.co_name](frame)
                return release_after_event(frame, None)
        except Exception as fault:
            if not recorder.absorbs(fault):
                raise
        return None

    def tracer_for(function: FunctionState) -> object:
        if function.coverage is not recorder.test.coverage:
            function.coverage = recorder.test.coverage
            covered = function.coverage.setdefault(function, set())
            refreshes = _ALWAYS_WRITES_BACK and function.shares_cells

            def trace(frame: FrameType, event: str, argument: object) -> None:
                if refreshes:
                    _refresh = _Refresh(getattr, (frame,), _LOCALS)
                if event == "line":
                    covered.add(frame.f_lineno)

            function.dropped_call_tracer = trace
        return function.dropped_call_tracer

    _install(enter, recorder, hooks)


def _install(enter: Callable[..., Any], recorder: Recorder, hooks: LibraryHooks) -> None:
    tracing = SharedTracing(enter, _guard_cells)

    def check() -> None:
        if not tracing.is_tracing():
            recorder.limits.add("displaced")
            tracing.take_place()

    def stop() -> None:
        if tracing.is_tracing():
            sys.settrace(getattr(sys.gettrace(), "shares_with", None))

    recorder.check, recorder.stop = check, stop
    hooks.add_for_tracer(tracing.hooks())
    tracing.take_place()


def _guard_cells(frame: FrameType) -> _Refresh | None:
    """For a trace function that has not read `f_locals` itself."""
    tracer: object = frame.f_trace
    is_written_back = _ALWAYS_WRITES_BACK or type(tracer) is PendingRelease
    return _refresh_for(frame) if is_written_back else None


def _refresh_for(frame: FrameType) -> _Refresh | None:
    return _Refresh(getattr, (frame,), _LOCALS) if shares_cells(frame.f_code) else None


def _correct_raised(
    recorder: Recorder, call: CallState, error: BaseException, entry: TracebackType | None
) -> None:
    """Replaces the guess at what a callee's `finally` re-raised with what its caller received."""
    child = call.unwound[-1]
    child.throwing = True
    assert child.function is not None
    if child.passed_on:
        return
    if child.tick < call.left_out.get(child.function, 0):
        return  # a later call may have had the same frame
    while entry is not None:
        if id(entry.tb_frame) == child.frame_id and entry.tb_frame.f_code is child.function.code:
            child.raised = recorder.values.of_error(error)
            return
        entry = entry.tb_next


def _is_fresh(frame: FrameType) -> bool:
    if not _HAS_RESUME:
        return frame.f_lasti < 0
    return frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2] == bytes((_RESUME, 0))


def _is_at_yield(frame: FrameType) -> bool:
    code, at = frame.f_code.co_code, frame.f_lasti
    return code[at] == _YIELD_VALUE or (
        not _HAS_RESUME and code[at + 2 : at + 3] == bytes((YIELD_FROM,))
    )


def _leave(recorder: Recorder, call: CallState, frame: FrameType, value: object) -> None:
    """One event stands for returning, yielding and raising. The instruction tells which."""
    if frame.f_code.co_code[frame.f_lasti] == _RETURN_VALUE:
        recorder.returned(call, frame, value)
    elif _is_at_yield(frame) and not call.throwing:
        recorder.suspended(call, frame, value)
    else:
        recorder.raised(call, frame, call.error)
