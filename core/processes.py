"""Finds a program, starts it, and ends it with all that it started, on POSIX and on Windows."""

import errno
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_USUAL_EXTENSIONS = ".COM;.EXE;.BAT;.CMD"
_CREATE_SUSPENDED = 0x4

# The options of `Popen` with which the terminal's Ctrl+C does not reach the process.
WITHOUT_CTRL_C: dict[str, Any]
if sys.platform == "win32":
    WITHOUT_CTRL_C = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    WITHOUT_CTRL_C = {"start_new_session": True}


def resolve_command(
    command: Sequence[str], variables: Mapping[str, str], folder: Path, platform: str = sys.platform
) -> list[str]:
    """Names the program that a shell in `folder` would start, or raises FileNotFoundError.

    Left to itself, Windows looks beside our own Python and in our working directory before
    `PATH`, and tries only `.exe`. `shutil.which` also looks in the working directory first.
    """
    if platform != "win32":
        return list(command)
    name, *arguments = command
    listed = (it.strip('"') for it in variables.get("PATH", "").split(";") if it)
    places = [""] if os.path.dirname(name) else listed
    extensions = (variables.get("PATHEXT") or _USUAL_EXTENSIONS).lower().split(";")
    extensions = [it for it in extensions if it]
    names = [name] if name.lower().endswith(tuple(extensions)) else [name + it for it in extensions]
    for place in places:
        for file in (os.path.normpath(folder / place / it) for it in names):
            if os.path.isfile(file):
                return [file, *arguments]
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


if sys.platform == "win32":

    class ProcessGroup(subprocess.Popen[bytes]):
        """A process in a job object, which Windows also ends if this process is killed."""

        def __init__(
            self, command: Sequence[str], *, is_interruptible: bool = False, **options: Any
        ) -> None:
            import psutil
            import win32job

            self._job = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            limits["BasicLimitInformation"]["LimitFlags"] = (
                win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | win32job.JOB_OBJECT_LIMIT_BREAKAWAY_OK
            )
            win32job.SetInformationJobObject(self._job, kind, limits)
            flags = 0 if is_interruptible else subprocess.CREATE_NEW_PROCESS_GROUP
            # Suspended, so that it starts nothing before it is in the job.
            super().__init__(command, creationflags=flags | _CREATE_SUSPENDED, **options)
            try:
                win32job.AssignProcessToJobObject(self._job, int(vars(self)["_handle"]))
                psutil.Process(self.pid).resume()
            except BaseException:
                self.kill()
                raise

        def interrupt_all(self) -> None:
            """Does nothing, as the console has already given it the person's Ctrl+C."""

        def terminate_all(self) -> None:
            self.kill_all()

        def kill_all(self) -> None:
            import win32job

            win32job.TerminateJobObject(self._job, 1)

else:

    class ProcessGroup(subprocess.Popen[bytes]):
        """A process in a session of its own, which has no terminal to prompt on."""

        def __init__(
            self, command: Sequence[str], *, is_interruptible: bool = False, **options: Any
        ) -> None:
            """Only Windows must know beforehand whether `interrupt_all` may be called."""
            super().__init__(command, **WITHOUT_CTRL_C, **options)

        def interrupt_all(self) -> None:
            self._signal_all(signal.SIGINT)

        def terminate_all(self) -> None:
            self._signal_all(signal.SIGTERM)

        def kill_all(self) -> None:
            self._signal_all(signal.SIGKILL)

        def _signal_all(self, number: int) -> None:
            # On macOS, a group that holds only ended processes gives a PermissionError.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)
