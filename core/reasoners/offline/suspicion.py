"""Scores code by the issue and the CIG so far, and estimates ψ from those scores.

Suspicion starts as relevance to the report, and flows from expanded sub-issues to the code around
them.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.cig.authors import OFFLINE
from core.cig.graph import ROOT, Verdict
from core.cig.iteration import Case
from core.cig.neighbourhood import GUESSED, conductance
from core.cig.ranking import correction_factors
from core.evidence.report.graph_features import Signals, graph_features_of
from core.evidence.report.relevance import Relevance, logistic, softmax, top_positions, weighted_sum
from core.rdfs.text_index import Floats, Ints
from core.reasoners.offline.use_graph import positions_of

CANDIDATES = 400
# The share of a function's suspicion that flows on to what it uses. A variable, such as a dispatch
# table, does nothing itself and passes on all of it.
PASSED_ON_SHARE = 0.7
CONFIRMED_SUSPICION = 0.5  # the least suspicion of code that the person confirmed
SMALL_FLOW = 0.003  # the size at which a flow begins to matter
OBVIOUS_SHARE = 0.2  # code with this share is mapped even with no chain to it
OVERTAKE_FACTOR = 2.0  # a cause needs this multiple of the best match's share to outrank it
NEGLIGIBLE = 1e-12

LOWEST_PSI, HIGHEST_PSI = 0.01, 0.95
UNLINKED_CONDUCTANCE = 0.1  # between two vertices that only a person has linked


@dataclass(frozen=True, eq=False)
class Suspicion:
    relevance: Relevance
    own: Floats  # by position: the relevance, or 0 if the person ruled it out
    inflow: Floats  # by position: what its expanded users pass on to it
    candidates: Ints
    signals: Signals  # in the order of the candidates

    @cached_property
    def shares(self) -> Floats:
        """Each vertex's share of the suspicion, by position. They add up to 1 at most."""
        found = self.own.copy()
        if len(self.candidates):
            odds = np.log(found[self.candidates]) + weighted_sum(
                self.signals, self.relevance.weights["discovery"]
            )
            found[self.candidates] = found[self.candidates].sum() * softmax(odds)
            self._keep_first_place(found)
        return found

    def _keep_first_place(self, found: Floats) -> None:
        """Keeps the best match first when the flow lifts a rival only a little past it.

        Such a rival is right no more often than the best match, unless a traceback ends in it.
        """
        best, rival = int(self.own.argmax()), int(found.argmax())
        if (
            found[rival] < OVERTAKE_FACTOR * found[best]
            and self.relevance.mentions.frames.get(rival) != 0
        ):
            ahead = np.flatnonzero(found > found[best])
            ahead = ahead[np.argsort(-found[ahead], kind="stable")]
            found[[best, *ahead]] = found[[*ahead, best]]

    def scores(self, positions: Ints, *, with_flow: bool = True) -> Floats:
        """A rough chance that the fix changes each vertex. The highest are too sure."""
        found = (self.shares if with_flow else self.own)[positions]
        return (
            logistic(score_signals(found), self.relevance.weights["score"])
            * self.relevance.confidence
        )

    @cached_property
    def expansion_value(self) -> Floats:
        """By position: a vertex's share, plus part of what it uses and of what flows into it.

        Code that matches nothing is still worth expanding if it lies between two suspects.
        """
        features = graph_features_of(self.relevance.rdfs)
        used_by = features.used_by
        unnoticed = (self.shares > SMALL_FLOW / 10) & (self.shares < OBVIOUS_SHARE)
        rows = np.flatnonzero(used_by.certain & unnoticed[used_by.sources])
        used, users = used_by.sources[rows], used_by.targets[rows]
        behind = np.bincount(users, self.shares[used] / features.users[used], len(self.shares))
        return self.shares + behind + self.inflow / 2


def score_signals(found: Floats) -> Signals:
    return {"share": log_odds(found)}


def log_odds(found: Floats) -> Floats:
    found = np.clip(found, NEGLIGIBLE, 0.99)
    return np.log(found / (1 - found))


def measure_suspicion(case: Case, expanding: Collection[str] = ()) -> Suspicion:
    """The suspicion of every vertex, as if the sub-issues in `expanding` were expanded too."""
    rdfs, relevance = case.rdfs, case.relevance
    features, files = graph_features_of(rdfs), rdfs.vertex_table.files
    carried = _carried_suspicion(case, expanding)
    own = relevance.scores.copy()
    own[[rdfs.positions[id_] for id_ in case.cig.ruled_out if id_ in rdfs]] = 0
    own /= max(float(own.sum()), NEGLIGIBLE)

    def sum_by_position(positions: Ints, flows: Floats) -> Floats:
        return np.bincount(positions, flows, len(rdfs)).astype(float)

    used_by, carries = features.used_by, carried > 0
    rows = np.flatnonzero(carries[used_by.targets])
    users, used = used_by.targets[rows], used_by.sources[rows]
    flows = carried[users] * _edge_shares(case, rows)
    inflow = sum_by_position(used, flows)
    crossing = files[users] != files[used]
    into_file = sum_by_position(files[used[crossing]], flows[crossing])
    rows = np.flatnonzero(carries[used_by.sources])
    helpers, callers = used_by.sources[rows], used_by.targets[rows]
    upward = carried[helpers] * features.is_function[helpers] / features.users[helpers] ** 0.7
    bases, overrides = features.implemented_by.sources, features.implemented_by.targets
    downward = carried[bases] / np.sqrt(np.bincount(bases)[bases])

    kept = (inflow > 0) & (own > 0)
    kept[top_positions(own, CANDIDATES)] = True
    candidates = np.flatnonzero(kept)

    def flow_signal(flow: Floats) -> Floats:
        return np.log1p(flow / SMALL_FLOW) / 4 * features.is_function[candidates]

    signals = {
        # Faults travel from what is used to its user.
        "used_by_suspect": flow_signal(inflow[candidates]),
        # A cause is often code that the report has no words for.
        "only_reached": np.log1p(inflow[candidates] / own[candidates] / 10)
        / 2
        * features.is_function[candidates],
        # The report describes one layer, and the fault lies in the layer that it calls.
        "file_used_by_suspect": flow_signal(into_file[files[candidates]]),
        # A caller may pass the wrong thing, or have to change with what it calls.
        "uses_suspect": flow_signal(sum_by_position(callers, upward)[candidates]),
        # The report names the general method, and the fault is in one of its variants.
        "overrides_suspect": flow_signal(sum_by_position(overrides, downward)[candidates]),
    }
    return Suspicion(relevance, own, inflow, candidates, signals)


def estimate_psi(case: Case, suspicion: Suspicion, cause: str, effect: str) -> float:
    """ψ: the vertex `cause`'s share of the blame for the sub-issue `effect`."""
    if case.cig.evidence.points_at(case.rdfs[cause]):
        return HIGHEST_PSI
    signals = psi_signals(case, suspicion, cause, effect)
    chance = float(logistic(signals, case.relevance.weights["psi"])[0])
    if effect == ROOT:
        own = float(suspicion.scores(positions_of(case, [cause]))[0])
        chance = max(chance * case.relevance.confidence, own)
    return min(max(round(chance, 2), LOWEST_PSI), HIGHEST_PSI)


def psi_signals(case: Case, suspicion: Suspicion, cause: str, effect: str) -> Signals:
    position = case.rdfs.positions[cause]
    blame = suspicion.expansion_value[position]
    if effect != ROOT:
        effects = positions_of(case, case.cig[effect].vertices)
        used_by = graph_features_of(case.rdfs).used_by
        rows = np.isin(used_by.targets, effects) & (used_by.sources != position)
        rivals = suspicion.expansion_value[used_by.sources[rows]] @ np.where(
            used_by.certain[rows], 1, GUESSED
        )
        blame *= _best_conductance(case, cause, case.cig[effect].vertices)
        blame /= max(blame + rivals + suspicion.shares[effects].sum(), NEGLIGIBLE)
    return {"blame": log_odds(np.array([blame])), "is_symptom": np.array([float(effect == ROOT)])}


def _carried_suspicion(case: Case, expanding: Collection[str]) -> Floats:
    """What expanded code passes on: its relevance, plus what reached it along its CIG chain."""
    cig, rdfs = case.cig, case.rdfs
    used_by, factors = graph_features_of(rdfs).used_by, correction_factors(cig)
    held: defaultdict[str, dict[int, float]] = defaultdict(dict)
    carried = np.zeros(len(rdfs))
    for id_ in cig.effects_first:
        if id_ == ROOT or id_ not in cig.live or not (cig[id_].expanded or id_ in expanding):
            continue
        above = {at: c for edge in cig.effects(id_) for at, c in held[edge.effect].items()}
        for mapping in cig[id_].mappings:
            if (position := rdfs.positions.get(mapping.vertex.id)) is None:
                continue
            is_own = mapping.score_by == OFFLINE
            amount = case.relevance.scores[position] if is_own else mapping.score
            if cig.verdicts.get(mapping.vertex.id) is Verdict.CONFIRMED:
                amount = max(amount, CONFIRMED_SUSPICION)
            bounds = np.array([position, position + 1], dtype=used_by.sources.dtype)
            rows = np.arange(*used_by.sources.searchsorted(bounds))
            rows = rows[np.isin(used_by.targets[rows], list(above))]
            users = used_by.targets[rows].tolist()
            amount += np.dot([above[user] for user in users], _edge_shares(case, rows))
            held[id_][position] = float(amount)
            carried[position] = max(carried[position], min(amount * factors[id_], 1))
    return carried


def _edge_shares(case: Case, rows: Ints) -> Floats:
    """The share of suspicion that flows along each of these UsedBy edges.

    It is less when the user uses many things, and when the used code has many users.
    """
    features = graph_features_of(case.rdfs)
    used_by = features.used_by
    users, used = used_by.targets[rows], used_by.sources[rows]
    part = np.where(features.is_variable[users], 1, PASSED_ON_SHARE)
    part *= np.where(used_by.certain[rows], 1, GUESSED)
    return np.asarray(part / features.uses[users] ** 0.6 / features.users[used] ** 0.35)


def _best_conductance(case: Case, cause: str, effects: list[str]) -> float:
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
    return max(
        (conductance(edge, cause) for edge in rdfs.edges(rows)), default=UNLINKED_CONDUCTANCE
    )
