"""How good a lead the answer is."""

from enum import StrEnum

from core.cig.graph import Cig
from core.cig.ranking import ranked_vertices

STRONG = 0.5  # the score of the best starred code


class LeadStrength(StrEnum):
    STRONG = "strong"
    WEAK = "weak"
    NONE = "none"

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    LeadStrength.STRONG: "A strong lead.",
    LeadStrength.WEAK: "A weak lead: read past the first location.",
    LeadStrength.NONE: (
        "No good lead, so nothing is starred. Check that this is the right repository. It would "
        "help to have the name of a function or a file, a traceback, a failing run or the last "
        "version that worked."
    ),
}


def lead_of(cig: Cig) -> LeadStrength:
    if cig.has_no_lead:
        return LeadStrength.NONE
    is_strong = any(it.in_answer and it.score >= STRONG for it in ranked_vertices(cig))
    return LeadStrength.STRONG if is_strong else LeadStrength.WEAK
