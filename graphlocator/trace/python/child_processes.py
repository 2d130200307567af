"""Notes where each child process, and each job of a process pool, was started.

The parent saves the place under a name, and the child saves the names under which to look for it.
Both know those names anyway, from process ids and the numbers of jobs, so nothing is sent.
"""

from __future__ import annotations

import os
import sys

from . import system
from .child_environment import ChildEnvironment
from .state import CallState, TestState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .assertions import Hooks
    from .recorder import Recorder

_STILL_RUNNING = float("inf")
_MAX_ANCESTORS = 20
_ORIGIN = "_graphlocator_origin"  # a field of an executor's job, which is pickled with it
_ENV, _SHELL = 6, 9  # among the arguments of `Popen._execute_child`


class ChildProcesses:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._environment = ChildEnvironment()
        self._jobs: dict[str, TestState] = {}
        self._worker = 0  # this process's id, if it is a pool's worker
        recorder.outside.origins, recorder.outside.began_at = _origins(), system.now()
        self._follow_os_system()

    def hooks(self) -> dict[str, Hooks]:
        return {
            "/subprocess.py": {"_get_handles": self._popen_starts},
            "/multiprocessing/process.py": {
                "start": self._process_starts,
                "_bootstrap": self._process_has_started,
            },
            "/multiprocessing/pool.py": {
                "__init__": self._pool_is_given_job,
                "worker": self._worker_starts,
            },
            "/multiprocessing/queues.py": {"put": self._job_may_end},
            "/concurrent/futures/process.py": {
                "__init__": self._executor_is_given_job,
                "_process_worker": self._worker_starts,
            },
        }

    def note_test(self) -> None:
        """A process that is started unnoticed from now on still belongs to the running test."""
        recorder = self._recorder
        name, test = f"parent {recorder.process}", recorder.test
        test.starts.append((name, system.now(), recorder.clock(), test.top, None))

    def _follow_os_system(self) -> None:
        run = os.system

        def with_start(*arguments: Any, **options: Any) -> int:
            note_start(self._recorder, f"parent {self._recorder.process}")
            try:
                return run(*arguments, **options)
            finally:
                self.note_test()

        system.replace_in_os("system", with_start)

    def _popen_starts(self, frame: FrameType) -> None:
        """The next step starts the child. It is wrapped, to set `env` and to learn the id."""
        if frame.f_globals.get("__name__") != "subprocess":
            return
        popen, starts = frame.f_locals["self"], self._recorder.test.starts
        place = _place(self._recorder, frame)
        # An installer's helpers, such as a build of the project, are left alone.
        is_wanted = place[2].function or self._recorder.test is not self._recorder.outside

        def execute_child(*given: Any) -> None:
            del popen._execute_child
            env = given[_ENV]
            if is_wanted:
                env = self._environment.for_command(given[0], given[_SHELL], env)
            try:
                popen._execute_child(*given[:_ENV], env, *given[_ENV + 1 :])
            except BaseException as error:
                own = error.__traceback__
                error.__traceback__ = own.tb_next if own else None  # without this frame
                raise
            starts.append((f"child {popen.pid}", *place))

        if "_execute_child" not in vars(popen):
            popen._execute_child = execute_child

    def _process_starts(self, frame: FrameType) -> None:
        note_start(self._recorder, _name_of_process(frame.f_locals["self"]))

    def _process_has_started(self, frame: FrameType) -> None:
        """What came before, in a fork or a fork server, was not done for this process's starter."""
        recorder = self._recorder
        own = TestState("")
        own.origins, own.began_at = [_name_of_process(frame.f_locals["self"])], system.now()
        recorder.tests.append(recorder.outside)
        recorder.outside = recorder.test = own
        recorder.thread.call, recorder.thread.line = own.top, None
        recorder.budget.next_test(0)

    def _pool_is_given_job(self, frame: FrameType) -> None:
        """The object for the job's result is about to take the next number."""
        if "_job" in frame.f_code.co_names:
            number = repr(frame.f_globals["job_counter"])[len("count(") : -1]
            note_start(self._recorder, f"job {self._recorder.process} {number}")

    def _executor_is_given_job(self, frame: FrameType) -> None:
        recorder, item = self._recorder, frame.f_locals["self"]
        if type(item).__name__ == "_WorkItem":
            starts, place = recorder.test.starts, _place(recorder, frame)
            # The jobs from one line of one call share a name.
            if not (starts and starts[-1][0].startswith("submit") and starts[-1][3:] == place[2:]):
                starts.append((f"submit {recorder.process} {place[1]}", *place))
            setattr(item, _ORIGIN, starts[-1][0])
        elif type(item).__name__ == "_CallItem" and frame.f_back is not None:
            setattr(item, _ORIGIN, getattr(frame.f_back.f_locals.get("work_item"), _ORIGIN, ""))

    def _worker_starts(self, frame: FrameType) -> None:
        # A pool of threads has the same function.
        if frame.f_back and frame.f_back.f_globals.get("__name__") == "multiprocessing.process":
            self._worker, self._jobs = self._recorder.process, {}

    def _job_may_end(self, frame: FrameType) -> None:
        """A worker tells which job it has done only as it sends the result."""
        sender = frame.f_back
        if self._worker != self._recorder.process or sender is None:
            return
        module, name = sender.f_globals.get("__name__"), sender.f_code.co_name
        if (module, name) == ("multiprocessing.pool", "worker"):
            owner = sys.modules["multiprocessing.process"].current_process()._parent_pid
            self._end_job(f"job {owner} {sender.f_locals['job']}")
        elif (module, name) == ("concurrent.futures.process", "_sendback_result") and sender.f_back:
            self._end_job(getattr(sender.f_back.f_locals.get("call_item"), _ORIGIN, ""))

    def _end_job(self, origin: str) -> None:
        """Moves what has run since the last job to this one."""
        recorder, own = self._recorder, self._recorder.outside
        job = self._jobs.get(origin)
        if job is None:
            job = self._jobs[origin] = TestState("")
            job.origins, job.began_at = [origin, *own.origins], system.now()
            recorder.tests.append(job)
        job.ended_at = system.now()
        for function, lines in list(own.coverage.items()):
            job.coverage.setdefault(function, set()).update(lines)
        job.calls += own.calls
        job.starts += own.starts
        job.thinned |= own.thinned
        job.top.left_out.update(own.top.left_out)
        own.calls, own.starts, own.coverage, own.top.left_out = [], [], {}, {}
        own.thinned = False
        recorder.budget.wake()


def note_start(recorder: Recorder, name: str) -> None:
    recorder.test.starts.append((name, *_place(recorder, sys._getframe(1))))


def _place(recorder: Recorder, frame: FrameType) -> tuple[float, int, CallState, int | None]:
    call = recorder.current()
    if recorder.running and not (call.importing or call.in_report) and recorder.budget.allowance():
        caller: FrameType | None = frame
        while caller is not None and caller not in recorder.running:
            function = recorder.functions.get(id(caller.f_code))
            if function is not None and not function.inline:
                call = recorder.keep_late(function, caller, caller.f_lineno)
                break
            caller = caller.f_back
    while (call.importing or call.in_report) and call.parent is not None:
        call = call.parent
    above: CallState | None = call
    while above is not None and above.frame is not None:
        above.left_at, above = _STILL_RUNNING, above.parent
    line = call.frame.f_lineno if call.frame else recorder.thread.line
    return system.now(), recorder.clock(), call, line


def _name_of_process(process: Any) -> str:
    return f"process {process._parent_pid} {process._identity}"


def _origins() -> list[str]:
    """A shell or a launcher may stand between two Pythons. Only Linux tells of more than one."""
    names, process = [f"child {system.process_id()}"], os.getppid()
    while process > 1 and len(names) < 2 * _MAX_ANCESTORS:
        names += [f"parent {process}", f"child {process}"]
        status = system.read(f"/proc/{process}/stat")
        process = int(status.rpartition(b")")[2].split()[1]) if status else 0
    return names
