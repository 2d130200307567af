"""The questions about one run: how suspect each function is, and which call to ask about next.

A question follows a bad value where there is one to follow, and else halves the suspicion. A
function may be faulty in all its calls or in just one, and a right call leaves it only the second.
"""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import islice

import numpy as np

from core.cig.graph import Cig
from core.cig.ranking import AT_A_DEAD_END, AT_FAULT
from core.debugging.deductions import Deductions
from core.debugging.leads import ValueLead, leads_after
from core.debugging.prior import held_question, prior_suspicion
from core.evidence.answers import Judgement, Suspect
from core.evidence.item import EvidenceStore
from core.evidence.report.relevance import round_score, top_positions
from core.evidence.runs import RunEvidence
from core.rdfs.text_index import Flags, Floats
from core.recording.call_tree import tree_of
from core.recording.legibility import legibility_of
from core.recording.run import Run

IN_EVERY_CALL = 0.5  # the chance that a faulty function is faulty in all its calls
LATE_CALLS_SHARE = 0.5  # of a fault in just one call, the share that goes to the last ones
# Factors that raise the suspicion of a call:
MADE_BAD_VALUE = 4.0
NEAR_BAD_VALUE = 2.0  # it is beneath or above the call that made one
# However sure it is that a call is wrong, its own code is not found until it is judged so.
OWN_CODE = 0.5  # the worth of a question for each share of the suspicion that is the call's own
DIRECT_CALLEE = 1.5  # of the wrong call or of the test, which a person judges most readily
# Factors that lower the worth of a question:
ASKED_BEFORE = 0.7  # for each call of the same function that was right, or could not be judged
SAME_OUTCOME = 0.15  # where it has a result that could not be judged
BESIDE_UNSURE = 0.4  # for each call from the same caller that could not be judged
ELSEWHERE = 0.5  # outside the wrong call
MOST_NEAR_REPEATS = 2  # calls from one place, along the same lines, that are asked about
WHILE_ASKING = 0.6  # the most that a suspect is given before it is found
MOST_SUSPECTS = 30  # that a step keeps
NEGLIGIBLE = 1e-9


class Topic(StrEnum):
    """What the open question is about."""

    CALL = "call"
    ORIGIN = "origin"  # the call that a bad value leads to
    CALLEES = "callees"  # only the list of the wrong call's callees is left
    INPUTS = "inputs"  # of the wrong call


@dataclass(frozen=True, eq=False)
class DebugSession(Deductions):
    given: RunEvidence
    prior: Floats  # by the tree's code
    held: int | None = None  # the question that stays, though the prior has moved

    @cached_property
    def topic(self) -> Topic | None:
        """None when the questions have ended."""
        if self.is_settled or self.bad_constant:
            return None
        if self.lead:
            return Topic.ORIGIN
        if self._halving_call is not None:
            return Topic.CALL
        if self.open_callees:
            return Topic.CALLEES
        has_inputs_to_judge = self.scope is not None and not self.are_inputs_judged(self.scope)
        return Topic.INPUTS if has_inputs_to_judge else None

    @property
    def question(self) -> int | None:
        """The call on the screen."""
        if self.topic is Topic.ORIGIN and self.lead:
            return self.lead.call
        if self.topic is Topic.CALL:
            return self._halving_call
        return self.scope if self.topic is Topic.INPUTS else None

    @property
    def is_at_start(self) -> bool:
        return not self.answers

    @cached_property
    def lead(self) -> ValueLead | None:
        """The first call that a bad value leads to, and that has not been judged."""
        inside = self.open_calls(self.scope)
        return next(
            (
                it
                for it in self._leads
                if self._unjudged[it.call] and (it.may_leave_scope or inside[it.call])
            ),
            None,
        )

    @property
    def opened(self) -> int | None:
        """Where browsing starts: at the scope, or else inside the one script or test."""
        roots = (it for it in self.tree.callees(None) if not self.tree.run.calls[it].at_import)
        outermost = list(islice(roots, 2))
        return outermost[0] if self.scope is None and len(outermost) == 1 else self.scope

    def status(self, call: int) -> str:
        """For a list of calls."""
        if call in self.wrong:
            return Judgement.WRONG.words
        if any(it.call == call and it.is_input for it in self.answers):
            return Judgement.BAD.words if self.tree.run.is_query(call) else "bad input"
        if call in self.verdicts:
            verdict = self.verdicts[call].verdict
            return "bad input" if verdict is Judgement.WRONG else verdict.words
        if self.cleared[call]:
            return "cleared"
        if (code := self.tree.code_of[call]) >= 0 and self.trusted[code]:
            return "ruled out" if code in self.ruled_out else "trusted"
        return "asked" if call == self.question else ""

    @cached_property
    def chances(self) -> Floats:
        """By code: that the fault is there. All are zero if the answers clear everything."""
        everywhere, once = self._suspicion
        return everywhere + np.bincount(self.tree.ran_code, once, len(self.prior))

    @property
    def suspects_left(self) -> int:
        return int(np.count_nonzero(self.chances))

    @cached_property
    def suspects(self) -> tuple[Suspect, ...]:
        """None until an answer has told something."""
        if len(self.calls_judged(Judgement.UNSURE)) == len(self.answers):
            return ()
        tree, faulty = self.tree, dict[int, int]()
        for call in self.at_fault:  # the newest leads
            faulty.setdefault(int(tree.code_of[call]), call)
        most = AT_A_DEAD_END if faulty or self.topic is None else WHILE_ASKING
        chances = self.chances * min(1, most / self.chances.max(initial=NEGLIGIBLE))
        chances[list(faulty)] = np.maximum(AT_FAULT - np.arange(len(faulty)) / 100, WHILE_ASKING)
        return tuple(
            Suspect(
                tree.run.vertices[tree.code[code]],
                round_score(chances[code]),
                self.sub_issue_of(faulty.get(code, self.scope)),
                code in faulty,
            )
            for code in top_positions(chances, MOST_SUSPECTS).tolist()
        )

    @cached_property
    def _leads(self) -> list[ValueLead]:
        return leads_after(self)

    @cached_property
    def _unjudged(self) -> Flags:
        """By call: whether an answer about it could tell something new."""
        tree = self.tree
        if not tree.code:
            return np.zeros(len(tree), dtype=bool)
        unjudged = (tree.code_of >= 0) & ~self.cleared & ~self.trusted[tree.code_of]
        unjudged[tree.queries] = ~self.cleared[tree.queries]
        judged = [*self.verdicts, *self.calls_judged(Judgement.BAD)]
        # A call that reads the same as an answered one may differ, but nobody could see how.
        return np.asarray(unjudged & ~np.isin(tree.first_alike, tree.first_alike[judged]))

    @cached_property
    def _halving_call(self) -> int | None:
        """The call that best halves the suspicion, among those that a person can read."""
        tree, (everywhere, once) = self.tree, self._suspicion
        if not self.suspects_left:
            return None
        if self.scope is not None and self.open_code(self.scope) == {tree.code_of[self.scope]}:
            return None
        if self.too_many_to_clear:
            return None
        in_calls = tree.sum_of_calls(np.bincount(tree.ran_at, once, len(tree)).astype(float))
        wrong = np.clip(tree.sum_of_code(everywhere) + in_calls, 0, 1)
        unsure, right = self.calls_judged(Judgement.UNSURE), self.calls_judged(Judgement.RIGHT)
        in_own = (everywhere[tree.ran_code] + once) * ~tree.is_unkept
        worth = np.sqrt(wrong * (1 - wrong) + NEGLIGIBLE)
        worth += OWN_CODE * np.bincount(tree.ran_at, in_own, len(tree))
        worth *= legibility_of(tree.run)
        worth[self.judgeable_callees(self.scope)] *= DIRECT_CALLEE
        for call in unsure:
            caller = tree.run.calls[call].parent
            if caller is not None and caller != self.scope and tree.code_of[caller] >= 0:
                worth[caller + 1 : tree.ends[caller]] *= BESIDE_UNSURE
        for call in (*unsure, *right):
            worth[tree.code_of == tree.code_of[call]] *= ASKED_BEFORE
        worth[np.isin(tree.outcome_ids, tree.outcome_ids[unsure])] *= SAME_OUTCOME
        # A suspect that cannot be judged inside the wrong call may be by one of its other calls.
        unseen = {*tree.code_of[unsure].tolist(), *self.unkept_code(self.scope)}
        is_stand_in = np.isin(tree.code_of, [it for it in unseen if everywhere[it]])
        worth *= np.where(self.open_calls(self.scope), 1, ELSEWHERE * is_stand_in)
        worth *= self._unjudged & (wrong > NEGLIGIBLE) & ~self._is_redundant
        if self.held is not None and self.held < len(tree) and worth[self.held] > 0:
            return self.held
        return next(iter(top_positions(worth, 1).tolist()), None)

    @cached_property
    def _is_redundant(self) -> Flags:
        """By call: a near repeat, a wrapper of a judged call, or one that a found fault spoils."""
        tree = self.tree
        passed = [*self.calls_judged(Judgement.RIGHT), *self.calls_judged(Judgement.UNSURE)]
        counts = Counter(tree.first_similar[passed].tolist())
        enough = [it for it, count in counts.items() if count >= MOST_NEAR_REPEATS]
        judged = tree.wrapped[[*self.verdicts, *self.calls_judged(Judgement.BAD)]]
        is_wrapper = np.isin(tree.wrapped, judged) & (tree.wrapped != np.arange(len(tree)))
        return np.asarray(np.isin(tree.first_similar, enough) | is_wrapper | self.is_explained)

    @cached_property
    def _suspicion(self) -> tuple[Floats, Floats]:
        """The chance of a fault in all the calls of each function, and of one in a single call."""
        tree, size = self.tree, len(self.prior)
        is_maker = np.isin(tree.ran_at, self.code_makers if self.scope is None else [])
        is_maker &= ~tree.is_unkept & ~self.trusted[tree.ran_code]
        is_open = self.open_runs(self.scope) | is_maker
        if self.lead and self.lead.may_leave_scope:
            is_open |= self.open_runs(self.lead.call)
        is_open &= ~self.set_aside[tree.ran_code]
        if self.bad_constant:  # unless its reader ought to have used another
            is_open = (tree.ran_at == self.bad_constant.call) & ~tree.is_unkept
        weight = is_open * self._nearness[tree.ran_at]
        lately = 1 / (1 + tree.later_runs) ** 2.0
        share = LATE_CALLS_SHARE * lately / np.bincount(tree.ran_code, lately, size)[tree.ran_code]
        share += (1 - LATE_CALLS_SHARE) / np.bincount(tree.ran_code, minlength=size)[tree.ran_code]
        # The calls that were not kept are the many, and the kept ones a sample.
        unkept = np.bincount(tree.ran_code[tree.is_unkept], minlength=size)[tree.ran_code]
        share = np.where(tree.is_unkept, np.maximum(share, 1 / np.maximum(unkept, 1)), share)
        once = weight * (1 - IN_EVERY_CALL) * self.prior[tree.ran_code] * share
        everywhere = np.zeros(size)
        np.maximum.at(everywhere, tree.ran_code, weight)
        everywhere *= IN_EVERY_CALL * self.prior
        everywhere[tree.ran_code[self.cleared[tree.ran_at] & ~is_maker]] = 0
        total = float(everywhere.sum() + once.sum()) or 1
        return everywhere / total, once / total

    @cached_property
    def _nearness(self) -> Floats:
        """By call: the factor for how near it is to where a bad value was made."""
        tree, factors = self.tree, np.ones(len(self.tree))
        for lead in self._leads[:1]:
            factors[[*tree.callers(lead.call)]] = NEAR_BAD_VALUE
            factors[lead.call : tree.ends[lead.call]] = NEAR_BAD_VALUE
            factors[lead.call] = MADE_BAD_VALUE
        factors[[*self.unchecked, *self.code_makers]] *= MADE_BAD_VALUE**2
        return factors


def debug_session_of(
    cig: Cig, store: EvidenceStore, given: RunEvidence | None = None
) -> DebugSession | None:
    evidence = cig.evidence
    if (given := given or evidence.asked_run) is None:
        return None
    tree = tree_of(store(given.digest, Run))
    answers = tuple(it for it in evidence.answers if it.run == given.id)
    confirmed = tuple(at for at, id_ in enumerate(tree.code) if cig.is_confirmed(id_))
    ruled_out = tuple(at for at, id_ in enumerate(tree.code) if id_ in cig.ruled_out)
    prior = prior_suspicion(cig, tree, store)
    return DebugSession(tree, answers, confirmed, ruled_out, given, prior, held_question(cig))
