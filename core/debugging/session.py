"""Algorithmic debugging: what the answers leave open, and which call to ask about next.

A function may be faulty in all its calls or in just one. A wrong call has the fault beneath it.
A right call clears what is beneath it, and so leaves only the second kind to the functions there.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from core.cig.graph import Cig
from core.cig.ranking import AT_FAULT
from core.evidence.answers import Answer, Judgement, Suspect
from core.evidence.item import EvidenceStore
from core.evidence.report.relevance import round_score, top_positions
from core.evidence.runs import RAN_WHEN_PASSING, RunEvidence, passing_coverage, raised_through
from core.rdfs.text_index import Flags, Floats
from core.recording.call_tree import CallTree, tree_of
from core.recording.legibility import legibility_of
from core.recording.run import Run

IN_EVERY_CALL = 0.8  # the chance that a faulty function is faulty in all its calls
# The ranking is trusted with this share of the suspicion. The rest follows a flattened ranking,
# because the fault that needs questions is the one that the report has no words for.
RANKING_SHARE = 0.15
FLATTENING_POWER = 0.1
MOST_FOR_ONE_FUNCTION = (
    0.3  # of that share, for one function: the best match is often only the symptom
)
SIZE_POWER = 0.5  # each line that ran may be the faulty one
HINTED = 10.0
CHANGED = 10.0  # since the last good version
RULED_OUT = 1e-4
LATE_CALLS_SHARE = (
    0.5  # of a fault in just one call, the share that goes to the last ones before the failure
)
# Factors that lower the worth of a question:
ASKED_BEFORE = 0.7  # for each call of the same function that was right, or could not be judged
SAME_OUTCOME = 0.15  # where it only passes on a result that could not be judged
ELSEWHERE = 0.5  # outside the wrong call
MOST_SUSPECTS = 30  # that a step keeps
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class DebugSession:
    """The questions about one run, at one step."""

    given: RunEvidence
    tree: CallTree
    answers: dict[int, Answer]  # by call, oldest first
    prior: Floats  # by the tree's code
    confirmed: tuple[int, ...] = ()  # positions in the tree's `code`
    ruled_out: tuple[int, ...] = ()  # positions in the tree's `code`

    def calls_judged(self, verdict: Judgement) -> list[int]:
        return [call for call, answer in self.answers.items() if answer.verdict is verdict]

    def wrong_call_above(self, call: int) -> int | None:
        wrong = self.calls_judged(Judgement.WRONG)
        return next((above for above in self.tree.callers(call) if above in wrong), None)

    @cached_property
    def lowest_wrong(self) -> list[int]:
        """The wrong calls that may hold the fault, with no wrong call beneath. The newest first."""
        return [call for call in self._innermost_wrong if call not in self.dead_ends]

    @cached_property
    def dead_ends(self) -> list[int]:
        """The wrong calls in which only code that the person has ruled out is left open."""
        ruled_out = set(self.ruled_out)
        return [call for call in self._innermost_wrong if self._open_code(call) <= ruled_out]

    @cached_property
    def _innermost_wrong(self) -> list[int]:
        wrong = self.calls_judged(Judgement.WRONG)
        explained = {self.wrong_call_above(call) for call in wrong}
        return [call for call in reversed(wrong) if call not in explained]

    @cached_property
    def at_fault(self) -> list[int]:
        """The wrong calls whose callees are all right, so that their own code is the answer."""
        code_of = self.tree.code_of
        return [call for call in self.lowest_wrong if self._open_code(call) <= {code_of[call]}]

    @cached_property
    def scope(self) -> int | None:
        """The wrong call that the search has narrowed to."""
        tree, faulty = self.tree, [*self.tree.code_of[self.at_fault], *self.confirmed]
        unexplained = (
            call for call in self.lowest_wrong if not np.isin(faulty, tree.code_beneath(call)).any()
        )
        return next(unexplained, next(iter(self.at_fault or self.lowest_wrong), None))

    @property
    def is_settled(self) -> bool:
        """By the answers, or by a confirmation of code that ran in the wrong call."""
        if self.scope is None:
            return False
        is_confirmed = np.isin(self.confirmed, self.tree.code_beneath(self.scope)).any()
        return self.scope in self.at_fault or bool(is_confirmed)

    @property
    def opened(self) -> int | None:
        """Where browsing starts: at the scope, or else inside the one script or test."""
        roots = (it for it in self.tree.callees(None) if not self.tree.run.calls[it].at_import)
        outermost = list(islice(roots, 2))
        return outermost[0] if self.scope is None and len(outermost) == 1 else self.scope

    def status(self, call: int) -> str:
        """For a list of calls."""
        if call in self.answers:
            return self.answers[call].verdict.words
        if self.cleared[call]:
            return "cleared"
        return "asked" if call == self.question else ""

    @cached_property
    def cleared(self) -> Flags:
        """By call: those that are right, or equal to one, and all beneath them."""
        tree, wrong = self.tree, self.calls_judged(Judgement.WRONG)
        right = self.calls_judged(Judgement.RIGHT)
        cleared = np.zeros(len(tree), dtype=bool)
        for call in np.flatnonzero(
            np.isin(tree.first_identical, tree.first_identical[right])
        ).tolist():
            if not any(tree.contains(call, other) for other in wrong):
                cleared[call : tree.ends[call]] = True
        return cleared

    @cached_property
    def chances(self) -> Floats:
        """By code: that the fault is there. All are zero if the answers clear everything."""
        everywhere, once = self._suspicion
        chances = everywhere + np.bincount(self.tree.ran_code, once, len(self.prior))
        chances[list(self.ruled_out)] = 0
        return chances

    @property
    def suspects_left(self) -> int:
        return int(np.count_nonzero(self.chances))

    @cached_property
    def question(self) -> int | None:
        """The call that best halves the suspicion, among those that a person can read."""
        tree, (everywhere, once) = self.tree, self._suspicion
        if self.is_settled or not self.suspects_left:
            return None
        in_calls = tree.sum_of_calls(np.bincount(tree.ran_at, once, len(tree)).astype(float))
        wrong = np.clip(tree.sum_of_code(everywhere) + in_calls, 0, 1)
        is_open = (tree.code_of >= 0) & ~self.cleared & (wrong > NEGLIGIBLE)
        # A call that reads the same as an answered one may differ, but nobody could see how.
        is_open &= ~np.isin(tree.first_alike, tree.first_alike[list(self.answers)])
        unsure, right = self.calls_judged(Judgement.UNSURE), self.calls_judged(Judgement.RIGHT)
        worth = np.sqrt(wrong * (1 - wrong) + NEGLIGIBLE) * legibility_of(tree.run)
        for call in (*unsure, *right):
            worth[tree.code_of == tree.code_of[call]] *= ASKED_BEFORE
        worth[np.isin(tree.outcome_ids, tree.outcome_ids[unsure])] *= SAME_OUTCOME
        # A suspect that cannot be judged inside the wrong call may be by one of its other calls.
        inside = self._within(self.scope)
        left_out = tree.ran_code[inside[tree.ran_at] & (tree.ran_code != tree.code_of[tree.ran_at])]
        unjudged = [
            it for it in {*tree.code_of[unsure].tolist(), *left_out.tolist()} if everywhere[it]
        ]
        worth *= np.where(inside, 1, ELSEWHERE * np.isin(tree.code_of, unjudged))
        return next(iter(top_positions(worth * is_open, 1).tolist()), None)

    @cached_property
    def suspects(self) -> tuple[Suspect, ...]:
        """None until a call has been called right or wrong."""
        if len(self.calls_judged(Judgement.UNSURE)) == len(self.answers):
            return ()
        tree, chances = self.tree, self.chances.copy()
        faulty: dict[int, int] = {}
        for call in self.at_fault:  # the newest leads
            faulty.setdefault(int(tree.code_of[call]), call)
        chances = np.minimum(chances, 0.5) if faulty else chances
        chances[list(faulty)] = np.maximum(AT_FAULT - np.arange(len(faulty)) / 100, 0.6)
        found = []
        for code in top_positions(chances, MOST_SUSPECTS).tolist():
            wrong = faulty.get(code, self.scope)
            via = None if wrong is None else self.answers[wrong].sub_issue
            vertex = tree.run.vertices[tree.code[code]]
            found.append(Suspect(vertex, round_score(chances[code]), via, code in faulty))
        return tuple(found)

    def contradictions(self) -> Iterator[tuple[Answer, Answer]]:
        """Each right call that holds a wrong one or is equal to it, with that one."""
        tree = self.tree
        for right in self.calls_judged(Judgement.RIGHT):
            for wrong in self.calls_judged(Judgement.WRONG):
                if (
                    tree.contains(right, wrong)
                    or tree.first_identical[right] == tree.first_identical[wrong]
                ):
                    yield self.answers[right], self.answers[wrong]

    @cached_property
    def _suspicion(self) -> tuple[Floats, Floats]:
        """The chance of a fault in all the calls of each function, and of one in a single call."""
        tree, size = self.tree, len(self.prior)
        is_open = self._open_within(self.scope)
        lately = 1 / (1 + tree.later_runs) ** 2.0
        share = LATE_CALLS_SHARE * lately / np.bincount(tree.ran_code, lately, size)[tree.ran_code]
        share += (1 - LATE_CALLS_SHARE) / np.bincount(tree.ran_code, minlength=size)[tree.ran_code]
        once = is_open * (1 - IN_EVERY_CALL) * self.prior[tree.ran_code] * share
        everywhere = IN_EVERY_CALL * self.prior
        everywhere[np.bincount(tree.ran_code[is_open], minlength=size) == 0] = 0
        everywhere[tree.ran_code[self.cleared[tree.ran_at]]] = 0
        total = float(everywhere.sum() + once.sum()) or 1
        return everywhere / total, once / total

    def _within(self, call: int | None) -> Flags:
        inside = np.zeros(len(self.tree), dtype=bool)
        inside[slice(None) if call is None else slice(call, self.tree.ends[call])] = True
        return inside

    def _open_code(self, call: int) -> set[int]:
        return set(self.tree.ran_code[self._open_within(call)].tolist())

    def _open_within(self, call: int | None) -> Flags:
        """For each time that some code ran, whether it is inside that call and not cleared."""
        return (self._within(call) & ~self.cleared)[self.tree.ran_at]


def debug_session_of(
    cig: Cig, store: EvidenceStore, given: RunEvidence | None = None
) -> DebugSession | None:
    evidence = cig.evidence
    if (given := given or evidence.asked_run) is None:
        return None
    tree = tree_of(store(given.digest, Run))
    answers = {answer.call: answer for answer in evidence.answers if answer.run == given.id}
    confirmed = tuple(at for at, id_ in enumerate(tree.code) if cig.is_confirmed(id_))
    ruled_out = tuple(at for at, id_ in enumerate(tree.code) if id_ in cig.ruled_out)
    return DebugSession(given, tree, answers, _prior(cig, tree, store), confirmed, ruled_out)


def _prior(cig: Cig, tree: CallTree, store: EvidenceStore) -> Floats:
    run, evidence = tree.run, cig.evidence
    loaded = evidence.load(store)
    failing, changed = loaded.failing, loaded.changes.by_vertex if loaded.changes else {}
    passed, raised = passing_coverage(failing, loaded.passing), raised_through(run)

    def factor(id_: str) -> float:
        clause = evidence.clause_on(run.vertices[id_])
        hinted = HINTED ** (-1 if clause.is_against else 1) if clause else 1
        # Code that other failing runs did without is not what they have in common.
        shared = (1 + sum(id_ in it.ran for it in failing)) / (1 + len(failing))
        lowered = np.exp(raised.get(id_, 0) - RAN_WHEN_PASSING * passed.get(id_, 0))
        ruled_out = RULED_OUT if id_ in cig.ruled_out else 1
        return float(hinted * shared * lowered * ruled_out * (CHANGED if id_ in changed else 1))

    if not tree.code:
        return np.zeros(0)
    scores = np.array([run.scores.get(id_, 0) for id_ in tree.code]) + NEGLIGIBLE**2
    faint = scores**FLATTENING_POWER * tree.line_counts**SIZE_POWER
    mixed = (
        RANKING_SHARE * np.minimum(scores / scores.sum(), MOST_FOR_ONE_FUNCTION)
        + (1 - RANKING_SHARE) * faint / faint.sum()
    )
    return np.asarray(mixed * [factor(id_) for id_ in tree.code])
