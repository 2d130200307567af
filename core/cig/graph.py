"""The CIG: sub-issues, joined from cause to effect and mapped to code."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TYPE_CHECKING

from core.cig.authors import OFFLINE, PERSON
from core.errors import UserError
from core.evidence.answers import Opinion
from core.evidence.branch_evidence import Evidence
from core.evidence.change_impact import Companion
from core.evidence.item import EvidenceItem
from core.rdfs.model import Vertex

if TYPE_CHECKING:
    import networkx as nx

ROOT = "I"
DOUBTED_PSI = 0.5  # a person who gives a tested link less sets the experiment aside


class Role(StrEnum):
    CHANGE = "change"  # this code must change
    EXPLAINS = "explains"  # it is only on the way to the cause


class Status(StrEnum):
    QUEUED = "queued"
    EXPANDED = "expanded"
    PRUNED = "pruned"
    CUT_OFF = "cut_off"


class Verdict(StrEnum):
    """A person's word on a vertex. No reasoner overrules it."""

    CONFIRMED = "confirmed"
    NOT_HERE = "not_here"

    @property
    def role(self) -> Role:
        return Role.CHANGE if self is Verdict.CONFIRMED else Role.EXPLAINS


class Basis(StrEnum):
    """How it is known that a cause brings about its effect."""

    ESTIMATED = "estimated"  # a reasoner or a person thinks so
    OBSERVED = "observed"  # the recording shows the cause making the value that the effect used
    TESTED = "tested"  # undoing the cause removed the effect


@dataclass(frozen=True)
class Mapping:
    """One vertex of φ(x)."""

    vertex: Vertex
    role: Role
    score: float
    vanished: bool = False  # it is missing from the newer code that the exploration moved to
    role_by: str = ""
    score_by: str = ""
    reasoned_role: Role | None = None  # a model's role, kept while a hint or a low ψ overrides it

    def with_role(self, role: Role, author: str) -> "Mapping":
        return replace(self, role=role, role_by=author, reasoned_role=None)


@dataclass(frozen=True)
class Citation:
    """A part of a recorded call's values that a sub-issue rests on, checked against the run."""

    run: str  # by digest
    call: int
    path: str
    value: str  # as the recording has it
    vertex: str  # that the call is of
    sentence: str = ""  # the sub-issue's text that it was given for
    input: str = ""  # the path of the call's bad input, if `path` is what the call made of that


@dataclass(frozen=True)
class SubIssue:
    id: str
    text: str
    mappings: tuple[Mapping, ...]
    evidence: tuple[str, ...] = ()  # the offline reasoner's reasons for the first mapping
    expanded: bool = False
    pruned: bool = False
    text_by: str = ""
    citation: Citation | None = None

    @property
    def vertices(self) -> list[str]:
        return [mapping.vertex.id for mapping in self.mappings]

    @property
    def must_change(self) -> bool:
        return any(mapping.role is Role.CHANGE for mapping in self.mappings)


@dataclass(frozen=True)
class CausalEdge:
    cause: str
    effect: str
    estimate: float  # the reasoner's ψ
    correction: float | None = None  # the person's
    added_by: str = ""
    estimate_by: str = ""
    is_derived: bool = False  # from evidence or a confirmation, and gone when that is
    basis: Basis = Basis.ESTIMATED
    value: str = ""  # that links the two in the recording, such as `size['w'] = 9`

    @property
    def psi(self) -> float:
        return self.estimate if self.correction is None else self.correction

    def corrected(self, psi: float) -> "CausalEdge":
        if not 0 <= psi <= 1:
            raise UserError(f"ψ cannot be {psi}. Give a number from 0 to 1.")
        return replace(self, correction=psi, is_derived=False)


@dataclass(frozen=True)
class Lead:
    """Code that was retrieved or observed, and may rank as a runner-up."""

    vertex: Vertex
    score: float
    via: str = ROOT  # the sub-issue that it was observed from


@dataclass(frozen=True)
class Cig:
    sub_issues: tuple[SubIssue, ...] = ()  # oldest first
    edges: tuple[CausalEdge, ...] = ()
    leads: tuple[Lead, ...] = ()
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by vertex
    marked_lines: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by confirmed vertex
    removed_edges: tuple[tuple[str, str], ...] = ()  # by the person: cause and effect
    hidden_edges: tuple[CausalEdge, ...] = ()  # guesses that derived edges stand in for
    evidence: Evidence = field(default_factory=Evidence)
    opinions: tuple[Opinion, ...] = ()  # oldest first
    is_unrelated: bool = False  # the last search found the report not to be about this code

    def __getitem__(self, id_: str) -> SubIssue:
        if id_ not in self.by_id:
            known = f"Choose one of {', '.join(self.by_id)}." if self.by_id else "It has none yet."
            raise UserError(f"This exploration has no sub-issue {id_} at this step. {known}")
        return self.by_id[id_]

    @cached_property
    def by_id(self) -> dict[str, SubIssue]:
        return {sub_issue.id: sub_issue for sub_issue in self.sub_issues}

    @cached_property
    def digraph(self) -> "nx.DiGraph[str]":
        import networkx as nx  # late, as it is slow to import and a usual step does without it

        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from([ROOT, *self.by_id])
        graph.add_edges_from((edge.cause, edge.effect, {"edge": edge}) for edge in self.edges)
        return graph

    @cached_property
    def _edges_from(self) -> dict[str, dict[str, CausalEdge]]:
        """By cause, and then by effect."""
        found: dict[str, dict[str, CausalEdge]] = {id_: {} for id_ in (ROOT, *self.by_id)}
        for edge in self.edges:
            found.setdefault(edge.cause, {})[edge.effect] = edge
        return found

    @cached_property
    def _causes_of(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for edge in self.edges:
            found.setdefault(edge.effect, []).append(edge.cause)
        return found

    @cached_property
    def effects_first(self) -> list[str]:
        """The root, and each sub-issue after all its effects. A cycle raises CycleError."""
        order = TopologicalSorter[str](dict.fromkeys(self._edges_from, ()))
        for cause, effects in self._edges_from.items():
            for effect in effects:
                order.add(effect, cause)
        return [*order.static_order()][::-1]

    @property
    def has_cycle(self) -> bool:
        try:
            _ = self.effects_first
        except CycleError:
            return True
        return False

    def leading_to(self, id_: str, avoiding: Collection[str] = ()) -> set[str]:
        """That node, and each sub-issue that has a way to it."""
        found, waiting = {id_}, [id_]
        while waiting:
            new = [
                it for it in self.causes(waiting.pop()) if it not in found and it not in avoiding
            ]
            found.update(new)
            waiting += new
        return found

    @cached_property
    def live(self) -> frozenset[str]:
        """The root, and each sub-issue that is not pruned and reaches it through live ones."""
        pruned = {sub_issue.id for sub_issue in self.sub_issues if sub_issue.pruned}
        return frozenset(self.leading_to(ROOT, avoiding=pruned))

    @property
    def live_sub_issues(self) -> list[SubIssue]:
        return [sub_issue for sub_issue in self.sub_issues if sub_issue.id in self.live]

    @property
    def has_answer(self) -> bool:
        return any(sub_issue.must_change for sub_issue in self.live_sub_issues)

    @cached_property
    def has_no_lead(self) -> bool:
        """The report does not fit the code, and no evidence, model or person points at any."""
        mappings = [mapping for x in self.live_sub_issues for mapping in x.mappings]
        return (self.is_unrelated or not mappings) and not (
            any(item.gives_lead for item in self.evidence.items)
            or any(it.score_by != OFFLINE or it.role_by not in (OFFLINE, PERSON) for it in mappings)
            or any(self.persons_roles.get(it.vertex.id) is Role.CHANGE for it in mappings)
        )

    @property
    def unused_number(self) -> int:
        """A number for a new sub-issue in a trial merge. Another branch may have used it."""
        return max((int(id_[1:]) for id_ in self.by_id), default=0) + 1

    def is_live(self, edge: CausalEdge) -> bool:
        return edge.cause in self.live and edge.effect in self.live

    def status(self, id_: str) -> Status:
        if self[id_].pruned:
            return Status.PRUNED
        if id_ not in self.live:
            return Status.CUT_OFF
        return Status.EXPANDED if self[id_].expanded else Status.QUEUED

    def effects(self, id_: str) -> list[CausalEdge]:
        return list(self._edges_from[id_].values())

    def causes(self, id_: str) -> list[str]:
        return self._causes_of.get(id_, [])

    def has_edge(self, cause: str, effect: str) -> bool:
        return effect in self._edges_from.get(cause, ())

    def edge(self, cause: str, effect: str) -> CausalEdge:
        for edge in self.effects(self[cause].id):
            if edge.effect == effect:
                return edge
        raise UserError(f"There is no edge from {cause} to {effect}. Choose one of its effects.")

    def with_sub_issue(self, changed: SubIssue) -> "Cig":
        return replace(self, sub_issues=tuple((self.by_id | {changed.id: changed}).values()))

    def with_evidence(self, item: EvidenceItem) -> "Cig":
        return replace(self, evidence=self.evidence.with_item(item))

    def with_mappings(self, vertex: str, change: Callable[[Mapping], Mapping]) -> "Cig":
        """Changes each mapping of that vertex."""
        sub_issues = (
            replace(
                x, mappings=tuple(change(m) if m.vertex.id == vertex else m for m in x.mappings)
            )
            for x in self.sub_issues
        )
        return replace(self, sub_issues=tuple(sub_issues))

    def is_confirmed(self, vertex: str) -> bool:
        return self.verdicts.get(vertex) is Verdict.CONFIRMED

    def with_verdict(
        self, vertex: str, verdict: Verdict | None, lines: tuple[int, ...] = ()
    ) -> "Cig":
        """Replaces the verdict on that vertex and the lines marked with it, or takes them away."""
        verdicts = {id_: it for id_, it in (self.verdicts | {vertex: verdict}).items() if it}
        marks = {id_: it for id_, it in (self.marked_lines | {vertex: lines}).items() if it}
        return replace(self, verdicts=verdicts, marked_lines=marks)

    def without(self, ids: Collection[str]) -> "Cig":
        return replace(
            self,
            sub_issues=tuple(x for x in self.sub_issues if x.id not in ids),
            edges=tuple(e for e in self.edges if e.cause not in ids and e.effect not in ids),
            leads=tuple(lead for lead in self.leads if lead.via not in ids),
        )

    def influence(self, id_: str) -> float:
        """Ψ(x) = 1 − ∏ (1 − ψ(x, y)), over x's edges to live effects."""
        misses = (1 - edge.psi for edge in self.effects(id_) if edge.effect in self.live)
        # Rounded so that equal weights tie, whatever order they were multiplied in.
        return round(1.0 - math.prod(misses), 9)

    @cached_property
    def queue(self) -> list[str]:
        """The sub-issues still to expand, by Ψ. A tie goes to the older."""
        waiting = [id_ for id_ in self.by_id if self.status(id_) is Status.QUEUED]
        return sorted(waiting, key=lambda id_: -self.influence(id_))

    @cached_property
    def mapped(self) -> dict[str, str]:
        """The sub-issue that owns each mapped vertex."""
        return {id_: x.id for x in reversed(self.by_authority) for id_ in x.vertices}

    @cached_property
    def by_authority(self) -> list[SubIssue]:
        """If several sub-issues map a vertex, the first in this order owns it.

        Live ones come first, then the lowest wrong calls, then those that the person worded.
        """
        lowest = {suspect.via for suspect in self.evidence.suspects}
        return sorted(
            self.sub_issues,
            key=lambda x: (x.id not in self.live, x.id not in lowest, x.text_by != PERSON),
        )

    @cached_property
    def vertices(self) -> dict[str, Vertex]:
        """All that is mapped or may rank, by id."""
        mapped = {m.vertex.id: m.vertex for x in self.sub_issues for m in x.mappings}
        suspects = {it.vertex.id: it.vertex for it in self.evidence.suspects}
        companions = {it.vertex.id: it.vertex for it in self.evidence.companions}
        return suspects | companions | {it.vertex.id: it.vertex for it in self.leads} | mapped

    @cached_property
    def related(self) -> dict[str, Companion]:
        """Code that a confirmation raises in the ranking, and that has no verdict. Best first."""
        still_open = (
            it
            for it in sorted(self.evidence.companions, key=lambda it: (it.is_offered, it.chance))
            if self.verdicts.get(it.of) is Verdict.CONFIRMED and it.of not in self.ruled_out
            if it.vertex.id not in self.verdicts and it.vertex.id not in self.ruled_out
        )
        best = {it.vertex.id: it for it in still_open}.values()
        return {it.vertex.id: it for it in sorted(best, key=lambda it: -it.chance)}

    @cached_property
    def companions(self) -> dict[str, Companion]:
        """The related code that is offered as having to change too. There is often none."""
        return {id_: it for id_, it in self.related.items() if it.is_offered}

    @cached_property
    def persons_roles(self) -> dict[str, Role]:
        """By vertex: the roles that the person gave, in a mapping or by a verdict."""
        mappings = (m for x in self.sub_issues for m in x.mappings if m.role_by == PERSON)
        picked = {mapping.vertex.id: mapping.role for mapping in mappings}
        return picked | {vertex: verdict.role for vertex, verdict in self.verdicts.items()}

    @cached_property
    def persons_scores(self) -> dict[str, float]:
        mappings = (m for x in self.sub_issues for m in x.mappings if m.score_by == PERSON)
        return {mapping.vertex.id: mapping.score for mapping in mappings}

    @cached_property
    def pruned_code(self) -> frozenset[str]:
        """The vertices that only dead sub-issues map."""
        return frozenset(vertex for vertex, id_ in self.mapped.items() if id_ not in self.live)

    @cached_property
    def ruled_out(self) -> frozenset[str]:
        """The vertices that the person said no to, by a prune or by "not here"."""
        fine = (vertex for vertex, verdict in self.verdicts.items() if verdict is Verdict.NOT_HERE)
        return self.pruned_code.union(fine)

    @cached_property
    def tested(self) -> frozenset[str]:
        """The code that an experiment showed to break the run, unless the person says no to it."""
        edges = (it for it in self.edges if it.basis is Basis.TESTED and it.psi >= DOUBTED_PSI)
        if self.evidence.experiment is None or not any(map(self.is_live, edges)):
            return frozenset()
        return frozenset(
            it.id
            for it in self.evidence.experiment.tested
            if it.id not in self.ruled_out and not self.evidence.speaks_against(it)
            if self.persons_roles.get(it.id) is not Role.EXPLAINS
        )

    @cached_property
    def experiment_chain(self) -> tuple[str, ...]:
        """The sub-issues from the tested code to the issue, unless the person has cut that way."""
        links = self.evidence.experiment.chain if self.evidence.experiment else ()
        ids = tuple(link.sub_issue for link in links)
        is_joined = all(self.has_edge(*ends) for ends in pairwise((*ids, ROOT)))
        return ids if is_joined and self.live.issuperset(ids) else ()

    def would_cycle(self, cause: str, effect: str) -> bool:
        return effect in self.leading_to(cause)


def node_name(id_: str) -> str:
    return "the issue" if id_ == ROOT else id_
