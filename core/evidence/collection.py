"""What a person adds to the report. It belongs to a branch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Protocol, TypeVar

from core.diff.model import Changes
from core.evidence.change_impact import Companion
from core.evidence.good_version import with_changes
from core.evidence.hints import Clause, Hint, read_hint, with_hints
from core.evidence.report.relevance import Relevance
from core.evidence.runs import with_runs
from core.rdfs.model import Vertex
from core.recording.run import Run

# Once there are answers, this share of the scores goes to the suspects that they leave.
SUSPECTS_SHARE = 0.95

_Document = TypeVar("_Document", Run, Changes)


class EvidenceStore(Protocol):
    """Opens what is too large to be stored with every step."""

    def __call__(self, digest: str, kind: type[_Document]) -> _Document: ...


@dataclass(frozen=True)
class LoadedEvidence:
    failing: tuple[Run, ...] = ()
    passing: tuple[Run, ...] = ()
    changes: Changes | None = None


@dataclass(frozen=True)
class RunEvidence:
    id: str
    name: str  # of its file
    digest: str  # of the run as it is kept
    is_passing: bool = False
    functions: int = 0  # how many ran
    has_values: bool = False
    remarks: tuple[str, ...] = ()  # what could not be matched, and the limits that it reached
    added: tuple[str, ...] = ()  # the sub-issues that were made for it


@dataclass(frozen=True)
class GoodVersion:
    name: str  # as the person gave it
    digest: str  # of the changes since
    functions: int = 0  # how many have changed
    added: tuple[str, ...] = ()
    id: str = "G1"  # a branch has one at a time


class Judgement(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    UNSURE = "unsure"

    @property
    def words(self) -> str:
        return "not sure" if self is Judgement.UNSURE else self.value


@dataclass(frozen=True)
class Answer:
    """The person's verdict on one call."""

    id: str
    run: str
    call: int
    verdict: Judgement
    text: str  # the call and its outcome
    sub_issue: str | None = None  # that a wrong call became
    was: str | None = None  # that sub-issue's text, if it was there before
    effect: str | None = None  # the sub-issue of the nearest wrong call above it


@dataclass(frozen=True)
class Suspect:
    vertex: Vertex
    chance: float
    via: str | None = None  # the sub-issue of the wrong call that it ran in
    is_at_fault: bool = False  # a call of it is wrong, though all that it called was right


EvidenceItem = Hint | RunEvidence | GoodVersion | Answer


@dataclass(frozen=True)
class Evidence:
    hints: tuple[Hint, ...] = ()  # oldest first, as are the next two
    runs: tuple[RunEvidence, ...] = ()
    answers: tuple[Answer, ...] = ()
    suspects: tuple[Suspect, ...] = ()  # the likeliest of those that the answers leave
    good: GoodVersion | None = None
    companions: tuple[Companion, ...] = ()  # what may have to change with the confirmed code

    @property
    def by_id(self) -> dict[str, EvidenceItem]:
        given: list[EvidenceItem | None] = [*self.hints, *self.runs, self.good, *self.answers]
        return {it.id: it for it in given if it}

    def next_id(self, letter: str) -> str:
        """H for a hint, R for a run and A for an answer."""
        numbers = (int(id_[1:]) for id_ in self.by_id if id_.startswith(letter))
        return f"{letter}{max(numbers, default=0) + 1}"

    def clause_on(self, vertex: Vertex) -> Clause | None:
        """What the hints say of it: the newest that names it, in its most particular clause."""
        for hint in reversed(self.hints):
            closest = max(hint.clauses[::-1], key=lambda it: it.closeness(vertex), default=None)
            if closest and closest.closeness(vertex):
                return closest
        return None

    def points_at(self, vertex: Vertex) -> bool:
        clause = self.clause_on(vertex)
        return bool(clause and not clause.is_against and vertex.id in clause.best)

    def speaks_against(self, vertex: Vertex) -> bool:
        clause = self.clause_on(vertex)
        return bool(clause and clause.is_against)

    @property
    def favoured_words(self) -> tuple[str, ...]:
        return tuple(it.text for hint in self.hints for it in hint.clauses if not it.is_against)

    @property
    def asked_run(self) -> RunEvidence | None:
        """The questions are about the newest failing run that has values."""
        return next((run for run in reversed(self.runs) if run.has_values), None)

    @cached_property
    def by_suspect(self) -> dict[str, Suspect]:
        return {suspect.vertex.id: suspect for suspect in self.suspects}

    def is_at_fault(self, vertex: str) -> bool:
        return vertex in self.by_suspect and self.by_suspect[vertex].is_at_fault

    def opened(self, kept: EvidenceStore) -> LoadedEvidence:
        return LoadedEvidence(
            tuple(kept(it.digest, Run) for it in self.runs if not it.is_passing),
            tuple(kept(it.digest, Run) for it in self.runs if it.is_passing),
            kept(self.good.digest, Changes) if self.good else None,
        )


def weighed(
    found: Relevance, evidence: Evidence, opened: LoadedEvidence
) -> tuple[Relevance, Evidence]:
    """The scores with the evidence, and the evidence with every hint read."""
    found = with_changes(with_runs(found, opened.failing, opened.passing), opened.changes)
    hints = tuple(read_hint(found, hint) for hint in evidence.hints)
    found = _with_suspects(with_hints(found, hints), evidence.suspects)
    return found, replace(evidence, hints=hints)


def _with_suspects(found: Relevance, suspects: Sequence[Suspect]) -> Relevance:
    chances = found.rdfs.by_position({it.vertex.id: it.chance for it in suspects})
    if not chances.any():
        return found
    scores = (1 - SUSPECTS_SHARE) * found.scores + SUSPECTS_SHARE * chances / chances.sum()
    return replace(found, scores=scores)
