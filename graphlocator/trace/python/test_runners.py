"""Follows pytest and unittest: which test is running, and how it ends."""

from __future__ import annotations

from .repeats import unittest_id
from .state import TestState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .assertions import Assertions, Hooks
    from .recorder import Recorder


class TestTracker:
    """Tracks which test is running and how it ends."""

    def __init__(self, recorder: Recorder, assertions: Assertions) -> None:
        self.recorder, self._assertions = recorder, assertions
        self._owner: object = None  # of the running test, since a test may run tests itself
        self._outer = recorder.test.top
        self._lent_load = 0.0

    def begin(self, id_: str, owner: object, likely_to_fail: bool = False) -> None:
        recorder = self.recorder
        if self._owner is not None:
            return
        recorder.check()
        self._owner, self._outer = owner, recorder.current()
        recorder.test = TestState(id_)
        recorder.tests.append(recorder.test)
        recorder.thread.call = recorder.test.top
        recorder.budget.next_test(0)
        self._assertions.next_test()
        # A test that failed last time starts without the load of the tests before it.
        self._lent_load = recorder.budget.earlier_load if likely_to_fail else 0
        recorder.budget.earlier_load -= self._lent_load
        if likely_to_fail:
            recorder.values.budget.renew(list(recorder.functions.values()))

    def set_outcome(self, owner: object, outcome: str, message: object = "") -> None:
        test = self.recorder.test
        if owner is self._owner and test.outcome != "failed":
            test.outcome, test.message = outcome, message

    def end(self, owner: object) -> None:
        recorder, test = self.recorder, self.recorder.test
        if owner is not self._owner:
            return
        recorder.check()
        test.ended = True
        discarded = 0
        if test.outcome != "failed" and not recorder.keeps_passed:
            discarded, test.calls, test.thinned = len(test.calls), [], False
            test.top.left_out, test.top.unwound = {}, ()
        self._owner, recorder.test, recorder.thread.call = None, recorder.outside, self._outer
        recorder.budget.earlier_load += self._lent_load
        recorder.budget.next_test(discarded)

    def hooks(self) -> dict[str, Hooks]:
        """By the end of a library file's path. They are needed whether or not calls are kept."""
        return {"/unittest/result.py": self.unittest_hooks()}

    def register_pytest_plugin(self, frame: FrameType) -> None:
        frame.f_locals["config"].pluginmanager.register(_PytestPlugin(self))

    def unittest_hooks(self) -> dict[str, Callable[[FrameType], None]]:
        def start(frame: FrameType) -> None:
            test = frame.f_locals["test"]
            self.begin(unittest_id(test), test)

        def fail(frame: FrameType) -> None:
            error = frame.f_locals.get("err", (None, None))
            if error is not None:  # a subtest that passed has none
                message = "" if error[1] is None else self.recorder.values.of_error(error[1])
                self.set_outcome(frame.f_locals["test"], "failed", message)
                self.recorder.went_uncaught(error[1])

        def skip(frame: FrameType) -> None:
            self.set_outcome(frame.f_locals["test"], "skipped")

        return {
            "startTest": start,
            "stopTest": lambda frame: self.end(frame.f_locals["test"]),
            **dict.fromkeys(("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"), fail),
            **dict.fromkeys(("addSkip", "addExpectedFailure"), skip),
        }


class _PytestPlugin:
    def __init__(self, tests: TestTracker) -> None:
        self._tests = tests
        self._failed_before: Any = None

    def pytest_runtest_protocol(self, item: Any) -> None:
        if self._failed_before is None:
            cache = getattr(item.config, "cache", None)
            self._failed_before = cache.get("cache/lastfailed", {}) if cache else {}
        self._tests.begin(item.nodeid, self, item.nodeid in self._failed_before)

    def pytest_runtest_makereport(self, call: Any) -> None:
        if call.excinfo is not None:  # that of a subtest ends no call
            self._tests.recorder.went_uncaught(call.excinfo.value)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = str(crash.message if crash else report.longrepr)[:2000]
            self._tests.set_outcome(self, "failed", self._tests.recorder.values.of_message(message))
        elif report.skipped:
            self._tests.set_outcome(self, "skipped")

    def pytest_runtest_logfinish(self) -> None:
        self._tests.end(self)
