"""Raises the code that has changed since the last good version. The rest is only lowered."""

from dataclasses import replace

import numpy as np

from core.changes.model import Changes
from core.retrieval.relevance import Relevance
from core.retrieval.structure import structure_of

# These are set rather than fitted.
IN_CHANGED_CODE = 0.75  # how often a regression is mended where something had changed
LEAST, MOST = 0.5, 7.0  # in the same unit as the weights
NOT_RUN = 0.3  # what is left of the rise where a failing run did without the changed function


def with_changes(found: Relevance, changes: Changes | None) -> Relevance:
    """The less has changed, the more it says that some code has."""
    if changes is None:
        return found
    rdfs = found.rdfs
    changed = rdfs.among(changes.by_vertex) & ~rdfs.in_tests
    # Code that reports speak of changes more often than the rest, whether it is at fault or not.
    by_chance = np.sqrt(
        changed.sum() / max((~rdfs.in_tests).sum(), 1) * found.scores[changed].sum()
    )
    by_chance = np.clip(by_chance, 1e-6, 0.99)
    odds = np.log(IN_CHANGED_CODE / (1 - IN_CHANGED_CODE) * (1 - by_chance) / by_chance)
    rise = np.clip(odds, LEAST, MOST) * changed
    if found.runs:
        ran = rdfs.among(id_ for run in found.runs for id_ in run.ran)
        rise[structure_of(rdfs).is_function & ~ran] *= NOT_RUN
    scores = found.scores * np.exp(rise)
    return replace(
        found, scores=scores / scores.sum(), matches=found.matches | changed, changes=changes
    )
