"""Searches by retrieval, then passes each sub-issue's suspicion on to its neighbours."""

import math
from collections.abc import Iterable
from dataclasses import replace

from core.cig.graph import ROOT, CausalEdge, Cig, Lead, Mapping, Role, SubIssue
from core.cig.neighbourhood import Neighbour
from core.cig.proposal import Case, Observation, Proposal
from core.cig.ranking import rank
from core.rdfs.model import FUNCTIONS, VARIABLES, EdgeType, Vertex
from core.reasoners.offline import evidence
from core.retrieval.relevance import rounded

MOST_SYMPTOMS = 4
MOST_CAUSES = 3
# Of a sub-issue's score, the share that its neighbours divide among them.
# A variable, such as a dispatch table, does nothing itself and passes on all.
PASSED_ON = 0.3
HINTED = 0.5  # the least score of code that a hint names
# The pull that neighbours need between them to take half of that. Unrelated code takes little.
RESISTANCE = 0.01
# A helper's other users are not on the way from it to the symptom.
TURNING_BACK = 0.1
# A symptom, a cause or a part of the answer needs this share of the best score beside it.
SYMPTOM_SHARE = 0.08
CAUSE_SHARE = 0.15
ANSWER_SHARE = 0.45
LARGEST_ANSWER = 3
# Below this share of the best score anywhere, a trail has gone cold.
COLD_SHARE = 0.01


class OfflineReasoner:
    name = "offline"

    def search(self, case: Case) -> Proposal:
        leads = case.retrieved()
        symptoms = [_symptom(case, lead) for lead in _symptoms(case, leads)]
        edges = [CausalEdge(x.id, ROOT, _psi(x.mappings[0].score)) for x in symptoms]
        return _proposal(case.cig, symptoms, edges, leads, {})

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        around = {n.vertex.id: n for n in observation.neighbours}
        leads = _passed_on(case, chosen, observation)
        hinted = _hinted(case)
        causes = [
            _sub_issue(
                hinted.pop(lead.vertex.id, lead), evidence.for_cause(case, around[lead.vertex.id])
            )
            for lead in _causes(case, leads)
        ]
        edges = [CausalEdge(x.id, chosen.id, _psi(x.mappings[0].score)) for x in causes]

        # Code that a hint names is taken up at once, wherever it lies.
        scores = {}
        for id_, lead in hinted.items():
            if id_ in case.cig.mapped:
                scores[id_] = lead.score
                edges.append(CausalEdge(case.cig.mapped[id_], ROOT, _psi(lead.score)))
            else:
                causes.append(_symptom(case, lead))
                edges.append(CausalEdge(causes[-1].id, ROOT, _psi(lead.score)))
        return _proposal(case.cig, causes, edges + _shared_causes(case, chosen), leads, scores)


def _symptoms(case: Case, leads: list[Lead]) -> list[Lead]:
    """The strongest matches. What one of them uses is left to be found as its cause."""
    symptoms: list[Lead] = []
    behind: set[str] = set()
    for lead in leads:
        if len(symptoms) == MOST_SYMPTOMS or lead.score < SYMPTOM_SHARE * leads[0].score:
            break
        if lead.vertex.id not in behind:
            symptoms.append(lead)
            behind.update(_used_by(case, lead.vertex.id))
    return symptoms


def _passed_on(case: Case, chosen: SubIssue, observation: Observation) -> list[Lead]:
    """Divides a share of the sub-issue's score among its neighbours, by their pull."""
    cig = case.cig
    effects = (cig[edge.effect] for edge in cig.effects(chosen.id) if edge.effect != ROOT)
    users = (user for effect in effects for user in effect.vertices)
    is_helper = any(id_ in chosen.vertices for user in users for id_ in _used_by(case, user))
    is_variable = all(mapping.vertex.type in VARIABLES for mapping in chosen.mappings)

    def pull(neighbour: Neighbour) -> float:
        edge = neighbour.edges[0]
        is_user = edge.type is EdgeType.USED_BY and edge.target == neighbour.vertex.id
        return neighbour.pull * (TURNING_BACK if is_user and is_helper else 1)

    pulls = {n.vertex: pull(n) for n in observation.neighbours if n.vertex.type.layer > 2}
    share = (1 if is_variable else PASSED_ON) / (sum(pulls.values()) + RESISTANCE)
    suspicion = max(mapping.score for mapping in chosen.mappings)
    leads = [
        Lead(vertex, rounded(_known(case, vertex.id) + suspicion * share * pulled), chosen.id)
        for vertex, pulled in pulls.items()
    ]
    return sorted(leads, key=lambda lead: -lead.score)


def _causes(case: Case, leads: list[Lead]) -> list[Lead]:
    def leads_on(vertex: Vertex) -> bool:
        return vertex.type not in VARIABLES or bool(_used_by(case, vertex.id))

    leads = [lead for lead in leads if leads_on(lead.vertex)]
    best = max((mapping.score for mapping in _suspects(case.cig, [], {})), default=0)
    least = max(COLD_SHARE * best, CAUSE_SHARE * max((lead.score for lead in leads), default=0))
    return [lead for lead in leads if lead.score >= least][:MOST_CAUSES]


def _hinted(case: Case) -> dict[str, Lead]:
    """What the hints name, with a score that puts it in the answer."""
    positions = case.relevance.hinted.nonzero()[0].tolist()
    vertices = [vertex for vertex in map(case.rdfs.vertex_at, positions) if vertex.type.layer > 2]
    # `Cart.total` names the method. The class is only its address.
    addresses = {vertex.module for vertex in vertices if vertex.module != vertex.id}
    return {
        vertex.id: Lead(vertex, max(case.relevance.score(vertex.id), HINTED))
        for vertex in vertices
        if vertex.id not in addresses and vertex.id not in case.cig.ruled_out
    }


def _shared_causes(case: Case, chosen: SubIssue) -> list[CausalEdge]:
    """Mapped code that `chosen` also uses has a second effect."""
    cig = case.cig
    used = {id_ for vertex in chosen.vertices for id_ in _used_by(case, vertex)}
    return [
        CausalEdge(other.id, chosen.id, _psi(mapping.score * chosen.mappings[0].score))
        for other in cig.live_sub_issues
        for mapping in other.mappings
        if mapping.vertex.id in used
        and mapping.vertex.type in FUNCTIONS
        and not cig.digraph.has_edge(other.id, chosen.id)
    ]


def _used_by(case: Case, user: str) -> list[str]:
    edges = case.rdfs.edges_at(user) if user in case.rdfs else []
    return [
        e.source for e in edges if e.type is EdgeType.USED_BY and e.target == user and e.certain
    ]


def _known(case: Case, id_: str) -> float:
    """A vertex keeps the suspicion that earlier iterations passed to it."""
    cig = case.cig
    earlier = (lead.score for lead in cig.leads if lead.vertex.id == id_ and lead.via in cig.live)
    return max([case.relevance.score(id_), *earlier])


def _proposal(
    cig: Cig,
    new: list[SubIssue],
    edges: list[CausalEdge],
    leads: Iterable[Lead],
    scores: dict[str, float],
) -> Proposal:
    """The answer is the best code that is mapped, and whatever comes close to it."""
    suspects = _suspects(cig, new, scores)
    answer = [m for m in suspects[:LARGEST_ANSWER] if m.score >= ANSWER_SHARE * suspects[0].score]
    roles = {m.vertex.id: Role.CHANGE if m in answer else Role.EXPLAINS for m in suspects}
    return Proposal(tuple(new), tuple(edges), roles, tuple(leads), scores)


def _suspects(cig: Cig, new: list[SubIssue], revised: dict[str, float]) -> list[Mapping]:
    """The mappings still in question, best first, scored as the person's corrections have it."""
    scores = {location.id: location.score for location in rank(cig).functions} | revised
    mappings = [
        replace(mapping, score=scores.get(mapping.vertex.id, mapping.score))
        for sub_issue in cig.live_sub_issues
        for mapping in sub_issue.mappings
        if mapping.vertex.id not in cig.ruled_out and not mapping.vanished
    ]
    mappings += [mapping for sub_issue in new for mapping in sub_issue.mappings]
    return sorted(mappings, key=lambda mapping: -mapping.score)


def _symptom(case: Case, lead: Lead) -> SubIssue:
    return _sub_issue(lead, evidence.for_symptom(case, lead.vertex))


def _sub_issue(lead: Lead, sentences: list[str]) -> SubIssue:
    mapping = Mapping(lead.vertex, Role.EXPLAINS, lead.score)
    return SubIssue(f"new {lead.vertex.id}", sentences[0], (mapping,), tuple(sentences[1:]))


def _psi(score: float) -> float:
    """A score is the chance that this very code must change. ψ covers its causes too."""
    return min(max(round(math.pow(score, 0.3), 2), 0.01), 0.95)
