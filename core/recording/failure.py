"""How a run failed: the assertion with its two sides and their differences, or the exception."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from core.recording.call_paths import LEFT, RIGHT
from core.recording.call_tree import tree_of
from core.recording.differences import MISSING, Difference, differences_between, occurrences
from core.recording.format import Assertion, is_literal, parse_expression
from core.recording.previews import preview
from core.recording.run import Run
from core.recording.values import ValueKind

_WIDTH = 120  # characters of a preview
_EXPECTED_NAME = re.compile(r"(?i)expect|(?<![a-z])(exp|want|wanted|golden|approx)(?![a-z])")
_ACTUAL_NAME = re.compile(r"(?i)(?<![a-z])(actual|got|result)(?![a-z])")
# These say something of the left side, whatever it is.
_OF_THE_LEFT = ("matches", "does not match", "is an instance of", "is no instance of")
_MIRRORED = {"<": ">", ">": "<"}
_WANTED = {
    "": "a true value", "not": "a false value", "is": "{}", "is not": "anything but {}",
    "!=": "anything but {}", "in": "something in {}", "not in": "nothing in {}",
    "is about": "about {}", "is not about": "not about {}", "matches": "a match for {}",
    "does not match": "no match for {}", "is an instance of": "an instance of {}",
    "is no instance of": "no instance of {}",
}  # fmt: skip


@dataclass(frozen=True)
class Failure:
    call: int  # in which the assertion failed, or else the innermost kept call that raised
    test: str  # its id, if a test failed
    message: str
    line: int | None  # of that call
    source: str = ""  # the assertion as it is written
    # `left` or `right`, as roots of paths in that call. Each is empty if its value is not known.
    actual: str = ""  # the side that the project's code produced
    expected: str = ""
    differences: list[Difference] = field(default_factory=list)


@lru_cache(maxsize=16)
def failure_of(run: Run) -> Failure | None:
    """Of several failed tests, the first. None if nothing failed, whatever the run printed."""
    root = _failed_root(run)
    if root is None:
        return None
    at = _asserting_call(run, root)
    if at is None:
        at = run.raising_path(root)[-1]
    call, test = run.calls[at], run.failed_test
    id_, message = (test.id, test.message) if test else ("", "")
    message = message or call.raised or ""
    if call.assertion is None:
        return Failure(at, id_, message, call.lines[-1] if call.raised and call.lines else None)
    it = call.assertion
    sides = {LEFT: it.left, RIGHT: it.right}
    actual, expected = (RIGHT, LEFT) if _is_right_actual(run, root, at, it) else (LEFT, RIGHT)
    got, wanted = sides[actual], sides[expected]
    if got is None:
        return Failure(at, id_, message, it.line, it.source)
    differences = _differences(run, it.operator, actual, got, wanted)
    expected = "" if wanted is None else expected
    return Failure(at, id_, message, it.line, it.source, actual, expected, differences)


def _failed_root(run: Run) -> int | None:
    test, calls = run.failed_test, run.calls
    if test is None:
        return run.failure[0] if run.failure and run.exit_status != 0 else None
    raising = [at for at in test.roots if calls[at].raised]
    # A fixture may have raised something that was caught. One that yielded failed after the test.
    failing = [
        at
        for at in sorted(test.roots, key=lambda at: bool(calls[at].yielded))
        if _asserting_call(run, at) is not None
        or (at in raising and (calls[at].raised or "").partition(":")[0] in test.message)
    ]
    if first := failing[:1] or raising[-1:]:
        # A test that is run on many examples, as by Hypothesis, is reported with its last.
        function = calls[first[0]].function
        return max(at for at in failing or raising if calls[at].function == function)
    names = {at: run.functions[calls[at].function].name.rpartition(".")[2] for at in test.roots}
    return max(test.roots, key=lambda at: (names[at] in test.id, at), default=None)


def _asserting_call(run: Run, root: int) -> int | None:
    beneath = range(root, tree_of(run).ends[root])
    return next((at for at in beneath if run.calls[at].assertion), None)


def _is_right_actual(run: Run, root: int, at: int, it: Assertion) -> bool:
    if it.operator in ("", "not", *_OF_THE_LEFT):
        return False
    left = _signs_of_actual(run, root, at, it.left, it.left_source)
    right = _signs_of_actual(run, root, at, it.right, it.right_source)
    return it.operator in ("in", "not in") if left == right else right > left


def _signs_of_actual(
    run: Run, root: int, at: int, value: int | None, source: str
) -> tuple[bool, ...]:
    """The surest sign comes first. Names come before values, which may be equal by chance."""
    assertion, is_constant = run.calls[at].assertion, is_literal(source)
    names = "" if is_constant else re.sub(r"""(['"]).*?\1""", "", source).partition("(")[0]
    return (
        not is_constant,
        not (assertion and source in assertion.constants),
        not _EXPECTED_NAME.search(names),
        bool(_ACTUAL_NAME.search(names)),
        not (source in run.calls[root].inputs and run.calls[root].inputs[source] == value),
        not _is_built_of_literals(source),
        _was_produced(run, value, tree_of(run).callees(at)),
        _was_produced(run, value, range(len(run.calls))),
    )


def _is_built_of_literals(source: str) -> bool:
    """Such as `Money(3)` or `[Token("a")]`, whose only names are those of classes."""
    node = parse_expression(source)
    names = [it.id for it in ast.walk(node) if isinstance(it, ast.Name)] if node else []
    is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
    return node is not None and not is_method and all(it[0].isupper() for it in names)


def _was_produced(run: Run, value: int | None, among: Iterable[int]) -> bool:
    """Whether one of those calls of the project's own code gave it, or changed a part to it."""
    if value is None:
        return False
    table = run.table
    key, identity = table.content_key(value), table[value].identity
    given = (
        it
        for call in (run.calls[at] for at in among)
        if run.product_vertices[call.function]
        for it in (call.result, *call.yields, *(change.after for change in call.changes))
        if it is not None
    )
    return any(
        table.content_key(it) == key or (identity and table[it].identity == identity)
        for it in given
    )


def _differences(
    run: Run, operator: str, path: str, actual: int, expected: int | None
) -> list[Difference]:
    table = run.table
    got = preview(table, actual, _WIDTH)
    if expected is None:
        return [Difference(path, got, _WANTED[operator])] if operator in ("", "not") else []
    wanted = preview(table, expected, _WIDTH)
    if operator in ("==", "has the items of"):
        return differences_between(table, path, actual, expected, is_ordered=operator == "==")
    if path == RIGHT and operator == "not in":
        found = occurrences(table, path, actual, expected)
        return found or [Difference(path, got, f"something without {wanted}")]
    if path == RIGHT and operator == "in":
        is_key = table[actual].kind is ValueKind.MAP and not table[expected].has_parts
        if is_key and table.is_whole(expected) and "…" not in wanted:
            return [Difference(f"{path}[{wanted}]", MISSING, "an entry")]
        return [Difference(path, got, f"something with {wanted} in it")]
    if path == RIGHT:
        operator = "".join(_MIRRORED.get(it, it) for it in operator)
    form = _WANTED.get(operator)
    return [Difference(path, got, form.format(wanted) if form else f"{operator} {wanted}")]
