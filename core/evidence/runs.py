"""A recording or a coverage file as evidence. Code that did not run is lowered, never removed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.errors import UserError
from core.evidence.item import EvidenceItem
from core.evidence.passed_tests import PassedTests
from core.evidence.report.graph_features import graph_features_of, max_in_group
from core.evidence.report.relevance import TEST_PENALTY, Relevance
from core.recording.run import Run
from core.text import counted

# These are set rather than fitted, in natural log odds.
RAN = 4.5
# For a line that no passed test ran, over one that countless did. It outweighs most of what the
# words of a failure say. Beside a single passing run, it comes to less than 2.
RARE_LINE = 6.0
RAN_ONLY_WHEN_PASSING = 2.0
RAISED = 1.5  # where the failure was raised; each caller above gets a part of that
DECAY_PER_FRAME = 0.6
# A class, a variable or a file does not run. It gets this part of what its functions do.
CONTAINER_SHARE = 0.7


@dataclass(frozen=True)
class HeldQuestion:
    """The question that was open when a passing run arrived, which somebody may be reading."""

    call: int
    beside: tuple[str, ...]  # the ids of the evidence then. It is held until they change.


@dataclass(frozen=True)
class RunEvidence(EvidenceItem):
    LETTER, STEP_KIND, BRINGS_SYMPTOMS = "R", "run", True

    name: str  # of its file
    digest: str  # of the stored run
    is_passing: bool = False
    functions: int = 0  # how many ran
    has_values: bool = False
    remarks: tuple[str, ...] = ()  # what could not be matched, and the limits that it reached
    passed_tests: int = 0
    held_question: HeldQuestion | None = None
    has_passed: bool = False  # it was given as a failing run, but its command did not fail
    reproduction: tuple[str, ...] = ()  # the paths of its tests and its script

    @property
    def kind(self) -> str:
        return "passing run" if self.is_passing else "run" if self.has_passed else "failing run"

    @property
    def title(self) -> str:
        return f"the run {self.name}"

    @property
    def extent(self) -> str:
        """What ran, such as "12 functions" or "48 tests"."""
        if self.is_passing and self.passed_tests:
            return counted(self.passed_tests, "test")
        return counted(self.functions, "function")

    @property
    def description(self) -> str:
        kind = "Passing run" if self.is_passing else "Run"
        return " ".join([f"{kind} {self.id}: {self.name}, {self.extent}.", *self.remarks])

    @property
    def summary(self) -> str:
        added = f"added the {self.kind} {self.name}, in which {self.extent} ran."
        return " ".join([added, *self.remarks])

    @property
    def gives_lead(self) -> bool:
        return not self.is_passing

    @property
    def documents(self) -> dict[str, type]:
        return {self.digest: Run}

    def check_against(self, other: EvidenceItem) -> None:
        same = (self.digest, self.is_passing)
        if isinstance(other, RunEvidence) and (other.digest, other.is_passing) == same:
            raise UserError(f"{self.name} has been added already, as {other.id}.")


def score_by_runs(
    relevance: Relevance, failing: Sequence[Run], passing: Sequence[Run]
) -> Relevance:
    if not failing and not passing:
        return relevance
    rdfs, structure = relevance.rdfs, graph_features_of(relevance.rdfs)
    counts = Counter(id_ for run in failing for id_ in run.ran)
    ran = rdfs.by_position(counts) / max(len(failing), 1)
    nearby = np.maximum(
        max_in_group(structure.classes, ran), 0.8 * max_in_group(rdfs.vertex_table.files, ran)
    )
    odds = RAN * np.where(structure.is_function, ran, CONTAINER_SHARE * nearby)
    passed = PassedTests(failing, passing)
    # A fault often runs without showing, so passed tests take nothing from what a failure gave.
    rarer = {id_: passed.rarity(rdfs[id_]) - passed.least_rarity for id_ in counts if id_ in rdfs}
    odds += RARE_LINE * ran * rdfs.by_position(rarer)
    only_passing = {id_ for run in passing for id_ in run.ran if id_ not in counts}
    odds -= RAN_ONLY_WHEN_PASSING * rdfs.among(only_passing)
    for run in failing:
        odds += RAISED / len(failing) * rdfs.by_position(raised_through(run))
    files = rdfs.vertex_table.files
    own = [rdfs.positions[it] for run in failing for it in run.reproduction if it in rdfs]
    odds -= TEST_PENALTY * (np.isin(files, files[own]) & structure.is_product)  # as a test has had
    scores = relevance.scores * np.exp(odds - odds.max())
    matches = relevance.matches | ((ran > 0) & ~rdfs.in_tests)
    return replace(relevance, scores=scores / scores.sum(), matches=matches, runs=tuple(failing))


def raised_through(run: Run) -> dict[str, float]:
    """The functions that the failure came up through, with 1 for the one that raised it."""
    ids = (run.product_vertices[run.calls[at].function] for at in reversed(run.failure))
    return {
        id_: DECAY_PER_FRAME**depth for depth, id_ in enumerate(dict.fromkeys(filter(None, ids)))
    }
