"""Assigns the roles `change` and `explains`. It follows every step, so they are never stale."""

from dataclasses import replace
from itertools import accumulate

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import Cig, Mapping, Role
from core.cig.persons_word import uphold
from core.cig.ranking import adjusted_score, correction_factors

TYPICAL_FIX_SIZE = 1.5  # functions
LARGEST_ANSWER = 5
# A model's `change` is set aside when the person's ψ values leave less than this of its score.
MIN_CORRECTION_FACTOR = 0.5
LEADING = 0.5  # the chance that puts a suspect in the answer while the questions go on


def assign_roles(cig: Cig) -> Cig:
    """The offline reasoner's roles follow the scores.

    A model's roles give way to a hint, an answer or a lowered ψ, and return when that is undone.
    """
    factors = correction_factors(cig)
    likeliest = _likeliest(cig, factors)

    def assigned(mapping: Mapping, factor: float) -> Mapping:
        reasoned = mapping.reasoned_role or mapping.role
        if cig.evidence.is_at_fault(mapping.vertex.id) or mapping.vertex.id in cig.tested:
            must_change = True
        elif cig.evidence.speaks_against(mapping.vertex):
            must_change = False
        elif cig.evidence.points_at(mapping.vertex):
            must_change = True
        elif cig.evidence.only_shows_fault(mapping.vertex):
            must_change = False
        elif mapping.role_by == OFFLINE or cig.evidence.suspects:
            must_change = mapping.vertex.id in likeliest
        else:
            must_change = reasoned is Role.CHANGE and factor >= MIN_CORRECTION_FACTOR
        role = Role.CHANGE if must_change else Role.EXPLAINS
        is_set_aside = role is not reasoned and mapping.role_by != OFFLINE
        return replace(mapping, role=role, reasoned_role=reasoned if is_set_aside else None)

    sub_issues = (
        replace(x, mappings=tuple(assigned(m, factors[x.id]) for m in x.mappings))
        if x.id in cig.live
        else x
        for x in cig.sub_issues
    )
    return uphold(cig, replace(cig, sub_issues=tuple(sub_issues)))


def _likeliest(cig: Cig, factors: dict[str, float]) -> set[str]:
    """One location when its score stands out, and several when none does."""
    if cig.evidence.suspects:
        return _leading_suspect(cig)
    if cig.tested or cig.has_no_lead or cig.evidence.has_no_suspect:
        return set()
    scores: dict[str, float] = {}
    speaks_against = cig.evidence.speaks_against
    for sub_issue in cig.live_sub_issues:
        for m in sub_issue.mappings:
            is_out = m.vanished or (m.role_by, m.role) == (PERSON, Role.EXPLAINS)
            is_out = is_out or cig.evidence.only_shows_fault(m.vertex)
            if not (is_out or m.vertex.id in cig.ruled_out or speaks_against(m.vertex)):
                score = adjusted_score(cig, m.vertex, m.score, factors[sub_issue.id])
                scores[m.vertex.id] = max(score, scores.get(m.vertex.id, 0))
    changed = [id_ for id_ in scores if id_ in cig.evidence.leading_changes]
    ordered = sorted(changed or scores, key=lambda id_: -scores[id_])
    return set(ordered[: answer_size([scores[id_] for id_ in ordered])])


def answer_size(scores: list[float]) -> int:
    """How many of these, the best first, give the highest expected F1."""
    hits = accumulate(scores[:LARGEST_ANSWER])
    expected = [hit / (size + TYPICAL_FIX_SIZE) for size, hit in enumerate(hits, 1)]
    return expected.index(max(expected)) + 1 if expected else 0


def _leading_suspect(cig: Cig) -> set[str]:
    best = cig.evidence.suspects[0]
    return {best.vertex.id} if best.chance >= LEADING else set()
