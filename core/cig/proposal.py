"""What a reasoner is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Protocol

from core.cig.graph import CausalEdge, Cig, Lead, Role, SubIssue
from core.cig.neighbourhood import Neighbour
from core.evidence.report.relevance import Relevance
from core.rdfs.graph import Rdfs
from core.reasoners.transcript import Transcript

RETRIEVED = 100


@dataclass(frozen=True)
class Case:
    """All that is known before a search or an iteration."""

    issue: str
    relevance: Relevance
    cig: Cig
    transcript: Transcript = field(default_factory=Transcript)

    @property
    def rdfs(self) -> Rdfs:
        return self.relevance.rdfs

    def retrieved(self) -> list[Lead]:
        """The retriever's best candidates that are neither mapped nor ruled out."""
        settled = self.cig.mapped.keys() | self.cig.ruled_out
        vertices = map(self.rdfs.vertex_at, self.relevance.best(RETRIEVED + len(settled)))
        return [Lead(v, self.relevance.score(v.id)) for v in vertices if v.id not in settled]


@dataclass(frozen=True)
class Observation:
    """O: the best of a sub-issue's neighbours that are not mapped yet."""

    neighbours: tuple[Neighbour, ...] = ()
    left_out: int = 0
    unticked: tuple[str, ...] = ()  # by the person, before the reasoner saw them


@dataclass(frozen=True)
class Proposal:
    """New sub-issues carry ids of the reasoner's choosing, which `merge` replaces."""

    sub_issues: tuple[SubIssue, ...] = ()
    edges: tuple[CausalEdge, ...] = ()  # new ones, and existing ones with a revised ψ
    roles: dict[str, Role] = field(default_factory=dict)  # revised, by vertex
    leads: tuple[Lead, ...] = ()
    scores: dict[str, float] = field(default_factory=dict)  # revised, by vertex
    restated: str = ""  # a better text for the chosen sub-issue
    reasoning: str = ""
    is_unrelated: bool | None = None  # a search's finding: the report is not about this code
    is_settled: bool = False  # further iterations would not change the answer


class Reasoner(Protocol):
    @property
    def name(self) -> str: ...

    def search(self, case: Case) -> Proposal:
        """Phase 1: sub-issues for the symptom vertices."""

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        """Phase 2: the causes of `chosen`, among what was observed."""
