"""Searches by retrieval, then follows the suspicion of each sub-issue to its neighbours."""

from dataclasses import replace

from core.cig.authors import OFFLINE
from core.cig.graph import SubIssue
from core.cig.iteration import Case, Observation, Proposal
from core.cig.merge import merge_proposal
from core.cig.roles import LARGEST_ANSWER
from core.evidence.report.relevance import highest
from core.reasoners.offline import evidence
from core.reasoners.offline.causes import MOST_CAUSES, causes_of, likeliest_used
from core.reasoners.offline.growth import Growth
from core.reasoners.offline.settling import is_settled
from core.reasoners.offline.suspicion import suspect

MOST_SYMPTOMS = 4


class OfflineReasoner:
    name = OFFLINE

    def search(self, case: Case) -> Proposal:
        growth = Growth(case, suspect(case))
        growth.add_hinted()
        growth.add_symptoms([lead.vertex for lead in case.retrieved()], MOST_SYMPTOMS)
        return replace(growth.proposal([]), is_unrelated=case.relevance.is_unrelated)

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        suspicion = suspect(case, [chosen.id])
        growth = Growth(case, suspicion)
        observed = [n for n in observation.neighbours if n.vertex.type.layer > 2]
        causes = causes_of(case, suspicion, chosen, observed)
        if len(causes) < MOST_CAUSES and _is_asked_for(case, chosen):
            causes += likeliest_used(case, suspicion, observed, causes)
        for cause in causes:
            sentences = evidence.for_cause(case, cause.neighbour, cause.leads_to)
            growth.add(cause.neighbour.vertex, chosen.id, sentences)
        growth.add_hinted()
        # A strong match that no chain leads to is a symptom of its own.
        best = map(case.rdfs.vertex_at, highest(suspicion.shares, LARGEST_ANSWER).tolist())
        waiting = (case.cig[id_] for id_ in case.cig.queue if id_ != chosen.id)
        growth.add_symptoms([v for v in best if v.id not in observation.unticked], 1, waiting)
        growth.add_effects(chosen)
        proposal = growth.proposal([(n.vertex, chosen.id) for n in observed])
        after = merge_proposal(case.cig, proposal, OFFLINE, case.cig.unused_number, chosen.id)
        return replace(proposal, is_settled=is_settled(replace(case, cig=after)))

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


def _is_asked_for(case: Case, chosen: SubIssue) -> bool:
    """Whether a run would not have come here by itself, so that the person wants to see more."""
    return case.cig.queue[:1] != [chosen.id] or case.cig.has_no_lead or is_settled(case)
