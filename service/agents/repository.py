"""The one repository that an outside agent may read, as it is at each call."""

from dataclasses import dataclass
from pathlib import Path

from core.errors import UserError
from core.exploration import commands
from core.progress import Progress
from core.text import clipped
from service.agents.news import was_accepted
from service.exploring.explorer import Explorer, resume
from service.exploring.runs import RUN_LIMIT
from service.workspace import Workspace


@dataclass(frozen=True)
class Repository:
    workspace: Workspace
    root: Path  # with its links resolved

    def is_source(self, source: str) -> bool:
        return self.workspace.repositories.folder_of(source) == self.root

    def place_for(self, author: str, id_: str) -> Explorer:
        """The newest step that builds on the last thing that anyone else did.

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
        if not self.is_source(here.snapshot.source):
            raise UserError(
                f"Exploration {here.exploration.id} is of another repository. This server reads "
                f"only {self.root}: open_exploration without an id lists those that are of it."
            )
        return here

    def up_to_date(self, here: Explorer, author: str, progress: Progress) -> Explorer:
        """With the files as they are now, unless the exploration is of a commit."""
        if here.snapshot.rev:
            return here
        return here.apply(
            commands.ChangeSource(here.snapshot.source, author=author), progress=progress
        )

    def run_in(self, file: str, author: str, *, passing: bool) -> commands.AddRun:
        try:
            path = (self.root / file).resolve()
            if not path.is_relative_to(self.root):
                raise UserError(
                    f"{clipped(file, 200)} is outside {self.root}, which is all that this server "
                    "reads. Put the file inside it."
                )
            if not path.is_file():  # a pipe would never end
                raise UserError(f"There is no file {clipped(file, 200)} in {self.root}.")
            with path.open("rb") as stream:
                content = RUN_LIMIT.read(stream, clipped(file, 200))
        except (OSError, ValueError, RuntimeError) as error:
            raise UserError(f"{clipped(file, 200)!r} cannot be read. Check the path.") from error
        return commands.AddRun(path.name, content, passing, author=author)
