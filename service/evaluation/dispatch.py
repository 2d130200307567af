"""Deals trials out to workers so that each snapshot is indexed once."""

from collections import Counter, deque
from collections.abc import Iterator
from time import sleep
from typing import Protocol

from core.worker_process import WorkerLostError
from service.evaluation.trials import Trial, TrialReport, unanswered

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
                    yield TrialReport(unanswered(trial.row, died))
            del busy[worker]
        yield None


def _place(trial: Trial) -> _Place:
    return trial.row.source, trial.row.rev
