"""The ends of all branches, any two of which can be compared."""

from dataclasses import dataclass

from core.cig.authors import PERSON
from core.cig.branches import branches
from core.cig.steps import Marker
from service.exploring.explorer import Explorer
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


@dataclass(frozen=True)
class Deed:
    """A step that the person made, or wrote a note on."""

    marker: Marker
    is_shared: bool  # the other side has it too


def parting(one: Explorer, other: Explorer) -> Marker | None:
    """The last step that two branches of one exploration share."""
    if one.exploration.id != other.exploration.id:
        return None
    shared = [ours for ours, theirs in zip(one.line, other.line, strict=False) if ours == theirs]
    return shared[-1] if shared else None


def deeds(own: Explorer, other: Explorer) -> list[Deed]:
    """Those that only this side has come first."""
    theirs = {(marker.summary, marker.note) for marker in other.line}
    made = (marker for marker in own.line if marker.author == PERSON or marker.note)
    found = [Deed(marker, (marker.summary, marker.note) in theirs) for marker in made]
    return sorted(found, key=lambda deed: deed.is_shared)
