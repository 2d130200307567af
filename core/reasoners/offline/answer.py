"""Decides how many of the best locations make the answer."""

from itertools import accumulate

from core.cig.graph import Cig, Role, SubIssue
from core.cig.ranking import corrections

# The answer maximises the expected F-measure, in which a miss weighs this many false alarms.
MISS_WEIGHT = 1.5
USUAL_FIX = 1.5  # functions
LARGEST_ANSWER = 5


def roles_in(cig: Cig, new: list[SubIssue], revised: dict[str, float]) -> dict[str, Role]:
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
