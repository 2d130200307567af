"""Looks ahead, to tell whether further iterations would change the answer."""

from core.cig.iteration import Case
from core.cig.roles import LARGEST_ANSWER, answer_size
from core.evidence.report.relevance import highest
from core.evidence.report.structure import structure_of
from core.reasoners.offline.causes import candidates
from core.reasoners.offline.suspicion import Suspicion, suspect
from core.reasoners.offline.uses import FURTHEST_CAUSE, positions_of, uses_away


def is_settled(case: Case) -> bool:
    """The answer has been expanded, and would be the same if the whole queue were."""
    cig, structure = case.cig, structure_of(case.rdfs)
    waiting = positions_of(case, (vertex for id_ in cig.queue for vertex in cig[id_].vertices))
    # A table or an interface's method was kept only for what lies behind it.
    is_passage = structure.is_variable[waiting] | structure.is_declaration[waiting]
    if any(cig[id_].must_change for id_ in cig.queue) or is_passage.any():
        return False
    ahead = suspect(case, cig.queue)
    answer = _answer(case, ahead)
    if answer != _answer(case, suspect(case)) or not answer <= cig.mapped.keys():
        return False
    # A candidate gains suspicion with each link of a chain that reaches it.
    wanted = positions_of(case, (vertex.id for vertex in candidates(case, ahead)))
    return not any((uses_away(case, at)[waiting] < FURTHEST_CAUSE).any() for at in wanted.tolist())


def _answer(case: Case, suspicion: Suspicion) -> set[str]:
    best = highest(suspicion.shares, LARGEST_ANSWER)
    return {case.rdfs.ids[at] for at in best[: answer_size(suspicion.scores(best).tolist())]}
