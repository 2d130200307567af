"""What a person may do to a draft, between the parts of an iteration."""

from collections.abc import Collection
from dataclasses import replace

from core.cig.graph import Cig, Role, node_name
from core.cig.merge import merge_proposal
from core.cig.proposal import Observation, Proposal
from core.exploration.steps import Change, Draft
from core.words import score_in_words

NOTABLE = 0.02  # the least change in a score that is worth a line


def unticked(observation: Observation, vertices: Collection[str]) -> Observation:
    ids = [neighbour.vertex.id for neighbour in observation.neighbours]
    return replace(
        observation,
        neighbours=tuple(n for n in observation.neighbours if n.vertex.id not in vertices),
        unticked=(*observation.unticked, *(id_ for id_ in ids if id_ in vertices)),
    )


def reviewed(proposal: Proposal, rejected: Collection[str], accepts_revisions: bool) -> Proposal:
    """A rejected sub-issue arrives pruned: the reasoner is told, and it can be restored."""
    sub_issues = tuple(replace(x, pruned=x.id in rejected) for x in proposal.sub_issues)
    if accepts_revisions:
        return replace(
            proposal, sub_issues=sub_issues, is_settled=proposal.is_settled and not rejected
        )
    new = {x.id for x in sub_issues}
    new_code = {vertex for x in sub_issues for vertex in x.vertices}
    return replace(
        proposal,
        sub_issues=sub_issues,
        edges=tuple(edge for edge in proposal.edges if edge.cause in new),
        roles={id_: role for id_, role in proposal.roles.items() if id_ in new_code},
        scores={},
        restated="",
        is_settled=False,
    )


def obstacle(cig: Cig, draft: Draft) -> str | None:
    """Why the proposal cannot be accepted, after the edits that were made while it waited."""
    if draft.chosen is None or draft.chosen in cig.live:
        return None
    if draft.chosen in cig.by_id:
        return f"{draft.chosen} is no longer live. Restore what was pruned, or discard its causes."
    return (
        f"{draft.chosen} is no longer in the graph. Go back to where it is, or discard its causes."
    )


def pending_ids(proposal: Proposal, change: Change) -> dict[str, str]:
    """For each proposed sub-issue that the merge keeps, the id that it gets there."""
    ids, added = {}, [change.cig[id_] for id_ in change.added]
    for x in proposal.sub_issues:  # which the merge keeps in their order
        if added and added[0].text == x.text and set(added[0].vertices) <= set(x.vertices):
            ids[x.id] = added.pop(0).id
    return ids


def revisions(cig: Cig, draft: Draft) -> list[str]:
    """What accepting would visibly change in the graph so far."""
    assert draft.proposal is not None
    after = merge_proposal(cig, draft.proposal, draft.reasoner, cig.unused_number, draft.chosen)
    told = []
    for edge in (edge for edge in after.edges if edge.cause in cig.by_id):
        effect = edge.effect if edge.effect in cig.digraph else "a new one"
        if not cig.digraph.has_edge(edge.cause, edge.effect):
            told.append(f"{edge.cause} also causes {node_name(effect)}, with ψ {edge.psi:.2f}.")
        elif (psi := cig.edge(edge.cause, effect).psi) != edge.psi:
            told.append(f"ψ({edge.cause}, {effect}) goes from {psi:.2f} to {edge.psi:.2f}.")
    for x in cig.live_sub_issues:
        for old, new in zip(x.mappings, after[x.id].mappings, strict=True):
            name = old.vertex.name
            if new.role is not old.role:
                told.append(
                    f"{name} {'leaves' if old.role is Role.CHANGE else 'joins'} the answer."
                )
            elif abs(new.score - old.score) >= NOTABLE and old.vertex.id not in cig.verdicts:
                was, now = score_in_words(old.score), score_in_words(new.score)
                told += [f"The score of {name} goes from {was} to {now}."] * (was != now)
        if after[x.id].text != x.text:
            told.append(f"{x.id} reads “{after[x.id].text}”")
    return list(dict.fromkeys(told))
