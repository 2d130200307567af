"""Answers about recorded calls as evidence, and the suspects that they leave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from core.evidence.item import EvidenceItem
from core.evidence.report.relevance import Relevance
from core.rdfs.model import Vertex
from core.text import clipped

# Once there are answers, this share of the scores goes to the suspects that they leave.
SUSPECTS_SHARE = 0.95


class Judgement(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    UNSURE = "unsure"

    @property
    def words(self) -> str:
        return "not sure" if self is Judgement.UNSURE else self.value


@dataclass(frozen=True)
class Answer(EvidenceItem):
    """The person's verdict on one call."""

    LETTER, STEP_KIND = "A", "answer"

    run: str
    call: int
    verdict: Judgement
    text: str  # the call and its outcome
    sub_issue: str | None = None  # that a wrong call became
    was: str | None = None  # that sub-issue's text, if it was there before
    effect: str | None = None  # the sub-issue of the nearest wrong call above it

    @property
    def title(self) -> str:
        return f"the answer “{self.verdict.words}” of {clipped(self.text, 80)}"

    @property
    def description(self) -> str:
        return f"Answer {self.id}, {self.verdict.words}: {self.text}"

    @property
    def depends_on(self) -> str:
        return self.run


@dataclass(frozen=True)
class Opinion:
    """An outside agent's answer about a call. Unlike the person's, it is not evidence."""

    author: str
    run: str  # by digest
    call: int
    verdict: Judgement


@dataclass(frozen=True)
class Suspect:
    vertex: Vertex
    chance: float
    via: str | None = None  # the sub-issue of the wrong call that it ran in
    is_at_fault: bool = False  # a call of it is wrong, though all that it called was right


def score_by_suspects(relevance: Relevance, suspects: Sequence[Suspect]) -> Relevance:
    chances = relevance.rdfs.by_position({it.vertex.id: it.chance for it in suspects})
    if not chances.any():
        return relevance
    scores = (1 - SUSPECTS_SHARE) * relevance.scores + SUSPECTS_SHARE * chances / chances.sum()
    return replace(relevance, scores=scores)
