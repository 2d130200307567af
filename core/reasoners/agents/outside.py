"""Takes an outside agent's findings through the checks that the two agents' replies pass."""

from core.cig.graph import ROOT, Cig, node_name
from core.cig.iteration import Case, Observation, Proposal
from core.cig.merge import merge_proposal
from core.errors import UserError
from core.reasoners.agents.asking import Remarks, UnusableReplyError
from core.reasoners.agents.leads import head_start, with_observed, with_retrieved
from core.reasoners.agents.replies import read_findings
from core.reasoners.agents.validation import validated
from core.reasoners.spending import Usage
from core.reasoners.transcript import Exchange, Prompt


def read_proposal(
    case: Case, author: str, chosen: str, observation: Observation | None, findings: str
) -> tuple[Proposal, Exchange]:
    """`chosen` is ROOT in a search. The findings are kept as they came, like a model's reply."""
    remarks = Remarks()
    shown = [it.vertex for it in observation.neighbours] if observation else head_start(case)
    try:
        found = read_findings(findings, remarks)
        proposal = validated(case, found, chosen, [v.id for v in shown], remarks.mended)
    except UnusableReplyError as error:
        raise UserError(f"The proposal was not taken. {error}") from error
    if observation:
        proposal = with_observed(proposal, case, chosen, observation)
    elif proposal.sub_issues or case.cig.sub_issues:
        proposal = with_retrieved(proposal, case)
    else:
        raise UserError("The first proposal needs a sub-issue. Give the likeliest symptom.")
    prompt = Prompt(f"{author}, on {chosen}", "", "", f"What causes {node_name(chosen)}?")
    mended = (*remarks.mended, *_overruled(case.cig, proposal, author, chosen))
    return proposal, Exchange(prompt, findings, Usage(), mended=mended)


def _overruled(cig: Cig, proposal: Proposal, author: str, chosen: str) -> list[str]:
    """The parts that will give way to the person's word, which merging does without a sound."""
    after = merge_proposal(cig, proposal, author, cig.unused_number, chosen)
    new = {it.vertex.id: it.role for x in proposal.sub_issues for it in x.mappings}
    told = [
        f"{it.vertex.id} is “{it.role}”"
        for x in after.live_sub_issues
        for it in x.mappings
        if proposal.roles.get(it.vertex.id, it.role if x.id in cig.by_id else new[it.vertex.id])
        is not it.role
    ]
    for edge in (it for it in proposal.edges if it.cause in after.by_id):
        ends = (edge.cause, edge.effect)
        if ends in after.removed_edges:
            told.append(f"{edge.cause} does not cause {node_name(edge.effect)}")
        elif after.digraph.has_edge(*ends) and (psi := after.edge(*ends).psi) != edge.psi:
            told.append(f"psi({edge.cause}, {edge.effect}) stays {psi:.2g}")
    if chosen != ROOT and proposal.restated and after[chosen].text != proposal.restated:
        told.append(f"{chosen} keeps its text")
    return [f"By the person's word, {it}." for it in dict.fromkeys(told)]
