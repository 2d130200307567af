"""Workers on this machine."""

import os
import subprocess
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import msgspec

from core.subprocesses import start_worker
from service.evaluation.trials import Report, Trial, attempt

MOST_BY_DEFAULT = 4  # each holds a code graph, and parses in processes of its own


class WorkerLostError(Exception):
    """A worker died before it had finished its trial."""


class Processes:
    shares_cache = True

    def __init__(self, home: Path, count: int | None = None) -> None:
        self._home = home
        self._count = count or min(os.cpu_count() or 1, MOST_BY_DEFAULT)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._reports: dict[str, Future[Report]] = {}
        self.activity = ""

    def workers(self) -> list[str]:
        return [str(number) for number in range(self._count)]

    def start(self, worker: str, trial: Trial) -> None:
        if worker not in self._processes:
            self._processes[worker] = start_worker(__name__, GRAPHLOCATOR_HOME=str(self._home))
        report = self._reports[worker] = Future()
        Thread(target=self._ask, args=(self._processes[worker], trial, report), daemon=True).start()

    def report(self, worker: str) -> Report | None:
        if not self._reports[worker].done():
            return None
        if self._reports[worker].exception():
            self._end(worker)
        return self._reports[worker].result()

    def close(self) -> None:
        for worker in list(self._processes):
            self._end(worker)

    def _end(self, worker: str) -> None:
        with suppress(OSError), self._processes.pop(worker) as process:
            process.kill()

    def _ask(self, process: subprocess.Popen[bytes], trial: Trial, report: Future[Report]) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        with suppress(OSError, ValueError, msgspec.DecodeError):
            process.stdin.write(msgspec.json.encode(trial) + b"\n")
            process.stdin.flush()
            for line in process.stdout:
                said = msgspec.json.decode(line, type=Report | str)
                if isinstance(said, Report):
                    report.set_result(said)
                    return
                self.activity = f"{trial.row.id}: {said}"
        report.set_exception(WorkerLostError())


def _work() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for a reply
    requests, trials = os.fdopen(os.dup(0), "rb"), SimpleQueue[bytes]()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # and so that git cannot read a trial
    last: Report | str = ""

    def listen() -> None:
        for line in requests:
            trials.put(line)
        os._exit(0)  # the parent is gone, and a model must not be paid for nothing

    def say(message: Report | str) -> None:
        nonlocal last
        if message != last:
            replies.write(msgspec.json.encode(last := message) + b"\n")
            replies.flush()

    Thread(target=listen, daemon=True).start()
    while True:
        trial = msgspec.json.decode(trials.get(), type=Trial)
        say(attempt(trial, lambda activity, share: say(activity)))


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _work()
    os._exit(0)
