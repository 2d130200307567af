"""Follows pytest and unittest: which test or shared fixture is running, and how a test ends.

Besides `passed`, `failed` and `skipped`, a test may end as `xfailed`, as `reproduced` (an xfail
that the command names), or as `flaky` (it failed, and passed when it was run again). The further
attempts themselves end as `repeated`.
"""

from __future__ import annotations

import sys

from .child_processes import ChildProcesses
from .repeats import unittest_id
from .state import TestState
from .subtests import Subtests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

    from .assertions import Assertions, Hooks
    from .recorder import Recorder
    from .state import CallState

_MAX_EXPECTED = 3  # tests that keep their calls, of the `xfailed` and of the `reproduced`
_LARGE_SUITE = 300  # tests
_STILL_MARKED = "It is marked as expected to fail, and that fails the command. Remove the mark."


class TestTracker:
    """Tracks which test is running and how it ends."""

    def __init__(self, recorder: Recorder, assertions: Assertions) -> None:
        self.recorder, self._assertions = recorder, assertions
        self._children = ChildProcesses(recorder)
        self.subtests = Subtests(recorder)
        self.collected = 0  # tests, if the runner tells in advance
        self._begun = 0
        self._owner: object = None  # of the running test, since a test may run tests itself
        self._outer = recorder.test.top
        self._lent_load = 0.0
        self._expected = {"xfailed": 0, "reproduced": 0}
        self._beneath_fixtures: list[tuple[TestState, CallState]] = []
        self._needed: set[TestState] = set()  # the fixtures of the tests that keep their calls
        self._retired: list[TestState] = []

    def hooks(self) -> dict[str, Hooks]:
        """By the end of a library file's path. They are needed whether or not calls are kept."""
        return {**self._children.hooks(), **_UnittestHooks(self).hooks()}

    def register_pytest_plugin(self, frame: FrameType) -> None:
        if self._owner is None:
            frame.f_locals["config"].pluginmanager.register(_PytestPlugin(self))

    def is_running(self, owner: object) -> bool:
        """With None, whether no test is."""
        return self._owner is owner

    def begin(self, id_: str, owner: object, likely_to_fail: bool = False) -> None:
        recorder = self.recorder
        if self._owner is not None:
            return
        recorder.check()
        self._owner, self._outer = owner, recorder.current()
        self._begun += 1
        is_large = max(self.collected, self._begun) > _LARGE_SUITE
        recorder.budget.spare(is_large and not (likely_to_fail or recorder.keeps_passed))
        # A test that failed last time starts without the load of the tests before it.
        self._lent_load = recorder.budget.earlier_load if likely_to_fail else 0
        recorder.budget.earlier_load -= self._lent_load
        if likely_to_fail:
            recorder.values.budget.renew(list(recorder.functions.values()))
        self._start(TestState(id_))
        self._assertions.next_test()
        self.subtests.next_test()

    def set_outcome(self, owner: object, outcome: str, message: object = "") -> None:
        test = self.recorder.test
        if owner is self._owner and test.outcome != "failed":
            if outcome == "xfailed" and _is_named(test.id):
                outcome = "reproduced"
            if outcome != "passed" or test.outcome == "passed":
                test.outcome, test.message = outcome, message

    def end(self, owner: object, is_repeat: bool = False) -> None:
        """A repeat of a failed test keeps no calls, since the first attempt has them."""
        recorder, test = self.recorder, self.recorder.test
        if owner is not self._owner:
            return
        recorder.check()
        test.ended = True
        is_kept = test.outcome == "failed" or recorder.keeps_passed
        # These take no room from a real failure.
        discarded = 0 if is_kept and not is_repeat else len(test.calls)
        if test.outcome in self._expected:
            self._expected[test.outcome] += 1
            is_kept = is_kept or self._expected[test.outcome] <= _MAX_EXPECTED
        if is_kept and not is_repeat:
            if recorder.budget.is_sparing and test.outcome == "failed" and not test.failed_subtest:
                recorder.limits.add("spared")
                test.thinned = False  # which would say less
            self._needed.update(test.fixtures)
        else:
            _discard_calls(test)
        self._owner = None
        recorder.budget.spare(False)
        self._switch(recorder.outside, self._outer)
        recorder.budget.earlier_load += self._lent_load
        recorder.budget.next_test(discarded + self._discard_retired())

    def begin_fixture(self) -> TestState:
        """Its calls are held apart, until it is known whether a test that uses it fails."""
        recorder, fixture = self.recorder, TestState("")
        fixture.is_fixture = True
        recorder.check()
        self._beneath_fixtures.append((recorder.test, recorder.current()))
        self._start(fixture)
        return fixture

    def end_fixture(self) -> None:
        self.recorder.check()
        self._switch(*self._beneath_fixtures.pop())
        self.recorder.budget.next_test(0)

    def retire(self, fixture: TestState | None) -> None:
        """No further test will use it. The running one may yet fail."""
        if fixture is not None:
            self._retired.append(fixture)

    def _discard_retired(self) -> int:
        unneeded = [it for it in self._retired if it not in self._needed]
        self._retired = []
        return sum(map(_discard_calls, unneeded))

    def _start(self, test: TestState) -> None:
        self.recorder.tests.append(test)
        self._switch(test, test.top)
        self.recorder.budget.next_test(0)

    def _switch(self, test: TestState, call: CallState) -> None:
        self.recorder.test, self.recorder.thread.call = test, call
        self._children.note_test()


def _discard_calls(test: TestState) -> int:
    count, test.calls, test.thinned = len(test.calls), [], False
    test.top.left_out, test.top.unwound = {}, ()
    test.starts = [(*it[:3], test.top, None) for it in test.starts]
    return count


def _is_named(id_: str) -> bool:
    """Whether the command names the test's function, in an id or after `-k`."""
    name = id_.partition("[")[0].replace("::", ".").rpartition(".")[2]
    words = (word for it in sys.argv[1:] for word in str(it).partition("[")[0].split())
    return any(it.replace("::", ".").rpartition(".")[2] == name for it in words)


class _UnittestHooks:
    """Django's `setUpTestData` runs inside `setUpClass`."""

    def __init__(self, tests: TestTracker) -> None:
        self._tests = tests
        self._fixtures: dict[str, TestState] = {}  # by the suite's method that sets each up
        self._setting_up_for: object = None  # the first test of that class or module

    def hooks(self) -> dict[str, Hooks]:
        tests = self._tests
        return {
            "/unittest/result.py": {
                "startTest": lambda frame: self._begin(frame.f_locals["test"]),
                "stopTest": lambda frame: tests.end(frame.f_locals["test"]),
                **dict.fromkeys(("addError", "addFailure", "addSubTest"), self._fail),
                "addExpectedFailure": lambda frame: self._fail(frame, "xfailed"),
                "addSkip": lambda frame: tests.set_outcome(frame.f_locals["test"], "skipped"),
                "addUnexpectedSuccess": lambda frame: tests.set_outcome(
                    frame.f_locals["test"], "passed", _STILL_MARKED
                ),
            },
            "/unittest/suite.py": {
                "_handleModuleTearDown": lambda frame: self._retire("_handleModuleFixture"),
                "_tearDownPreviousClass": self._class_may_end,
                "_call_if_exists": self._fixture_may_begin_or_end,
            },
        }

    def _begin(self, test: object) -> None:
        if self._tests.is_running(None):
            self._tests.begin(unittest_id(test), test)
            self._tests.recorder.test.fixtures = list(self._fixtures.values())

    def _fail(self, frame: FrameType, outcome: str = "failed") -> None:
        tests, error = self._tests, frame.f_locals["err"]
        if error is None:  # a subtest that passed
            return
        message = "" if error[1] is None else tests.recorder.values.of_error(error[1])
        tests.recorder.went_uncaught(error[1])
        if (first := self._setting_up_for) is None:
            tests.set_outcome(frame.f_locals["test"], outcome, message)
            return
        # unittest runs none of the tests whose fixture failed. The first stands for them.
        self._end_fixture()
        self._begin(first)
        tests.set_outcome(first, outcome, message)
        tests.end(first)

    def _fixture_may_begin_or_end(self, frame: FrameType) -> None:
        """The suite captures the output of each fixture, and so tells when it runs."""
        caller = frame.f_back
        assert caller is not None
        method = caller.f_code.co_name
        if method not in ("_handleModuleFixture", "_handleClassSetUp"):
            return
        if not self._tests.is_running(None):
            return
        if frame.f_locals["attr"] == "_setupStdout":
            self._setting_up_for = caller.f_locals["test"]
            self._fixtures[method] = self._tests.begin_fixture()
        elif self._setting_up_for is not None:
            self._end_fixture()

    def _end_fixture(self) -> None:
        self._setting_up_for = None
        self._tests.end_fixture()

    def _class_may_end(self, frame: FrameType) -> None:
        previous = getattr(frame.f_locals["result"], "_previousTestClass", None)
        if type(frame.f_locals["test"]) is not previous:
            self._retire("_handleClassSetUp")

    def _retire(self, method: str) -> None:
        if self._tests.is_running(None):
            self._tests.retire(self._fixtures.pop(method, None))


class _PytestPlugin:
    def __init__(self, tests: TestTracker) -> None:
        self._tests = tests
        self._failed_before: Any = None
        self._id = ""
        self._first_attempt: TestState | None = None  # of a test that is being run again
        self._will_rerun = False
        self._fixtures: dict[object, TestState] = {}  # the shared ones, by their definition

    def pytest_collection_finish(self, session: Any) -> None:
        self._tests.collected = len(session.items)

    def pytest_runtest_protocol(self, item: Any) -> None:
        if self._failed_before is None:
            cache = getattr(item.config, "cache", None)
            self._failed_before = cache.get("cache/lastfailed", {}) if cache else {}
        self._id, self._first_attempt = item.nodeid, None
        self._tests.begin(item.nodeid, self, item.nodeid in self._failed_before)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        """pytest-rerunfailures makes all its attempts within one protocol."""
        if self._first_attempt is not None and nodeid == self._id:
            self._tests.begin(nodeid, self)

    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Iterator[None]:
        tests = self._tests
        if request.scope == "function" or not tests.is_running(self):
            yield
            return
        user, known = tests.recorder.test, set(request._fixture_defs)
        fixture = self._fixtures[fixturedef] = tests.begin_fixture()
        yield
        tests.end_fixture()
        # Later tests do not ask for those that it got by `getfixturevalue`.
        self._use(fixture, [it for name, it in request._fixture_defs.items() if name not in known])
        self._use(user, [fixturedef])

    vars(pytest_fixture_setup).update(pytest_impl={"hookwrapper": True})  # as `pytest.hookimpl`

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        self._tests.retire(self._fixtures.pop(fixturedef, None))

    def _use(self, user: TestState, definitions: list[object]) -> None:
        for fixture in filter(None, map(self._fixtures.get, definitions)):
            user.fixtures += [it for it in (*fixture.fixtures, fixture) if it not in user.fixtures]

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.excinfo is not None:  # that of a subtest ends no call
            self._tests.recorder.went_uncaught(call.excinfo.value)
        # A plug-in's own kind of item may have no request, or something else of that name.
        used = getattr(getattr(item, "_request", None), "_fixture_defs", None)
        if type(used) is dict and self._tests.is_running(self):
            self._use(self._tests.recorder.test, list(used.values()))

    def pytest_runtest_logreport(self, report: Any) -> None:
        tests, is_expected = self._tests, report.skipped and hasattr(report, "wasxfail")
        self._will_rerun |= report.outcome == "rerun"
        if report.failed and type(report.longrepr) is str and "[XPASS(strict)]" in report.longrepr:
            tests.set_outcome(self, "passed", _STILL_MARKED)
        elif report.failed or report.outcome == "rerun" or is_expected:
            crash = getattr(report.longrepr, "reprcrash", None)
            text = str(crash.message if crash else report.longrepr)[:2000]
            if text.endswith("Unexpected success"):  # of unittest's `expectedFailure`
                tests.set_outcome(self, "passed", _STILL_MARKED)
            else:
                message = tests.recorder.values.of_message(text)
                tests.set_outcome(self, "xfailed" if is_expected else "failed", message)
        elif report.skipped:
            tests.set_outcome(self, "skipped")

    def pytest_runtest_logfinish(self) -> None:
        tests, first = self._tests, self._first_attempt
        will_rerun, self._will_rerun = self._will_rerun, False
        if not tests.is_running(self):
            return
        attempt = tests.recorder.test
        tests.end(self, is_repeat=first is not None)
        if first is None:
            self._first_attempt = attempt if will_rerun else None
        else:
            first.outcome = "flaky" if attempt.outcome == "passed" else "failed"
            attempt.outcome = "repeated"
