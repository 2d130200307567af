"""Reads a frame's variables without keeping their values alive.

Before Python 3.13, `f_locals` is a copy that stays with the frame. It holds a value that the
program has deleted or replaced, for as long as the frame runs or a traceback has it. So the copy is
emptied after use. Before 3.11 that would be in vain, since a traced frame fills it at every event.
"""

from __future__ import annotations

import gc
import sys
from itertools import chain, repeat

from .state import OPTIMIZED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

_VERSION = sys.version_info[:2]
IS_COPY = _VERSION < (3, 13)
_OWN_REFERENCES = 3  # to the copy: the frame's, and two while they are counted
_F_TRACE = ("f_trace",)


class PendingRelease(map):  # type: ignore[type-arg]
    """As a frame's `f_trace`, it empties the copy at the moment that it is replaced.

    When a trace function returns, Python 3.11 writes the copy back, and would delete the variables
    that it lacks. Right after that it replaces `f_trace` with the function's result. No bytecode
    runs here, so no signal or other thread can come between.
    """

    __slots__ = ("tracer",)
    __del__ = map.__next__
    tracer: list[Any]  # holds what the frame's `f_trace` is to be


def read_local(frame: FrameType, name: str) -> Any:
    """For a frame further up the running stack."""
    value = frame.f_locals.get(name)
    if (3, 11) <= _VERSION < (3, 13):
        list(_removals(frame))
    return value


def release(frame: FrameType) -> None:
    """Empties the copy now. On 3.11 a frame that is running needs `release_after_event`."""
    if _VERSION == (3, 12) or (_VERSION == (3, 11) and _has_ended(frame)):
        list(_removals(frame))


def release_after_event(frame: FrameType, tracer: object) -> object:
    """The last step of a trace function, which returns this in place of `tracer`."""
    if _VERSION != (3, 11):
        return tracer
    steps: list[Iterator[object]] = []
    pending: Any = PendingRelease(list, (chain.from_iterable(steps),))
    pending.tracer = [tracer or frame.f_trace]
    removals = _removals(frame)
    frame.f_trace = pending
    # Only now, since an interruption before this line would free it too early.
    steps += (removals, map(setattr, (frame,), _F_TRACE, pending.tracer))
    return _ignore


def _ignore(frame: FrameType, event: str, argument: object) -> None: ...


def _removals(frame: FrameType) -> Iterator[object]:
    """Leaves a namespace alone, a copy that the program holds, and what `exec` has added to one."""
    code = frame.f_code
    if code.co_flags & OPTIMIZED:
        copy = frame.f_locals
        if sys.getrefcount(copy) <= _OWN_REFERENCES:
            names = code.co_varnames + code.co_cellvars + code.co_freevars
            return map(copy.pop, names, repeat(None))
    return iter(())


def _has_ended(frame: FrameType) -> bool:
    """A frame shows its code to the garbage collector only once no thread or generator owns it."""
    return id(frame.f_code) in map(id, gc.get_referents(frame))
