"""An experiment as evidence: with these changes undone, the command passes.

That shows what broke the command, which is not always what should be changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from core.evidence.item import EvidenceItem
from core.evidence.report.relevance import Relevance
from core.rdfs.model import Vertex
from core.text import clipped, counted, listed

TESTED_SHARE = 0.9  # of the scores, which goes to the definitions that broke the command
_MOST_NAMED = 5


class Outcome(StrEnum):
    """Of one run of the command."""

    PASSES = "passes"
    FAILS = "fails"
    FAILS_OTHERWISE = "fails_otherwise"
    TIMED_OUT = "timed_out"
    SKIPPED = "skipped"

    @property
    def words(self) -> str:
        return _WORDS.get(self, self.value)


_WORDS = {
    Outcome.FAILS_OTHERWISE: "fails in another way",
    Outcome.TIMED_OUT: "timed out",
    Outcome.SKIPPED: "is skipped or expected to fail",
}


@dataclass(frozen=True)
class Link:
    """One sub-issue of the chain from the changed definitions to the failure."""

    code: tuple[Vertex, ...]
    text: str
    value: str = ""  # that leads on to the next link, or from the last to the failure
    is_observed: bool = False  # the recordings show that it does
    sub_issue: str = ""  # empty until it is in the graph
    was: str | None = None  # that sub-issue's text, if it was there before
    run: str = ""  # the digest of the run that the questions are about
    call: int | None = None  # of that run, which the text tells of


@dataclass(frozen=True)
class Experiment(EvidenceItem):
    LETTER, STEP_KIND = "E", "experiment"
    ID = "E1"  # a branch has one at a time, so a new one replaces the old

    good: str
    commit: str | None  # that broke the command. None for an uncommitted edit, or if not known.
    commit_subject: str
    vertices: tuple[str, ...]  # the definitions that break it. Empty until runs confirm them.
    runs: int
    is_minimal: bool = True  # False if a limit was reached first, so that fewer may do
    remark: str = ""  # such as why there is no result
    is_test: bool = True  # the command runs a test, and not a script
    effects: str = ""  # what the changes did, as a sentence
    chain: tuple[Link, ...] = ()  # the definitions, and then the calls that they led astray

    @property
    def has_result(self) -> bool:
        return bool(self.vertices)

    @property
    def names(self) -> str:
        return names_of(self.vertices)

    @property
    def when(self) -> str:
        """The first sentence of the result, or of why there is none."""
        if self.commit is not None:
            subject = f" (“{clipped(self.commit_subject, 80)}”)" if self.commit_subject else ""
            broke = "Broke" if self.has_result else "May have broken"
            return f"{broke} in {self.commit[:7]}{subject}."
        return "Broke in an uncommitted edit." if self.has_result else "No result."

    @property
    def what(self) -> str:
        """What the runs showed, without the full stop."""
        return (
            f"With {as_before(self.vertices)}, the {'test' if self.is_test else 'command'} passes"
        )

    @property
    def finding(self) -> str:
        """What follows `when`."""
        runs = counted(self.runs, "run")
        if not self.has_result:
            return f"{self.remark} The experiment took {runs}." if self.runs else self.remark
        fewer = "" if self.is_minimal or len(self.vertices) == 1 else "Fewer of them may do."
        return " ".join(
            filter(None, [f"{self.what} (found in {runs}).", fewer, self.effects, self.remark])
        )

    @property
    def result(self) -> str:
        return f"{self.when} {self.finding}".strip()

    @property
    def title(self) -> str:
        return "the experiment"

    @property
    def description(self) -> str:
        return f"Experiment {self.id}: {self.result}"

    @property
    def summary(self) -> str:
        return f"finished the experiment. {self.result}"

    @property
    def gives_lead(self) -> bool:
        return bool(self.chain)

    @property
    def tested(self) -> tuple[Vertex, ...]:
        """Today's code for its definitions. For one that is gone, that is its class or file."""
        return self.chain[0].code if self.chain else ()


def names_of(vertices: Sequence[str]) -> str:
    """Such as "`f` and `g`"."""
    return quoted_list([id_.rpartition("::")[2] for id_ in vertices])


def quoted_list(names: Sequence[str]) -> str:
    quoted = [f"`{it}`" for it in names]
    if len(quoted) > _MOST_NAMED + 1:
        quoted[_MOST_NAMED:] = [f"{len(quoted) - _MOST_NAMED:,} more"]
    return listed(quoted)


def as_before(vertices: Sequence[str]) -> str:
    """Such as "`f` as it was"."""
    return f"{names_of(vertices)} as {'it was' if len(vertices) == 1 else 'they were'}"


def score_by_experiment(relevance: Relevance, experiment: Experiment | None) -> Relevance:
    tested = relevance.rdfs.among(it.id for it in (experiment.tested if experiment else ()))
    if not tested.any():
        return relevance
    scores = (1 - TESTED_SHARE) * relevance.scores + TESTED_SHARE * tested / tested.sum()
    return replace(relevance, scores=scores, matches=relevance.matches | tested)
