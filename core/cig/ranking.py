"""From a CIG to the ranked locations, at three levels, and how good a lead the answer is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from core.cig.graph import ROOT, CausalEdge, Cig, Lead, Role, Verdict
from core.rdfs.model import FOLDERS, FUNCTIONS, Vertex

RANKING_LENGTH = 20
MIN_HINTED_SCORE = 0.5  # the least score of code that a hint points at
HINTED_AGAINST_FACTOR = 0.1  # what is left of the score of code that a hint speaks against
AT_FAULT = 0.99  # only a confirmation gives more
AT_A_DEAD_END = 0.4  # the most where the questions end without a fault: too little for a star
# The least score of code that an experiment showed to break the run: alone, and as one of several.
TESTED_ALONE, TESTED_WITH_OTHERS = 0.8, 0.6
NON_SUSPECT_FACTOR = 0.01  # what is left of the score of code that the answers do not leave open
# The least score of the first location that makes a strong lead. High scores are too sure: on the
# tuning data, with a run and without, it took this much to be right about three times in four.
STRONG = 0.85
LEVEL_NAMES = {"files": "Files", "modules": "Classes", "functions": "Functions"}  # for people


@dataclass(frozen=True)
class Location:
    id: str
    score: float
    in_answer: bool
    vertex: Vertex  # the best-ranked code inside it
    chain: tuple[str, ...]  # the sub-issues that lead from there to the issue


@dataclass(frozen=True)
class Ranking:
    """Each level holds its part of the answer, then the runners-up."""

    files: tuple[Location, ...] = ()
    modules: tuple[Location, ...] = ()
    functions: tuple[Location, ...] = ()

    @property
    def levels(self) -> dict[str, tuple[Location, ...]]:
        return {"files": self.files, "modules": self.modules, "functions": self.functions}

    @property
    def ids(self) -> dict[str, list[str]]:
        return {level: [it.id for it in found] for level, found in self.levels.items()}

    @property
    def answer(self) -> dict[str, list[str]]:
        levels = self.levels.items()
        return {level: [it.id for it in found if it.in_answer] for level, found in levels}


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


def ranked_vertices(cig: Cig) -> list[Location]:
    by_vertex: dict[str, Location] = {}
    for found in sorted(_candidates(cig), key=lambda found: _order(cig, found)):
        by_vertex.setdefault(found.id, found)
    return list(by_vertex.values())


def rank(cig: Cig) -> Ranking:
    best = ranked_vertices(cig)
    return Ranking(
        files=_level(cig, best, lambda vertex: None if vertex.type in FOLDERS else vertex.path),
        modules=_level(cig, best, lambda vertex: vertex.module),
        functions=_level(cig, best, lambda vertex: vertex.id if vertex.type in FUNCTIONS else None),
    )


def lead_of(cig: Cig) -> LeadStrength:
    if cig.has_no_lead:
        return LeadStrength.NONE
    is_strong = any(_is_strong(cig, first) for first in ranked_vertices(cig)[:1])
    return LeadStrength.STRONG if is_strong else LeadStrength.WEAK


def _is_strong(cig: Cig, first: Location) -> bool:
    if cig.persons_roles.get(first.id) is Role.CHANGE or cig.tested == {first.id}:
        return True
    # A hint raises what it names, so that score only repeats the hint.
    is_hinted = cig.evidence.points_at(first.vertex) and not cig.evidence.is_at_fault(first.id)
    return first.in_answer and first.score >= STRONG and not is_hinted


def strongest_chains(
    cig: Cig, psi: Callable[[CausalEdge], float] = lambda edge: edge.psi
) -> dict[str, tuple[float, tuple[str, ...]]]:
    """For each live sub-issue, its chain to the issue with the largest product of ψ."""
    chains: dict[str, tuple[float, tuple[str, ...]]] = {ROOT: (1.0, ())}
    for id_ in cig.effects_first:
        if id_ != ROOT and id_ in cig.live:
            chains[id_] = max(
                (psi(edge) * chains[edge.effect][0], (id_, *chains[edge.effect][1]))
                for edge in cig.effects(id_)
                if cig.is_live(edge)
            )
    # An experiment's tested link is the strongest, but the calls between tell how it came about.
    if told := cig.experiment_chain:
        chains[told[0]] = (chains[told[0]][0], told)
    return chains


def correction_factors(cig: Cig) -> dict[str, float]:
    """For each live sub-issue, the factor by which the person's ψ values change its scores.

    A person who halves a ψ halves the score of all that hangs on it.
    """
    if all(edge.correction is None for edge in cig.edges):
        return dict.fromkeys(cig.live, 1.0)
    as_estimated = strongest_chains(cig, lambda edge: edge.estimate)
    return {
        id_: strength / as_estimated[id_][0] if as_estimated[id_][0] else 1.0
        for id_, (strength, _) in strongest_chains(cig).items()
    }


def adjusted_score(cig: Cig, vertex: Vertex, score: float, correction: float) -> float:
    """A reasoner's score, after what the person has said of that code and of its chain."""
    if cig.verdicts.get(vertex.id) is Verdict.CONFIRMED:
        return 1.0
    if vertex.id in cig.persons_scores:
        return cig.persons_scores[vertex.id]
    if vertex.id in cig.tested and not cig.evidence.is_at_fault(vertex.id):
        return max(score, TESTED_ALONE if len(cig.tested) == 1 else TESTED_WITH_OTHERS) * correction
    if vertex.id in cig.related:
        return cig.related[vertex.id].chance
    if suspects := cig.evidence.by_suspect:
        # The answers outweigh any reasoner, and their chances have taken in the hints.
        if vertex.id in suspects:
            return min(suspects[vertex.id].chance * correction, AT_FAULT)
        score *= min(NON_SUSPECT_FACTOR, cig.evidence.suspects[-1].chance)
    elif cig.evidence.has_no_suspect:
        score *= AT_A_DEAD_END
    if cig.evidence.points_at(vertex):
        score = max(score, MIN_HINTED_SCORE)
    elif cig.evidence.speaks_against(vertex):
        score *= HINTED_AGAINST_FACTOR
    return min(score * correction, 1)


def _candidates(cig: Cig) -> Iterator[Location]:
    chains, factors = strongest_chains(cig), correction_factors(cig)

    def located(vertex: Vertex, score: float, via: str, in_answer: bool) -> Location:
        score = adjusted_score(cig, vertex, score, factors[via])
        return Location(vertex.id, score, in_answer, vertex, chains[via][1])

    for sub_issue in (x for x in cig.by_authority if x.id in cig.live):
        for mapping in sub_issue.mappings:
            if not mapping.vanished and mapping.vertex.id not in cig.ruled_out:
                must_change = mapping.role is Role.CHANGE
                yield located(mapping.vertex, mapping.score, sub_issue.id, must_change)
    suspects = (
        Lead(it.vertex, it.chance, it.via if it.via in cig.by_id else ROOT)
        for it in cig.evidence.suspects
    )
    related = (Lead(it.vertex, 0, cig.mapped.get(it.of, ROOT)) for it in cig.related.values())
    for lead in (*suspects, *related, *cig.leads):
        id_ = lead.vertex.id
        if lead.via in cig.live and id_ not in cig.mapped and id_ not in cig.ruled_out:
            yield located(lead.vertex, lead.score, lead.via, in_answer=False)


def _order(cig: Cig, found: Location) -> tuple[bool, int, float, str]:
    return not found.in_answer, _precedence(cig, found.vertex), -found.score, found.id


def _precedence(cig: Cig, vertex: Vertex) -> int:
    """What the person confirmed, found at fault, picked or hinted at comes before any score.

    So does what an experiment tested, and then code that both changed and ran.
    """
    if cig.verdicts.get(vertex.id) is Verdict.CONFIRMED:
        return 0
    if cig.evidence.is_at_fault(vertex.id):
        return 1
    if cig.persons_roles.get(vertex.id) is Role.CHANGE:
        return 2
    if vertex.id in cig.tested:
        return 3
    if cig.evidence.points_at(vertex):
        return 4
    if cig.evidence.speaks_against(vertex):
        return 8
    if vertex.id in cig.related:
        return 5
    return 6 if vertex.id in cig.evidence.leading_changes else 7


def _level(
    cig: Cig, ranked: list[Location], place: Callable[[Vertex], str | None]
) -> tuple[Location, ...]:
    """Gathers ranked vertices into the places that hold them. A place wins if any of them does."""
    places: dict[str, Location] = {}
    for found in ranked:
        id_ = place(found.vertex)
        if id_ in places:
            score = 1 - (1 - places[id_].score) * (1 - found.score)
            places[id_] = replace(places[id_], score=score)
        elif id_ and (found.in_answer or id_ not in cig.ruled_out):
            places[id_] = replace(found, id=id_)
    ordered = sorted(places.values(), key=lambda found: _order(cig, found))
    length = max(RANKING_LENGTH, sum(found.in_answer for found in ordered))
    return tuple(replace(found, score=round(found.score, 6)) for found in ordered[:length])
