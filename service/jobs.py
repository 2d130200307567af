"""Work that runs in the background, so that a click or a reload does not throw it away."""

import logging
from collections.abc import Callable
from pathlib import Path
from threading import Event, Lock, Thread

from core.errors import UserError
from core.exploration.commands import Command
from core.exploration.steps import Snapshot
from service.disk_errors import explain_disk_errors
from service.exploring.explorer import Explorer

MAX_FINISHED_JOBS = 200


class _StoppedError(Exception):
    pass


class Job:
    """The progress of some background work. The work itself saves its results."""

    def __init__(
        self, form_values: dict[str, str], origin: Explorer | None, command: Command | None
    ) -> None:
        self.origin = origin  # the step that the work started from
        self.command = command  # None for a press of Run, which makes many steps
        self.form_values = form_values  # shown again if the work fails
        self.activity = "Starting"
        self.fraction: float | None = None
        self.latest: Explorer | None = None  # the newest step that the work has reached
        self.snapshot: Snapshot | None = None  # set by a job that only opens a repository
        self.error: UserError | None = None
        self.limit: str | None = None  # the limit at which Run stopped
        self.stopping = Event()
        self.finished = Event()

    def progress(self, activity: str, fraction: float | None) -> None:
        if self.stopping.is_set():
            raise _StoppedError
        self.activity, self.fraction = activity, fraction


class Jobs:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._jobs: dict[str, Job] = {}
        self._lock = Lock()

    def get(self, token: str) -> Job | None:
        return self._jobs.get(token)

    def running_token(self, exploration: str) -> str | None:
        """The token of a job that is running on the exploration, whichever tab started it."""
        for token, job in list(self._jobs.items()):
            explorer = job.origin or job.latest
            if explorer and explorer.exploration.id == exploration and not job.finished.is_set():
                return token
        return None

    def submit(
        self,
        token: str,
        work: Callable[[Job], None],
        form_values: dict[str, str] | None = None,
        origin: Explorer | None = None,
        command: Command | None = None,
    ) -> Job:
        """Starts the work, unless this token has started it already."""
        with self._lock:
            if token not in self._jobs:
                finished = [key for key, job in self._jobs.items() if job.finished.is_set()]
                for key in finished[:-MAX_FINISHED_JOBS]:
                    del self._jobs[key]
                job = self._jobs[token] = Job(form_values or {}, origin, command)
                # A daemon, so that Ctrl+C does not wait: unfinished work is only ever a draft.
                Thread(target=self._run, args=(job, work), daemon=True).start()
            return self._jobs[token]

    def _run(self, job: Job, work: Callable[[Job], None]) -> None:
        try:
            with explain_disk_errors(self._home):
                work(job)
        except _StoppedError:
            pass
        except UserError as error:
            job.error = error
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            job.error = UserError(f"Something went wrong ({error!r}). The server's log has more.")
        finally:
            job.finished.set()
