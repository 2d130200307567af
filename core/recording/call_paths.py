"""Finds the part of a recorded call's values that a path names.

A path is written as in the code, such as `box.meta['size']`, and starts with an input, `returned`,
`raised` or `yielded`, or with `left` or `right` for a side of the assertion that failed in it. Rows
that stand for others have paths too: `@changes` is all that the call changed, and `box@unnamed` is
the fields of `box` that its code does not name.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from core.errors import UserError
from core.recording.after_call import apply_changes, is_within
from core.recording.format import Call
from core.recording.run import Run
from core.recording.values import NotKeptError, PartChange, Value, ValueKind, ValueTable
from core.text import clipped, listed

BEFORE, AFTER = "before the call", "after the call"
LEFT, RIGHT = "left", "right"
SQL = "sql"  # the input of a query that holds its text
_MOST_DETOURS = 50  # references that one path leads through
CHANGES, YIELDS, UNNAMED = "@changes", "yielded", "@unnamed"
_INPUT = "input."  # before the name of an input that is called as an output is
_OUTPUT_NAMES = ("returned", "raised", "yielded")
_ITEM = re.compile(r"(.+)\[([0-9]{1,9})\]", re.DOTALL)


class Side(NamedTuple):
    title: str
    table: ValueTable
    value: int
    path: str


def input_path(path: str, call: Call | None = None) -> str:
    """Only with the call can an input named `left` be told from that side of its assertion."""
    taken = (*_OUTPUT_NAMES, LEFT, RIGHT) if call and call.assertion else _OUTPUT_NAMES
    return _INPUT + path if any(is_within(path, it) for it in taken) else path


def input_roots(call: Call) -> dict[str, int]:
    named = call.globals | call.closure | call.inputs
    return {input_path(name, call): it for name, it in named.items()}


def output_roots(call: Call) -> dict[str, int]:
    it = call.assertion
    ends = {LEFT: it.left, RIGHT: it.right} if it else {}
    ends |= {"returned": call.result, "raised": call.error}
    return {name: value for name, value in ends.items() if value is not None}


def unkept_yields(call: Call) -> int:
    found = re.fullmatch(r"… ([0-9][0-9,]{0,24}) more", "".join(call.yielded[-1:]))
    return int(found[1].replace(",", "")) if found else 0


def moves_items(run: Run, call: Call, change: PartChange) -> bool:
    """Whether an item came or went before a list's end, so that its place was never empty."""
    found = _ITEM.fullmatch(change.path)
    if found is None or (change.before is None) == (change.after is None):
        return False
    path = input_path(found[1], call)
    holder = dict(values_along(run.table, input_roots(call), path)).get(path)
    if holder is None or (it := run.table[holder]).kind is ValueKind.MAP:
        return False
    if (length := it.length) is None or (it.labels and it.kind is not ValueKind.LIST):
        return False
    if change.after is None:
        items = [c for c in call.changes if (m := _ITEM.fullmatch(c.path)) and m[1] == found[1]]
        length += sum((c.before is None) - (c.after is None) for c in items)
    return int(found[2]) < length


def values_along(table: ValueTable, roots: dict[str, int], path: str) -> Iterator[tuple[str, int]]:
    """The kept values on the way to a path, each with its own path, the outermost first."""
    for root in roots.items():
        step: tuple[str, int] | None = root if is_within(path, root[0]) else None
        while step:
            yield step
            reached, value = step
            parts = ((reached + label, it) for label, it in table[value].labelled_parts.items())
            step = next((it for it in parts if is_within(path, it[0])), None)


def _on_the_way(table: ValueTable, call: Call, path: str) -> Iterator[tuple[str, int]]:
    """In any of the call's trees, before it or after it."""
    yields = {f"{YIELDS}[{at}]": it for at, it in enumerate(call.yields)}
    was = {input_path(it.path, call): it.before for it in call.changes if it.before is not None}
    now = {input_path(it.path, call): it.after for it in call.changes if it.after is not None}
    for roots in (input_roots(call) | output_roots(call) | yields, was, now):
        yield from values_along(table, roots, path)


def same_object(table: ValueTable, call: Call, path: str, value: int) -> str:
    """Of an object that is cut here: the path of a value around it, or an input, that it is."""
    it = table[value]
    if not (it.missing and it.identity):
        return ""
    around = _on_the_way(table, call, path.rpartition("[" if path.endswith("]") else ".")[0])
    inputs = (
        pair for pair in input_roots(call).items() if len(table[pair[1]].parts) > len(it.parts)
    )
    others = (pair for pair in (*around, *inputs) if pair[0] != path)
    return next((name for name, other in others if table[other].identity == it.identity), "")


def fullest_sides(run: Run, at: int, path: str, as_given: bool) -> list[Side]:
    """A reference back to an object leads on to where that object was kept."""
    call, tried = run.calls[at], set()
    while True:
        tried.add(path)
        try:
            sides = _sides(run, at, path, as_given)
        except NotKeptError:
            detours = (
                same + path.removeprefix(reached)
                for reached, value in _on_the_way(run.table, call, path)
                if (same := same_object(run.table, call, reached, value))
            )
            if not (detour := next(detours, "")) or detour in tried or len(tried) > _MOST_DETOURS:
                raise
            path = detour
            continue
        path, *others = {same_object(it.table, call, it.path, it.value) for it in sides}
        if others or not path or path in tried:
            return sides


def _sides(run: Run, at: int, path: str, as_given: bool) -> list[Side]:
    """The part before and after the call, or once if it is the same, or where it was there."""
    trees = _trees_that_hold(run, at, path, as_given)
    found, errors = [], []
    for tree in trees:
        try:
            found.append(
                Side(tree.title, tree.table, *tree.table.follow(tree.value, tree.path, path))
            )
        except UserError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    if len(found) == 2 and found[0].value == found[1].value:
        return [found[0]._replace(title="")]
    return found


def _trees_that_hold(run: Run, at: int, path: str, as_given: bool) -> list[Side]:
    call, table = run.calls[at], run.table
    if call.yields and is_within(path, YIELDS):
        yields = Value(ValueKind.LIST, "", tuple(call.yields), missing=unkept_yields(call))
        return [Side("", *with_value(table, yields), YIELDS)]
    changes = [structs.replace(it, path=input_path(it.path, call)) for it in call.changes]
    changes = [] if as_given else changes
    # In a list whose items moved, one place may have lost an item and gained another.
    changed = [
        Side(title, table, value, it.path)
        for title in (BEFORE, AFTER)
        for it in changes
        if is_within(path, it.path)
        and (value := it.before if title == BEFORE else it.after) is not None
    ]
    if changed:
        return list({it.title: it for it in changed}.values())
    roots = input_roots(call) | output_roots(call)
    root = max((it for it in roots if is_within(path, it)), key=len, default=None)
    if root is None:
        names = [*roots, *([YIELDS] if call.yields else [])]
        starts = f"A path starts with {listed(names)}." if names else "It has no values."
        raise UserError(f"Call {at} has no {clipped(path, 200)}. {starts}")
    if not (inside := [it for it in changes if is_within(it.path, root)]):
        return [Side("", table, roots[root], root)]
    after = apply_changes(run.values, roots[root], root, inside)
    return [Side(BEFORE, table, roots[root], root), Side(AFTER, *after, root)]


def with_value(table: ValueTable, value: Value) -> tuple[ValueTable, int]:
    return ValueTable([*table.values, value]), len(table.values)
