"""Workers on this machine."""

import os
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

import msgspec

from core.worker_process import Reply, Worker, WorkerLostError
from service.evaluation.trials import Trial, TrialReport, attempt

MOST_BY_DEFAULT = 4  # each holds a code graph, and parses in processes of its own


class Processes:
    shares_cache = True

    def __init__(self, home: Path, count: int | None = None) -> None:
        self._home = home
        self._count = count or min(os.cpu_count() or 1, MOST_BY_DEFAULT)
        self._processes: dict[str, Worker] = {}
        self._reports: dict[str, Future[TrialReport]] = {}
        self.activity = ""

    def workers(self) -> list[str]:
        return [str(number) for number in range(self._count)]

    def start(self, worker: str, trial: Trial) -> None:
        if worker not in self._processes:
            self._processes[worker] = Worker(_answer, GRAPHLOCATOR_HOME=str(self._home))
        report = self._reports[worker] = Future()
        Thread(target=self._ask, args=(self._processes[worker], trial, report), daemon=True).start()

    def report(self, worker: str) -> TrialReport | None:
        if not self._reports[worker].done():
            return None
        if self._reports[worker].exception():
            self._processes.pop(worker).close()
        return self._reports[worker].result()

    def close(self) -> None:
        for worker in list(self._processes):
            self._processes.pop(worker).close()

    def _ask(self, process: Worker, trial: Trial, report: Future[TrialReport]) -> None:
        decode = msgspec.json.Decoder(TrialReport | str).decode
        try:
            process.send(msgspec.json.encode(trial))
            while isinstance(said := decode(process.receive()), str):
                self.activity = f"{trial.row.id}: {said}"
        except (WorkerLostError, UnicodeError, msgspec.DecodeError):
            report.set_exception(WorkerLostError())
        else:
            report.set_result(said)


def _answer(request: bytes, reply: Reply) -> None:
    """Replies with each new activity, and last with the report."""
    last = ""

    def progress(activity: str, share: float | None) -> None:
        nonlocal last
        if activity != last:
            reply(msgspec.json.encode(last := activity))

    reply(msgspec.json.encode(attempt(msgspec.json.decode(request, type=Trial), progress)))
