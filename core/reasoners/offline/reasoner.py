"""The offline reasoner: searches by retrieval, then follows suspicion to each neighbour."""

from dataclasses import replace

from core.cig.authors import OFFLINE
from core.cig.graph import SubIssue
from core.cig.iteration import Case, Observation, Proposal
from core.cig.merge import merge_proposal
from core.cig.roles import LARGEST_ANSWER, answer_size
from core.evidence.report.graph_features import graph_features_of
from core.evidence.report.relevance import top_positions
from core.reasoners.offline import explanations
from core.reasoners.offline.cause_selection import (
    MOST_CAUSES,
    likeliest_used,
    select_causes,
    unmapped_candidates,
)
from core.reasoners.offline.proposal_builder import ProposalBuilder
from core.reasoners.offline.suspicion import Suspicion, measure_suspicion
from core.reasoners.offline.use_graph import MAX_USE_DISTANCE, positions_of, use_distances

MOST_SYMPTOMS = 4


class OfflineReasoner:
    name = OFFLINE

    def search(self, case: Case) -> Proposal:
        builder = ProposalBuilder(case, measure_suspicion(case))
        builder.add_hinted()
        builder.add_symptoms([lead.vertex for lead in case.retrieved()], MOST_SYMPTOMS)
        builder.add_changed()
        return replace(builder.proposal([]), is_unrelated=case.relevance.is_unrelated)

    def propose(self, case: Case, chosen: SubIssue, observation: Observation) -> Proposal:
        suspicion = measure_suspicion(case, [chosen.id])
        builder = ProposalBuilder(case, suspicion)
        observed = [n for n in observation.neighbours if n.vertex.type.layer > 2]
        causes = select_causes(case, suspicion, chosen, observed)
        if len(causes) < MOST_CAUSES and _is_asked_for(case, chosen):
            causes += likeliest_used(case, suspicion, observed, causes)
        for cause in causes:
            sentences = explanations.explain_cause(case, cause.neighbour, cause.leads_to)
            builder.add(cause.neighbour.vertex, chosen.id, sentences)
        builder.add_hinted()
        # A strong match that no chain leads to is a symptom of its own.
        best = map(case.rdfs.vertex_at, top_positions(suspicion.shares, LARGEST_ANSWER).tolist())
        waiting = (case.cig[id_] for id_ in case.cig.queue if id_ != chosen.id)
        builder.add_symptoms([v for v in best if v.id not in observation.unticked], 1, waiting)
        builder.add_effects(chosen)
        proposal = builder.proposal([(n.vertex, chosen.id) for n in observed])
        after = merge_proposal(case.cig, proposal, OFFLINE, case.cig.unused_number, chosen.id)
        return replace(proposal, is_settled=_is_answer_settled(replace(case, cig=after)))

    def rescore(self, case: Case, *, with_symptoms: bool = False) -> Proposal:
        """Updates the scores after a change of evidence, whichever reasoner grew the graph."""
        builder = ProposalBuilder(case, suspicion := measure_suspicion(case))
        builder.add_hinted()
        if with_symptoms:
            best = map(case.rdfs.vertex_at, top_positions(suspicion.shares, MOST_SYMPTOMS).tolist())
            builder.add_symptoms(list(best), MOST_SYMPTOMS)
            builder.add_changed()
        builder.add_replacement()
        builder.revise_psi()
        return builder.proposal([])


def _is_answer_settled(case: Case) -> bool:
    """Whether the answer has been expanded, and would stay the same if the whole queue were."""
    cig, features = case.cig, graph_features_of(case.rdfs)
    waiting = positions_of(case, (vertex for id_ in cig.queue for vertex in cig[id_].vertices))
    # A table or an interface's method was kept only for the code that it leads to.
    is_passage = features.is_variable[waiting] | features.is_declaration[waiting]
    if any(cig[id_].must_change for id_ in cig.queue) or is_passage.any():
        return False
    ahead = measure_suspicion(case, cig.queue)
    answer = _likely_answer(case, ahead)
    if answer != _likely_answer(case, measure_suspicion(case)) or not answer <= cig.mapped.keys():
        return False
    # A candidate gains suspicion with each link of a chain that reaches it.
    wanted = positions_of(case, (vertex.id for vertex in unmapped_candidates(case, ahead)))
    return not any(
        (use_distances(case, at)[waiting] < MAX_USE_DISTANCE).any() for at in wanted.tolist()
    )


def _likely_answer(case: Case, suspicion: Suspicion) -> set[str]:
    best = top_positions(suspicion.shares, LARGEST_ANSWER)
    return {case.rdfs.ids[at] for at in best[: answer_size(suspicion.scores(best).tolist())]}


def _is_asked_for(case: Case, chosen: SubIssue) -> bool:
    """Whether the person chose this step, which Run would not take, and so wants to see more."""
    return case.cig.queue[:1] != [chosen.id] or case.cig.has_no_lead or _is_answer_settled(case)
