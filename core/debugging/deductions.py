"""What follows for certain from the answers: which calls are cleared, and where a fault must lie.

A wrong call has a fault in its own code, in a callee, or in what it was given. So a function is
found when a wrong call of it has right callees, all of them kept, and good inputs.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.debugging.parts import BEFORE_SUFFIX
from core.debugging.queries import reads_rows
from core.evidence.answers import CALL_VERDICTS, INPUT_VERDICTS, Answer, Extent, Judgement
from core.rdfs.text_index import Flags
from core.recording.after_call import is_within
from core.recording.call_tree import CallTree
from core.recording.format import NOT_KEPT

# Nobody reads more calls of one function before clearing them all, so the rest stay open.
MOST_CLEARED_AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class Deductions:
    tree: CallTree
    answers: tuple[Answer, ...]  # oldest first
    confirmed: tuple[int, ...]  # positions in the tree's `code`
    ruled_out: tuple[int, ...]  # likewise

    @cached_property
    def verdicts(self) -> dict[int, Answer]:
        """Right, wrong and not sure, by call."""
        return {it.call: it for it in self.answers if it.verdict in CALL_VERDICTS}

    def calls_judged(self, verdict: Judgement) -> list[int]:
        return [it.call for it in self.answers if it.verdict is verdict]

    @cached_property
    def current_answers(self) -> tuple[Answer, ...]:
        """Those about the fault that is now looked for, which is all since the last "go on"."""
        ends = (at + 1 for at, it in enumerate(self.answers) if it.verdict is Judgement.GO_ON)
        return self.answers[max(ends, default=0) :]

    @cached_property
    def wrong(self) -> dict[int, Answer]:
        """The calls with a bad outcome that no bad input explains, oldest first."""
        wrong: dict[int, Answer] = {}
        well_given = self.calls_judged(Judgement.INPUTS_GOOD)
        for it in self.answers:
            if it.verdict in (*CALL_VERDICTS, Judgement.BAD):
                wrong.pop(it.call, None)
            if it.verdict in (Judgement.WRONG, Judgement.BAD) and self.tree.code_of[it.call] >= 0:
                wrong[it.call] = it
            if it.is_input:  # so the fault came before this call, and before all later ones
                wrong = {at: x for at, x in wrong.items() if at < it.call or at in well_given}
        return wrong

    def wrong_call_above(self, call: int) -> int | None:
        return next((above for above in self.tree.callers(call) if above in self.wrong), None)

    def sub_issue_of(self, call: int | None) -> str | None:
        """The one that the answers have made of the call."""
        for it in reversed(self.answers):
            if it.call == call and it.sub_issue:
                return it.sub_issue
            if it.origin and it.origin.call == call and it.origin.sub_issue:
                return it.origin.sub_issue
        return None

    @cached_property
    def trusted(self) -> Flags:
        """By code: what the person trusts or has ruled out."""
        tree = self.tree
        trusted = np.zeros(len(tree.code), dtype=bool)
        trusted[list(self.ruled_out)] = True
        paths = np.array([tree.run.vertices[id_].path for id_ in tree.code])
        for it in self.answers:
            if it.extent is Extent.FILE:
                trusted |= paths == paths[tree.code_of[it.call]]
            elif it.extent:
                trusted[tree.code_of[it.call]] = True
        return trusted

    @cached_property
    def cleared(self) -> Flags:
        """By call: those that are right, equal to one or of a trusted phase, and all beneath."""
        tree, right = self.tree, self.calls_judged(Judgement.RIGHT)
        for call in self.calls_judged(Judgement.CALLEES_RIGHT):
            right += self._readable_callees(call)
        is_right = np.isin(tree.first_identical, tree.first_identical[right])
        phases = [it.call for it in self.answers if it.extent is Extent.PHASE]
        is_right |= np.isin(tree.code_of, tree.code_of[phases])
        is_right[[it for call in self.wrong for it in (call, *tree.callers(call))]] = False
        # What a call wrote to a stream does not show, so its callers' answers cannot vouch for it.
        unseen = (x.call for it in self.answers if (x := it.origin) and x.may_be_unseen)
        is_right[[it for call in unseen if call is not None for it in tree.callers(call)]] = False
        cleared = np.zeros(len(tree), dtype=bool)
        for call in np.flatnonzero(is_right).tolist():
            cleared[call : tree.ends[call]] = True
        return cleared

    @cached_property
    def scope(self) -> int | None:
        """The wrong call that the search has narrowed to."""
        closed = {*self.dead_ends, *self.unchecked}
        unexplained = (it for it in self._innermost_wrong if not self.is_explained[it])
        return next((it for it in unexplained if it not in closed), None)

    @cached_property
    def set_aside(self) -> Flags:
        """By code: what was found or confirmed before the person went on."""
        found = self.tree.code_of[self.calls_judged(Judgement.GO_ON)]
        return np.isin(np.arange(len(self.tree.code)), found)

    @cached_property
    def is_explained(self) -> Flags:
        """By call: whether code that is set aside ran in it, unless it is called wrong since."""
        explained = self.tree.sum_of_code(self.set_aside.astype(float)) > 0.5
        explained[[it.call for it in self.current_answers if it.call in self.wrong]] = False
        return explained

    @cached_property
    def at_fault(self) -> list[int]:
        """The wrong calls with right callees and good inputs, the newest first."""
        return [
            call
            for call in self._innermost_wrong
            if self.open_code(call) == {self.tree.code_of[call]} and self.has_good_inputs(call)
            if call not in self.unchecked
        ]

    @cached_property
    def dead_ends(self) -> list[int]:
        """The wrong calls in which all the code is cleared, trusted or ruled out."""
        return [call for call in self._innermost_wrong if not self.open_code(call)]

    @cached_property
    def unchecked(self) -> list[int]:
        """The wrong calls of which too little is known to blame them, so that the search widens."""
        tree, unsure = self.tree, self.calls_judged(Judgement.INPUTS_UNSURE)

        def is_left_in_doubt(call: int) -> bool:
            is_narrowed = self.open_code(call) <= {tree.code_of[call]}
            return is_narrowed and self.are_inputs_judged(call) and self.may_be_misled(call)

        return [it for it in self._innermost_wrong if it in unsure or is_left_in_doubt(it)]

    def may_be_misled(self, call: int) -> bool:
        """Whether it ran generated code, read state that cannot be seen, or used a bad global."""
        origin = self.wrong[call].origin
        if origin and origin.call == call and origin.may_be_unseen:
            return True
        mark = self.bad_input_beneath(call)
        is_older = mark and mark.origin and (mark.origin.call or 0) < call
        has_bad_global = mark and is_older and self._is_on_global(mark)
        return bool(self.tree.run.calls[call].generated_by or has_bad_global)

    @cached_property
    def bad_constant(self) -> Answer | None:
        """The newest answer, if it marks a global that no function made or changed."""
        for mark in self.current_answers[-1:]:
            if mark.origin and mark.is_input and self._is_on_global(mark):
                maker = mark.origin.call
                return mark if maker is None or self.tree.code_of[maker] < 0 else None
        return None

    @cached_property
    def code_makers(self) -> list[int]:
        """The calls that generated what the unchecked ones ran. No answer can clear their code."""
        makers = (it for call in self.unchecked for it in self.tree.run.calls[call].generated_by)
        return [it for it in makers if it != NOT_KEPT and self.tree.code_of[it] >= 0]

    @cached_property
    def found_call(self) -> int | None:
        """The call that ends the search: one that is at fault, or the last of confirmed code."""
        if self.scope in self.at_fault:
            return self.scope
        tree, confirmed = self.tree, [it for it in self.confirmed if not self.set_aside[it]]
        first, last = (0, len(tree)) if self.scope is None else (self.scope, tree.ends[self.scope])
        calls = np.flatnonzero(np.isin(tree.code_of[first:last], confirmed))
        return first + int(calls[-1]) if calls.size else None

    @property
    def is_settled(self) -> bool:
        return self.found_call is not None

    def has_good_inputs(self, call: int) -> bool:
        """A call that read nothing has no input that could be bad."""
        it = self.tree.run.calls[call]
        has_inputs = it.arguments or it.closure or it.globals or self.globals_read_beneath(call)
        has_read = has_inputs or self.queries_read_by(call)
        return not has_read or call in self.calls_judged(Judgement.INPUTS_GOOD)

    def bad_input_beneath(self, call: int) -> Answer | None:
        """The first mark on an input inside the call. The calls from there on are not judged."""
        inside = (
            it for it in self.answers if it.is_input and call < it.call < self.tree.ends[call]
        )
        return min(inside, key=lambda it: it.call, default=None)

    def are_inputs_judged(self, call: int) -> bool:
        is_answered = any(it.call == call and it.verdict in INPUT_VERDICTS for it in self.answers)
        return is_answered or self.has_good_inputs(call)

    def globals_read_beneath(self, call: int) -> dict[str, int]:
        """The globals that only its callees name, each with the first call that does.

        A callee that reads a bad global is right for what it was given, so they count as inputs.
        """
        calls, found = self.tree.run.calls, dict[str, int]()
        for at in range(call + 1, self.tree.ends[call]):
            for name in calls[at].globals.keys() - calls[call].globals.keys():
                found.setdefault(name, at)
        return dict(sorted(found.items(), key=lambda it: it[::-1]))

    def queries_read_by(self, call: int) -> list[int]:
        """Those that it or its callees sent. The database's rows count as inputs, as globals do."""
        tree = self.tree
        inside = (it for it in tree.queries.tolist() if tree.contains(call, it))
        return [it for it in inside if reads_rows(tree, it)]

    @cached_property
    def open_callees(self) -> list[int]:
        """Those of the scope that may hold the fault, for the person to pick one or clear all."""
        if self.scope is None or self.is_settled:
            return []
        is_narrowed = self.open_code(self.scope) <= {self.tree.code_of[self.scope]}
        if is_narrowed or self.scope in self.calls_judged(Judgement.CALLEES_RIGHT):
            return []
        return self._uncleared_callees(self.scope)

    @cached_property
    def too_many_to_clear(self) -> list[int]:
        """The scope's callees that clearing them all has left open."""
        is_cleared = self.scope in self.calls_judged(Judgement.CALLEES_RIGHT)
        return self._uncleared_callees(self.scope) if is_cleared else []

    def open_calls(self, within: int | None) -> Flags:
        """By call: whether it is inside that one, not cleared, and early enough to be the cause."""
        first, last = (0, len(self.tree)) if within is None else (within, self.tree.ends[within])
        # Once a call has been given a bad value, the fault has happened.
        given_bad = (it.call for it in self.current_answers if it.is_input)
        last = min([last, *(it for it in given_bad if it > first)])
        is_open = np.zeros(len(self.tree), dtype=bool)
        is_open[first:last] = ~self.cleared[first:last]
        return is_open

    def open_runs(self, within: int | None) -> Flags:
        """For each time that some code ran, whether the fault may have been there."""
        return self.open_calls(within)[self.tree.ran_at] & ~self.trusted[self.tree.ran_code]

    def open_code(self, call: int) -> set[int]:
        return set(self.tree.ran_code[self.open_runs(call)].tolist())

    def unkept_code(self, within: int | None) -> list[int]:
        """The open code of which some calls inside that one were not kept."""
        tree = self.tree
        return sorted(set(tree.ran_code[self.open_runs(within) & tree.is_unkept].tolist()))

    def contradictions(self) -> Iterator[tuple[Answer, Answer]]:
        """Each right call that holds a wrong one or is equal to it, with that one."""
        tree = self.tree
        for right in self.calls_judged(Judgement.RIGHT):
            for wrong, answer in self.wrong.items():
                is_equal = tree.first_identical[right] == tree.first_identical[wrong]
                if is_equal or tree.contains(right, wrong):
                    yield self.verdicts[right], answer

    @cached_property
    def _innermost_wrong(self) -> list[int]:
        explained = {self.wrong_call_above(call) for call in self.wrong}
        return [call for call in reversed(self.wrong) if call not in explained]

    def _uncleared_callees(self, call: int | None) -> list[int]:
        is_open = self.open_calls(call)
        return [it for it in self.judgeable_callees(call) if is_open[it]]

    def _readable_callees(self, call: int) -> Iterator[int]:
        counts = Counter[int]()
        for it in self.judgeable_callees(call):
            counts[code := self.tree.code_of[it]] += 1
            if counts[code] <= MOST_CLEARED_AT_ONCE:
                yield it

    def _is_on_global(self, mark: Answer) -> bool:
        path = mark.path.removesuffix(BEFORE_SUFFIX)
        return any(is_within(path, it) for it in self.tree.run.calls[mark.call].globals)

    def judgeable_callees(self, call: int | None) -> list[int]:
        """A call of a test's code or of trusted code gives way to its own callees."""
        tree, found = self.tree, []
        at, end = (0, len(tree)) if call is None else (call + 1, tree.ends[call])
        while at < end:
            if tree.code_of[at] < 0 or self.trusted[tree.code_of[at]]:
                at += 1
            else:
                found.append(at)
                at = int(tree.ends[at])
        return found
