"""The saved explorations, taken together."""

from typing import TYPE_CHECKING

from service.workspace import Workspace

if TYPE_CHECKING:
    from storage.explorations import Overview


def overviews(workspace: Workspace) -> list["Overview"]:
    """The one last worked on comes first."""
    return workspace.explorations.overviews()


def recent_sources(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys(overview.source for overview in overviews(workspace)))


def delete(workspace: Workspace, id_: str) -> None:
    workspace.explorations.delete(id_)
