"""The symptoms that a found fault leaves unexplained, which call for a further search.

A symptom shows in an entry call: one that the script or a failed test made into the project.
A fault explains it if the faulty code ran in it, or made or changed something that it was given.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from core.cig.graph import ROOT, Cig
from core.debugging.derived_edges import without_derived_edges
from core.debugging.session import DebugSession
from core.recording.call_tree import CallTree
from core.recording.values import ValueTable

_ASSERT = re.compile(r"\s*assert\b")
_CONSTANTS = ("None", "True", "False")  # too common to show that a value was handed on


def unexplained_symptoms(session: DebugSession, cig: Cig) -> list[int]:
    """The entry calls behind them, in order. There are none until a fault is found or confirmed."""
    tree = session.tree
    faulty = [*tree.code_of[session.at_fault].tolist(), *session.confirmed]
    if not faulty:
        return []
    entries = list(_entry_calls(tree))
    explained = _affected_by(tree, faulty, entries)
    reported = _reported_code(cig)
    found: list[int] = []
    for root, group in groupby(entries, lambda call: _root_of(tree, call)):
        calls = list(group)
        if tree.run.calls[root].at_import:
            continue
        shown = {call for call in calls if _raised_the_failure(tree, call)}
        # A test stops at its first failure, so its other calls were found to be right.
        if _is_script(tree, root) or not (shown or explained.intersection(calls)):
            named = [call for call in calls if tree.code[tree.code_of[call]] in reported]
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


def _unchecked(tree: CallTree, named: list[int], entries: list[int]) -> Iterable[int]:
    """Of each function the last call whose outcome was neither checked nor only used to set up."""
    used: set[int] = set()
    last: dict[int, int] = {}
    for call in reversed(entries):
        if call in named and used.isdisjoint(_outputs(tree, call)) and not _passed(tree, call):
            last.setdefault(tree.code_of[call], call)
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
    """Its arguments, and the globals and closure variables of all the calls in it."""
    calls = tree.run.calls
    within = calls[call : tree.ends[call]]
    outer = (it for inner in within for it in (*inner.globals.values(), *inner.closure.values()))
    return _keys(tree.run.table, {*calls[call].inputs.values(), *outer})


def _outputs(tree: CallTree, call: int) -> set[int]:
    """What it gave back, and the objects that it or a call in it changed."""
    table, calls = tree.run.table, tree.run.calls
    made = calls[call]
    results = [it for it in (made.result, *made.yields) if it is not None]
    # An object that it only hands back, or a number inside one, is not its work.
    keys = _keys(table, results) - _inputs(tree, call)
    keys = {it for it in keys if it < 0} | {_key(table, it) for it in results}
    for inner in calls[call : tree.ends[call]]:
        named = inner.globals | inner.closure | (inner.inputs if inner is made else {})
        for change in inner.changes:
            if (root := named.get(re.split(r"[.\[]", change.path)[0])) is None:
                continue
            # A global that is bound anew is known by its new value.
            rebound = change.after if change.path in named else None
            keys.add(_key(table, root if rebound is None else rebound))
    constants = (it for it in results if not table[it].has_parts and table[it].text in _CONSTANTS)
    return keys - {_key(table, it) for it in constants}


def _keys(table: ValueTable, roots: Iterable[int]) -> set[int]:
    """Of those values and all their parts."""
    seen, waiting = set[int](), list(roots)
    while waiting:
        if (value := waiting.pop()) not in seen:
            seen.add(value)
            waiting += table[value].parts
    return {_key(table, it) for it in seen}


def _key(table: ValueTable, value: int) -> int:
    """A mutable object is known by its identity, made negative, and any other by its content."""
    return -table[value].identity or table.content_key(value)
