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
    # Of a call, for what it was given:
    RIGHT = "right"
    WRONG = "wrong"
    UNSURE = "unsure"
    BAD = "bad"  # of one part of an input or an output
    # Of a wrong call:
    CALLEES_RIGHT = "clear"
    INPUTS_GOOD = "good"
    INPUTS_UNSURE = "inputs-unsure"
    GO_ON = "go-on"  # its fault is not the only one
    TRUST = "trust"  # of the code that a call stands for

    @property
    def words(self) -> str:
        return _WORDS.get(self, self.value)

    @property
    def alternatives(self) -> tuple["Judgement", ...]:
        """The answers to the same question, this one among them. The newest replaces the others."""
        return next((it for it in (CALL_VERDICTS, INPUT_VERDICTS) if self in it), (self,))


CALL_VERDICTS = (Judgement.RIGHT, Judgement.WRONG, Judgement.UNSURE)
INPUT_VERDICTS = (Judgement.INPUTS_GOOD, Judgement.INPUTS_UNSURE)
_WORDS = {
    Judgement.UNSURE: "not sure",
    Judgement.CALLEES_RIGHT: "its callees are right",
    Judgement.INPUTS_GOOD: "its inputs were good",
    Judgement.INPUTS_UNSURE: "not sure of its inputs",
    Judgement.GO_ON: "go on",
}


class Extent(StrEnum):
    """How much is trusted."""

    FUNCTION = "function"  # its own code. What it calls stays open.
    FILE = "file"
    PHASE = "phase"  # every call of the function, with all that is beneath it


@dataclass(frozen=True)
class StoredOrigin:
    """Where a bad part came from."""

    call: int | None  # none if the recording does not tell
    sentence: str  # such as "turn set size['w'] to 9, so area returned 27"
    value: str = ""  # for the edge
    is_guess: bool = False
    remark: str = ""  # why it is a guess or unknown
    others: tuple[int, ...] = ()  # further calls that may have made it
    may_be_unseen: bool = False  # it may have come through state that cannot be read
    sub_issue: str | None = None  # that the call became
    was: str | None = None  # that sub-issue's text, if it was there before


@dataclass(frozen=True)
class Answer(EvidenceItem):
    """What the person said of one call, or of a part of its values."""

    LETTER, STEP_KIND = "A", "answer"

    run: str
    call: int
    verdict: Judgement
    text: str  # the call and its outcome, or what is trusted
    sub_issue: str | None = None  # that the call became, if it is wrong or has a bad part
    was: str | None = None  # that sub-issue's text, if it was there before
    effect: str | None = None  # the sub-issue of the nearest such call above it
    is_observed: bool = False  # the recording shows that effect, or else the failure, using it
    path: str = ""  # of the bad part
    is_input: bool = False  # the call was given that part
    origin: StoredOrigin | None = None
    extent: Extent | None = None

    @property
    def words(self) -> str:
        if self.verdict is Judgement.BAD:
            return f"{self.path} is bad"
        return f"trust this {self.extent}" if self.extent else self.verdict.words

    @property
    def is_origin_observed(self) -> bool:
        """A mark on a test's value is joined to the issue, which it need not have reached."""
        is_sure = self.origin is not None and not self.origin.is_guess
        return is_sure and (self.sub_issue is not None or self.is_observed)

    @property
    def title(self) -> str:
        return f"the answer “{self.words}” of {clipped(self.text, 80)}"

    @property
    def description(self) -> str:
        return f"Answer {self.id}, {self.words}: {self.text}"

    @property
    def depends_on(self) -> str:
        return self.run

    def repeats(self, older: "Answer") -> bool:
        return self._question == older._question and self.verdict is older.verdict

    def replaces(self, older: "Answer") -> bool:
        """Whether it answers the same question, or says the opposite of the same call."""
        if self._question == older._question:
            return True
        is_same_call = (self.run, self.call) == (older.run, older.call)
        return is_same_call and (self._denies(older) or older._denies(self))

    @property
    def _question(self) -> tuple[object, ...]:
        return self.run, self.call, self.verdict.alternatives, self.path, self.extent

    def _denies(self, other: "Answer") -> bool:
        denied = INPUT_VERDICTS if self.is_input else (Judgement.RIGHT,)
        return self.verdict is Judgement.BAD and other.verdict in denied


@dataclass(frozen=True)
class Opinion:
    """An outside agent's answer about a call. Unlike the person's, it is not evidence."""

    author: str
    run: str  # by digest
    call: int
    verdict: Judgement
    path: str = ""
    extent: Extent | None = None


@dataclass(frozen=True)
class Suspect:
    vertex: Vertex
    chance: float
    via: str | None = None  # the sub-issue of the wrong call that it ran in
    is_at_fault: bool = False  # a call of it is wrong, with good inputs and right callees


def score_by_suspects(relevance: Relevance, suspects: Sequence[Suspect]) -> Relevance:
    chances = relevance.rdfs.by_position({it.vertex.id: it.chance for it in suspects})
    if not chances.any():
        return relevance
    scores = (1 - SUSPECTS_SHARE) * relevance.scores + SUSPECTS_SHARE * chances / chances.sum()
    return replace(relevance, scores=scores)
