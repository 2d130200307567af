"""Follows unittest's `subTest` and pytest's `subtests`, to keep little of those that pass.

A subtest is a `with` block in a call of the test or of its helper. Once a test holds many calls, a
subtest that passes keeps only those that the block made itself. One that fails keeps all that the
budget admitted, and the calls that its exception passed through. When many calls have been thrown
away like that, the rest of the test is recorded as sparingly as a large suite.
"""

from __future__ import annotations

import sys

from .snapshots import name_of
from .state import ASYNC_GENERATOR, GENERATOR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .assertions import Hooks
    from .recorder import Recorder
    from .state import CallState

_SMALL_TEST = 300  # calls. Up to there, the subtests that passed are worth having for comparison.
_MAX_DISCARDED = 500  # calls of one test
_MAX_FOLLOWED = 2_000  # subtests of one test that get calls of their own
_YIELDS = GENERATOR | ASYNC_GENERATOR
_SKIPS = ("SkipTest", "Skipped")


class Subtests:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._began: dict[int, int] = {}  # the tick of each open one, by its context's id
        self._to_follow = self._discarded = self._count = 0

    def hooks(self) -> dict[str, Hooks]:
        recorder = self._recorder
        return {
            "/unittest/case.py": {
                "subTest": lambda frame: recorder.watch_end(frame, self._unittest_steps)
            },
            "/_pytest/subtests.py": {
                "__enter__": lambda frame: self._begin(id(frame.f_locals["self"]), frame),
                "__exit__": lambda frame: self._end(
                    id(frame.f_locals["self"]), frame, frame.f_locals["exc_val"]
                ),
            },
        }

    def next_test(self) -> None:
        self._began.clear()
        self._to_follow = 0 if self._recorder.budget.is_sparing else _MAX_FOLLOWED
        self._discarded = self._count = 0

    def _unittest_steps(self, frame: FrameType, _: object, error: BaseException | None) -> None:
        """The generator yields to the block, and ends while the block's exception is handled."""
        if frame.f_back is not None and frame.f_back.f_code.co_name == "__enter__":
            self._begin(id(frame), frame)
        else:
            self._end(id(frame), frame, sys.exc_info()[1] if error is None else error)

    def _begin(self, key: int, frame: FrameType) -> None:
        recorder = self._recorder
        self._count += 1
        if self._count == recorder.full_subtest:
            recorder.budget.start_afresh()
        if self._to_follow and (call := self._call_around(frame)):
            self._to_follow -= 1
            recorder.budget.next_subtest(call)
        self._began[key] = recorder.clock()

    def _end(self, key: int, frame: FrameType, error: BaseException | None) -> None:
        recorder, began = self._recorder, self._began.pop(key, None)
        recorder.budget.subtest = None
        if error is not None and name_of(type(error)) not in _SKIPS:
            self._began.clear()  # those around it have failed with it
            if not recorder.test.failed_subtest:
                recorder.test.failed_subtest = self._count
                if recorder.budget.is_sparing:
                    recorder.limits.add("spared")
            call = self._call_around(frame)
            # If the block is in a context manager, the exception did not come from beneath that.
            if call and call.frame and not call.frame.f_code.co_flags & _YIELDS:
                recorder.keep_failing_stack(call, call.frame, error, None)
        elif began and len(recorder.test.calls) > _SMALL_TEST and not recorder.keeps_passed:
            self._discard_inner_calls(began)
            if self._discarded > _MAX_DISCARDED:
                recorder.budget.spare(True)

    def _call_around(self, frame: FrameType) -> CallState | None:
        """The call that has the block. It is kept now, if it was dropped and there is room."""
        recorder, caller = self._recorder, frame.f_back
        while caller is not None and id(caller.f_code) not in recorder.functions:
            caller = caller.f_back
        if caller is None:
            return None
        function = recorder.functions[id(caller.f_code)]
        if caller in recorder.running or function.inline or not recorder.budget.allowance():
            return recorder.running.get(caller)
        return recorder.keep_late(function, caller, caller.f_lineno)

    def _discard_inner_calls(self, began: int) -> None:
        """Each one's function, and those that it left out, go to its caller's `left_out`."""
        recorder, calls = self._recorder, self._recorder.test.calls
        first = end = len(calls)  # another thread may add more meanwhile
        while first and calls[first - 1].tick > began:
            first -= 1
        kept, needed = [], set()
        for call in reversed(calls[first:end]):
            parent, function = call.parent, call.function
            assert parent is not None
            assert function is not None
            is_open = call.frame is not None or function.suspended.get(call.frame_id) is call
            is_asked_for = function.is_deep or function.watch or recorder.budget.min_calls
            if parent.tick < began or is_open or is_asked_for or call in needed:
                kept.append(call)
                needed.add(parent)
            else:
                parent.left_out.update({**call.left_out, function: call.tick})
                parent.generated_by.update(call.generated_by)
                parent.unwound, call.process = (), 0  # which marks it as not saved
                recorder.budget.held -= 1
                self._discarded += 1
                recorder.test.thinned = True
        calls[first:end] = reversed(kept)
