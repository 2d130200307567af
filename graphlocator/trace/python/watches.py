"""Learns of tests, threads and tasks from calls into the libraries that run them.

The listener hears those calls anyway, so nothing has to be imported or patched.
"""

from __future__ import annotations

import sys

from .snapshots import name_of
from .testing import Tests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .calls import Call
    from .tree import Tree

    Watched = dict[str, Callable[[FrameType], None]]

_MOST_WAITING = 10_000


class Watches:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.thread_listener: object = None
        tests = Tests(tree)
        self._by_ending: dict[str, Watched] = {
            "/threading.py": {"start": self._thread_starts},
            "/concurrent/futures/thread.py": {"__init__": self._hands_over, "run": self._takes_up},
            "/asyncio/base_events.py": {"create_task": self._task_is_made},
            "/_pytest/main.py": {"wrap_session": tests.join_pytest},
            "/unittest/result.py": tests.unittest_watches(),
        }
        self._by_file: dict[str, Watched] = {}

    def of_file(self, name: str) -> Watched:
        """By the name of the function."""
        if name not in self._by_file:
            path = name.replace("\\", "/")
            found = [it for ending, it in self._by_ending.items() if path.endswith(ending)]
            self._by_file[name] = found[0] if found else {}
        return self._by_file[name]

    def _here(self) -> tuple[Call, int | None]:
        call = self.tree.current()
        while call.importing and call.parent is not None:
            call = call.parent
        return call, call.frame.f_lineno if call.frame else None

    def _thread_starts(self, frame: FrameType) -> None:
        threading = sys.modules["threading"]
        if self.thread_listener and vars(threading).get("_trace_hook") is None:
            vars(threading)["_trace_hook"] = self.thread_listener
        self._hands_over(frame)

    def _hands_over(self, frame: FrameType) -> None:
        if len(self.tree.threads) > _MOST_WAITING:
            self.tree.threads.clear()
        self.tree.threads[id(frame.f_locals.get("self"))] = self._here()

    def _takes_up(self, frame: FrameType) -> None:
        """A pool's thread works for whoever submitted the job."""
        tree, thread = self.tree, self.tree.thread
        origin = tree.threads.pop(id(frame.f_locals.get("self")), None)
        thread.new = False
        thread.call, thread.line = origin or (tree.test.top, None)

    def _task_is_made(self, frame: FrameType) -> None:
        coroutine: Any = frame.f_locals.get("coro")
        if name_of(type(coroutine)) == "coroutine":
            if len(self.tree.tasks) > _MOST_WAITING:
                self.tree.tasks.clear()
            self.tree.tasks[id(coroutine.cr_frame)] = (id(coroutine.cr_code), *self._here())
