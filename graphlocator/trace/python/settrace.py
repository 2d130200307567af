"""Listens through sys.settrace, before Python 3.12. A thread has room for one such listener."""

from __future__ import annotations

import sys

from . import endings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType
    from typing import Any

    from .calls import Call, Function
    from .tree import Tree
    from .watches import Watches

# The same from 3.8 to 3.11, and `opcode` is a name that a program may use.
_RETURN_VALUE, _YIELD_VALUE, _YIELD_FROM, _RESUME = 83, 86, 72, 151
_HAS_RESUME = sys.version_info[:2] >= (3, 11)


def listen(tree: Tree, watches: Watches) -> None:
    functions, running, thread, clock = tree.functions, tree.running, tree.thread, tree.clock
    foreign: dict[str, dict[str, Callable[[FrameType], None]]] = {}

    def enter(frame: FrameType, event: str, argument: object) -> Any:
        try:
            code = frame.f_code
            function = functions.get(id(code))
            if function is None:
                watched = foreign.get(code.co_filename)
                if watched is not None:
                    if watched and code.co_name in watched:
                        watched[code.co_name](frame)
                    return None
                function = tree.function_of(frame)
                if function is None:
                    if not tree.scope.is_settled(code.co_filename):
                        return None
                    foreign[code.co_filename] = watches.of_file(code.co_filename)
                    return enter(frame, event, argument)
            now = clock()
            if now < function.due:
                left_out = thread.call.left_out
                if function in left_out and not (
                    function.suspended and id(frame) in function.suspended
                ):
                    left_out[function] = now
                    return function.follower
            call = tree.enter(function, frame, not function.resumable or _is_fresh(frame))
            function.follower = function.follower or follower_of(function)
            return follow_kept if call else function.follower
        except Exception as fault:
            if not tree.survives(fault):
                raise
            return None

    def follower_of(function: Function) -> object:
        covered = function.covered

        # Returning nothing leaves a frame's listener as it is.
        def follow_dropped(frame: FrameType, event: str, argument: object) -> None:
            if frame.f_lineno not in covered and event == "line":
                try:
                    covered.add(frame.f_lineno)
                    tree.new_line(function, frame, frame.f_lineno)
                except Exception as fault:
                    if not tree.survives(fault):
                        raise

        return follow_dropped

    def follow_kept(frame: FrameType, event: str, argument: Any) -> None:
        try:
            call = running.get(frame)
            if call is None:
                return
            if event == "line":
                number = frame.f_lineno
                if number not in call.lines:
                    tree.first_turn(call, functions[id(frame.f_code)], number)
                call.lines[number] = clock()
                if call.error is not None:
                    # Held only while it is handled, since `finally` raises it again unheard.
                    call.error, call.throwing = sys.exc_info()[1], False
            elif event == "exception":
                call.error = argument[1]
                call.throwing = not issubclass(argument[0], (StopIteration, StopAsyncIteration))
                if argument[2] is not None:  # before 3.11 only a handler would attach it
                    BaseException.with_traceback(argument[1], argument[2])
                if call.unwound and not call.unwound[-1].throwing:
                    _correct(tree, call, argument[1], argument[2])
            elif event == "return":
                _leave(tree, call, frame, argument)
        except Exception as fault:
            if not tree.survives(fault):
                raise

    def follow(frame: FrameType) -> None:
        frame.f_trace = follow_kept

    def check() -> None:
        if sys.gettrace() is not enter:
            tree.limits.add("displaced")
            if sys.gettrace() is None:
                sys.settrace(enter)

    def stop() -> None:
        if sys.gettrace() is enter:
            sys.settrace(None)

    tree.follow, tree.check, tree.stop = follow, check, stop
    watches.thread_listener = enter
    if sys.gettrace() is None:
        sys.settrace(enter)


def _correct(tree: Tree, call: Call, error: BaseException, entry: TracebackType | None) -> None:
    """What a `finally` raises again is only guessed, until the caller hears it."""
    child = call.unwound[-1]
    child.throwing = True
    assert child.function is not None
    if child.tick < call.left_out.get(child.function, 0):
        return  # a later call may have had the same frame
    while entry is not None:
        if id(entry.tb_frame) == child.frame_id and entry.tb_frame.f_code is child.function.code:
            tree.values.fail(child, error)
            return
        entry = entry.tb_next


def _is_fresh(frame: FrameType) -> bool:
    if not _HAS_RESUME:
        return frame.f_lasti < 0
    return frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2] == bytes((_RESUME, 0))


def _leave(tree: Tree, call: Call, frame: FrameType, value: object) -> None:
    """One event stands for returning, yielding and raising. The instruction tells which."""
    code, at = frame.f_code.co_code, frame.f_lasti
    yields = code[at] == _YIELD_VALUE or (
        not _HAS_RESUME and code[at + 2 : at + 3] == bytes((_YIELD_FROM,))
    )
    if code[at] == _RETURN_VALUE:
        endings.returned(tree, call, frame, value)
    elif yields and not call.throwing:
        endings.suspended(tree, call, frame, value)
    else:
        endings.raised(tree, call, frame, call.error)
