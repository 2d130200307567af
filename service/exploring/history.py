"""Lists, searches and deletes the saved explorations."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from service.workspace import Workspace

if TYPE_CHECKING:
    from storage.overviews import Overview

ON_A_PAGE = 20


@dataclass(frozen=True)
class Page:
    overviews: list["Overview"]
    damaged: set[str]  # their ids
    number: int  # from 1
    pages: int
    found: int  # on all pages


def overviews(workspace: Workspace, most: int | None = None) -> list["Overview"]:
    """The one last worked on comes first."""
    return workspace.explorations.overviews(most)


def count(workspace: Workspace) -> int:
    return workspace.explorations.count()


def damaged_ids(workspace: Workspace, found: list["Overview"]) -> set[str]:
    """Their ids."""
    return workspace.explorations.damaged(it.exploration.id for it in found)


def recent_sources(workspace: Workspace) -> list[str]:
    return workspace.explorations.sources()


def page(workspace: Workspace, query: str, number: int) -> Page:
    """That page of those that match, or the last one."""
    matches = matching(overviews(workspace), query) if query.strip() else None
    found = count(workspace) if matches is None else len(matches)
    pages = max(1, -(-found // ON_A_PAGE))
    skip = ((number := min(number, pages)) - 1) * ON_A_PAGE
    if matches is None:
        shown = workspace.explorations.overviews(ON_A_PAGE, skip)
    else:
        shown = matches[skip : skip + ON_A_PAGE]
    return Page(shown, damaged_ids(workspace, shown), number, pages, found)


def matching(found: list["Overview"], query: str) -> list["Overview"]:
    """Each word may be in the name, the issue, the source or the code that was found."""
    words = query.casefold().split()

    def matches(overview: "Overview") -> bool:
        it = overview.exploration
        said = " ".join([it.id, it.title, it.issue, it.snapshot.source]).casefold()
        if not (missing := [word for word in words if word not in said]):
            return True
        levels = overview.ranking.levels.values()
        code = (at.id for level in levels for n, at in enumerate(level) if at.in_answer or n < 3)
        return all(map(" ".join(code).casefold().__contains__, missing))

    return list(filter(matches, found))


def delete(workspace: Workspace, id_: str) -> None:
    workspace.explorations.delete(id_)
