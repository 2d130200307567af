"""Lock files that tell other processes when a reasoner is at work, or the app is being served."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from time import time

# An unlocked file that is younger may be just about to be locked.
STALE_SECONDS = 60
RENEWAL_SECONDS = 1
_APP = "app-"


class Activity:
    """Each piece of work locks a file of its own. The system releases it if the process dies."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "running"

    @contextmanager
    def running(self, exploration: str) -> Iterator[None]:
        from filelock import FileLock  # late, as most commands run nothing

        self._folder.mkdir(parents=True, exist_ok=True)
        file = self._folder / f"{exploration}.{secrets.token_hex(4)}"
        try:
            with FileLock(file, thread_local=False):
                yield
        finally:
            with suppress(OSError):
                file.unlink()

    @contextmanager
    def serving(self, port: int) -> Iterator[None]:
        """The lock is taken again in a data folder that has replaced the first."""
        name, ended, held = f"{_APP}{port}", Event(), ExitStack()

        def renew() -> None:
            while not ended.wait(RENEWAL_SECONDS):
                with suppress(OSError):
                    # A folder that was deleted stays so, as a copy may be on its way there.
                    if self._folder.parent.exists() and not self.is_running(name):
                        held.close()
                        held.enter_context(self.running(name))

        with held:
            held.enter_context(self.running(name))
            (renewing := Thread(target=renew, daemon=True)).start()
            try:
                yield
            finally:
                ended.set()
                renewing.join()

    def port_served(self) -> int | None:
        """The lowest port at which the app shows this data folder."""
        names = {file.stem for file in self._folder.glob(f"{_APP}*")}
        ports = (name.removeprefix(_APP) for name in names if self.is_running(name))
        return min((int(port) for port in ports if port.isdecimal()), default=None)

    def is_running(self, exploration: str) -> bool:
        from filelock import FileLock, Timeout

        for file in self._folder.glob(f"{exploration}.*"):
            try:
                is_stale = time() - file.stat().st_mtime > STALE_SECONDS
                with FileLock(file, timeout=0):
                    pass
                if is_stale:
                    file.unlink()
            except Timeout:
                return True
            except OSError:  # it has just ended, or the folder is read-only
                continue
        return False
