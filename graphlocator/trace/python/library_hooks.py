"""Learns of tests, threads and tasks from calls into pytest, threading and other libraries.

The tracer sees those calls anyway, so nothing has to be imported or patched.
"""

from __future__ import annotations

from .assertions import Assertions
from .call_values import Values
from .coverage_tracer import omit_recorder
from .queries import Queries
from .test_runners import TestTracker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .assertions import Hooks
    from .recorder import Recorder


class LibraryHooks:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.assertions = assertions = Assertions(recorder)
        tests = TestTracker(recorder, assertions)
        self._by_path_suffix: dict[str, Hooks] = {
            "/_pytest/main.py": {"wrap_session": tests.register_pytest_plugin},
            "/_pytest/assertion/rewrite.py": assertions.pytest_hooks(),
            "/_pytest/nodes.py": {"_repr_failure_py": assertions.report_begins},
            "/unittest/result.py": {"_exc_info_to_string": assertions.report_begins},
            "/unittest/util.py": assertions.unittest_hooks(),
        }
        if isinstance(recorder.values, Values):
            self._by_path_suffix.update(Queries(recorder, recorder.values.snapshotter).hooks())
        self._for_callers = recorder.callers.hooks()
        self._for_tracer: dict[str, Hooks] = {"/coverage/inorout.py": {"__init__": omit_recorder}}
        self._by_file: dict[str, Hooks] = {}
        self._tests = tests
        self.add(self._tests.hooks())
        self.add(self._tests.subtests.hooks())

    def follow_only_tests(self) -> None:
        """For a run that keeps no calls."""
        self._for_callers = {}
        self._by_path_suffix = {
            "/_pytest/main.py": {"wrap_session": self._tests.register_pytest_plugin},
        }
        self.add(self._tests.hooks())

    def add_steering(self, steering: dict[str, Hooks]) -> None:
        """Adds hooks that change what the test runners do."""
        steer_pytest = steering["/_pytest/main.py"]["wrap_session"]

        def session_starts(frame: FrameType) -> None:
            self._tests.register_pytest_plugin(frame)
            steer_pytest(frame)

        self._by_path_suffix.update(steering)
        self._by_path_suffix["/_pytest/main.py"] = {"wrap_session": session_starts}

    def add(self, hooks: dict[str, Hooks]) -> None:
        """Adds hooks by the end of a file's path."""
        for suffix, named in hooks.items():
            self._by_path_suffix.setdefault(suffix, {}).update(named)

    def add_for_tracer(self, hooks: dict[str, Hooks]) -> None:
        self._for_tracer.update(hooks)

    def of_file(self, name: str) -> Hooks:
        """The hooks for a library's file, by the name of the function that triggers each."""
        if name not in self._by_file:
            path = name.replace("\\", "/")
            found: Hooks = {}
            for table in (self._for_tracer, self._for_callers, self._by_path_suffix):
                for suffix, hooks in table.items():
                    if path.endswith(suffix):
                        for function, hook in hooks.items():
                            found[function] = (
                                _both(found[function], hook) if function in found else hook
                            )
            self._by_file[name] = found
        return self._by_file[name]


def _both(
    first: Callable[[FrameType], None], second: Callable[[FrameType], None]
) -> Callable[[FrameType], None]:
    def hook(frame: FrameType) -> None:
        first(frame)
        second(frame)

    return hook
