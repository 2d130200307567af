"""What a reasoner is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Protocol

from core.cig.graph import CausalEdge, Cig, Lead, Role, SubIssue
from core.cig.neighbourhood import Neighbour
from core.rdfs.graph import Rdfs
from core.retrieval.relevance import Relevance


@dataclass(frozen=True)
class Case:
    """All that is known before a step."""

    issue: str
    relevance: Relevance
    cig: Cig

    @property
    def rdfs(self) -> Rdfs:
        return self.relevance.rdfs


@dataclass(frozen=True)
class Observation:
    """O: the best of a sub-issue's neighbours that are not mapped yet."""

    neighbours: tuple[Neighbour, ...] = ()
    left_out: int = 0


@dataclass(frozen=True)
class Proposal:
    """New sub-issues carry ids of the reasoner's choosing, which `merge` replaces."""

    sub_issues: tuple[SubIssue, ...] = ()
    edges: tuple[CausalEdge, ...] = ()  # new ones, and existing ones with a revised ψ
    roles: dict[str, Role] = field(default_factory=dict)  # revised, by vertex
    leads: tuple[Lead, ...] = ()


class Reasoner(Protocol):
    @property
    def name(self) -> str: ...

    def search(self, case: Case) -> Proposal:
        """Phase 1: sub-issues for the symptom vertices."""

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        """Phase 2: the causes of `chosen`, among what was observed."""
