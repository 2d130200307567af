"""Starts the recorder in a process."""

from __future__ import annotations

import marshal
import sys

from . import system
from .exits import Exits
from .library_hooks import LibraryHooks
from .local_variables import LocalsWatch
from .neighbours import Neighbours
from .part_file import PartFile
from .recorder import Recorder
from .repeats import Repeat
from .scope import Scope
from .task_runners import task_runner_hooks

_SETTINGS = "settings"


def start(folder: str) -> None:
    content = system.read(system.join(folder, _SETTINGS))
    if content is None:  # this process has outlived the command
        return
    settings = marshal.loads(content)
    scope = Scope(
        settings["folders"], settings["packages"], settings["projects"], settings["deep"], folder
    )
    recorder = Recorder(scope, settings["values"], settings["calls"], settings["safe_classes"])
    if "watch" in settings:
        recorder.watch = LocalsWatch(settings["watch"], recorder.values)
    recorder.keeps_passed = settings.get("keep_passed", False)
    recorder.full_subtest = settings.get("full_subtest", 0)
    part = PartFile(recorder, folder)
    recorder.checkpoint = part.checkpoint
    hooks = LibraryHooks(recorder)
    process_hooks = {**Exits(part, folder).watch(), **task_runner_hooks(folder)}
    if hasattr(sys, "monitoring"):
        from .monitoring import start_tracing, start_tracing_lines
    else:
        from .settrace import start_tracing, start_tracing_lines
    if choice := settings.get("neighbours"):
        hooks.follow_only_tests()
        hooks.add_steering(Neighbours(choice, folder, part.checkpoint).hooks())
        hooks.add(process_hooks)
        start_tracing_lines(recorder, hooks)
    else:
        if repeat := settings.get("repeat"):
            hooks.add_steering(Repeat(folder, **repeat).hooks())
        hooks.add(process_hooks)
        start_tracing(recorder, hooks)
