"""The rule that a reasoner never changes what the person set. Every merge applies it."""

from collections.abc import Sequence
from dataclasses import replace

from core.cig.authors import EXPERIMENT, PERSON
from core.cig.graph import CausalEdge, Cig, Mapping, SubIssue
from core.cig.iteration import Proposal


def admissible(proposal: Proposal, cig: Cig) -> Proposal:
    """The proposal, less code that the person pruned and edges that they removed."""

    def without_pruned(sub_issue: SubIssue) -> SubIssue:
        mappings = (it for it in sub_issue.mappings if it.vertex.id not in cig.pruned_code)
        return replace(sub_issue, mappings=tuple(mappings))

    return replace(
        proposal,
        sub_issues=tuple(x for x in map(without_pruned, proposal.sub_issues) if x.mappings),
        edges=tuple(e for e in proposal.edges if (e.cause, e.effect) not in cig.removed_edges),
    )


def uphold(before: Cig, after: Cig) -> Cig:
    """`after`, with every text, role, score and ψ put back that the person had set in `before`.

    So is what an experiment showed, which no reasoner can know better.
    """
    texts = {x.id: x for x in before.sub_issues if x.text_by in (PERSON, EXPERIMENT)}
    # The whole edge is kept, because scores are scaled by its correction over its estimate.
    edges = {(e.cause, e.effect): e for e in before.edges if e.correction is not None}
    roles, scores = before.persons_roles, before.persons_scores
    if not (texts or edges or roles or scores):
        return after

    # A role or a score is about the code, so it holds in any sub-issue that maps that code.
    def upheld_mapping(mapping: Mapping) -> Mapping:
        if mapping.vertex.id in roles:
            mapping = mapping.with_role(roles[mapping.vertex.id], PERSON)
        if mapping.vertex.id in scores:
            mapping = replace(mapping, score=scores[mapping.vertex.id], score_by=PERSON)
        return mapping

    def upheld_sub_issue(sub_issue: SubIssue) -> SubIssue:
        if worded := texts.get(sub_issue.id):
            sub_issue = replace(sub_issue, text=worded.text, text_by=worded.text_by)
        return replace(sub_issue, mappings=tuple(map(upheld_mapping, sub_issue.mappings)))

    def upheld_edge(edge: CausalEdge) -> CausalEdge:
        return edges.get((edge.cause, edge.effect), edge)

    return replace(
        after,
        sub_issues=tuple(map(upheld_sub_issue, after.sub_issues)),
        edges=tuple(map(upheld_edge, after.edges)),
    )


def is_built_on(cig: Cig, id_: str, made_with: Sequence[str] = ()) -> bool:
    """Whether removing the sub-issue would take its causes, or an edit of the person's, with it.

    `made_with` is the code that it began with, if that is more than its first vertex.
    """
    sub_issue = cig[id_]
    own = set(made_with or sub_issue.vertices[:1])
    elsewhere = {it for x in cig.live_sub_issues if x.id != id_ for it in x.vertices}
    return (
        sub_issue.pruned
        or sub_issue.text_by == PERSON
        or not own.issuperset(sub_issue.vertices)
        or any(vertex in cig.persons_roles for vertex in own - elsewhere)
        or bool(cig.causes(id_))
        or any(edge.correction is not None for edge in cig.effects(id_))
        or any(id_ in ends for ends in cig.removed_edges)
    )
