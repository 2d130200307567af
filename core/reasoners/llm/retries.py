"""Retries a call to a model, reporting progress while it waits so that it can be cancelled."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from math import ceil
from threading import Thread
from time import monotonic, sleep
from typing import TypeVar

import tenacity

from core.progress import Progress
from core.reasoners.channel import ModelError

MOST_TRIES = 4
RETRY_SECONDS = 60
FIRST_PAUSE = 1.0
_TICK = 0.1

_Result = TypeVar("_Result")


class TransientError(ModelError):
    """A failure that may be gone in a moment, such as a rate limit."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RequestAdaptedError(Exception):
    """The server rejected a request format, so another is tried. This does not count as a retry."""


def with_retries(
    call: Callable[[], _Result], activity: str, progress: Progress, notes: list[str]
) -> _Result:
    """Retries after a TransientError, waiting as long as the server asks or else backing off."""

    def pause_after(state: tenacity.RetryCallState) -> float:
        fault = state.outcome.exception() if state.outcome else None
        asked = fault.retry_after if isinstance(fault, TransientError) else None
        return FIRST_PAUSE * 2.0 ** (state.attempt_number - 1) if asked is None else asked

    def note(state: tenacity.RetryCallState) -> None:
        assert state.outcome is not None
        notes.append(f"Try {state.attempt_number} failed. {state.outcome.exception()}")

    def pause(seconds: float) -> None:
        until = monotonic() + seconds
        while (left := until - monotonic()) > 0:
            progress(f"{'. '.join(notes[-1].split('. ')[:2])}. Again in {ceil(left)} s", None)
            sleep(min(left, _TICK))

    def call_until_accepted() -> _Result:
        while True:
            try:
                return _call_in_thread(call, activity, progress)
            except RequestAdaptedError as adapted:
                notes.extend(adapted.args)

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        stop=tenacity.stop_after_attempt(MOST_TRIES) | tenacity.stop_before_delay(RETRY_SECONDS),
        wait=pause_after,
        before_sleep=note,
        sleep=pause,
        reraise=True,
    )
    result: _Result = retrying(call_until_accepted)
    return result


def _call_in_thread(call: Callable[[], _Result], activity: str, progress: Progress) -> _Result:
    """A request cannot be interrupted, so it runs on a thread that can be abandoned."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    progress(activity, None)
    Thread(target=run, daemon=True).start()
    started = monotonic()
    while wait([future], _TICK).not_done:
        progress(f"{activity} ({monotonic() - started:.0f} s)", None)
    return future.result()
