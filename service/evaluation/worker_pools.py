"""Deals trials out to workers so that each snapshot is indexed once."""

import logging
import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from dataclasses import replace
from pathlib import Path
from threading import Thread
from time import monotonic, sleep
from typing import Any, Protocol

import msgspec

from core.errors import UserError
from core.worker_process import Reply, Worker, WorkerLostError
from service.evaluation.trials import Trial, TrialReport, empty_outcome, run_trial

# A row may be what kills its worker, by running it out of memory, so it gets only so many.
MOST_WORKERS_LOST = 2
POLL_SECONDS = 0.02

_Place = tuple[str, str | None]  # a source and its revision


class Pool(Protocol):
    shares_cache: bool  # whether one worker finds what another has indexed

    @property
    def activity(self) -> str: ...
    def workers(self) -> list[str]: ...
    def start(self, worker: str, trial: Trial) -> None: ...
    def report(self, worker: str) -> TrialReport | None:
        """None while it works. Raises WorkerLostError."""

    def close(self) -> None: ...


def dispatch(trials: list[Trial], pool: Pool) -> Iterator[TrialReport | None]:
    """Each trial's report as it comes, and none whenever all that have come are given."""
    waiting: dict[_Place, deque[Trial]] = {}
    for trial in trials:
        waiting.setdefault(_place(trial), deque()).append(trial)
    busy: dict[str, Trial] = {}
    holding: dict[str, _Place] = {}  # what each worker has open
    indexed: set[_Place] = set()
    lost = Counter[str]()

    def next_place(worker: str, workers: list[str]) -> _Place | None:
        if holding.get(worker) in waiting:
            return holding[worker]
        held = {holding.get(other) for other in {*workers, *busy}}
        unheld = [it for it in waiting if it not in held]
        if pool.shares_cache and not unheld:
            return next((it for it in waiting if it in indexed), None)
        # A repository's commits share most of their files, which this worker has parsed.
        last_source = holding.get(worker, ("", None))[0]
        return min(unheld, key=lambda it: it[0] != last_source, default=None)

    while waiting or busy:
        workers = pool.workers()
        for worker in workers:
            if worker not in busy and (place := next_place(worker, workers)):
                holding[worker], busy[worker] = place, waiting[place].popleft()
                if not waiting[place]:
                    del waiting[place]
                pool.start(worker, busy[worker])
        sleep(POLL_SECONDS)
        for worker, trial in list(busy.items()):
            try:
                if (report := pool.report(worker)) is None:
                    continue
                indexed.add(_place(trial))
                yield report
            except WorkerLostError:
                lost[trial.row.id] += 1
                if lost[trial.row.id] < MOST_WORKERS_LOST:
                    waiting.setdefault(_place(trial), deque()).appendleft(trial)
                else:
                    died = "Two workers died on this issue. It may need more memory than they have."
                    yield TrialReport(empty_outcome(trial.row, died))
            del busy[worker]
        yield None


def _place(trial: Trial) -> _Place:
    return trial.row.source, trial.row.rev


MOST_BY_DEFAULT = 4  # each holds a code graph, and parses in processes of its own


class ProcessPool:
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

    reply(msgspec.json.encode(run_trial(msgspec.json.decode(request, type=Trial), progress)))


CONNECT_SECONDS = 10
# How long the list of workers is trusted.
_CENSUS_SECONDS = 0.5


class DaskPool:
    shares_cache = False

    def __init__(self, scheduler: str, entry: Callable[[bytes], bytes]) -> None:
        """`entry` runs an encoded trial. Workers must be able to import it by its name."""
        try:
            from distributed import Client
        except ImportError as error:
            raise UserError(
                "--scheduler needs Dask. In the clone, run pip install '.[dask]'."
            ) from error
        # It logs a lost connection as a traceback, which is told here in a sentence.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            connect: Any = Client  # which has no annotations
            self._client = connect(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {scheduler}. "
                "Give the address that `dask scheduler` printed, such as tcp://127.0.0.1:8786."
            ) from error
        self._scheduler, self._entry = scheduler, entry
        self._futures: dict[str, Any] = {}
        self._workers: list[str] = []
        self._counted_at = float("-inf")

    @property
    def activity(self) -> str:
        return "" if self._workers else "Waiting for a worker to join the cluster"

    def workers(self) -> list[str]:
        if monotonic() - self._counted_at > _CENSUS_SECONDS:
            try:
                if self._client.status != "running":
                    raise ConnectionError
                self._workers, self._counted_at = sorted(self._client.nthreads()), monotonic()
            except OSError as error:
                raise UserError(
                    f"The scheduler at {self._scheduler} is gone. "
                    "What is finished is saved; run the same command to go on."
                ) from error
        return self._workers

    def start(self, worker: str, trial: Trial) -> None:
        # A key would cross the network in the clear, so workers use their own environment's.
        settings = replace(trial.choice.settings, api_key="")
        encoded = msgspec.json.encode(
            replace(trial, choice=replace(trial.choice, settings=settings))
        )
        # Tied to this worker, which has the snapshot's index.
        self._futures[worker] = self._client.submit(
            self._entry, encoded, workers=[worker], pure=False
        )

    def report(self, worker: str) -> TrialReport | None:
        from distributed import KilledWorker

        future = self._futures[worker]
        if not future.done():
            if worker in self.workers():
                return None
            future.cancel()
            raise WorkerLostError
        try:
            return msgspec.json.decode(future.result(timeout=CONNECT_SECONDS * 3), type=TrialReport)
        except (KilledWorker, CancelledError, OSError) as error:
            raise WorkerLostError from error
        except Exception as error:
            raise UserError(
                f"The worker at {worker} cannot run an evaluation ({error!r}). "
                "Install this version of GraphLocator Explorer on the scheduler and every worker."
            ) from error

    def close(self) -> None:
        self._client.close()
