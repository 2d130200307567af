"""The first three parts of an iteration: choose, observe and propose. `merge` is the fourth.

A symptom search takes the same path, with nothing chosen and nothing observed.
"""

from dataclasses import dataclass, field, replace
from typing import Protocol

from core.cig.graph import CausalEdge, Cig, Citation, Lead, Role, Status, SubIssue
from core.cig.neighbourhood import Neighbour, neighbours, with_observed_calls
from core.errors import UserError
from core.evidence.report.relevance import Relevance
from core.rdfs.graph import Rdfs

RETRIEVED = 100  # candidates that are kept as runners-up
# A hub with thousands of users must not flood a prompt or a picture.
MOST_OBSERVED = 24


@dataclass(frozen=True)
class Case:
    """All that is known before a search or an iteration."""

    issue: str
    relevance: Relevance
    cig: Cig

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
class ObservedLink:
    """The recording shows the cause's call making or changing the value that the effect used."""

    cause: Citation
    effect: Citation | None  # none for the issue
    value: str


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
    citations: dict[str, Citation] = field(default_factory=dict)  # for existing sub-issues, by id
    observed: tuple[ObservedLink, ...] = ()  # only these give an edge its basis


class Reasoner(Protocol):
    @property
    def name(self) -> str: ...

    def search(self, case: Case) -> Proposal:
        """Phase 1: sub-issues for the symptom vertices."""

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        """Phase 2: the causes of `chosen`, among what was observed."""


def choose(cig: Cig, out_of_turn: str | None = None) -> str:
    """The unexpanded sub-issue with the highest Ψ, unless the person names another."""
    if out_of_turn is None:
        if not cig.queue:
            raise UserError("The queue is empty. Search again, or restore a pruned sub-issue.")
        return cig.queue[0]
    if cig.status(out_of_turn) in (Status.PRUNED, Status.CUT_OFF):
        raise UserError(f"{out_of_turn} is not live. Restore what was pruned, then expand it.")
    return out_of_turn


def observe(case: Case, chosen: str) -> Observation:
    fresh = fresh_neighbours(case, chosen)
    return Observation(tuple(fresh[:MOST_OBSERVED]), len(fresh[MOST_OBSERVED:]))


def fresh_neighbours(case: Case, chosen: str) -> list[Neighbour]:
    """The one-hop neighbours of φ(chosen), less the vertices already mapped or ruled out."""
    cig = case.cig
    present = [id_ for id_ in cig[chosen].vertices if id_ in case.rdfs]
    relevance, settled = case.relevance, cig.mapped.keys() | cig.ruled_out
    around = with_observed_calls(
        neighbours(relevance, present), present, relevance.runs, relevance.score
    )
    return [
        # A run may be of the code as it was.
        replace(neighbour, vertex=case.rdfs[id_]) if neighbour.calls else neighbour
        for neighbour in around
        if (id_ := neighbour.vertex.id) not in settled and id_ in case.rdfs
    ]


def propose(
    case: Case, reasoner: Reasoner, chosen: str | None, observation: Observation | None
) -> Proposal:
    if chosen is None:
        return reasoner.search(case)
    if observation is None or not observation.neighbours:
        return Proposal()
    return reasoner.propose(case, case.cig[chosen], observation)
