"""Builds the offline reasoner's proposal: new sub-issues, edges, scores and leads."""

from collections.abc import Iterable

from core.cig.authors import OFFLINE
from core.cig.graph import ROOT, CausalEdge, Lead, Mapping, Role, SubIssue
from core.cig.iteration import RETRIEVED, Case, Proposal
from core.evidence.report.relevance import round_score, top_positions
from core.rdfs.model import FUNCTIONS, Vertex
from core.reasoners.offline import explanations
from core.reasoners.offline.suspicion import Suspicion, estimate_psi
from core.reasoners.offline.use_graph import (
    MAX_USE_DISTANCE,
    positions_of,
    use_distances,
    vertices_used_by,
)

# A symptom needs at least this share of the best symptom's score.
SYMPTOM_SHARE = 0.1
# A match below this share is left to be found as a cause, if a chain can reach it.
STRONG_SHARE = 0.25


class ProposalBuilder:
    def __init__(self, case: Case, suspicion: Suspicion) -> None:
        self._case, self._suspicion = case, suspicion
        self._new: dict[str, SubIssue] = {}  # by vertex
        self._edges: list[CausalEdge] = []

    def add(self, vertex: Vertex, effect: str, sentences: list[str]) -> None:
        mapping = Mapping(vertex, Role.EXPLAINS, self._scores([vertex.id])[vertex.id])
        new = SubIssue(f"new {vertex.id}", sentences[0], (mapping,), tuple(sentences))
        self._new[vertex.id] = new
        self._edges.append(CausalEdge(new.id, effect, self._psi(vertex.id, effect)))

    def add_symptoms(self, best: list[Vertex], most: int, waiting: Iterable[SubIssue] = ()) -> None:
        """Adds up to `most` of `best`, but not what a queued sub-issue will lead to."""
        case = self._case
        users = [*self._new, *(id_ for sub_issue in waiting for id_ in sub_issue.vertices)]
        scores = self._suspicion.scores(positions_of(case, (vertex.id for vertex in best)))
        for vertex, score in zip(best, scores, strict=True):
            if not most or score < SYMPTOM_SHARE * scores[0]:
                break
            is_unmapped = vertex.id not in self._new and vertex.id not in case.cig.mapped
            position = case.rdfs.positions[vertex.id]
            if not (is_unmapped and case.relevance.matches[position]):
                continue
            hops = 1 if score >= STRONG_SHARE * scores[0] else MAX_USE_DISTANCE
            if (use_distances(case, position)[positions_of(case, users)] > hops).all():
                self.add(vertex, ROOT, explanations.explain_symptom(case, vertex))
                users.append(vertex.id)
                most -= 1

    def add_hinted(self) -> None:
        """Adds the code that a hint points at, even if no chain leads to it."""
        case, cig = self._case, self._case.cig
        best = (id_ for hint in cig.evidence.hints for it in hint.clauses for id_ in it.best)
        for id_ in best:
            is_unmapped = (
                id_ not in self._new and id_ not in cig.mapped and id_ not in cig.ruled_out
            )
            if (
                is_unmapped
                and id_ in case.rdfs
                and cig.evidence.points_at(vertex := case.rdfs[id_])
            ):
                self.add(vertex, ROOT, explanations.explain_symptom(case, vertex))

    def add_changed(self) -> None:
        """Adds the likeliest code that both changed and ran, even if no chain leads to it."""
        case, cig = self._case, self._case.cig
        leading = (it for it in cig.evidence.changed_and_ran if it not in cig.ruled_out)
        id_ = next(leading, None)
        if id_ and id_ not in self._new and id_ not in cig.mapped and id_ in case.rdfs:
            self.add(vertex := case.rdfs[id_], ROOT, explanations.explain_symptom(case, vertex))

    def add_replacement(self) -> None:
        """Adds the best remaining code, if a hint has put mapped code out of the answer."""
        case, speaks_against = self._case, self._case.cig.evidence.speaks_against
        own = (m for x in case.cig.live_sub_issues for m in x.mappings if m.role_by == OFFLINE)
        if any(speaks_against(mapping.vertex) for mapping in own):
            best = map(case.rdfs.vertex_at, top_positions(self._suspicion.shares, 1).tolist())
            self.add_symptoms([vertex for vertex in best if not speaks_against(vertex)], 1)

    def revise_psi(self) -> None:
        """Estimates ψ again for the edges whose estimate came from this reasoner."""
        cig = self._case.cig
        for edge in filter(cig.is_live, cig.edges):
            id_ = cig[edge.cause].vertices[0]
            if edge.estimate_by == OFFLINE and id_ in self._case.rdfs and id_ not in cig.ruled_out:
                self._edges.append(CausalEdge(edge.cause, edge.effect, self._psi(id_, edge.effect)))

    def add_effects(self, chosen: SubIssue) -> None:
        """Adds an edge to `chosen` from each other sub-issue whose code it uses."""
        cig = self._case.cig
        used = {id_ for vertex in chosen.vertices for id_ in vertices_used_by(self._case, vertex)}
        for other in cig.live_sub_issues:
            shared = [m.vertex for m in other.mappings if m.vertex.id in used]
            is_new = not cig.has_edge(other.id, chosen.id)
            if is_new and shared and shared[0].type in FUNCTIONS:
                estimate = self._psi(shared[0].id, chosen.id)
                self._edges.append(CausalEdge(other.id, chosen.id, estimate))

    def proposal(self, observed: list[tuple[Vertex, str]]) -> Proposal:
        cig = self._case.cig
        # A model's scores are not this reasoner's to revise.
        own = (
            m.vertex.id for x in cig.live_sub_issues for m in x.mappings if m.score_by == OFFLINE
        )
        theirs = {m.vertex.id for x in cig.sub_issues for m in x.mappings if m.score_by != OFFLINE}
        scores = self._scores([id_ for id_ in own if id_ not in cig.ruled_out | theirs])
        new, leads = tuple(self._new.values()), self._leads(observed)
        return Proposal(new, tuple(self._edges), leads=leads, scores=scores)

    def _leads(self, observed: list[tuple[Vertex, str]]) -> tuple[Lead, ...]:
        """Scores every lead again. Suspicion gained through a sub-issue goes if that is pruned."""
        case, cig = self._case, self._case.cig
        best = top_positions(self._suspicion.shares * case.relevance.matches, RETRIEVED).tolist()
        retrieved = (cig.vertices.get(case.rdfs.ids[at]) or case.rdfs.vertex_at(at) for at in best)
        earlier = [(x.vertex, x.via) for x in cig.leads if x.via in cig.live]
        found = {
            (vertex.id, via): vertex
            for vertex, via in [*earlier, *observed, *((vertex, ROOT) for vertex in retrieved)]
            if vertex.id in case.rdfs and vertex.id not in cig.ruled_out
        }
        scores = self._scores([id_ for id_, _ in found])
        alone = self._scores([id_ for id_, via in found if via != ROOT], with_flow=False)
        return tuple(
            Lead(vertex, min(scores[id_], alone.get(id_, 1) if via == ROOT else 1), via)
            for (id_, via), vertex in found.items()
        )

    def _scores(self, ids: list[str], *, with_flow: bool = True) -> dict[str, float]:
        ids = [id_ for id_ in ids if id_ in self._case.rdfs]
        scores = self._suspicion.scores(positions_of(self._case, ids), with_flow=with_flow)
        return dict(zip(ids, map(round_score, scores.tolist()), strict=True))

    def _psi(self, cause: str, effect: str) -> float:
        return estimate_psi(self._case, self._suspicion, cause, effect)
