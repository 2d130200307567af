"""Finds the call that a frame works for, where its own stack does not tell.

A thread, a greenlet or a task works for the call that started it, and a pool's worker for the call
that submitted its job. Where that is not known, a call hangs from the script or the test. Beneath
any other call, it would be cleared along with a call that did not cause it.
"""

from __future__ import annotations

import _thread
import sys
from _weakref import ref

from .frame_locals import read_local
from .snapshots import bases_of, name_of
from .state import UNKNOWN, Elsewhere

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any, Protocol

    from .state import CallState, FunctionState, TestState, ThreadState

    Place = tuple[CallState, int | None]  # a call and its line
    Hooks = dict[str, Callable[[FrameType], None]]

    class Recorder(Protocol):
        """The part of the recorder that tells which calls are under way."""

        functions: dict[int, FunctionState]
        running: dict[FrameType, CallState]
        test: TestState
        thread: ThreadState

        def absorbs(self, fault: Exception) -> bool: ...


_MAX_JOBS = 100_000
_FIRST_SWEEP = 1_000  # entries
# These only start a thread's or a greenlet's function, and run no jobs of their own.
_STARTERS = ("threading", "gevent", "greenlet", __name__.partition(".")[0])


class _Start:
    """Where a thread, a greenlet or a task was started."""

    __slots__ = ("has_served", "is_bridge", "place")

    def __init__(self, place: Place, is_bridge: bool = False) -> None:
        self.place = place
        self.is_bridge = is_bridge  # its starter switched to it, and so all it does is for that
        self.has_served = False  # a call has been kept beneath the starter


class _Job:
    """How to tell, from the frame of a library's function, which job it is running."""

    def __init__(
        self, file: str, variable: str, key: Callable[[Any], object] = id, is_hooked: bool = False
    ) -> None:
        self.file, self.variable, self.key = file, variable, key
        self.is_hooked = is_hooked  # that the function starts anew for each job, in an idle thread


_JOBS = {
    "run": (
        _Job("/concurrent/futures/thread.py", "self", is_hooked=True),
        _Job("/asgiref/current_thread_executor.py", "self"),
    ),
    "worker": (_Job("/multiprocessing/pool.py", "job", lambda it: f"count({it})"),),
    "__run_task": (_Job("/gevent/threadpool.py", "thread_result"),),
    "_handle_job": (_Job("/trio/_core/_thread_cache.py", "fn", is_hooked=True),),
    "_call_func": (_Job("/anyio/from_thread.py", "future"),),
}


class _WeakTable:
    """Its keys are ids, and an entry counts for as long as the object that owns it lives."""

    def __init__(self) -> None:
        self.entries: dict[int, tuple[Callable[[], Any], Any]] = {}
        self._next_sweep = _FIRST_SWEEP

    def put(self, key: int, owner: object, value: object) -> None:
        if len(self.entries) >= self._next_sweep:
            for old, (reference, _) in list(self.entries.items()):
                if reference() is None:
                    self.entries.pop(old, None)
            self._next_sweep = _FIRST_SWEEP + 2 * len(self.entries)
        self.entries[key] = (ref(owner), value)

    def get(self, owner: object) -> Any:
        found = self.entries.get(id(owner))
        return found[1] if found is not None and found[0]() is owner else None

    def of_coroutine_frame(self, frame: FrameType) -> Any:
        found = self.entries.get(id(frame))
        return found[1] if found and getattr(found[0](), "cr_frame", None) is frame else None


class _Thread(_thread._local):
    def __init__(self) -> None:
        self.greenlet = 0  # the id of the one that the current call belongs to
        self.paused: dict[int, CallState | Elsewhere] = {}  # each other one's current call


class Callers:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._jobs: dict[object, Place] = {}
        self._starts = _WeakTable()  # of threads and greenlets
        self._tasks = _WeakTable()  # by the id of the coroutine's frame
        self._queues = _WeakTable()  # where each waiting item was put
        self._taken = _WeakTable()  # for a thread or a greenlet, where its last item was put
        self._thread = _Thread()
        self.greenlet: Any = None  # the module, once the program imports it

    def hooks(self) -> dict[str, Hooks]:
        def submits(variable: str) -> Callable[[FrameType], None]:
            return lambda frame: self._submit(id(frame.f_locals.get(variable)), frame)

        def creates_task(frame: FrameType) -> None:
            self._create_task(frame.f_locals.get("coro"), frame)

        def schedules(frame: FrameType) -> None:
            for it in frame.f_locals.get("args", ()):
                self._create_task(it, frame)

        def trio_creates(frame: FrameType) -> None:
            self._create_task(frame.f_locals.get("kwargs", {}).get("coro"), frame)

        work_item: Hooks = {"__init__": submits("self"), "run": self._job_starts}
        return {
            "/threading.py": {"start": self._thread_starts},
            "/queue.py": {"_put": self._item_is_put, "_get": self._item_is_taken},
            "/concurrent/futures/thread.py": work_item,
            "/multiprocessing/pool.py": {"__init__": self._pool_is_given_job},
            "/asyncio/base_events.py": {
                "create_task": creates_task,
                "call_soon_threadsafe": schedules,
            },
            "/asyncio/tasks.py": {
                "create_task": creates_task,  # also on uvloop, whose own method is compiled
                "run_coroutine_threadsafe": creates_task,
            },
            "/asgiref/current_thread_executor.py": work_item,
            "/anyio/from_thread.py": {"_spawn_task_from_thread": submits("future")},
            "/trio/_core/_thread_cache.py": {
                "start_thread_soon": submits("fn"),
                "_handle_job": self._job_starts,
            },
            "/trio/_util.py": {"_create": trio_creates},
            "/greenlet/__init__.py": {"<module>": self._greenlet_is_imported},
            "/gevent/hub.py": {"__init__": self._hub_is_created},
            "/gevent/threadpool.py": {"__init__": submits("self")},
        }

    def current(self, frame: FrameType) -> CallState:
        """Looks up a current call that is `Elsewhere`, and leaves it for the tracer's fast path."""
        thread = self._recorder.thread
        (call, thread.line), is_steady, end, _ = self._find(frame, follows_tasks=False)
        if end is not None and end is call.frame:
            thread.call = call
        else:
            thread.call = Elsewhere(call.left_out) if is_steady else UNKNOWN
        return call

    def parent_of(self, frame: FrameType) -> Place:
        """For a call that is about to be kept."""
        place, _, _, start = self._find(frame, follows_tasks=True)
        if start is not None:
            start.has_served = True
        return place

    def is_job(self, frame: FrameType) -> bool:
        """Whether what this frame calls works for a call that may be on another stack."""
        return frame.f_code.co_name in _JOBS and self._job_in(frame) is not None

    def follow_greenlet(self) -> None:
        """Notices a thread that is new, and a program that has replaced the hook for switches."""
        running = id(self.greenlet.getcurrent())
        if running != self._thread.greenlet:
            self._thread.greenlet, self._recorder.thread.call = running, UNKNOWN
            if self.greenlet.gettrace() is None:
                self.greenlet.settrace(self._switched)

    def _find(
        self, first: FrameType, follows_tasks: bool
    ) -> tuple[Place, bool, FrameType | None, _Start | None]:
        """Also returns if the place holds until a hook runs, and the frame or start that told."""
        recorder = self._recorder
        running, functions, current = recorder.running, recorder.functions, recorder.thread.call
        tasks = self._tasks.entries if follows_tasks else ()
        is_direct, thread = True, None  # no library lies between its start and the project's code
        frame: FrameType | None = first
        while frame is not None:
            code = frame.f_code
            if frame in running:
                if isinstance(current, Elsewhere) or current.frame is frame:
                    return (running[frame], frame.f_lineno), True, frame, None
                break  # a test has begun since
            if id(frame) in tasks:
                place = self._tasks.of_coroutine_frame(frame)
                if place is not None and place[0].test is recorder.test:
                    return place, False, frame, None
            if id(code) in functions:
                is_direct = True
            elif code.co_name in _JOBS and (job := self._job_in(frame)):
                return self._checked(job[0]), job[1], frame, None
            elif isinstance(current, Elsewhere):
                package = str(frame.f_globals.get("__name__")).partition(".")[0]
                if package not in _STARTERS:
                    is_direct = False
                elif code.co_name == "_bootstrap_inner":
                    thread = read_local(frame, "self")
            frame = frame.f_back
        if not isinstance(current, Elsewhere):
            return (current, None), True, None, None
        place, is_steady, start = self._origin_of(thread or self._running_greenlet(), is_direct)
        return self._checked(place), is_steady, None, start

    def _origin_of(
        self, worker: object, is_direct: bool
    ) -> tuple[Place | None, bool, _Start | None]:
        """For whom a thread or a greenlet works. A library's may serve one call after another."""
        start: _Start | None = self._starts.get(worker)
        if start is not None and is_direct:
            return start.place, True, None
        if (taken := self._taken.get(worker)) is not None:
            return taken[0], True, None
        if start is None or _has_ended(start.place[0]):
            return None, False, None
        if start.is_bridge:
            return start.place, False, None
        return None if start.has_served else start.place, False, start

    def _checked(self, place: Place | None) -> Place:
        """The place, unless it is unknown or of an earlier test: then the script or the test."""
        test = self._recorder.test
        if place is not None and (place[0].test is test or place[0].frame is not None):
            return place
        for call in list(self._recorder.running.values()):
            if call.parent is test.top and call.outer is test.top:
                return self._outside_imports((call, None))
        return test.top, None

    def _job_in(self, frame: FrameType) -> tuple[Place | None, bool] | None:
        code = frame.f_code
        # From Python 3.14 a job's `run` calls that of its worker's context, which has no future.
        if code.co_name == "run" and "future" not in code.co_names:
            return None
        path = code.co_filename.replace("\\", "/")
        # A worker's call is always elsewhere, unless it is a process with the same function.
        if isinstance(self._recorder.thread.call, Elsewhere):
            for job in _JOBS[code.co_name]:
                if path.endswith(job.file):
                    return self._jobs.get(job.key(read_local(frame, job.variable))), job.is_hooked
        return None

    def _place_of(self, frame: FrameType) -> Place:
        """Where the project's code is that this frame of a library works for."""
        if self.greenlet is not None:
            self.follow_greenlet()
        return self._outside_imports(self._find(frame, follows_tasks=True)[0])

    def _outside_imports(self, place: Place) -> Place:
        call = place[0]
        while (call.importing or call.in_report) and call.parent is not None:
            call = call.parent
            place = call, call.frame.f_lineno if call.frame else None
        return place

    def _thread_starts(self, frame: FrameType) -> None:
        thread = frame.f_locals["self"]
        self._starts.put(id(thread), thread, _Start(self._place_of(frame)))

    def _submit(self, key: object, frame: FrameType) -> None:
        if len(self._jobs) >= _MAX_JOBS:
            self._jobs = dict(list(self._jobs.items())[_MAX_JOBS // 2 :])
        self._jobs.pop(key, None)
        self._jobs[key] = self._place_of(frame)

    def _job_starts(self, frame: FrameType) -> None:
        self._recorder.thread.call = UNKNOWN

    def _pool_is_given_job(self, frame: FrameType) -> None:
        """The object for the job's result is about to take the next number."""
        if "job_counter" in frame.f_code.co_names:
            self._submit(repr(frame.f_globals["job_counter"]), frame)

    def _create_task(self, coroutine: Any, frame: FrameType) -> None:
        """The first place counts, since another thread may hand the coroutine to the loop."""
        own = coroutine.cr_frame if name_of(type(coroutine)) == "coroutine" else None
        if own is not None and self._tasks.of_coroutine_frame(own) is None:
            self._tasks.put(id(own), coroutine, self._place_of(frame))

    def _item_is_put(self, frame: FrameType) -> None:
        """`queue.Queue` holds its lock here and in `_get`, so the places keep the items' order."""
        if _is_first_in_first_out(frame):
            queue = frame.f_locals["self"]
            if (places := self._queues.get(queue)) is None:
                places = type(queue.queue)()
                self._queues.put(id(queue), queue, places)
            while len(places) > len(queue.queue):
                places.popleft()
            places.append(self._place_of(frame))

    def _item_is_taken(self, frame: FrameType) -> None:
        """A library's worker, such as anyio's, works for whoever put the item."""
        recorder = self._recorder
        if self.greenlet is not None:
            self.follow_greenlet()
        if not (_is_first_in_first_out(frame) and isinstance(recorder.thread.call, Elsewhere)):
            return
        worker, caller = None, frame.f_back
        while caller is not None:
            if id(caller.f_code) in recorder.functions:
                return
            if caller.f_code.co_name == "_bootstrap_inner":
                worker = read_local(caller, "self")
            caller = caller.f_back
        if (worker := worker or self._running_greenlet()) is not None:
            queue = frame.f_locals["self"]
            places, waiting = self._queues.get(queue) or (), len(queue.queue)
            place = places[-waiting] if 0 < waiting <= len(places) else None
            self._taken.put(id(worker), worker, (place,))
            recorder.thread.call = UNKNOWN

    def _greenlet_is_imported(self, frame: FrameType) -> None:
        """Loads the extension a moment before the package does, to see the very first switch."""
        try:
            __import__("greenlet._greenlet")
        except ImportError:  # which the program is about to meet itself
            return
        self.greenlet = sys.modules["greenlet._greenlet"]
        self._thread.greenlet = id(self.greenlet.getcurrent())
        self.greenlet.settrace(self._switched)

    def _running_greenlet(self) -> object:
        return None if self.greenlet is None else self.greenlet.getcurrent()

    def _switched(self, event: str, greenlets: tuple[Any, Any]) -> None:
        """Runs in the greenlet that is switched to."""
        try:
            (origin, target), own, thread = greenlets, self._thread, self._recorder.thread
            left = thread.call if own.greenlet == id(origin) else UNKNOWN
            if origin.gr_frame is not None:  # it has not ended
                own.paused[id(origin)] = left
            resumed = own.paused.pop(id(target), None)
            own.greenlet, thread.call = id(target), resumed or UNKNOWN
            if resumed is None and self._starts.get(target) is None:
                self._greenlet_starts(origin, target, left)
        except Exception as fault:
            if not self._recorder.absorbs(fault):
                raise

    def _greenlet_starts(self, origin: Any, target: Any, left: CallState | Elsewhere) -> None:
        """It works for the call that first switches to it, as in SQLAlchemy's bridge to asyncio."""
        if target.parent is None or _is_hub(origin) or _is_hub(target) or origin.gr_frame is None:
            return
        thread = self._recorder.thread
        thread.call = left
        try:
            place, _, end, _ = self._find(origin.gr_frame, follows_tasks=True)
        finally:
            thread.call = UNKNOWN
        if end is not None:
            start = _Start(self._outside_imports(place), is_bridge=True)
            self._starts.put(id(target), target, start)

    def _hub_is_created(self, frame: FrameType) -> None:
        """gevent's `spawn` is compiled, so no tracer sees it. It needs a hub before it starts."""
        if spawning := getattr(sys.modules.get("gevent.greenlet"), "Greenlet", None):
            spawning.add_spawn_callback(self._spawned)

    def _spawned(self, greenlet: object) -> None:
        try:
            self._starts.put(id(greenlet), greenlet, _Start(self._place_of(sys._getframe())))
        except Exception as fault:
            if not self._recorder.absorbs(fault):
                raise


def _has_ended(call: CallState) -> bool:
    function = call.function
    return (
        function is not None
        and call.frame is None
        and function.suspended.get(call.frame_id) is not call
    )


def _is_first_in_first_out(frame: FrameType) -> bool:
    """Whether the frame is of `queue.Queue`'s own `_put` or `_get`, and not of a subclass's."""
    if frame.f_globals.get("__name__") != "queue":
        return False
    queue = frame.f_locals.get("self")
    return name_of(type(getattr(queue, "queue", None))) == "deque"


def _is_hub(greenlet: object) -> bool:
    """gevent's event loop, which works for everybody."""
    return any(name_of(it) == "Hub" for it in bases_of(type(greenlet)))
