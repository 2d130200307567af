"""Searches by retrieval, then follows the suspicion of each sub-issue to its neighbours."""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from core.cig.graph import ROOT, CausalEdge, Cig, Lead, Mapping, Role, SubIssue
from core.cig.neighbourhood import Neighbour
from core.cig.proposal import RETRIEVED, Case, Observation, Proposal
from core.cig.ranking import corrections
from core.rdfs.graph import EDGE_TYPES
from core.rdfs.model import FUNCTIONS, VARIABLES, EdgeType, Vertex
from core.rdfs.postings import Ints
from core.reasoners.offline import evidence
from core.reasoners.offline.suspicion import GUESSED, Suspicion, suspect
from core.retrieval.relevance import highest, rounded
from core.retrieval.structure import structure_of

MOST_SYMPTOMS = 4
MOST_CAUSES = 3
HINTED = 0.5  # the least score of code that a hint names
# A symptom or a cause needs this share of the best one beside it.
SYMPTOM_SHARE = 0.05
CAUSE_SHARE = 0.15
# A weaker match than this waits for a chain to reach it, if one can in so many uses.
STRONG_SHARE = 0.25
FURTHEST_CAUSE = 3
# Below this share of the best score anywhere, a trail has gone cold. The likeliest code that a
# sub-issue uses is followed further, since a chain may run through code that matches nothing.
COLD_SHARE = 0.01
COLD_CHAIN = 0.001
# A helper's other users are not on the way from it to the symptom.
TURNING_BACK = 0.2
CLASS_PART = 0.3  # a class explains less than a function that scores the same
SECOND_EFFECT = 0.3  # of a cause's ψ, the part that an edge to a further effect gets
# The answer maximises the expected F-measure, in which a miss weighs this many false alarms.
MISS_WEIGHT = 1.5
USUAL_FIX = 1.5  # functions
LARGEST_ANSWER = 5


class OfflineReasoner:
    name = "offline"

    def search(self, case: Case) -> Proposal:
        suspicion = suspect(case)
        growth = _Growth(case, suspicion)
        growth.add_symptoms([lead.vertex for lead in case.retrieved()], MOST_SYMPTOMS)
        return growth.proposal([])

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        suspicion = suspect(case, chosen.id)
        growth = _Growth(case, suspicion)
        observed = [n for n in observation.neighbours if n.vertex.type.layer > 2]
        for neighbour in _causes(case, suspicion, chosen, observed):
            growth.add(neighbour.vertex, chosen.id, evidence.for_cause(case, neighbour))
        growth.add_hinted()
        # A strong match that no chain leads to is a symptom of its own.
        best = map(case.rdfs.vertex_at, highest(suspicion.shares, LARGEST_ANSWER).tolist())
        waiting = (case.cig[id_] for id_ in case.cig.queue if id_ != chosen.id)
        growth.add_symptoms([v for v in best if v.id not in observation.unticked], 1, waiting)
        growth.add_effects(chosen)
        return growth.proposal([(n.vertex, chosen.id) for n in observed])


class _Growth:
    """What one step adds to the CIG."""

    def __init__(self, case: Case, suspicion: Suspicion) -> None:
        self._case, self._suspicion = case, suspicion
        self._hinted = _hinted(case)
        self._new: dict[str, SubIssue] = {}  # by vertex
        self._edges: list[CausalEdge] = []

    def add(self, vertex: Vertex, effect: str, sentences: list[str]) -> None:
        mapping = Mapping(vertex, Role.EXPLAINS, self._scores([vertex.id])[vertex.id])
        new = SubIssue(f"new {vertex.id}", sentences[0], (mapping,), tuple(sentences))
        self._new[vertex.id] = new
        self._edges.append(CausalEdge(new.id, effect, self._psi(vertex.id)))

    def add_symptoms(self, best: list[Vertex], most: int, waiting: Iterable[SubIssue] = ()) -> None:
        """What a sub-issue in the queue uses is left to be found as its cause."""
        case = self._case
        users = [*self._new, *(id_ for sub_issue in waiting for id_ in sub_issue.vertices)]
        scores = self._suspicion.scores(_positions(case, (vertex.id for vertex in best)))
        for vertex, score in zip(best, scores, strict=True):
            if not most or score < SYMPTOM_SHARE * scores[0]:
                break
            is_free = vertex.id not in self._new and vertex.id not in case.cig.mapped
            matches = case.relevance.matches[case.rdfs.positions[vertex.id]]
            hops = 1 if score >= STRONG_SHARE * scores[0] else FURTHEST_CAUSE
            if is_free and matches and not _lies_behind(case, vertex.id, users, hops):
                self.add(vertex, ROOT, evidence.for_symptom(case, vertex))
                users.append(vertex.id)
                most -= 1

    def add_hinted(self) -> None:
        """Code that a hint names is taken up at once, wherever it lies."""
        for id_, vertex in self._hinted.items():
            if mapped := self._case.cig.mapped.get(id_):
                self._edges.append(CausalEdge(mapped, ROOT, self._psi(id_)))
            elif id_ not in self._new:
                self.add(vertex, ROOT, evidence.for_symptom(self._case, vertex))

    def add_effects(self, chosen: SubIssue) -> None:
        """Mapped code that `chosen` also uses has a second effect."""
        cig = self._case.cig
        used = {id_ for vertex in chosen.vertices for id_ in _used_by(self._case, vertex)}
        for other in cig.live_sub_issues:
            shared = [m.vertex for m in other.mappings if m.vertex.id in used]
            is_new = not cig.digraph.has_edge(other.id, chosen.id)
            if is_new and shared and shared[0].type in FUNCTIONS:
                psi = SECOND_EFFECT * min(self._psi(shared[0].id), cig.influence(chosen.id))
                self._edges.append(CausalEdge(other.id, chosen.id, max(round(psi, 2), 0.01)))

    def proposal(self, observed: list[tuple[Vertex, str]]) -> Proposal:
        cig = self._case.cig
        own = (x.vertices[0] for x in cig.live_sub_issues if evidence.is_own(x))
        scores = self._scores([id_ for id_ in own if id_ not in cig.ruled_out])
        for id_ in self._hinted.keys() & cig.mapped.keys():
            scores[id_] = self._scores([id_])[id_]
        roles = _roles(cig, list(self._new.values()), scores)
        leads = self._leads(observed)
        return Proposal(tuple(self._new.values()), tuple(self._edges), roles, leads, scores)

    def _leads(self, observed: list[tuple[Vertex, str]]) -> tuple[Lead, ...]:
        """Every lead is scored anew. What it owes to a sub-issue goes if that is pruned."""
        case, cig = self._case, self._case.cig
        best = highest(self._suspicion.shares * case.relevance.matches, RETRIEVED).tolist()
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
        scores = self._suspicion.scores(_positions(self._case, ids), with_flow=with_flow)
        return {
            id_: max(rounded(score), HINTED if id_ in self._hinted else 0)
            for id_, score in zip(ids, scores.tolist(), strict=True)
        }

    def _psi(self, id_: str) -> float:
        psi = round(float(self._suspicion.psi(_positions(self._case, [id_]))[0]), 2)
        return 0.95 if id_ in self._hinted else min(max(psi, 0.01), 0.95)


def _causes(
    case: Case, suspicion: Suspicion, chosen: SubIssue, observed: list[Neighbour]
) -> list[Neighbour]:
    cig = case.cig
    effects = (cig[edge.effect] for edge in cig.effects(chosen.id) if edge.effect != ROOT)
    users = (user for effect in effects for user in effect.vertices)
    is_helper = any(
        id_ in chosen.vertices for user in users for id_ in _used_by(case, user, guesses=True)
    )

    def promise(neighbour: Neighbour) -> float:
        vertex, edge = neighbour.vertex, neighbour.edges[0]
        found = float(suspicion.promise(_positions(case, [vertex.id]))[0])
        if vertex.type not in FUNCTIONS:
            found = _promise_behind(case, suspicion, vertex, found)
        is_user = edge.type is EdgeType.USED_BY and edge.target == vertex.id
        found *= 1 if edge.certain else GUESSED
        return rounded(found * (TURNING_BACK if is_user and is_helper else 1))

    promises = {neighbour: promise(neighbour) for neighbour in observed}
    best = max(promises.values(), default=0)
    overall = float(suspicion.shares.max())
    ordered = sorted(promises, key=lambda neighbour: -promises[neighbour])
    least = max(COLD_SHARE * overall, CAUSE_SHARE * best)
    warm = [neighbour for neighbour in ordered if promises[neighbour] >= least]
    used = {id_ for vertex in chosen.vertices for id_ in _used_by(case, vertex)}
    onward = [n for n in ordered if n.vertex.id in used and promises[n] >= COLD_CHAIN * overall]
    return warm[:MOST_CAUSES] or onward[:1]


def _promise_behind(case: Case, suspicion: Suspicion, vertex: Vertex, own: float) -> float:
    """A variable leads on only if it holds functions. A class must be a match itself."""
    if vertex.type not in VARIABLES:
        return CLASS_PART * float(suspicion.shares[case.rdfs.positions[vertex.id]])
    entries = [id_ for id_ in _used_by(case, vertex.id) if case.rdfs[id_].type in FUNCTIONS]
    return own + float(suspicion.shares[_positions(case, entries)].sum()) if entries else 0


def _roles(cig: Cig, new: list[SubIssue], revised: dict[str, float]) -> dict[str, Role]:
    """The answer is one location when its score stands out, and several when none does."""
    factors = corrections(cig)
    scores: dict[str, float] = {}
    for sub_issue in (*cig.live_sub_issues, *new):
        for mapping in sub_issue.mappings:
            if (id_ := mapping.vertex.id) not in cig.ruled_out and not mapping.vanished:
                score = revised.get(id_, mapping.score) * factors.get(sub_issue.id, 1)
                scores[id_] = max(min(score, 1), scores.get(id_, 0))
    ordered = sorted(scores, key=lambda id_: -scores[id_])
    hits = accumulate(scores[id_] for id_ in ordered[:LARGEST_ANSWER])
    expected = [hit / (size + MISS_WEIGHT * USUAL_FIX) for size, hit in enumerate(hits, 1)]
    size = expected.index(max(expected)) + 1 if expected else 0
    return {id_: Role.CHANGE if at < size else Role.EXPLAINS for at, id_ in enumerate(ordered)}


def _hinted(case: Case) -> dict[str, Vertex]:
    positions = case.relevance.hinted.nonzero()[0].tolist()
    vertices = [vertex for vertex in map(case.rdfs.vertex_at, positions) if vertex.type.layer > 2]
    # `Cart.total` names the method. The class is only its address.
    addresses = {vertex.module for vertex in vertices if vertex.module != vertex.id}
    return {v.id: v for v in vertices if v.id not in addresses and v.id not in case.cig.ruled_out}


def _lies_behind(case: Case, id_: str, users: list[str], hops: int) -> bool:
    used_by = structure_of(case.rdfs).used_by
    reached = np.zeros(len(case.rdfs), dtype=bool)
    reached[case.rdfs.positions[id_]] = True
    for _ in range(hops):
        reached[used_by.targets[reached[used_by.sources] & used_by.certain]] = True
    return bool(reached[_positions(case, (user for user in users if user in case.rdfs))].any())


def _positions(case: Case, ids: Iterable[str]) -> Ints:
    return np.array([case.rdfs.positions[id_] for id_ in ids], dtype=np.intp)


def _used_by(case: Case, user: str, *, guesses: bool = False) -> list[str]:
    if user not in case.rdfs:
        return []
    table, position = case.rdfs.edge_table, case.rdfs.positions[user]
    bounds = np.array([position, position + 1], dtype=table.targets.dtype)
    rows = table.by_target[slice(*table.targets.searchsorted(bounds, sorter=table.by_target))]
    rows = rows[
        (table.types[rows] == EDGE_TYPES.index(EdgeType.USED_BY)) & (table.certain[rows] | guesses)
    ]
    return [case.rdfs.ids[at] for at in table.sources[rows].tolist()]
