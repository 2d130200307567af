"""The repositories that a classroom's host offers. Its visitors can open no others."""

from pathlib import Path

from core.errors import UserError
from core.exploration.steps import Snapshot
from core.progress import Progress, silent
from core.rdfs.graph import Rdfs
from service.repositories.demos import demos
from service.repositories.snapshots import Repositories, SnapshotGoneError


class OfferedRepositories(Repositories):
    """Only the demos and the host's list, each indexed once, as it was when the server started."""

    allows_history = False

    def __init__(self, home: Path, listed: tuple[str, ...], progress: Progress) -> None:
        super().__init__(home)
        sources = (*listed, *(demo.source for demo in demos() if demo.is_bundled))
        snapshots = [self._index(source, progress, None)[0] for source in sources]
        self.offered = {snapshot.source: snapshot for snapshot in snapshots}
        # The index cache also holds whatever else the host has opened, which must stay private.
        self._allowed_snapshots = {snapshot.id for snapshot in snapshots}

    def indexed(self, snapshot: str) -> Rdfs | None:
        return super().indexed(snapshot) if snapshot in self._allowed_snapshots else None

    def open(
        self, typed: str, progress: Progress = silent, rev: str | None = None
    ) -> tuple[Snapshot, Rdfs]:
        snapshot = self.offered.get(typed)
        if snapshot is None or (rev and rev != snapshot.rev):
            raise UserError("The host does not offer that repository. Choose one from the list.")
        return snapshot, self.reopen(snapshot, progress)

    def reopen(self, snapshot: Snapshot, progress: Progress = silent) -> Rdfs:
        if snapshot.source not in self.offered:
            raise SnapshotGoneError("The host no longer offers this repository.")
        # The step may have been made before the server's last start, on an older snapshot.
        self._allowed_snapshots.add(snapshot.id)
        return super().reopen(snapshot, progress)
