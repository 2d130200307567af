"""The one loop: search for symptoms, then iterate until there is a reason to stop."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Protocol

from core.cig.graph import Cig

DEFAULT_ITERATIONS = 20


class Stop(StrEnum):
    """Why there is no need to go on from a step. The person still may."""

    NO_LEAD = "no_lead"
    SETTLED = "settled"
    QUEUE_EMPTY = "queue_empty"

    @property
    def words(self) -> str:
        """Like a limit's, they follow "The run stopped at"."""
        return {
            Stop.NO_LEAD: "a search that found no good lead",
            Stop.SETTLED: "an answer that further steps would not change",
            Stop.QUEUE_EMPTY: "the end of the queue, with nothing left to expand",
        }[self]

    @property
    def sentence(self) -> str:
        """Of the step alone, whether a run or a single step led there."""
        return {
            Stop.NO_LEAD: "The search found no good lead.",
            Stop.SETTLED: "Further steps would not change the answer.",
            Stop.QUEUE_EMPTY: "The queue is empty.",
        }[self]


class Stepper(Protocol):
    """Takes an exploration one step at a time. It is free to save its steps or not."""

    @property
    def cig(self) -> Cig: ...

    @property
    def has_searched(self) -> bool: ...

    def search(self) -> bool:
        """Phase 1. False if it must wait for the person."""

    def iterate(self) -> bool:
        """Phase 2, on the head of the queue. False if it must wait for the person."""

    def stop(self) -> Stop | None:
        """Why there is no need to go on from the latest step."""

    def limit_reached(self) -> str | None: ...


def run(stepper: Stepper) -> Iterator[str | None]:
    """Yields after each step, with the reason why the loop ends there, if it does.

    It goes on from a step at which it stopped before, unless a limit holds or the queue is empty.
    """
    reason = stepper.limit_reached() if stepper.has_searched else None
    while not reason and (stepper.cig.queue or not stepper.has_searched):
        has_stepped = stepper.iterate() if stepper.has_searched else stepper.search()
        if not has_stepped:
            return
        stop = stepper.stop()
        reason = stop.words if stop else stepper.limit_reached()
        yield reason
