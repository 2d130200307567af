"""Passes a signal on to the command, unless the command has got it too.

A terminal's Ctrl+C goes to the whole process group, and `kill PID` to this process alone. A second
signal would break into the command's own ending. No system tells a handler which of the two it was,
so an idle process of the group stands witness: if that has died, the whole group got the signal.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_SECONDS_TO_DIE = 0.2


@contextmanager
def relaying_signals(process: subprocess.Popen[bytes]) -> Iterator[None]:
    if sys.platform == "win32":  # the console sends Ctrl+C to the command itself
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)
        return
    witnesses: list[subprocess.Popen[bytes]] = []

    def add_witness() -> None:
        # Its input ends when this process does.
        witnesses.append(subprocess.Popen(["/bin/sh", "-c", "read -r _"], stdin=subprocess.PIPE))

    def relay(number: int, frame: object) -> None:
        with suppress(subprocess.TimeoutExpired, ProcessLookupError, IndexError):
            witnesses[-1].wait(_SECONDS_TO_DIE)
            add_witness()
            if os.getpgid(process.pid) == os.getpgrp():
                return
        process.send_signal(number)

    relayed = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {it: signal.signal(it, relay) for it in relayed}
    before[signal.SIGQUIT] = signal.signal(signal.SIGQUIT, signal.SIG_IGN)
    try:
        add_witness()
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for witness in witnesses:
            witness.communicate()
