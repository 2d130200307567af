"""What a person may do to a draft, between the parts of an iteration."""

from collections.abc import Collection
from dataclasses import replace

from core.cig.proposal import Observation, Proposal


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
        return replace(proposal, sub_issues=sub_issues)
    new = {x.id for x in sub_issues}
    new_code = {vertex for x in sub_issues for vertex in x.vertices}
    return replace(
        proposal,
        sub_issues=sub_issues,
        edges=tuple(edge for edge in proposal.edges if edge.cause in new),
        roles={id_: role for id_, role in proposal.roles.items() if id_ in new_code},
        scores={},
        restated="",
    )
