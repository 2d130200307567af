"""Workers on a Dask cluster. Trials and reports travel as JSON, and no folder is shared."""

import logging
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from time import monotonic
from typing import Any

import msgspec

from core.errors import UserError
from core.worker_process import WorkerLostError
from service.evaluation.trials import Trial, TrialReport

CONNECT_SECONDS = 10
# How long the list of workers is trusted.
_CENSUS_SECONDS = 0.5


class Cluster:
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
