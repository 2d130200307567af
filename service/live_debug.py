"""What a living `debug` offers to its own page: to run its own command again.

Only `debug` registers one, in its own process. A page says what it wants to know, and never what
is to be run. It must have the key from the link that `debug` printed, which is stored nowhere.
"""

import logging
import secrets
from collections.abc import Callable
from functools import partial
from threading import Event, Lock, Thread
from typing import Protocol

from core.debugging.answers import checked_call, require_session
from core.debugging.session import DebugSession
from core.errors import UserError
from core.recording.call_text import call_name
from core.recording.local_variables import LocalVariables
from core.text import clipped
from service.disk_errors import explain_disk_errors
from service.exploring.explorer import Explorer

KEY_PARAMETER = "debug"

_offers: dict[str, "LiveDebug"] = {}  # by the exploration's id


class Reruns(Protocol):
    """Each runs the command once, unless `stop` is set."""

    def keep_more(self, here: Explorer, function: str, stop: Event) -> Explorer: ...

    def read_locals(self, here: Explorer, call: int, stop: Event) -> LocalVariables: ...

    def verify(self, here: Explorer, stop: Event) -> Explorer: ...


class LiveDebug:
    def __init__(
        self, explorer: Explorer, reruns: Reruns, command: str, *, is_test_runner: bool
    ) -> None:
        self.reruns = reruns
        self.command = command  # to show, with secrets masked
        self.is_test_runner = is_test_runner
        self.activity = ""  # what `debug` is doing of its own accord
        self.task = ""  # what it is doing for the page
        self.error = ""  # of the last task
        self.tasks_done = 0
        self.locals: dict[tuple[str, int], LocalVariables] = {}  # by the run's digest and the call
        self.stop = Event()  # of the task
        self._exploration, self._run = explorer.exploration.id, _asked_run(explorer)
        self._key = secrets.token_urlsafe(16)
        self._lock = Lock()

    @property
    def query(self) -> str:
        return f"{KEY_PARAMETER}={self._key}"

    @property
    def what_runs(self) -> str:
        return "the test" if self.is_test_runner else self.command

    def register(self) -> None:
        _offers[self._exploration] = self

    def has_key(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(), self._key.encode())

    def can_record_again(self, here: Explorer) -> bool:
        """Not if the questions are about a recording that came from elsewhere."""
        return self._run is not None and _asked_run(here) == self._run

    def check_function(self, here: Explorer, function: str) -> None:
        if all(it.name != function for it in self._own_session(here).tree.run.functions):
            raise UserError(f"The recording has no function {clipped(function, 100)}.")

    def check_call(self, here: Explorer, call: int) -> None:
        checked_call(self._own_session(here), call)

    def ask_for_more(self, here: Explorer, function: str) -> None:
        self.check_function(here, function)
        work = partial(self.reruns.keep_more, here, function)
        self._start(here, f"Recording more of {function}", work)

    def ask_for_locals(self, here: Explorer, call: int) -> None:
        self.check_call(here, call)
        session = self._own_session(here)

        def work(stop: Event) -> None:
            self.locals[session.given.digest, call] = self.reruns.read_locals(here, call, stop)

        name = call_name(session.tree.run, call)
        self._start(here, f"Reading the local variables of {name}", work)

    def ask_to_verify(self, here: Explorer) -> None:
        self._start(here, "Verifying", partial(self.reruns.verify, here))

    def _own_session(self, here: Explorer) -> DebugSession:
        if not self.can_record_again(here):
            raise UserError("The questions are about a recording that `debug` did not make.")
        return require_session(here.cig, here.load)

    def _start(self, here: Explorer, task: str, work: Callable[[Event], object]) -> None:
        with self._lock:
            if self.task == task:  # a second click
                return
            if self.task:
                raise UserError("The command is running already. Ask again when it has ended.")
            self.task, self.error, self.stop = task, "", Event()
        Thread(target=self._do, args=(here, work), daemon=True).start()

    def _do(self, here: Explorer, work: Callable[[Event], object]) -> None:
        try:
            with explain_disk_errors(here.workspace.home):
                work(self.stop)
        except UserError as error:
            self.error = "" if self.stop.is_set() else str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("Running the command again failed")
            self.error = f"Something went wrong ({error!r}). The terminal has more."
        finally:
            with self._lock:
                self.tasks_done += 1
                self.task = ""


def offered_to(explorer: Explorer, key: str) -> LiveDebug | None:
    """An import gets a new id, so only the exploration that `debug` made has an offer."""
    live = None if explorer.workspace.visitor else _offers.get(explorer.exploration.id)
    return live if live and live.has_key(key) else None


def _asked_run(explorer: Explorer) -> tuple[str, str] | None:
    """A recording that keeps more has the id and the name of the one that it replaces."""
    run = explorer.cig.evidence.asked_run
    return (run.id, run.name) if run else None
