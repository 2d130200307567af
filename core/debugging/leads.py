"""The calls that a bad value leads to: from the failure, or from a part that was marked."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from core.debugging.deductions import Deductions
from core.debugging.origins import Origin, OriginKind, origin_of
from core.debugging.queries import builders_of, writes_of_result
from core.errors import UserError
from core.evidence.answers import Answer, Judgement
from core.recording.after_call import is_within
from core.recording.call_paths import LEFT, RIGHT, input_path, input_roots
from core.recording.call_text import call_name
from core.recording.call_tree import CallTree
from core.recording.failure import failure_of

MOST_DIFFERENCES = 4  # of the failed assertion, that are followed
MOST_WRITERS = 4  # of the rows behind a sum, that are asked about
_BUILT = "It built a part of the query."


@dataclass(frozen=True)
class ValueLead:
    call: int
    why: str  # a sentence or two about the call
    may_leave_scope: bool = False  # it is followed even out of the wrong call
    path: str = ""  # of the bad value among its outputs


def leads_after(known: Deductions) -> list[ValueLead]:
    """The best first. Some may have been judged already."""
    tree, leads = known.tree, list[ValueLead]()
    telling = (Judgement.BAD, Judgement.WRONG)
    newest = next((it for it in reversed(known.current_answers) if it.verdict in telling), None)
    if newest and newest.origin:
        leads += _from_mark(tree, newest)
    if known.scope is None:
        why = "It generated code that the wrong call ran."
        leads += [ValueLead(it, why, may_leave_scope=True) for it in known.code_makers]
        for call in (*known.unchecked, *known.dead_ends)[:1]:
            leads += _from_inputs(tree, call)
    if not any(it.verdict is Judgement.BAD for it in known.current_answers):
        # The first difference mostly speaks for all, but a further fault lies behind another.
        unexplained = [it for it in _from_failure(tree) if not known.is_explained[it.call]]
        leads += unexplained if known.set_aside.any() else unexplained[:1]
    leads += _queries_of_scope(known)
    return [it for lead in leads for it in (lead, *_beyond_query(known, lead))]


def reaches_failure(tree: CallTree, call: int) -> bool:
    """Whether the recording shows that the failure came of what the call made or raised."""
    made = (it for it in failure_origins(tree) if not it.is_guess)
    return call in tree.run.failure or any(call in (it.call, *it.through) for it in made)


def reaches_caller(tree: CallTree, call: int, caller: int, marked: Iterable[str]) -> bool:
    """Whether the recording shows the call making the caller's outcome, or a marked part of it."""
    made = tree.run.calls[caller]
    changed = [input_path(it.path, made) for it in made.changes[:MOST_DIFFERENCES]]
    paths = ("raised" if made.raised else "returned", *marked, *changed)
    origins = (it for path in paths for it in _origins(tree, caller, path))
    return any(
        it.call is not None and not it.is_guess and tree.contains(call, it.call) for it in origins
    )


def is_in_failed_assertion(tree: CallTree, call: int, path: str) -> bool:
    failure = failure_of(tree.run)
    is_side = is_within(path, LEFT) or is_within(path, RIGHT)
    return failure is not None and failure.call == call and is_side


def _from_failure(tree: CallTree) -> Iterator[ValueLead]:
    """The calls that made what the assertion failed on, or else the one that raised."""
    for origin in (origins := failure_origins(tree)):
        made = "may have made" if origin.is_guess else "made"
        assert origin.call is not None
        yield ValueLead(
            origin.call, f"It {made} the value on which the assertion failed.", path=origin.path
        )
    raising = (at for at in reversed(tree.run.failure) if tree.code_of[at] >= 0)
    for call in islice(raising, 0 if origins else 1):
        yield ValueLead(call, "The failure was raised in it.")


@lru_cache(maxsize=16)
def failure_origins(tree: CallTree) -> list[Origin]:
    """Of the parts that differ from what was expected, or else of the whole value."""
    failure = failure_of(tree.run)
    if failure is None or not failure.actual:
        return []
    paths = [it.path for it in failure.differences[:MOST_DIFFERENCES]]
    of_parts = [it for path in paths for it in _origins(tree, failure.call, path)]
    return of_parts or list(_origins(tree, failure.call, failure.actual))


def _from_mark(tree: CallTree, answer: Answer) -> Iterator[ValueLead]:
    origin = answer.origin
    assert origin is not None
    # A call that hands on what it was given may have had to change it, so it is searched first.
    may_leave = answer.is_input or not origin.is_guess
    if origin.call is not None and origin.call != answer.call:
        is_fetched = tree.run.is_query(origin.call)
        path = origin_of(tree, answer.call, answer.path).path if is_fetched else ""
        yield ValueLead(origin.call, f"{origin.sentence} {origin.remark}".strip(), may_leave, path)
        if not tree.can_be_judged(origin.call):  # a callback of the test's, which is not judged
            callers = (at for at in tree.callers(origin.call) if tree.code_of[at] >= 0)
            why = f"It called the test’s code that made the bad {answer.path}."
            yield from (ValueLead(at, why, may_leave) for at in islice(callers, 1))
    if tree.run.is_query(answer.call):
        builders = set(builders_of(tree, answer.call))
        yield from (ValueLead(it, _BUILT, True) for it in origin.others if it in builders)
    elif answer.is_input and origin.others:
        yield ValueLead(origin.others[0], f"It may have made the bad {answer.path}.", True)


def _queries_of_scope(known: Deductions) -> Iterator[ValueLead]:
    """Only a query that another call helped to build can lead out of the wrong call's own code."""
    tree, scope = known.tree, known.scope
    for query in reversed([] if scope is None else known.queries_read_by(scope)):
        if any(it != scope and tree.code_of[it] >= 0 for it in builders_of(tree, query)):
            yield ValueLead(query, "The wrong call sent it.")
            return


def _beyond_query(known: Deductions, lead: ValueLead) -> Iterator[ValueLead]:
    """Where the fault may lie once the query has been judged right, or passed over."""
    tree = known.tree
    if not tree.run.is_query(lead.call):
        return
    builders = builders_of(tree, lead.call)
    for origin in _origins(tree, lead.call, lead.path) if lead.path else ():
        if origin.call is not None and origin.call not in builders:
            why = f"It {origin.action}, which the query then fetched."
            yield ValueLead(origin.call, why, may_leave_scope=True)
    if known.cleared[lead.call]:
        column = lead.path.rpartition("[")[2].strip("']")
        writes = writes_of_result(tree, lead.call, column) if column else []
        senders = dict.fromkeys(tree.run.calls[it].parent for it in writes)
        why = "It stored a row from which the query worked that value out."
        yield from (
            ValueLead(it, why, True) for it in islice(senders, MOST_WRITERS) if it is not None
        )
    else:
        yield from (ValueLead(it, _BUILT, lead.may_leave_scope) for it in builders)


def _from_inputs(tree: CallTree, call: int) -> list[ValueLead]:
    """The latest first."""
    name = call_name(tree.run, call)
    leads = [
        ValueLead(origin.call, f"It made or changed the {path} that {name} was given.", True)
        for path in input_roots(tree.run.calls[call])
        for origin in _origins(tree, call, f"{path}@before")
        if origin.call is not None
    ]
    return sorted(leads, key=lambda it: -it.call)


def _origins(tree: CallTree, call: int, path: str) -> Iterator[Origin]:
    """Its one origin, if that is a call which can be judged."""
    with suppress(UserError):  # the value was not kept, or the recording has only texts
        origin = origin_of(tree, call, path)
        is_given = origin.kind is OriginKind.GIVEN
        if origin.call is not None and not is_given and tree.can_be_judged(origin.call):
            yield origin
