"""How suspect each function that ran is, before any answer."""

import numpy as np

from core.cig.graph import Cig
from core.evidence.item import EvidenceStore
from core.evidence.passed_tests import PassedTests
from core.evidence.runs import RARE_LINE, raised_through
from core.rdfs.text_index import Floats
from core.recording.call_tree import CallTree

# The ranking is trusted with this share of the suspicion. The rest follows a flattened ranking,
# because the fault that needs questions is the one that the report has no words for.
RANKING_SHARE = 0.4
FLATTENING_POWER = 0.1
MOST_FOR_ONE_FUNCTION = 0.3  # of the ranking's share: the best match is often only the symptom
SIZE_POWER = 0.5  # each line that ran may be the faulty one
HINTED = 10.0
CHANGED = 10.0  # since the last good version
RULED_OUT = 1e-4
_LEAST_SCORE = 1e-18


def prior_suspicion(cig: Cig, tree: CallTree, store: EvidenceStore) -> Floats:
    """By the tree's code. Only the ratios matter."""
    run, evidence = tree.run, cig.evidence
    loaded = evidence.load(store)
    failing, changed = loaded.failing, loaded.changes.by_vertex if loaded.changes else {}
    passed, raised = PassedTests(failing, loaded.passing), raised_through(run)

    def factor(id_: str) -> float:
        clause = evidence.clause_on(run.vertices[id_])
        hinted = HINTED ** (-1 if clause.is_against else 1) if clause else 1
        # Code that other failing runs did without is not what they have in common.
        shared = (1 + sum(id_ in it.ran for it in failing)) / (1 + len(failing))
        by_runs = np.exp(raised.get(id_, 0) + RARE_LINE * passed.rarity(run.vertices[id_]))
        ruled_out = RULED_OUT if id_ in cig.ruled_out else 1
        return float(hinted * shared * by_runs * ruled_out * (CHANGED if id_ in changed else 1))

    if not tree.code:
        return np.zeros(0)
    scores = np.array([run.scores.get(id_, 0) for id_ in tree.code]) + _LEAST_SCORE
    faint = scores**FLATTENING_POWER * tree.line_counts**SIZE_POWER
    mixed = (
        RANKING_SHARE * np.minimum(scores / scores.sum(), MOST_FOR_ONE_FUNCTION)
        + (1 - RANKING_SHARE) * faint / faint.sum()
    )
    return np.asarray(mixed * [factor(id_) for id_ in tree.code])


def held_question(cig: Cig) -> int | None:
    """The call that stays on the screen, though a passing run has since moved the suspicion."""
    held = filter(None, (it.held_question for it in cig.evidence.runs))
    return next((it.call for it in held if it.beside == steering_ids(cig)), None)


def steering_ids(cig: Cig) -> tuple[str, ...]:
    """Of the evidence that may move the question: all but the passing runs."""
    passing = {it.id for it in cig.evidence.runs if it.is_passing}
    return tuple(it for it in cig.evidence.by_id if it not in passing)
