"""Learns of tests, threads and tasks from calls into pytest, unittest, threading and asyncio.

The tracer sees those calls anyway, so nothing has to be imported or patched.
"""

from __future__ import annotations

import sys

from .assertions import Assertions
from .call_values import Values
from .queries import Queries
from .snapshots import name_of
from .test_runners import TestTracker

TYPE_CHECKING = False
if TYPE_CHECKING:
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
        tests = TestTracker(recorder, assertions)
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
            "/unittest/result.py": {"_exc_info_to_string": assertions.report_begins},
            "/unittest/util.py": assertions.unittest_hooks(),
        }
        if isinstance(recorder.values, Values):
            self._by_path_suffix.update(Queries(recorder, recorder.values.snapshotter).hooks())
        self._by_file: dict[str, Hooks] = {}
        self._tests = tests
        self.add(self._tests.hooks())

    def follow_only_tests(self) -> None:
        """For a run that keeps no calls."""
        self._by_path_suffix = {
            "/_pytest/main.py": {"wrap_session": self._tests.register_pytest_plugin},
            "/threading.py": {"start": self._thread_starts},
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
