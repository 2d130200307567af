"""Has a process's part saved on each way out that Python can see.

No process sees SIGKILL, with which the reloaders of Django and Flask end their server. So a
recorded parent first asks its child to save. It renames the child's `PID.running` file to
`PID.asked`, sends SIGURG, which other programs ignore, and waits until that file is gone.
"""

from __future__ import annotations

import atexit
import os

from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .assertions import Hooks
    from .part_file import PartFile

_signal = __import__("_signal")
_SECONDS_TO_SAVE, _POLL_SECONDS = 3.0, 0.005


class Exits:
    def __init__(self, part: PartFile, folder: str) -> None:
        self._part, self._folder = part, folder

    def watch(self) -> dict[str, Hooks]:
        """Returns the hooks that it needs besides."""
        atexit.register(self._finish)  # the first registered is the last to run
        for name in ("_exit", "abort", "execv", "execve"):
            self._save_before(name)
        if system.IS_WINDOWS:
            return {}
        os.register_at_fork(after_in_child=self._forked)
        try:
            # `timeout` ends a program with SIGTERM, and so does a multiprocessing pool its workers.
            if _signal.getsignal(_signal.SIGTERM) == _signal.SIG_DFL:
                _signal.signal(_signal.SIGTERM, self._terminate)
            _signal.signal(_signal.SIGURG, self._save_if_asked)
        except ValueError:  # a subinterpreter has no signals
            return {}
        self._announce()
        return {
            "/subprocess.py": {"send_signal": self._child_is_signalled},
            "/multiprocessing/popen_fork.py": {"_send_signal": self._child_is_signalled},
            "/signal.py": {"signal": self._handler_is_set},
        }

    def _file(self, state: str, process: int = 0) -> str:
        return system.join(self._folder, f"{process or system.process_id()}.{state}")

    def _announce(self) -> None:
        try:
            system.save(self._file("running"), None)
        except OSError:  # the command is over
            return

    def _withdraw(self) -> None:
        system.remove(self._file("running"))
        system.remove(self._file("asked"))

    def _forked(self) -> None:
        self._part.forked()
        self._announce()

    def _finish(self) -> None:
        self._part.finish()
        self._withdraw()

    def _save(self, ending: str | None = None) -> None:
        self._part.save(complete=True, ending=ending)
        self._withdraw()

    def _save_before(self, name: str) -> None:
        leave = getattr(os, name)

        def saving(*arguments: Any, **options: Any) -> Any:
            given = [*arguments, *options.values()]
            has_status = name == "_exit" and given and isinstance(given[0], int)
            self._save(f"by os.{name}({int(given[0]) if has_status else ''})")
            return leave(*arguments, **options)

        system.replace_in_os(name, saving)

    def _terminate(self, number: int, frame: object) -> None:
        _signal.signal(number, _signal.SIG_IGN)
        try:
            self._save()
        finally:
            _signal.signal(number, _signal.SIG_DFL)
            system.send_signal(system.process_id(), number)

    def _save_if_asked(self, number: int, frame: object) -> None:
        if system.exists(self._file("asked")):
            self._save()

    def _handler_is_set(self, frame: FrameType) -> None:
        """A handler that restores its signal's default is about to send that signal again."""
        variables = frame.f_locals
        handler, number = variables.get("handler"), variables.get("signalnum")
        is_default = isinstance(handler, int) and handler == _signal.SIG_DFL
        if is_default and number in (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP):
            code = getattr(_signal.getsignal(number), "__code__", None)
            caller = frame.f_back
            while caller is not None and caller.f_code is not code:
                caller = caller.f_back
            if caller is not None:
                self._part.save(complete=True)

    def _child_is_signalled(self, frame: FrameType) -> None:
        variables = frame.f_locals
        if variables.get("sig") != _signal.SIGKILL:
            return
        child = vars(variables["self"])
        process = child.get("pid")
        if type(process) is not int or child.get("returncode") is not None:
            return
        asked = self._file("asked", process)
        try:
            system.rename(self._file("running", process), asked)
            system.send_signal(process, _signal.SIGURG)
        except OSError:  # it is not recorded, or has saved already
            return
        deadline = system.now() + _SECONDS_TO_SAVE
        while system.exists(asked) and system.now() < deadline:
            system.sleep(_POLL_SECONDS)
