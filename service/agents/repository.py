"""What an outside agent may read: one repository, in any of its git worktrees."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import UserError
from core.exploration import commands
from core.exploration.steps import Snapshot
from core.sources.revisions import commit_of
from core.sources.worktrees import are_of_one_repository, in_each_worktree
from core.text import clipped
from service.agents.news import was_accepted
from service.exploring.explorer import Explorer, resume
from service.exploring.runs import RUN_LIMIT
from service.workspace import Workspace

_PATH_ERRORS = (OSError, ValueError, RuntimeError)


@dataclass(frozen=True)
class Repository:
    workspace: Workspace
    root: Path  # with its links resolved

    def folders(self) -> set[Path]:
        """The root, and the same folder in each other worktree. They come and go at any time."""
        return {self.root, *filter(self._is_ours, in_each_worktree(self.root).values())}

    def folder_of(self, source: str) -> Path:
        return self.workspace.repositories.folder_of(source)

    def folder_at(self, typed: str) -> Path:
        """The folder to read for an agent that works at that path."""
        try:
            path = (self.root / Path(typed).expanduser()).resolve()
            folder = self._folder_holding(path) if path.is_dir() else None
        except _PATH_ERRORS:
            folder = None
        if folder is None:
            raise UserError(
                f"{clipped(typed, 200)!r} is no folder of {self.root} or of its git worktrees, "
                "which are all that this server reads. Leave out folder to read that one. For "
                "another project, the person must register a server with its folder."
            )
        return folder

    def folder_of_runs(self, files: Sequence[str]) -> Path:
        """An agent that names no folder works where its runs lie."""
        found = (self._folder_holding(_resolved(self.root, file)) for file in files)
        return next(filter(None, found), self.root)

    def resume_for(self, author: str, id_: str) -> Explorer:
        """Opens the newest step that descends from the last step that anyone else made.

        The newest of all may be the agent's own, made just as the person was editing the one
        before. Going on from there would leave that edit behind.
        """
        here = resume(self.workspace, id_)
        markers = here.markers
        last = max((it.number for it in markers if it.author != author), default=None)
        if last is not None:
            built_on = {last}
            for marker in markers[last + 1 :]:
                if marker.parent in built_on:
                    built_on.add(marker.number)
                elif was_accepted(here, marker):
                    built_on = {marker.number}
            here = here.at(max(built_on))
        if not self._is_source_of(here.snapshot):
            raise UserError(
                f"Exploration {here.exploration.id} is of another repository. This server reads "
                f"only {self.root} and its git worktrees: open_exploration without an id lists "
                "those that are of it."
            )
        return here

    def run_in(self, folder: Path, file: str, author: str, *, passing: bool) -> commands.AddRun:
        path, name = _resolved(folder, file), clipped(file, 200)
        # A worktree may lie inside another, and a run is of the code in its own.
        if (holder := self._folder_holding(path)) and holder != folder:
            raise UserError(
                f"{name} is in the worktree {holder}, but the code is read in {folder}. If you "
                "work in that worktree, give it as folder."
            )
        if not path.is_relative_to(folder):
            raise UserError(
                f"{name} is outside {folder}, which is all that this exploration reads. "
                "Put the file inside it."
            )
        try:
            if not path.is_file():  # reading a pipe might never end
                raise UserError(
                    f"There is no file {name} in {folder}. If you work in another git worktree, "
                    "give that as folder."
                )
            with path.open("rb") as stream:
                content = RUN_LIMIT.read(stream, name)
        except _PATH_ERRORS as error:
            raise _unreadable(file) from error
        return commands.AddRun(path.name, content, passing, author=author)

    def _folder_holding(self, path: Path) -> Path | None:
        """That of the innermost worktree around the path."""
        folders = {self.root: self.root} | in_each_worktree(self.root)
        top = next((it for it in (path, *path.parents) if it in folders), None)
        return folders[top] if top and self._is_ours(folders[top]) else None

    def _is_ours(self, folder: Path) -> bool:
        """Where git lists a worktree, there may by now be a link or another repository."""
        return folder == self.root or (
            folder.resolve() == folder and are_of_one_repository(self.root, folder)
        )

    def _is_source_of(self, snapshot: Snapshot) -> bool:
        folder = self.folder_of(snapshot.source)
        if folder == self.root:
            return True
        if folder.exists():
            return folder in self.folders()
        # Git forgets a worktree that was removed, but the repository still has its commit.
        return bool(snapshot.head and commit_of(self.root, snapshot.head))


def _resolved(folder: Path, file: str) -> Path:
    try:
        return (folder / file).resolve()
    except _PATH_ERRORS as error:
        raise _unreadable(file) from error


def _unreadable(file: str) -> UserError:
    return UserError(f"{clipped(file, 200)!r} cannot be read. Check the path.")
