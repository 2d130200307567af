"""The saved explorations, taken together."""

from typing import TYPE_CHECKING

from service.repositories.demos import Demo
from service.workspace import Workspace

if TYPE_CHECKING:
    from storage.explorations import Overview


def overviews(workspace: Workspace) -> list["Overview"]:
    """The one last worked on comes first."""
    return workspace.explorations.overviews()


def recent_sources(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys(overview.source for overview in overviews(workspace)))


def matching(found: list["Overview"], query: str) -> list["Overview"]:
    """Each word may be in the name, the issue, the source or the code that was found."""

    def text(overview: "Overview") -> str:
        it, levels = overview.exploration, overview.ranking.levels.values()
        code = (at.id for level in levels for n, at in enumerate(level) if at.in_answer or n < 3)
        return " ".join([it.id, it.title, it.issue, it.snapshot.source, *code]).casefold()

    words = query.casefold().split()
    return [it for it in found if not words or all(map(text(it).__contains__, words))]


def replay_of(workspace: Workspace, demo: Demo) -> str:
    """The id of a demo's recorded exploration. A copy that nobody has added to is used again."""
    from service.exploring.explorer import new_id  # late, as `list` needs neither
    from service.exports.archive import read_archive

    archive = read_archive(demo.recording.read_bytes(), demo.recording.name)
    for it in overviews(workspace):
        is_copy = it.exploration.created_at == archive.exploration.created_at
        if is_copy and it.source == demo.source and it.last_step == len(archive.steps) - 1:
            return it.exploration.id
    workspace.explorations.restore(id_ := new_id(), archive)
    return id_


def delete(workspace: Workspace, id_: str) -> None:
    workspace.explorations.delete(id_)
