"""Lets coverage.py measure as it does in a run that is not recorded.

Before Python 3.12 both need `sys.settrace`. The recorder takes it back, and passes each event on.
"""

from __future__ import annotations

import sys

from .frame_locals import PendingRelease
from .snapshots import name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .assertions import Hooks

    Tracer = Callable[[FrameType, str, Any], Any]


class SharedTracing:
    def __init__(self, enter: Tracer, guard_cells: Callable[[FrameType], object]) -> None:
        """While what `guard_cells` returns is held, the frame's closure cells come to no harm."""
        self._enter, self._guard_cells = enter, guard_cells

    def hooks(self) -> dict[str, Hooks]:
        return {
            "/coverage/collector.py": dict.fromkeys(("_start_tracer", "resume"), self._await_start),
            "/coverage/pytracer.py": {"stop": self._step_aside},
            "/threading.py": {"start": self._trace_new_threads},
            "/gevent/threadpool.py": {"spawn": self._trace_new_threads},
        }

    def take_place(self) -> bool:
        """Returns whether the recorder traces this thread now. It leaves a debugger alone."""
        tracer: Any = sys.gettrace()
        if tracer is None:
            sys.settrace(self._enter)
        elif _is_coverage(tracer):
            self._share_with(tracer)
        return self.is_tracing()

    def is_tracing(self) -> bool:
        tracer = sys.gettrace()
        return tracer is self._enter or hasattr(tracer, "shares_with")

    def _trace_new_threads(self, frame: FrameType) -> None:
        threading = vars(sys.modules.get("threading", sys))
        hook = threading.get("_trace_hook", False)
        if hook is None:
            threading["_trace_hook"] = self._enter
        elif getattr(hook, "__name__", "") == "_installation_trace":

            def start(frame: FrameType, event: str, argument: object) -> Any:
                hook(frame, event, argument)
                self.take_place()
                return _enter_after(self._enter, frame, sys.gettrace().with_own)  # type: ignore[union-attr]

            threading["_trace_hook"] = start

    def _await_start(self, starting: FrameType) -> None:
        """Only a profile function still has events once coverage.py has replaced the tracer."""

        def wait(frame: FrameType, event: str, argument: object) -> None:
            self.take_place()
            if event == "return" and frame is starting:
                sys.setprofile(None)

        if sys.getprofile() is None:
            sys.setprofile(wait)

    def _step_aside(self, stopping: FrameType) -> None:
        """Its tracer in Python warns if it is not in place when it is stopped."""
        guest = getattr(sys.gettrace(), "shares_with", None)

        def wait(frame: FrameType, event: str, argument: object) -> None:
            if event == "return" and frame is stopping:
                sys.setprofile(None)
                sys.settrace(self._enter)

        if guest is not None and sys.getprofile() is None:
            sys.setprofile(wait)
            sys.settrace(guest)

    def _share_with(self, guest: Any) -> None:
        enter, guard_cells = self._enter, self._guard_cells
        get_tracer, set_tracer = sys.gettrace, sys.settrace
        is_compiled = name_of(type(guest)) == "CTracer"
        files = (guest if is_compiled else guest.__self__).should_trace_cache

        def pass_unless_stopped(frame: FrameType, event: str, argument: object) -> None:
            """The tracer in Python notices that it was stopped only while it is in place."""
            if guest.__self__.stopped:
                set_tracer(None)
            else:
                guest(frame, event, argument)

        pass_on = guest if is_compiled else pass_unless_stopped

        def enter_both(frame: FrameType, event: str, argument: object) -> Any:
            pass_on(frame, event, argument)  # which may put itself in place, or None once stopped
            if get_tracer() is None:
                set_tracer(enter)
                return enter(frame, event, argument)
            set_tracer(enter_both)
            result = _enter_after(enter, frame, with_own)
            if result is guest_alone:
                file = files.get(frame.f_code.co_filename)
                frame.f_trace_lines = file is None or bool(file.trace)
            else:
                frame.f_trace_lines = True
            _guard = guard_cells(frame)
            return result

        def with_own(own: Tracer | None) -> Tracer:
            return guest_alone if own is None else trace_with(own)

        def trace_with(own: Tracer | None) -> Tracer:
            def trace_both(frame: FrameType, event: str, argument: object) -> Any:
                before = get_tracer()
                pass_on(frame, event, argument)
                if get_tracer() is not before:  # it has been stopped, and has removed the tracer
                    set_tracer(enter if before is enter_both else before)
                result = own(frame, event, argument) if own else None
                _guard = guard_cells(frame)
                return result

            vars(trace_both).update(own=own, with_own=with_own)
            return trace_both

        guest_alone = trace_with(None)
        vars(enter_both).update(shares_with=guest, with_own=with_own)
        if is_compiled:  # which gets the events of the frames that began before it too
            frame: FrameType | None = sys._getframe()
            while frame is not None:
                own = None if _is_coverage(frame.f_trace) else frame.f_trace
                frame.f_trace = with_own(getattr(own, "own", own))
                frame = frame.f_back
        set_tracer(enter_both)


def omit_recorder(frame: FrameType) -> None:
    """A hook for where coverage.py chooses its files, which would include the recorder's own."""
    if (config := frame.f_locals.get("config")) is not None:
        folder = __file__[: -len("coverage_tracer.py")]
        pattern = "".join(["?" if it in "[]*" else it for it in folder]) + "*"
        if pattern not in config.run_omit:
            config.run_omit = [*config.run_omit, pattern]


def set_frame_tracer(frame: FrameType, own: Tracer) -> None:
    """Sets the recorder's trace function for a frame, and leaves coverage.py its events."""
    with_own = getattr(frame.f_trace, "with_own", None)
    frame.f_trace = with_own(own) if with_own else own


def _enter_after(enter: Tracer, frame: FrameType, with_own: Callable[[Any], Tracer]) -> Any:
    """Gives the recorder a frame's start, which coverage.py has had."""
    frame.f_trace = None
    own = enter(frame, "call", None)
    set_by_hook: Any = frame.f_trace
    if type(set_by_hook) is PendingRelease:
        set_by_hook.tracer[0] = with_own(set_by_hook.tracer[0])
        return own
    return with_own(own or set_by_hook)


def _is_coverage(tracer: object) -> bool:
    kind = type(getattr(tracer, "__self__", tracer))
    return name_of(kind) in ("CTracer", "PyTracer") and kind.__module__.startswith("coverage")
