"""The symptoms that a found fault leaves unexplained, which call for a further search.

A symptom shows in an entry call: one that the script or a failed test made into the project.
A fault explains it if the faulty code ran in it, or made or changed something that it was given.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

import numpy as np

from core.cig.graph import ROOT, Cig
from core.debugging.deductions import Deductions
from core.debugging.derived_edges import without_derived_edges
from core.debugging.origins import origin_of
from core.errors import UserError
from core.recording.call_tree import CallTree
from core.recording.failure import failure_of
from core.recording.values import ValueTable

_ASSERT = re.compile(r"\s*assert\b")
_STEP = re.compile(r"[.\[]")
_CONSTANTS = ("None", "True", "False")  # too common to show that a value was handed on


def unexplained_symptoms(session: Deductions, cig: Cig) -> list[int]:
    """The entry calls behind them, in order. There are none until a fault is found or confirmed."""
    tree = session.tree
    faulty = [*tree.code_of[session.at_fault].tolist(), *session.confirmed]
    if not faulty:
        return []
    entries = list(_entry_calls(tree))
    explained = _affected_by(tree, faulty, entries)
    reported, differing = _reported_code(cig), list(_makers_of_differences(tree))
    # The person has traced these to something earlier, by a way that the values may not show.
    explained |= {
        call
        for call in entries
        for it in session.answers
        if it.is_input and tree.contains(call, it.call)
    }
    found: list[int] = []
    for root, group in groupby(entries, lambda call: _root_of(tree, call)):
        calls = list(group)
        if tree.run.calls[root].at_import:
            continue
        shown = {call for call in calls if _raised_the_failure(tree, call)}
        shown.update(call for call in calls for it in differing if tree.contains(call, it))
        # A test stops at its first failure, so its other calls were found to be right.
        if _is_script(tree, root) or not (shown or explained.intersection(calls)):
            named = {call for call in calls if tree.code[tree.code_of[call]] in reported}
            shown.update(_unchecked(tree, named, calls))
        found += sorted(shown - explained)
    return [call for call in found if not session.cleared[call]]


def _entry_calls(tree: CallTree) -> Iterator[int]:
    at = 0
    while at < len(tree):
        if tree.code_of[at] < 0:
            at += 1
        else:
            yield at
            at = int(tree.ends[at])


def _root_of(tree: CallTree, call: int) -> int:
    return min(tree.callers(call), default=call)


def _is_script(tree: CallTree, call: int) -> bool:
    return bool(tree.run.script) and not tree.run.functions[tree.run.calls[call].function].in_tests


def _reported_code(cig: Cig) -> set[str]:
    """The symptom vertices: the code of the sub-issues that cause the issue directly."""
    own = without_derived_edges(cig)
    symptoms = (own[id_] for id_ in own.digraph.predecessors(ROOT) if id_ in cig.live)
    return {vertex for it in symptoms for vertex in it.vertices}


def _raised_the_failure(tree: CallTree, call: int) -> bool:
    calls = tree.run.calls
    raised = calls[call].raised
    return bool(raised) and all(calls[above].raised == raised for above in tree.callers(call))


def _makers_of_differences(tree: CallTree) -> Iterator[int]:
    """For each part in which the failed assertion's sides differ, its likeliest maker."""
    if failure := failure_of(tree.run):
        for difference in failure.differences:
            with suppress(UserError):  # that part was not kept
                if (call := origin_of(tree, failure.call, difference.path).call) is not None:
                    yield call


def _unchecked(tree: CallTree, named: set[int], entries: list[int]) -> Iterable[int]:
    """Of each function the last call whose outcome was neither checked nor only used to set up."""
    used: set[int] = set()
    last: dict[int, int] = {}
    for call in reversed(entries if named else []):
        if call in named and tree.code_of[call] not in last:
            is_checked = _passed(tree, call) or _gave_what_was_expected(tree, call)
            if not is_checked and used.isdisjoint(_outputs(tree, call)):
                last[tree.code_of[call]] = call
        used |= _inputs(tree, call)
    return last.values()


def _passed(tree: CallTree, call: int) -> bool:
    """Whether the script got past an assertion in or after the line that made the call."""
    made = tree.run.calls[call]
    if made.parent is None or made.line is None or not _is_script(tree, made.parent):
        return False
    caller, source = tree.run.calls[made.parent], tree.run.script.split("\n")
    asserts = sorted(n for n in caller.lines if _ASSERT.match("".join(source[n - 1 : n])))
    return any(line >= made.line for line in (asserts[:-1] if caller.raised else asserts))


def _gave_what_was_expected(tree: CallTree, call: int) -> bool:
    """Whether its result is a part of the failed assertion's expected side."""
    run, failure = tree.run, failure_of(tree.run)
    result, assertion = run.calls[call].result, failure and run.calls[failure.call].assertion
    if not (failure and failure.expected and assertion) or result is None:
        return False
    expected = _parts(run.table, [getattr(assertion, failure.expected)])
    return run.table.content_key(result) in map(run.table.content_key, expected)


def _affected_by(tree: CallTree, faulty: list[int], entries: list[int]) -> set[int]:
    """The entry calls in which that code ran, and those that got something from such a call."""
    affected: set[int] = set()
    tainted: set[int] = set()
    for call in entries:
        has_run = np.isin(faulty, tree.code_beneath(call)).any()
        if has_run or (tainted and not tainted.isdisjoint(_inputs(tree, call))):
            affected.add(call)
            tainted |= _outputs(tree, call)
    return affected


def _inputs(tree: CallTree, call: int) -> set[int]:
    """The keys of its arguments, and of the globals and closure variables of all calls in it."""
    table, calls = tree.run.table, tree.run.calls
    within = calls[call : tree.ends[call]]
    outer = (it for inner in within for it in (*inner.globals.values(), *inner.closure.values()))
    return {_key(table, it) for it in _parts(table, {*calls[call].inputs.values(), *outer})}


def _outputs(tree: CallTree, call: int) -> set[int]:
    """The keys of its results, of the new objects in them, and of the objects that it changed."""
    table, calls = tree.run.table, tree.run.calls
    own = calls[call]
    results = [it for it in (own.result, *own.yields) if it is not None]
    objects = {_key(table, it) for it in _parts(table, results) if table[it].identity}
    found = [it for it in results if table[it].has_parts or table[it].text not in _CONSTANTS]
    for inner in calls[call : tree.ends[call]]:
        roots = inner.globals | inner.closure | (inner.inputs if inner is own else {})
        for change in inner.changes:
            name = _STEP.split(change.path)[0]
            if name == change.path and change.after is not None:
                found.append(change.after)
            elif name in roots:
                found += _holders(table, roots[name], change.path.removeprefix(name))
    return (objects and objects - _inputs(tree, call)) | {_key(table, it) for it in found}


def _holders(table: ValueTable, value: int, path: str) -> Iterator[int]:
    """The value, and each part of it on the way to the one that the path names."""
    yield value
    for label, part in table[value].labelled_parts.items():
        if path.startswith(label) and _STEP.match(path, len(label)):
            yield from _holders(table, part, path.removeprefix(label))


def _parts(table: ValueTable, roots: Iterable[int]) -> set[int]:
    """Those values, and all their parts at any depth."""
    seen, waiting = set[int](), list(roots)
    while waiting:
        if (value := waiting.pop()) not in seen:
            seen.add(value)
            waiting += table[value].parts
    return seen


def _key(table: ValueTable, value: int) -> int:
    """A mutable object is known by its identity, made negative, and any other by its content."""
    return -table[value].identity or table.content_key(value)
