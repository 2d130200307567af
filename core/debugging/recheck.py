"""Looks up the calls that had gone wrong in a recording of the edited code."""

from contextlib import suppress

from core.debugging.compare_runs import Alignment, ValueDifference, align_runs
from core.debugging.origins import origin_of
from core.debugging.session import DebugSession
from core.errors import UserError
from core.evidence.answers import Judgement
from core.evidence.verification import RecheckedCall
from core.recording.call_text import call_and_outcome
from core.recording.failure import failure_of
from core.recording.run import Run
from core.text import listed

_LONGEST_SENTENCE = 200  # characters
_MOST_DIFFERENCES = 1


def recheck_calls(session: DebugSession, now: Run) -> tuple[RecheckedCall, ...]:
    alignment = align_runs(session.tree.run, now)
    return tuple(_recheck(alignment, call) for call in _calls_gone_wrong(session))


def _calls_gone_wrong(session: DebugSession) -> list[int]:
    """Those judged wrong, those with a bad part and its maker, and the failing value's maker."""
    calls: list[int | None] = []
    for it in reversed(session.answers):  # the newest are the nearest to the fault
        if it.verdict in (Judgement.WRONG, Judgement.BAD):
            calls += [it.origin.call if it.origin else None, it.call]
    tree, failure = session.tree, failure_of(session.tree.run)
    if failure and failure.actual:
        path = next((it.path for it in failure.differences), failure.actual)
        with suppress(UserError):  # that part was not kept
            origin = origin_of(tree, failure.call, path)
            # An origin may be a guess, so the outermost call that handed the value on counts too.
            calls += [origin.call, min(origin.through, default=None)]
    calls += [at for at in tree.run.failure if tree.code_of[at] >= 0][-1:]
    return [it for it in dict.fromkeys(calls) if it is not None and tree.code_of[it] >= 0]


def _recheck(alignment: Alignment, call: int) -> RecheckedCall:
    run, new, at = alignment.own.run, alignment.other.run, alignment.counterpart(call)
    text, before = call_and_outcome(run, call, _LONGEST_SENTENCE)
    if at is None:
        return RecheckedCall(call, text, before, None, remark=_why_missing(alignment, call))
    now = call_and_outcome(new, at, _LONGEST_SENTENCE)[1]
    outputs, remarks = alignment.output_differences(call), []
    if outputs and now == before:
        remarks.append(f"But {_described(outputs)}.")
    if inputs := alignment.input_differences(call):
        remarks.append(f"Of what it is given, {_described(inputs)}.")
    is_same = now == before and not outputs
    if is_same and not (_is_output_whole(run, call) and _is_output_whole(new, at)):
        remarks.append("Parts that are masked or were not kept may differ.")
    return RecheckedCall(call, text, before, now, is_same, " ".join(remarks))


def _is_output_whole(run: Run, at: int) -> bool:
    it = run.calls[at]
    outputs = (it.result, it.error, *it.yields, *(change.after for change in it.changes))
    return not it.partial and all(run.table.is_whole(x) for x in outputs if x is not None)


def _why_missing(alignment: Alignment, call: int) -> str:
    function, new = alignment.own[call].function, alignment.other
    own = {at for at, it in enumerate(new.functions) if it == function}
    if any(not own.isdisjoint(it.left_out) for it in new.run.calls):
        return "The new recording does not have that call, but it kept only some of them."
    if any(it.function in own for it in new.run.calls):
        return "That call is no longer made there, though others of the function are."
    return "That call is no longer made."


def _described(differences: list[ValueDifference]) -> str:
    said = [
        f"{path} is {now or 'missing'}" + (f" (it was {then})" if then else " (it is new)")
        for path, then, now in differences[:_MOST_DIFFERENCES]
    ]
    return listed([*said, "other parts differ too"] if differences[_MOST_DIFFERENCES:] else said)
