"""ψ(x, y): given that y goes wrong, how much of the blame x takes beside y's other suspects."""

import numpy as np

from core.cig.graph import ROOT
from core.cig.iteration import Case
from core.cig.neighbourhood import GUESSED, conductance
from core.evidence.report.structure import Signals, structure_of
from core.evidence.report.weights import chances
from core.reasoners.offline.suspicion import NEGLIGIBLE, Suspicion, log_odds
from core.reasoners.offline.uses import positions_of

LOWEST_PSI, HIGHEST_PSI = 0.01, 0.95
UNLINKED = 0.1  # what conducts between two vertices that only a person has joined


def psi(case: Case, suspicion: Suspicion, cause: str, effect: str) -> float:
    """Of the vertex `cause`, and the sub-issue `effect`."""
    if case.cig.evidence.points_at(case.rdfs[cause]):
        return HIGHEST_PSI
    signals = psi_signals(case, suspicion, cause, effect)
    chance = float(chances(signals, case.relevance.weights["psi"])[0])
    if effect == ROOT:
        own = float(suspicion.scores(positions_of(case, [cause]))[0])
        chance = max(chance * case.relevance.trust, own)
    return min(max(round(chance, 2), LOWEST_PSI), HIGHEST_PSI)


def psi_signals(case: Case, suspicion: Suspicion, cause: str, effect: str) -> Signals:
    position = case.rdfs.positions[cause]
    blame = suspicion.promise[position]
    if effect != ROOT:
        effects = positions_of(case, case.cig[effect].vertices)
        used_by = structure_of(case.rdfs).used_by
        rows = np.isin(used_by.targets, effects) & (used_by.sources != position)
        rivals = suspicion.promise[used_by.sources[rows]] @ np.where(
            used_by.certain[rows], 1, GUESSED
        )
        blame *= _conducted(case, cause, case.cig[effect].vertices)
        blame /= max(blame + rivals + suspicion.shares[effects].sum(), NEGLIGIBLE)
    return {"blame": log_odds(np.array([blame])), "is_symptom": np.array([float(effect == ROOT)])}


def _conducted(case: Case, cause: str, effects: list[str]) -> float:
    rdfs, table = case.rdfs, case.rdfs.edge_table
    if any((it, cause) in run.observed_calls for run in case.relevance.runs for it in effects):
        return 1
    own, others = rdfs.positions[cause], positions_of(case, effects)
    leaving = np.arange(len(table.sources))[table.leaving(own)]
    entering = table.entering(own)
    rows = np.append(
        leaving[np.isin(table.targets[leaving], others)],
        entering[np.isin(table.sources[entering], others)],
    )
    return max((conductance(edge, cause) for edge in rdfs.edges(rows)), default=UNLINKED)
