"""Moves the answers about a recording to a new recording of the same run, which keeps more."""

from dataclasses import replace

from core.cig.graph import Cig
from core.debugging.answers import Statement, new_answer, require_session
from core.debugging.compare_runs import Alignment, align_runs
from core.debugging.sub_issues import with_answer, without_answer
from core.errors import UserError
from core.evidence.answers import Answer, Judgement
from core.evidence.item import EvidenceStore
from core.evidence.runs import RunEvidence
from core.recording.call_text import call_name
from core.recording.call_tree import tree_of
from core.recording.run import Run
from core.text import counted, listed

_NOT_MADE = "the new recording does not have that call"
_OTHER_VALUES = "that call had other values this time"


def repeated_call(alignment: Alignment, call: int) -> int | None:
    """Its counterpart, unless that is known to have been given or to have done something else."""
    differs = alignment.input_differences(call) or alignment.output_differences(call)
    return None if differs else alignment.counterpart(call)


def with_new_recording(
    cig: Cig, new: RunEvidence, store: EvidenceStore, first_number: int
) -> tuple[Cig, str]:
    """`new` takes the place and the id of the run that is asked about. Gives a summary too."""
    before = require_session(cig, store)
    old, run = before.given, before.tree.run
    alignment = align_runs(run, store(new.digest, Run))
    given = replace(new, id=old.id, name=old.name, added=old.added)
    # The questions with no answer yet, to work out each origin afresh.
    fresh = require_session(
        replace(cig, evidence=replace(cig.evidence.with_item(given), answers=())), store
    )

    moved: dict[str, Answer] = {}
    retraced: list[Answer] = []
    lost: dict[str, str] = {}
    for it in before.answers:
        # Trust is given to code, whatever the values of the call that stands for it.
        is_trust = it.verdict is Judgement.TRUST
        call = alignment.counterpart(it.call) if is_trust else repeated_call(alignment, it.call)
        if call is None:
            lost[it.id] = _NOT_MADE if alignment.counterpart(it.call) is None else _OTHER_VALUES
            continue
        if it.verdict is Judgement.CALLEES_RIGHT and _has_new_callees(alignment, it.call, call):
            lost[it.id] = "it has callees that you have not seen yet"
            continue
        try:
            again = new_answer(fresh, it.id, Statement(call, it.verdict, it.path, it.extent))
        except UserError:
            lost[it.id] = "the new recording does not have that part"
            continue
        if it.origin is None:
            moved[it.id] = replace(it, call=call)
        elif _has_same_maker(alignment, it, again):
            moved[it.id] = _with_new_origin(it, again)
        else:
            retraced.append(again)

    after = cig
    for it in reversed(before.answers):
        if it.id not in moved:
            after = without_answer(after, it, store)
    for it in after.evidence.answers:
        if it.id in moved:
            # Withdrawing the others may have changed what it owns, and its effect.
            after = after.with_evidence(replace(moved[it.id], added=it.added, effect=it.effect))
    after = _with_moved_chain(after.with_evidence(given), old, given, alignment)
    for it in retraced:
        known = len(after.sub_issues)
        after = with_answer(after, fresh.tree, it, first_number)
        first_number += len(after.sub_issues) - known
    # The newest mark is the one that is followed, so the answers keep their order.
    order = [it.id for it in cig.evidence.answers]
    answers = tuple(sorted(after.evidence.answers, key=lambda it: order.index(it.id)))
    opinions = tuple(
        replace(it, run=new.digest, call=call)
        for it in cig.opinions
        if it.run == old.digest
        and 0 <= it.call < len(run.calls)
        and (call := repeated_call(alignment, it.call)) is not None
    )
    runs = tuple(_with_held_question(it, alignment) for it in after.evidence.runs)
    evidence = replace(after.evidence, answers=answers, runs=runs)
    after = replace(after, evidence=evidence, opinions=opinions)

    deeper = {it.name for it in fresh.tree.run.functions if it.deep}
    deeper -= {it.name for it in run.functions if it.deep}
    kept = f", keeping more of {listed(sorted(deeper))}" if deeper else ""
    said = [f"recorded the run again{kept}."]
    said += [
        f"“{it.words}” of {call_name(run, it.call)} was not carried over: {lost[it.id]}."
        for it in before.answers
        if it.id in lost
    ]
    if carried := len(before.answers) - len(lost):
        said.append(f"{counted(carried, 'answer')} carried over.")
    said += [it.origin.sentence for it in retraced if it.origin]
    return after, " ".join(said)


def _with_moved_chain(cig: Cig, old: RunEvidence, new: RunEvidence, alignment: Alignment) -> Cig:
    if (experiment := cig.evidence.experiment) is None:
        return cig
    chain = tuple(
        replace(it, run=new.digest, call=repeated_call(alignment, it.call))
        if it.run == old.digest
        and it.call is not None
        and 0 <= it.call < len(alignment.own.run.calls)
        else it
        for it in experiment.chain
    )
    return cig.with_evidence(replace(experiment, chain=chain))


def _has_new_callees(alignment: Alignment, call: int, counterpart: int) -> bool:
    old, new = tree_of(alignment.own.run), tree_of(alignment.other.run)
    repeated = (repeated_call(alignment, it) for it in old.callees(call))
    seen = {new.first_identical[it] for it in repeated if it is not None}
    return any(new.first_identical[it] not in seen for it in new.callees(counterpart))


def _with_held_question(run: RunEvidence, alignment: Alignment) -> RunEvidence:
    held = run.held_question
    if held is None or not 0 <= held.call < len(alignment.own.run.calls):
        return replace(run, held_question=None)
    call = alignment.counterpart(held.call)
    return replace(run, held_question=None if call is None else replace(held, call=call))


def _has_same_maker(alignment: Alignment, old: Answer, new: Answer) -> bool:
    if not (old.origin and new.origin) or old.origin.sentence != new.origin.sentence:
        return False
    if old.origin.call is None or new.origin.call is None:
        return old.origin.call == new.origin.call
    return alignment.counterpart(old.origin.call) == new.origin.call


def _with_new_origin(old: Answer, new: Answer) -> Answer:
    """What was a guess may now be certain."""
    assert old.origin is not None
    assert new.origin is not None
    origin = replace(new.origin, sub_issue=old.origin.sub_issue, was=old.origin.was)
    return replace(old, call=new.call, origin=origin)
