"""Learns of tests, threads and tasks from calls into pytest, unittest, threading and asyncio.

The tracer sees those calls anyway, so nothing has to be imported or patched.
"""

from __future__ import annotations

import sys

from .assertions import Assertions
from .repeats import unittest_id
from .snapshots import name_of
from .state import TestState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .assertions import Hooks
    from .recorder import Recorder
    from .state import CallState

_MAX_WAITING = 10_000


class LibraryHooks:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.thread_tracer: object = None
        self.assertions = assertions = Assertions(recorder)
        tests = _TestTracker(recorder, assertions)
        self._by_path_suffix: dict[str, Hooks] = {
            "/threading.py": {"start": self._thread_starts},
            "/concurrent/futures/thread.py": {
                "__init__": self._remember_origin,
                "run": self._pool_job_starts,
            },
            "/asyncio/base_events.py": {"create_task": self._task_is_created},
            "/_pytest/main.py": {"wrap_session": tests.register_pytest_plugin},
            "/_pytest/assertion/rewrite.py": assertions.pytest_hooks(),
            "/_pytest/nodes.py": {"_repr_failure_py": assertions.report_begins},
            "/unittest/result.py": {
                **tests.unittest_hooks(),
                "_exc_info_to_string": assertions.report_begins,
            },
            "/unittest/util.py": assertions.unittest_hooks(),
        }
        self._by_file: dict[str, Hooks] = {}
        self._tests = tests

    def follow_only_tests(self) -> None:
        """For a run that keeps no calls."""
        self._by_path_suffix = {
            "/_pytest/main.py": {"wrap_session": self._tests.register_pytest_plugin},
            "/unittest/result.py": self._tests.unittest_hooks(),
            "/threading.py": {"start": self._thread_starts},
        }

    def add_steering(self, steering: dict[str, Hooks]) -> None:
        """Adds hooks that change what the test runners do."""
        steer_pytest = steering["/_pytest/main.py"]["wrap_session"]

        def session_starts(frame: FrameType) -> None:
            self._tests.register_pytest_plugin(frame)
            steer_pytest(frame)

        self._by_path_suffix.update(steering)
        self._by_path_suffix["/_pytest/main.py"] = {"wrap_session": session_starts}

    def of_file(self, name: str) -> Hooks:
        """The hooks for a library's file, by the name of the function that triggers each."""
        if name not in self._by_file:
            path = name.replace("\\", "/")
            found = [it for suffix, it in self._by_path_suffix.items() if path.endswith(suffix)]
            self._by_file[name] = found[0] if found else {}
        return self._by_file[name]

    def _current_place(self) -> tuple[CallState, int | None]:
        call = self.recorder.current()
        while (call.importing or call.in_report) and call.parent is not None:
            call = call.parent
        return call, call.frame.f_lineno if call.frame else None

    def _thread_starts(self, frame: FrameType) -> None:
        threading = sys.modules["threading"]
        if self.thread_tracer and vars(threading).get("_trace_hook") is None:
            vars(threading)["_trace_hook"] = self.thread_tracer
        self._remember_origin(frame)

    def _remember_origin(self, frame: FrameType) -> None:
        if len(self.recorder.threads) > _MAX_WAITING:
            self.recorder.threads.clear()
        self.recorder.threads[id(frame.f_locals.get("self"))] = self._current_place()

    def _pool_job_starts(self, frame: FrameType) -> None:
        """A pool's thread works for whoever submitted the job."""
        recorder, thread = self.recorder, self.recorder.thread
        origin = recorder.threads.pop(id(frame.f_locals.get("self")), None)
        thread.new = False
        thread.call, thread.line = origin or (recorder.test.top, None)

    def _task_is_created(self, frame: FrameType) -> None:
        coroutine: Any = frame.f_locals.get("coro")
        if name_of(type(coroutine)) == "coroutine":
            if len(self.recorder.tasks) > _MAX_WAITING:
                self.recorder.tasks.clear()
            self.recorder.tasks[id(coroutine.cr_frame)] = (
                id(coroutine.cr_code),
                *self._current_place(),
            )


class _TestTracker:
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
    def __init__(self, tests: _TestTracker) -> None:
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
