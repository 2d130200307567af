"""All the evidence on one branch, and the scores that follow from it.

Each kind has a field of `Evidence`, a place in `items` and `with_items`, and a line in
`apply_evidence`.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from core.diff.model import Changes
from core.evidence.answers import Answer, Suspect, score_by_suspects
from core.evidence.change_impact import Companion
from core.evidence.experiments import Experiment, score_by_experiment
from core.evidence.good_version import GoodVersion, leading_changes, score_by_changes
from core.evidence.hints import Clause, Hint, read_hint, score_by_hints
from core.evidence.item import EvidenceItem, EvidenceStore
from core.evidence.report.relevance import Relevance
from core.evidence.runs import RunEvidence, score_by_runs
from core.evidence.verification import Verification
from core.rdfs.languages import language_of
from core.rdfs.model import FUNCTIONS, Vertex
from core.recording.run import Run

_Item = TypeVar("_Item", bound=EvidenceItem)


@dataclass(frozen=True)
class LoadedEvidence:
    """The documents that the evidence names."""

    failing: tuple[Run, ...] = ()
    passing: tuple[Run, ...] = ()
    changes: Changes | None = None

    def did_not_run(self, vertex: Vertex) -> bool:
        """Whether it is a function that no failing run reached. Without a run, nothing is known."""
        may_have_run = any(_may_have_run(run, vertex) for run in self.failing)
        return bool(self.failing) and vertex.type in FUNCTIONS and not may_have_run


def _may_have_run(run: Run, vertex: Vertex) -> bool:
    """An earlier test of the run counts, since what it left in a cache may be the cause."""
    if vertex.id in run.ran or vertex.id in run.vertices:
        return True
    if run.passed_tests and vertex.path in run.digests:
        lines = run.passed_lines.get(vertex.path)
        if lines is None or any(a <= it <= b for it in lines for a, b in vertex.spans):
            return True
    seen = {language.name for it in run.executed.lines if (language := language_of(it))}
    own = language_of(vertex.path)
    return own is None or own.name not in seen


@dataclass(frozen=True)
class Evidence:
    hints: tuple[Hint, ...] = ()  # oldest first, as are the next two
    runs: tuple[RunEvidence, ...] = ()
    answers: tuple[Answer, ...] = ()
    suspects: tuple[Suspect, ...] = ()  # the likeliest of those that the answers leave
    has_no_suspect: bool = False  # the answers have cleared all the code that ran
    good: GoodVersion | None = None
    companions: tuple[Companion, ...] = ()  # what may have to change with the confirmed code
    experiment: Experiment | None = None
    verification: Verification | None = None
    changed_and_ran: tuple[str, ...] = ()  # the likeliest such code, by the good version and runs

    @property
    def items(self) -> list[EvidenceItem]:
        single = filter(None, [self.good, self.experiment, self.verification])
        return [*self.hints, *self.runs, *single, *self.answers]

    def with_items(self, items: Collection[EvidenceItem]) -> "Evidence":
        def all_of(kind: type[_Item]) -> tuple[_Item, ...]:
            return tuple(it for it in items if isinstance(it, kind))

        return replace(
            self,
            hints=all_of(Hint),
            runs=all_of(RunEvidence),
            good=next(iter(all_of(GoodVersion)), None),
            experiment=next(iter(all_of(Experiment)), None),
            verification=next(iter(all_of(Verification)), None),
            answers=all_of(Answer),
        )

    @property
    def by_id(self) -> dict[str, EvidenceItem]:
        return {it.id: it for it in self.items}

    def with_item(self, item: EvidenceItem) -> "Evidence":
        """Replaces the one that has its id, or else adds it as the newest of its kind."""
        return self.with_items((self.by_id | {item.id: item}).values())

    def without_item(self, id_: str) -> "Evidence":
        return self.with_items([it for it in self.items if it.id != id_])

    def next_id(self, letter: str) -> str:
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

    def only_shows_fault(self, vertex: Vertex) -> bool:
        """Whether it is of a run's own tests or script, and the answers do not lead there."""
        is_own = any(vertex.path in it.reproduction for it in self.runs)
        return is_own and vertex.id not in self.by_suspect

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

    @cached_property
    def leading_changes(self) -> frozenset[str]:
        """Code that both changed and ran leads, until the answers tell more."""
        has_both = self.good and not all(run.is_passing for run in self.runs)
        return frozenset(self.changed_and_ran if has_both and not self.suspects else ())

    def is_at_fault(self, vertex: str) -> bool:
        return vertex in self.by_suspect and self.by_suspect[vertex].is_at_fault

    def load(self, store: EvidenceStore) -> LoadedEvidence:
        return LoadedEvidence(
            tuple(store(it.digest, Run) for it in self.runs if not it.is_passing),
            tuple(store(it.digest, Run) for it in self.runs if it.is_passing),
            store(self.good.digest, Changes) if self.good else None,
        )


def apply_evidence(
    relevance: Relevance, evidence: Evidence, loaded: LoadedEvidence
) -> tuple[Relevance, Evidence]:
    """The report's scores as each kind moves them in turn, and the evidence with its hints read."""
    relevance = score_by_runs(relevance, loaded.failing, loaded.passing)
    relevance = score_by_changes(relevance, loaded.changes)
    evidence = replace(evidence, changed_and_ran=leading_changes(relevance))
    hints = tuple(read_hint(relevance, hint) for hint in evidence.hints)
    relevance = score_by_hints(relevance, hints)
    relevance = score_by_suspects(relevance, evidence.suspects)
    relevance = score_by_experiment(relevance, evidence.experiment)
    return relevance, replace(evidence, hints=hints)
