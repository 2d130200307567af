"""An exploration is a tree of immutable steps."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from textwrap import dedent

from core.cig.authors import OFFLINE, PERSON
from core.cig.basis import without_lapsed_citations
from core.cig.graph import Cig
from core.cig.iteration import Observation, Proposal
from core.cig.loop import Stop
from core.cig.ranking import Ranking, rank
from core.evidence.report.parser import title_of
from core.exploration.commands import Accept, Command, Expand, ReasonerCommand, Search
from core.rdfs.model import Vertex
from core.reasoners.spending import Usage
from core.reasoners.transcript import Exchange, Prompt, usage_of
from core.text import clipped

LONGEST_TITLE = 200


class StepKind(StrEnum):
    MATCHES = "matches"  # the code that matches the report, before an agent has proposed any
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
    NEIGHBOURS = "neighbours"  # a passing run that `debug` added by itself
    BASELINE = "baseline"  # a good version that it did
    TRIAL = "trial"  # one run of an experiment
    EXPERIMENT = "experiment"
    RERUN = "rerun"
    VERIFY = "verify"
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

    @property
    def changes_evidence(self) -> bool:
        given = (self.HINT, self.RUN, self.GOOD, self.RERUN, self.VERIFY, self.ANSWER)
        return self.is_background or self in (*given, self.WITHDRAW, self.UNDO)

    @property
    def is_background(self) -> bool:
        """Whether `debug` adds it by itself, perhaps while the person is answering."""
        return self in (self.NEIGHBOURS, self.BASELINE, self.TRIAL, self.EXPERIMENT)

    @property
    def in_background(self) -> "StepKind":
        """The kind that such a step has when `debug` adds it."""
        kinds = {StepKind.RUN: StepKind.NEIGHBOURS, StepKind.GOOD: StepKind.BASELINE}
        return kinds.get(self, self)


@dataclass(frozen=True)
class Snapshot:
    """One state of a repository, and where it was found."""

    id: str
    source: str
    github: str | None = None  # owner/name/blob/COMMIT/, where it is a checkout
    rev: str | None = None  # the commit, where that was read and not a working tree
    head: str | None = None  # a working tree's HEAD when it was read. Format 2 did not keep it.

    @property
    def commit(self) -> str | None:
        return self.rev or self.head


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
    def command(self) -> ReasonerCommand:
        """The command that resumes it."""
        return Expand(self.chosen, review=self.reviewed) if self.chosen else Search(self.reviewed)


@dataclass(frozen=True)
class Change:
    """What a step does. It becomes a `Step` when it is saved in the tree."""

    kind: StepKind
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


def next_step(parent: Step | None, number: int, snapshot: Snapshot, change: Change) -> Step:
    iterations = (parent.iterations if parent else 0) + (change.kind is StepKind.ITERATION)
    above = parent.number if parent else None
    change = replace(change, cig=without_lapsed_citations(change.cig))
    return Step(number, above, snapshot, iterations, change, rank(change.cig))


def stop_at(step: Step) -> Stop | None:
    if step.change.kind is StepKind.SEARCH and step.cig.has_no_lead:
        return Stop.NO_LEAD
    if step.change.is_settled:
        return Stop.SETTLED
    return Stop.QUEUE_EMPTY if step.cig.sub_issues and not step.cig.queue else None


@dataclass(frozen=True)
class Marker:
    """A step as the timeline lists it."""

    number: int
    parent: int | None
    kind: StepKind
    author: str
    summary: str
    subject: str | None
    added: tuple[str, ...]
    note: str
    branch_name: str  # of the branch that starts here, if the person named it

    @property
    def action(self) -> str:
        """The first sentence of its summary, without the full stop."""
        if self.kind is StepKind.HINT:  # whose own words may have several
            return self.summary.partition(" Read as ")[0].removesuffix(".")
        return self.summary.partition(". ")[0].removesuffix(".")


def damaged_marker(number: int, parent: int | None) -> Marker:
    return Marker(number, parent, StepKind.DAMAGED, OFFLINE, "is damaged.", None, (), "", "")


def damaged_step(marker: Marker, sound: Step | None, snapshot: Snapshot) -> Step:
    """For a step that cannot be read: the state of the last one before it that can."""
    if sound is None:
        summary = "is damaged, and no step before it can be read. Search again to go on."
    else:
        summary = f"is damaged and cannot be read, so this is how step {sound.number} left things."
    change = Change(StepKind.DAMAGED, summary, sound.cig if sound else Cig(), OFFLINE)
    step = next_step(sound, marker.number, sound.snapshot if sound else snapshot, change)
    return replace(step, parent=marker.parent)


@dataclass(frozen=True)
class Exploration:
    id: str
    title: str
    issue: str
    snapshot: Snapshot  # the one that it started on
    created_at: datetime
    # The real fix, if the person attached it, and what it changes by level. No reasoner gets these.
    patch: str = ""
    true_locations: dict[str, tuple[str, ...]] = field(default_factory=dict)
    review: bool = False  # proposals wait for the person


def title_for(issue: str) -> str:
    """A report that opens with a Python traceback goes by its error."""
    title = title_of(re.sub(r"\A\s*(```|~~~)\w*\n", "", issue))
    if title.startswith("Traceback (most recent call last)"):
        errors = re.findall(
            r"^Traceback .*\n(?:[ \t].*\n|\n)+([A-Za-z_].*)", dedent(issue), re.MULTILINE
        )
        title = errors[-1] if errors else title
    return clipped(title, LONGEST_TITLE)
