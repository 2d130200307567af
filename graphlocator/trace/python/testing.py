"""Tells which test is running and how it ended, under pytest and unittest."""

from __future__ import annotations

from .calls import Test
from .snapshots import name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .tree import Tree


class Tests:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._owner: object = None  # of the running test, since a test may run tests itself
        self._outer = tree.test.top
        self._weight = 0.0

    def begin(self, id_: str, owner: object, likely_to_fail: bool = False) -> None:
        tree = self.tree
        if self._owner is not None:
            return
        tree.check()
        self._owner, self._outer = owner, tree.current()
        tree.test = Test(id_)
        tree.tests.append(tree.test)
        tree.thread.call = tree.test.top
        tree.allowance.next_test(0)
        self._weight = tree.allowance.earlier if likely_to_fail else 0
        tree.allowance.earlier -= self._weight

    def judge(self, owner: object, outcome: str, message: object = "") -> None:
        test = self.tree.test
        if owner is self._owner and test.outcome != "failed":
            test.outcome, test.message = outcome, message

    def end(self, owner: object) -> None:
        tree, test = self.tree, self.tree.test
        if owner is not self._owner:
            return
        tree.check()
        test.ended = True
        discarded = 0
        if test.outcome != "failed":
            discarded, test.calls, test.thinned = len(test.calls), [], False
            test.top.left_out, test.top.unwound = {}, ()
            tree.values.forget()
        self._owner, tree.test, tree.thread.call = None, tree.outside, self._outer
        tree.allowance.earlier += self._weight
        tree.allowance.next_test(discarded)

    def join_pytest(self, frame: FrameType) -> None:
        frame.f_locals["config"].pluginmanager.register(_PytestPlugin(self))

    def unittest_watches(self) -> dict[str, Callable[[FrameType], None]]:
        def start(frame: FrameType) -> None:
            test = frame.f_locals["test"]
            name = object.__getattribute__(test, "__dict__").get("_testMethodName")
            self.begin(f"{type(test).__module__}.{name_of(type(test))}.{name}", test)

        def fail(frame: FrameType) -> None:
            error = frame.f_locals.get("err", (None, None))
            if error is not None:  # a subtest that passed has none
                message = "" if error[1] is None else self.tree.values.of_error(error[1])
                self.judge(frame.f_locals["test"], "failed", message)

        def skip(frame: FrameType) -> None:
            self.judge(frame.f_locals["test"], "skipped")

        return {
            "startTest": start,
            "stopTest": lambda frame: self.end(frame.f_locals["test"]),
            **dict.fromkeys(("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"), fail),
            **dict.fromkeys(("addSkip", "addExpectedFailure"), skip),
        }


class _PytestPlugin:
    def __init__(self, tests: Tests) -> None:
        self._tests = tests
        self._failed_before: Any = None

    def pytest_runtest_protocol(self, item: Any) -> None:
        if self._failed_before is None:
            cache = getattr(item.config, "cache", None)
            self._failed_before = cache.get("cache/lastfailed", {}) if cache else {}
        self._tests.begin(item.nodeid, self, item.nodeid in self._failed_before)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = str(crash.message if crash else report.longrepr)[:2000]
            self._tests.judge(self, "failed", self._tests.tree.values.of_message(message))
        elif report.skipped:
            self._tests.judge(self, "skipped")

    def pytest_runtest_logfinish(self) -> None:
        self._tests.end(self)
