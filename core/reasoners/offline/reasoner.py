"""Searches by retrieval, then follows the suspicion of each sub-issue to its neighbours."""

from core.cig.answer import LARGEST_ANSWER
from core.cig.authors import OFFLINE
from core.cig.graph import SubIssue
from core.cig.proposal import Case, Observation, Proposal
from core.reasoners.offline import evidence
from core.reasoners.offline.causes import causes_of
from core.reasoners.offline.growth import Growth
from core.reasoners.offline.suspicion import suspect
from core.retrieval.relevance import highest

MOST_SYMPTOMS = 4


class OfflineReasoner:
    name = OFFLINE

    def search(self, case: Case) -> Proposal:
        suspicion = suspect(case)
        growth = Growth(case, suspicion)
        growth.add_hinted()
        growth.add_symptoms([lead.vertex for lead in case.retrieved()], MOST_SYMPTOMS)
        return growth.proposal([])

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        suspicion = suspect(case, chosen.id)
        growth = Growth(case, suspicion)
        observed = [n for n in observation.neighbours if n.vertex.type.layer > 2]
        for neighbour in causes_of(case, suspicion, chosen, observed):
            growth.add(neighbour.vertex, chosen.id, evidence.for_cause(case, neighbour))
        growth.add_hinted()
        # A strong match that no chain leads to is a symptom of its own.
        best = map(case.rdfs.vertex_at, highest(suspicion.shares, LARGEST_ANSWER).tolist())
        waiting = (case.cig[id_] for id_ in case.cig.queue if id_ != chosen.id)
        growth.add_symptoms([v for v in best if v.id not in observation.unticked], 1, waiting)
        growth.add_effects(chosen)
        return growth.proposal([(n.vertex, chosen.id) for n in observed])

    def rescore(self, case: Case, *, with_symptoms: bool = False) -> Proposal:
        """After a change of evidence, whichever reasoner grew the graph."""
        growth = Growth(case, suspicion := suspect(case))
        growth.add_hinted()
        if with_symptoms:
            best = map(case.rdfs.vertex_at, highest(suspicion.shares, MOST_SYMPTOMS).tolist())
            growth.add_symptoms(list(best), MOST_SYMPTOMS)
        growth.add_stand_in()
        growth.revise_psi()
        return growth.proposal([])
