"""Distributes trials among workers, which are local processes or a Dask cluster."""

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

# A row may kill its worker by running out of memory, so its attempts are limited.
_MOST_WORKERS_LOST = 2
_POLL_SECONDS = 0.02
_MOST_PROCESSES_BY_DEFAULT = 4  # each holds a code graph, and parses in processes of its own
_CONNECT_SECONDS = 10
# How long the list of workers is trusted.
_WORKER_LIST_SECONDS = 0.5

_Repository = tuple[str, str | None]  # a source and its revision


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
    """Assigns trials so that each snapshot is indexed once, and yields their reports.

    It yields None after each round of polling, once all the reports so far have been yielded.
    """
    waiting: dict[_Repository, deque[Trial]] = {}
    for trial in trials:
        waiting.setdefault(_repository_of(trial), deque()).append(trial)
    busy: dict[str, Trial] = {}
    holding: dict[str, _Repository] = {}  # what each worker has open
    indexed: set[_Repository] = set()
    lost = Counter[str]()

    def next_repository(worker: str, workers: list[str]) -> _Repository | None:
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
            if worker not in busy and (repository := next_repository(worker, workers)):
                holding[worker], busy[worker] = repository, waiting[repository].popleft()
                if not waiting[repository]:
                    del waiting[repository]
                pool.start(worker, busy[worker])
        sleep(_POLL_SECONDS)
        for worker, trial in list(busy.items()):
            try:
                if (report := pool.report(worker)) is None:
                    continue
                indexed.add(_repository_of(trial))
                yield report
            except WorkerLostError:
                lost[trial.row.id] += 1
                if lost[trial.row.id] < _MOST_WORKERS_LOST:
                    waiting.setdefault(_repository_of(trial), deque()).appendleft(trial)
                else:
                    died = "Two workers died on this issue. It may need more memory than they have."
                    yield TrialReport(empty_outcome(trial.row, died))
            del busy[worker]
        yield None


class ProcessPool:
    """Workers on this machine."""

    shares_cache = True

    def __init__(self, home: Path, count: int | None = None) -> None:
        self._home = home
        self._count = count or min(os.cpu_count() or 1, _MOST_PROCESSES_BY_DEFAULT)
        self._processes: dict[str, Worker] = {}
        self._reports: dict[str, Future[TrialReport]] = {}
        self.activity = ""

    def workers(self) -> list[str]:
        return [str(number) for number in range(self._count)]

    def start(self, worker: str, trial: Trial) -> None:
        if worker not in self._processes:
            self._processes[worker] = Worker(_serve_trial, GRAPHLOCATOR_HOME=str(self._home))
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
            while isinstance(message := decode(process.receive()), str):
                self.activity = f"{trial.row.id}: {message}"
        except (WorkerLostError, UnicodeError, msgspec.DecodeError):
            report.set_exception(WorkerLostError())
        else:
            report.set_result(message)


class DaskPool:
    """Workers on a Dask cluster. Trials and reports travel as JSON, and no folder is shared."""

    shares_cache = False

    def __init__(self, scheduler: str, entry: Callable[[bytes], bytes]) -> None:
        """`entry` runs an encoded trial. Workers must be able to import it by its name."""
        try:
            from distributed import Client
        except ImportError as error:
            raise UserError(
                "--scheduler needs Dask. In the clone, run pip install '.[dask]'."
            ) from error
        # Dask logs a lost connection as a traceback. A UserError reports it instead.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            connect: Any = Client  # which has no annotations
            self._client = connect(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {scheduler}. "
                "Give the address that `dask scheduler` printed, such as tcp://127.0.0.1:8786."
            ) from error
        self._scheduler, self._entry = scheduler, entry
        self._futures: dict[str, Any] = {}
        self._workers: list[str] = []
        self._listed_at = float("-inf")

    @property
    def activity(self) -> str:
        return "" if self._workers else "Waiting for a worker to join the cluster"

    def workers(self) -> list[str]:
        if monotonic() - self._listed_at > _WORKER_LIST_SECONDS:
            try:
                if self._client.status != "running":
                    raise ConnectionError
                self._workers, self._listed_at = sorted(self._client.nthreads()), monotonic()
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
            return msgspec.json.decode(
                future.result(timeout=_CONNECT_SECONDS * 3), type=TrialReport
            )
        except (KilledWorker, CancelledError, OSError) as error:
            raise WorkerLostError from error
        except Exception as error:
            raise UserError(
                f"The worker at {worker} cannot run an evaluation ({error!r}). "
                "Install this version of GraphLocator Explorer on the scheduler and every worker."
            ) from error

    def close(self) -> None:
        self._client.close()


def _repository_of(trial: Trial) -> _Repository:
    return trial.row.source, trial.row.rev


def _serve_trial(request: bytes, reply: Reply) -> None:
    """Replies with each new activity, and last with the report."""
    last = ""

    def progress(activity: str, share: float | None) -> None:
        nonlocal last
        if activity != last:
            reply(msgspec.json.encode(last := activity))

    reply(msgspec.json.encode(run_trial(msgspec.json.decode(request, type=Trial), progress)))
