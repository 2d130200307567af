"""Workers are plain subprocesses that answer requests over their pipes. Both ends are here.

multiprocessing would import Streamlit's main module again, and would put the working directory,
which may be the repository under study, ahead of the standard library.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO

from core.processes import WITHOUT_CTRL_C

Reply = Callable[[bytes], None]
Handler = Callable[[bytes, Reply], None]  # it may reply to one request many times

# ValueError: this end was closed meanwhile, or what came is no message.
_BROKEN = (EOFError, OSError, ValueError)


class WorkerLostError(Exception):
    """A worker died before it had finished."""


class Worker:
    def __init__(self, handler: Handler, **variables: str) -> None:
        """The worker imports `handler` by its name, with `variables` added to its environment."""
        # The inherited PYTHONPATH may name the repository under study, ahead of our libraries.
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, handler.__module__, handler.__name__],
            cwd=Path(__file__).parents[1],
            env={**os.environ, "PYTHONSAFEPATH": "", "PYTHONPATH": path, **variables},
            stdin=subprocess.PIPE,  # which, unlike arguments, no other user can read a key from
            stdout=subprocess.PIPE,
            **WITHOUT_CTRL_C,  # which is the parent's to handle
        )

    def send(self, request: bytes) -> None:
        assert self._process.stdin is not None
        try:
            _write(self._process.stdin, request)
        except _BROKEN as error:
            raise WorkerLostError from error

    def receive(self) -> bytes:
        """Waits for the next reply."""
        assert self._process.stdout is not None
        try:
            return _read(self._process.stdout)
        except _BROKEN as error:
            raise WorkerLostError from error

    def close(self) -> None:
        """Stops it at once. A thread that is waiting for it gets WorkerLostError."""
        with suppress(OSError), self._process:
            self._process.kill()


def _write(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(b"%d\n%b" % (len(message), message))
    pipe.flush()


def _read(pipe: IO[bytes]) -> bytes:
    size = int(pipe.readline())
    message = pipe.read(size)
    if len(message) < size:
        raise EOFError
    return message


def _serve(module: str, name: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for a reply
    incoming, requests = os.fdopen(os.dup(0), "rb"), SimpleQueue[bytes]()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # and so that git cannot read a request

    def listen() -> None:
        with suppress(*_BROKEN):
            while True:
                requests.put(_read(incoming))
        os._exit(0)  # the parent is gone, and a model must not be paid for nothing

    Thread(target=listen, daemon=True).start()
    handler: Handler = getattr(import_module(module), name)
    while True:
        handler(requests.get(), partial(_write, replies))


if __name__ == "__main__":
    with suppress(BrokenPipeError):  # the parent was stopped
        _serve(*sys.argv[1:])
    os._exit(0)  # without flushing to a pipe that may be closed
