"""Starts the recorder in a process, and has it saved on each way out that Python can see."""

from __future__ import annotations

import atexit
import marshal
import os
import sys

from .library_hooks import LibraryHooks
from .local_variables import LocalsWatch
from .neighbours import Neighbours
from .part_file import PartFile
from .recorder import Recorder
from .repeats import Repeat
from .scope import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SETTINGS = "settings"


def start(folder: str) -> None:
    try:
        with open(os.path.join(folder, _SETTINGS), "rb") as file:
            settings = marshal.load(file)
    except OSError:  # this process has outlived the command
        return
    scope = Scope(settings["folders"], settings["packages"], settings["deep"])
    recorder = Recorder(scope, settings["values"], settings["calls"], settings["safe_classes"])
    if "watch" in settings:
        recorder.watch = LocalsWatch(settings["watch"], recorder.values)
    recorder.keeps_passed = settings.get("keep_passed", False)
    part = PartFile(recorder, folder)
    recorder.checkpoint = part.checkpoint
    hooks = LibraryHooks(recorder)
    atexit.register(part.finish)  # the first registered is the last to run
    for name in ("_exit", "abort", "execv", "execve"):
        _save_before(name, part)
    _save_on_termination(part)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=part.forked)
    if hasattr(sys, "monitoring"):
        from .monitoring import start_tracing, start_tracing_lines
    else:
        from .settrace import start_tracing, start_tracing_lines
    if choice := settings.get("neighbours"):
        hooks.follow_only_tests()
        hooks.add_steering(Neighbours(choice, folder, part.checkpoint).hooks())
        start_tracing_lines(recorder, hooks)
    else:
        if repeat := settings.get("repeat"):
            hooks.add_steering(Repeat(folder, **repeat).hooks())
        start_tracing(recorder, hooks)


def _save_before(name: str, part: PartFile) -> None:
    leave = getattr(os, name)

    def saving(*arguments: Any, **options: Any) -> Any:
        given = [*arguments, *options.values()]
        status = int(given[0]) if name == "_exit" and given and isinstance(given[0], int) else ""
        part.save(complete=True, ending=f"by os.{name}({status})")
        return leave(*arguments, **options)

    # Under the original's name it can still be pickled.
    saving.__name__ = saving.__qualname__ = name
    saving.__module__ = "os"
    setattr(os, name, saving)
    if leave in os.supports_fd:
        os.supports_fd.add(saving)


def _save_on_termination(part: PartFile) -> None:
    """`timeout` ends a program with SIGTERM, and so does a multiprocessing pool its workers."""
    signal = __import__("_signal")

    def terminate(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        try:
            part.save(complete=True)
        finally:
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)

    if os.name == "posix" and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        try:
            signal.signal(signal.SIGTERM, terminate)
        except ValueError:  # a subinterpreter has no signals
            return
