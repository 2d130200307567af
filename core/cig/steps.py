"""An exploration is a tree of immutable steps."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from core.cig.authors import OFFLINE, PERSON
from core.cig.commands import Accept, Command, Expand, Reasoning, Search
from core.cig.graph import Cig
from core.cig.proposal import Observation, Proposal
from core.cig.ranking import Ranking, rank
from core.cig.spending import Usage
from core.cig.transcript import Exchange, Prompt, usage_of
from core.rdfs.model import Vertex


class Kind(StrEnum):
    SEARCH = "search"
    ITERATION = "iteration"
    PRUNE = "prune"
    RESTORE = "restore"
    NOT_HERE = "not_here"
    CONFIRM = "confirm"
    REWEIGH = "reweigh"
    HINT = "hint"
    RUN = "run"
    GOOD = "good"
    ANSWER = "answer"
    WITHDRAW = "withdraw"
    ADD = "add"
    REWORD = "reword"
    LINK = "link"
    UNLINK = "unlink"
    MAP = "map"
    UNMAP = "unmap"
    MERGE = "merge"
    NEW_SNAPSHOT = "new_snapshot"
    UNDO = "undo"
    DAMAGED = "damaged"  # it stands in for a step that cannot be read


@dataclass(frozen=True)
class Snapshot:
    """One state of a repository, and where it was found."""

    id: str
    source: str
    github: str | None = None  # owner/name/blob/COMMIT/, where it is a checkout
    rev: str | None = None  # the commit, where that was read and not a working tree


@dataclass(frozen=True)
class Draft:
    """A search or an iteration between its parts. It is saved, but it is not yet a step."""

    reasoner: str
    chosen: str | None  # none in a symptom search
    observation: Observation | None = None
    proposal: Proposal | None = None
    exchanges: tuple[Exchange, ...] = ()
    reviewed: bool = False  # its proposal waits for the person
    pending: Prompt | None = None  # waiting for a pasted reply
    seconds: float = 0
    since: int = 0  # steps from this number on were made after it was begun
    acceptance: Accept = field(default_factory=Accept)  # as the person's ticks stand

    @property
    def command(self) -> Reasoning:
        """The one that takes it up again."""
        return Expand(self.chosen, review=self.reviewed) if self.chosen else Search(self.reviewed)


@dataclass(frozen=True)
class Change:
    """What a step does, before it has a place in the tree."""

    kind: Kind
    summary: str
    cig: Cig  # afterwards
    author: str = PERSON
    subject: str | None = None  # the sub-issue that was expanded or edited
    queue: tuple[tuple[str, float], ...] = ()  # the Ψ values that it was chosen from
    observation: Observation | None = None
    added: tuple[str, ...] = ()
    reasoning: str = ""
    exchanges: tuple[Exchange, ...] = ()
    seconds: float = 0
    command: Command | None = None  # format 1 kept none
    is_settled: bool = False  # the reasoner saw that going on would not change the answer

    @property
    def usage(self) -> Usage:
        return usage_of(self.exchanges)


@dataclass(frozen=True)
class Step:
    number: int  # unique in the exploration, and higher than its parent's
    parent: int | None
    snapshot: Snapshot
    iterations: int  # the reasoner's, along this branch
    change: Change
    ranking: Ranking

    @property
    def cig(self) -> Cig:
        return self.change.cig

    @property
    def vertices(self) -> list[Vertex]:
        """All the code that it names."""
        observed = self.change.observation.neighbours if self.change.observation else ()
        return [*self.cig.vertices.values(), *(neighbour.vertex for neighbour in observed)]


def following(parent: Step | None, number: int, snapshot: Snapshot, change: Change) -> Step:
    iterations = (parent.iterations if parent else 0) + (change.kind is Kind.ITERATION)
    above = parent.number if parent else None
    return Step(number, above, snapshot, iterations, change, rank(change.cig))


@dataclass(frozen=True)
class Marker:
    """A step as the timeline lists it."""

    number: int
    parent: int | None
    kind: Kind
    author: str
    summary: str
    subject: str | None
    added: tuple[str, ...]
    note: str
    branch_name: str  # of the branch that starts here, if the person named it


def damaged_marker(number: int, parent: int | None) -> Marker:
    return Marker(number, parent, Kind.DAMAGED, OFFLINE, "is damaged.", None, (), "", "")


def stand_in(marker: Marker, sound: Step | None, snapshot: Snapshot) -> Step:
    """For a step that cannot be read: the state of the last one before it that can."""
    if sound is None:
        summary = "is damaged, and no step before it can be read. Search again to go on."
    else:
        summary = f"is damaged and cannot be read, so this is how step {sound.number} left things."
    change = Change(Kind.DAMAGED, summary, sound.cig if sound else Cig(), OFFLINE)
    step = following(sound, marker.number, sound.snapshot if sound else snapshot, change)
    return replace(step, parent=marker.parent)
