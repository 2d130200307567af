"""What a run on the edited code showed. It moves no score."""

from dataclasses import dataclass
from enum import StrEnum

from core.evidence.item import EvidenceItem


class Result(StrEnum):
    PASSES = "passes"
    FAILS = "fails"
    NOT_RUN = "not_run"  # such as a test that was skipped, deselected or not collected
    UNDECIDED = "undecided"  # it ends well, but did so before too, or the code was not what changed

    @property
    def mark(self) -> str:
        return {Result.PASSES: "✓", Result.UNDECIDED: "?"}.get(self, "✗")


@dataclass(frozen=True)
class RecheckedCall:
    """A call that had gone wrong, and what the call in its place gives on the edited code."""

    call: int  # in the recording that the questions were about
    text: str  # such as `cents(x=0.29)`
    before: str  # such as "returned 28"
    now: str | None  # none if the new recording has no such call
    is_same: bool = False  # in all the outputs that both recordings kept
    remark: str = ""  # such as the inputs that differ, or why the call is missing

    @property
    def news(self) -> str:
        """What follows `text` in a sentence about it."""
        if self.now is None:
            return f"{self.before}. {self.remark}"
        said = f"still {self.now}." if self.is_same else f"{self.before}. Now it {self.now}."
        return f"{said} {self.remark}".rstrip()


@dataclass(frozen=True)
class Verification(EvidenceItem):
    """A branch keeps the newest."""

    LETTER, STEP_KIND = "V", "verify"

    command: str  # as it was given, with secrets masked. It is only ever shown.
    result: Result
    sentence: str  # such as "test_total passes."
    test: str = ""  # the id of the one that had failed
    edited: tuple[str, ...] = ()  # the files that ran and are not as they were recorded
    calls: tuple[RecheckedCall, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def passes(self) -> bool:
        return self.result is Result.PASSES

    @property
    def title(self) -> str:
        return "the verification"

    @property
    def description(self) -> str:
        return " ".join([f"Verification {self.id}: {self.sentence}", *self.remarks])

    @property
    def summary(self) -> str:
        return f"ran the command again to verify. {self.sentence}"
