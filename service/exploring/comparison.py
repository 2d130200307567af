"""The ends of all branches, any two of which can be compared."""

from dataclasses import dataclass

from core.cig.branches import branches
from service.workspace import Workspace


@dataclass(frozen=True)
class Tip:
    exploration: str
    step: int
    name: str

    @property
    def key(self) -> str:
        return f"{self.exploration}-{self.step}"


def tips(workspace: Workspace) -> list[Tip]:
    store = workspace.explorations
    return [
        Tip(
            it.id,
            branch.tip.number,
            f"{branch.name}, step {branch.tip.number} · {it.title} · {it.id}",
        )
        for it in (overview.exploration for overview in store.overviews())
        for branch in branches(store.markers(it.id))
    ]
