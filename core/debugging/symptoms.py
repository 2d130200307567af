"""The symptoms that a found fault leaves unexplained, which call for a further search.

A symptom shows in an entry call: one that the script or a failed test made into the project.
A fault explains it if the faulty code ran in it, or made or changed something that it was given.
Where an assertion's sides differ in several parts, the call behind each is a symptom of its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby, islice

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
_CACHED_VALUES = 256
_CONSTANTS = ("None", "True", "False")  # too common to show that a value was handed on


class _Flow:
    """What calls were given and gave. Thousands may share a large value, which is walked once."""

    def __init__(self, tree: CallTree) -> None:
        self.tree, self.table = tree, tree.run.table
        self._objects_in = lru_cache(_CACHED_VALUES)(self._find_objects)
        self.tainted: set[int] = set()
        self._untainted: defaultdict[int, list[int]] = defaultdict(list)  # the values, by key
        self._held_by: defaultdict[int, list[int]] = defaultdict(list)
        for at, it in enumerate(self.table.values):
            self._untainted[_key(self.table, at)].append(at)
            for part in it.parts:
                self._held_by[part].append(at)

    def inputs(self, call: int) -> set[int]:
        """Its arguments, and the globals and closure variables of all calls in it."""
        calls = self.tree.run.calls
        within = calls[call : self.tree.ends[call]]
        outer = (it for one in within for it in (*one.globals.values(), *one.closure.values()))
        return {*calls[call].inputs.values(), *outer}

    def outputs(self, call: int) -> set[int]:
        """The keys of its results, of the new objects in them, and of those that it changed."""
        table, calls = self.table, self.tree.run.calls
        own = calls[call]
        results = [it for it in (own.result, *own.yields) if it is not None]
        found = [it for it in results if table[it].has_parts or table[it].text not in _CONSTANTS]
        for inner in calls[call : self.tree.ends[call]]:
            roots = inner.globals | inner.closure | (inner.inputs if inner is own else {})
            for change in inner.changes:
                name = _STEP.split(change.path)[0]
                if name == change.path and change.after is not None:
                    found.append(change.after)
                elif name in roots:
                    found += _holders(table, roots[name], change.path.removeprefix(name))
        new = set[int]().union(*map(self._objects_in, results))
        for given in self.inputs(call) if new else ():
            new = new - self._objects_in(given)
        return new | {_key(table, it) for it in found}

    def taint(self, keys: set[int]) -> None:
        """Marks the values with those keys, and all that hold one of them at any depth."""
        waiting = [it for key in keys for it in self._untainted.pop(key, ())]
        while waiting:
            if (value := waiting.pop()) not in self.tainted:
                self.tainted.add(value)
                waiting += self._held_by[value]

    def _find_objects(self, value: int) -> frozenset[int]:
        parts = _parts(self.table, [value], set())
        return frozenset(_key(self.table, it) for it in parts if self.table[it].identity)


def unexplained_symptoms(session: Deductions, cig: Cig) -> list[int]:
    """The entry calls behind them, in order. There are none until a fault is found or confirmed."""
    tree = session.tree
    faulty = [*tree.code_of[session.at_fault].tolist(), *session.confirmed]
    if not faulty:
        return []
    traced = frozenset(it.call for it in session.answers if it.is_input)
    found = _unexplained(tree, frozenset(faulty), _reported_code(cig), traced)
    return [call for call in found if not session.cleared[call]]


@lru_cache(maxsize=4)
def _unexplained(
    tree: CallTree, faulty: frozenset[int], reported: frozenset[str], traced: frozenset[int]
) -> tuple[int, ...]:
    """`traced` are the calls with an input that the person has marked as bad."""
    entries, flow = list(_outermost_calls(tree, len(tree))), _Flow(tree)
    explained = _affected_by(flow, faulty, entries)
    differing = list(_makers_of_differences(tree))
    # These go back to something earlier, by a way that the values may not show.
    explained |= {call for call in entries for it in traced if tree.contains(call, it)}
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
            shown.update(_loose_ends(flow, named, calls))
        found += sorted(shown - explained)
    if len(set(differing)) > 1:
        inner = (it for it in differing if not explained.isdisjoint(tree.callers(it)))
        untraced = (it for it in inner if not any(tree.contains(it, call) for call in traced))
        found += [it for it in sorted(set(untraced)) if not _is_reached(tree, faulty, it)]
    return tuple(found)


def _is_reached(tree: CallTree, faulty: frozenset[int], call: int) -> bool:
    """Whether that code ran in the call or around it, or had a part in what it was given."""
    if any(tree.code_of[it] in faulty for it in tree.callers(call)):
        return True
    return call in _affected_by(_Flow(tree), faulty, [*_outermost_calls(tree, call), call])


def _outermost_calls(tree: CallTree, until: int) -> Iterator[int]:
    """Of the project's calls that had ended before that one began, those inside no other."""
    at = 0
    while at < until:
        if tree.code_of[at] < 0 or tree.ends[at] > until:
            at += 1
        else:
            yield at
            at = int(tree.ends[at])


def _root_of(tree: CallTree, call: int) -> int:
    return min(tree.callers(call), default=call)


def _is_script(tree: CallTree, call: int) -> bool:
    return bool(tree.run.script) and not tree.run.functions[tree.run.calls[call].function].in_tests


def _reported_code(cig: Cig) -> frozenset[str]:
    """The symptom vertices: the code of the sub-issues that cause the issue directly."""
    own = without_derived_edges(cig)
    symptoms = (own[id_] for id_ in own.causes(ROOT) if id_ in cig.live)
    return frozenset(vertex for it in symptoms for vertex in it.vertices)


def _raised_the_failure(tree: CallTree, call: int) -> bool:
    calls = tree.run.calls
    raised = calls[call].raised
    return bool(raised) and all(calls[above].raised == raised for above in tree.callers(call))


def _makers_of_differences(tree: CallTree) -> Iterator[int]:
    """For each part in which the failed assertion's sides differ, its likeliest maker."""
    if failure := failure_of(tree.run):
        for difference in failure.differences:
            with suppress(UserError):  # that part was not kept
                origin = origin_of(tree, failure.call, difference.path)
                # If the test wrote the value, the project's call that picked it is at fault.
                calls = (it for it in (origin.call, *reversed(origin.through)) if it is not None)
                yield from islice((it for it in calls if tree.code_of[it] >= 0), 1)


def _loose_ends(flow: _Flow, named: set[int], entries: list[int]) -> Iterable[int]:
    """Of each function the last call whose outcome was neither checked nor only used to set up."""
    tree, table = flow.tree, flow.table
    expected = _expected_contents(tree)
    used: set[int] = set()  # the keys of all that later calls were given
    seen: set[int] = set()
    last: dict[int, int] = {}
    for call in reversed(entries if named else []):
        if call in named and tree.code_of[call] not in last:
            result = tree.run.calls[call].result
            was_expected = result is not None and table.content_key(result) in expected
            if not (was_expected or _passed(tree, call)) and used.isdisjoint(flow.outputs(call)):
                last[tree.code_of[call]] = call
        used.update(_key(table, it) for it in _parts(table, flow.inputs(call), seen))
    return last.values()


def _passed(tree: CallTree, call: int) -> bool:
    """Whether the script got past an assertion in or after the line that made the call."""
    made = tree.run.calls[call]
    if made.parent is None or made.line is None or not _is_script(tree, made.parent):
        return False
    caller, source = tree.run.calls[made.parent], tree.run.script.split("\n")
    asserts = sorted(n for n in caller.lines if _ASSERT.match("".join(source[n - 1 : n])))
    return any(line >= made.line for line in (asserts[:-1] if caller.raised else asserts))


def _expected_contents(tree: CallTree) -> set[int]:
    """The content keys of the failed assertion's expected side, and of all its parts."""
    run, failure = tree.run, failure_of(tree.run)
    assertion = failure and run.calls[failure.call].assertion
    if not (failure and failure.expected and assertion):
        return set()
    side = getattr(assertion, failure.expected)
    return set(map(run.table.content_key, _parts(run.table, [] if side is None else [side], set())))


def _affected_by(flow: _Flow, faulty: frozenset[int], entries: list[int]) -> set[int]:
    """The entry calls in which that code ran, and those that got something from such a call."""
    affected: set[int] = set()
    for call in entries:
        has_run = not faulty.isdisjoint(flow.tree.code_beneath(call).tolist())
        if has_run or not flow.tainted.isdisjoint(flow.inputs(call)):
            affected.add(call)
            flow.taint(flow.outputs(call))
    return affected


def _holders(table: ValueTable, value: int, path: str) -> Iterator[int]:
    """The value, and each part of it on the way to the one that the path names."""
    yield value
    for label, part in table[value].labelled_parts.items():
        if path.startswith(label) and _STEP.match(path, len(label)):
            yield from _holders(table, part, path.removeprefix(label))


def _parts(table: ValueTable, roots: Iterable[int], seen: set[int]) -> Iterator[int]:
    """Those values and all their parts at any depth, but for the ones seen, to which it adds."""
    waiting = list(roots)
    while waiting:
        if (value := waiting.pop()) not in seen:
            seen.add(value)
            waiting += table[value].parts
            yield value


def _key(table: ValueTable, value: int) -> int:
    """A mutable object is known by its identity, made negative, and any other by its content."""
    return -table[value].identity or table.content_key(value)
