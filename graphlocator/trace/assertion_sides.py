"""Finds a failed assertion in its source, and which of the kept values are its two sides."""

import ast
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from core.recording.format import Assertion
from core.recording.values import LONGEST_LABEL, Value, ValueKind
from graphlocator.trace.python.snapshots import ITEMS, PAIRS, WORD
from graphlocator.trace.source_files import printable
from graphlocator.trace.value_table import Snapshot, TableBuilder

if TYPE_CHECKING:
    from graphlocator.trace.python.part_file import PartCall
    from graphlocator.trace.python.state import PartAssertion

_MOST_LINES = 60  # of a statement that is parsed without its file
_MOST_BLOCK_LINES = 8  # of a `with` that is shown whole
_OPERATORS: dict[type[ast.cmpop], str] = {
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not",
}  # fmt: skip
_OPPOSITES = {"==": "!=", "!=": "==", "not in": "in", "is": "is not", "is not": "is"}
# By the name of unittest's method, less `assert`.
_METHODS = {
    "Equal": "==", "MultiLineEqual": "==", "SequenceEqual": "==", "ListEqual": "==",
    "TupleEqual": "==", "SetEqual": "==", "DictEqual": "==", "NotEqual": "!=",
    "Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">=",
    "In": "in", "NotIn": "not in", "Is": "is", "IsNot": "is not",
    "IsNone": "is", "IsNotNone": "is not", "True": "", "False": "not",
    "AlmostEqual": "is about", "NotAlmostEqual": "is not about", "CountEqual": "has the items of",
    "Regex": "matches", "NotRegex": "does not match",
    "IsInstance": "is an instance of", "NotIsInstance": "is no instance of",
}  # fmt: skip
# Their parts may run any number of times.
_BRANCHING = (ast.BoolOp, ast.IfExp, ast.Lambda, ast.comprehension)


class Callee(NamedTuple):
    name: str  # without its class
    saved: "PartCall"


class _Sides(NamedTuple):
    operator: str = ""
    values: Sequence[int | None] = ()
    nodes: Sequence[ast.expr] = ()


def read_assertion(
    saved: "PartAssertion", text: str, callees: Sequence[Callee], table: TableBuilder
) -> Assertion:
    """`text` is of its file, and `callees` are of the call in which it failed."""
    line = saved["line"]
    statements = _statements_at(text, line, saved.get("at_exit", False))
    asserts = [it for it in statements if isinstance(it, ast.Assert)]
    statement = next(reversed(asserts or statements), None)
    sides = _Sides()
    if "method" in saved:
        sides = _of_unittest(*saved["method"], statement, table)
    elif len(asserts) == 1 and "joined" in saved:
        sides = _of_pytest(saved, asserts[0], table)
    elif len(asserts) == 1 and "ticks" in saved:
        sides = _PlainAssert(saved, asserts[0], callees, table).sides()
    _add_named_variables(saved, statement, table)
    left, right, *_ = (*sides.values, None, None)
    left_source, right_source, *_ = (*(_source_of(text, it) for it in sides.nodes), "", "")
    if statement is None:
        source = printable("".join(text.split("\n")[line - 1 : line]).strip())
    else:
        line, source = statement.lineno, _source_of(text, statement)
        if isinstance(statement, ast.With | ast.AsyncWith) and (
            source.count("\n") >= _MOST_BLOCK_LINES
        ):
            source = "\n".join([*source.split("\n")[: _MOST_BLOCK_LINES - 1], "    …"])
    names = (it.id for it in sides.nodes if isinstance(it, ast.Name))
    constants = tuple(it for it in names if _was_set_to_constant(text, line, it))
    return Assertion(
        line, source, sides.operator, left, right, left_source, right_source, constants
    )


def _add_named_variables(
    saved: "PartAssertion", statement: ast.stmt | None, table: TableBuilder
) -> None:
    """A message may show a variable that is neither side, as `password` in `"a" + password`.

    Masking learns secrets from all values in the table, and keeps only those that a call has.
    """
    variables = saved.get("variables", {})
    if statement:
        nodes = (it for it in ast.walk(statement) if isinstance(it, ast.Name | ast.Attribute))
        names = {_name_of(it) for it in nodes}
        variables = {it: variables[it] for it in variables if it.rpartition(".")[2] in names}
    table.add((PAIRS, len(variables), tuple(variables), tuple(variables.values())))


def _was_set_to_constant(text: str, line: int, name: str) -> bool:
    """By the nearest code above that line which binds the name."""
    nodes = list(ast.walk(tree)) if (tree := _parse(text)) else []
    stores = [it for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)]
    bindings: list[ast.Name | ast.arg] = [it for it in stores if it.id == name]
    bindings += [it for it in nodes if isinstance(it, ast.arg) and it.arg == name]
    above = (it for it in bindings if it.lineno <= line)
    last = max(above, key=lambda it: (it.lineno, it.col_offset), default=None)
    return any(
        isinstance(it, ast.Assign) and last in it.targets and isinstance(it.value, ast.Constant)
        for it in nodes
    )


def _statements_at(text: str, line: int, at_exit: bool) -> Sequence[ast.stmt]:
    """The simple statements on that line, or the `with` that was being left there."""
    tree = _parse(text) or _parse_statement(text, line)
    around = [
        it
        for it in (ast.walk(tree) if tree else ())
        if isinstance(it, ast.stmt) and it.lineno <= line <= (it.end_lineno or 0)
    ]
    if at_exit:
        return [it for it in around if isinstance(it, ast.With | ast.AsyncWith)][-1:]
    return [it for it in around if not hasattr(it, "body") and not isinstance(it, ast.Match)]


@lru_cache(maxsize=4)
def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # of an unknown escape
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _parse_statement(text: str, line: int) -> ast.Module | None:
    """For a file that is written in a newer Python than the one that runs `trace`."""
    lines = text.split("\n")
    above = reversed(range(max(line - _MOST_LINES, 0), min(line, len(lines))))
    start = next((at for at in above if "assert" in lines[at]), None)
    if start is None:
        return None
    # Blank lines keep its line numbers.
    opening = "if 1:" if lines[start][:1].isspace() else ""
    before = [*[""] * start, opening][1:]
    ends = range(line, line + _MOST_LINES)
    return next(filter(None, (_parse("\n".join(before + lines[start:it])) for it in ends)), None)


def _source_of(text: str, node: ast.AST) -> str:
    return printable(textwrap.dedent(ast.get_source_segment(text, node, padded=True) or "").strip())


def _of_unittest(
    method: str, operands: Sequence[Snapshot], statement: ast.stmt | None, table: TableBuilder
) -> _Sides:
    operator = _METHODS.get(method.removeprefix("assert"))
    if operator is None:
        return _Sides()
    inner = ast.walk(statement) if statement else ()
    calls = [it for it in inner if isinstance(it, ast.Call) and _name_of(it.func) == method]
    nodes = calls[0].args[: len(operands)] if len(calls) == 1 else []
    if any(isinstance(it, ast.Starred) for it in nodes):
        nodes = []
    if method.endswith("None"):
        operands, nodes = [*operands, None], nodes and [*nodes, ast.Constant(None)]
    return _Sides(operator, [table.add(it) for it in operands], nodes)


def _of_pytest(saved: "PartAssertion", statement: ast.Assert, table: TableBuilder) -> _Sides:
    node, is_negated = _without_not(statement.test, False)
    joined = list(saved["joined"])  # how many operands of each `and` and `or` were evaluated
    while isinstance(node, ast.BoolOp):
        # Where all its operands had to fail, no one of them is the failure.
        if isinstance(node.op, ast.Or) != is_negated or not joined or joined[-1] > len(node.values):
            return _Sides()
        node, is_negated = _without_not(node.values[joined.pop() - 1], is_negated)
    if isinstance(node, ast.Compare):
        at, operands = saved.get("compared", (len(node.ops), ()))
        if at >= len(node.ops) or (is_negated and len(node.ops) > 1):
            return _Sides()
        nodes = [node.left, *node.comparators][at : at + 2]
        return _Sides(_operator(node.ops[at], is_negated), list(map(table.add, operands)), nodes)
    if isinstance(node, ast.BinOp | ast.UnaryOp) or "shown" not in saved:
        return _Sides()  # pytest shows only the operands of these
    return _Sides("not" if is_negated else "", [table.add(saved["shown"][0])], [node])


class _PlainAssert:
    """Knows constants, variables and their parts, its calls' results, and displays of those."""

    def __init__(
        self,
        saved: "PartAssertion",
        statement: ast.Assert,
        callees: Sequence[Callee],
        table: TableBuilder,
    ) -> None:
        self._saved, self._statement, self._table = saved, statement, table
        lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
        # The first of several lines is reached again, after the calls on the others.
        began = saved["ticks"].get(statement.lineno, 0) if len(lines) == 1 else 0
        self._callees = [
            self._as_constructor(it)
            for it in callees
            if it.saved["line"] in lines and began < it.saved["key"][1] < saved["tick"]
        ]

    def sides(self) -> _Sides:
        node, is_negated = _without_not(self._statement.test, False)
        operator, nodes = "not" if is_negated else "", [node]
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            operator, nodes = _operator(node.ops[0], is_negated), [node.left, *node.comparators]
        values = [self._value(it) for it in nodes]
        known = (it for it, value in zip(nodes, values, strict=True) if value is not None)
        if all(_constant(it) for it in known):
            return _Sides()
        return _Sides(operator, values, nodes)

    def _as_constructor(self, callee: Callee) -> Callee:
        """A call of `__init__` stands for the call of its class, which returned the instance."""
        saved = callee.saved
        if callee.name != "__init__" or "self" not in saved["changed"] or not saved["returned"]:
            return callee
        changed = dict(saved["changed"])
        made = changed.pop("self")
        name = self._table.values[self._table.add(made)].text
        is_latest = self._saved["dropped"].get("__init__", 0) < saved["key"][1]
        returned = (made,) if is_latest else None
        return Callee(name, {**saved, "changed": changed, "returned": returned})

    def _value(self, node: ast.expr) -> int | None:
        if constant := _constant(node):
            return self._table.add(constant[0])
        name = _name_of(node.func if isinstance(node, ast.Call) else node)
        has_run = name in self._saved["dropped"] or any(it.name == name for it in self._callees)
        if isinstance(node, ast.Call) or (isinstance(node, ast.Attribute) and has_run):
            return self._result(node, name)
        if isinstance(node, ast.Name | ast.Attribute):
            variable = ast.unparse(node)
            if variable in self._saved["variables"]:
                snapshot = self._saved["variables"][variable]
                return None if self._may_have_changed(node) else self._table.add(snapshot)
        if isinstance(node, ast.Attribute | ast.Subscript):
            return self._part(node)
        if isinstance(node, ast.Tuple | ast.List):
            if any(isinstance(it, ast.Starred) for it in node.elts):
                return None
            kind = ValueKind.TUPLE if isinstance(node, ast.Tuple) else ValueKind.LIST
            return self._display(kind, {f"[{at}]": it for at, it in enumerate(node.elts)})
        if isinstance(node, ast.Dict):
            keys = [None if it is None else self._key(it) for it in node.keys]
            items = {f"[{key}]": it for key, it in zip(keys, node.values, strict=True)}
            return None if None in keys else self._display(ValueKind.MAP, items)
        return None

    def _display(self, kind: ValueKind, items: dict[str, ast.expr]) -> int | None:
        """Of the items by their labels, those that are not known count as not kept."""
        known = {label: at for label, it in items.items() if (at := self._value(it)) is not None}
        missing = len(items) - len(known)
        if missing and all(_constant(items[label]) for label in known):
            return None
        labels = tuple(known) if missing or kind is ValueKind.MAP else ()
        return self._table.store(Value(kind, "", tuple(known.values()), labels, missing))

    def _key(self, node: ast.expr) -> str | None:
        """As a label writes it, if it is known and is a short text or an atom."""
        key = self._value(node)
        if key is None:
            return None
        it = self._table.values[key]
        if it.kind not in (ValueKind.TEXT, ValueKind.ATOM) or it.missing or it.opaque:
            return None
        text = repr(it.text) if it.kind is ValueKind.TEXT else it.text
        return text if len(text) + len("[]") <= LONGEST_LABEL else None

    def _part(self, node: ast.Attribute | ast.Subscript) -> int | None:
        holder = self._value(node.value)
        if holder is None:
            return None
        it = self._table.values[holder]
        if isinstance(node, ast.Attribute):
            return it.labelled_parts.get(f".{node.attr}")
        key = self._key(node.slice)
        # A class of its own may look its items up in any way.
        if key is None or it.text or it.kind is ValueKind.SET:
            return None
        if it.kind is not ValueKind.MAP and key.startswith("-") and key[1:].isdigit():
            key = str(int(key) + (it.length or 0))
        return it.labelled_parts.get(f"[{key}]")

    def _result(self, node: ast.expr, name: str) -> int | None:
        """A name that occurs several times is matched with its calls by their order."""
        nodes = list(_in_order_of_evaluation(self._statement))
        uses = [it for it in nodes if isinstance(it, ast.expr) and _name_of(it) == name]
        calls = [it for it in nodes if isinstance(it, ast.Call) and it.func in uses]
        order: Sequence[ast.AST] = calls if isinstance(node, ast.Call) else uses
        is_unsure = len(uses) > 1 and any(isinstance(it, _BRANCHING) for it in nodes)
        made = [it.saved for it in self._callees if it.name == name][-len(order) :]
        if not name or is_unsure or not len(uses) == len(order) == len(made):
            return None
        call = made[order.index(node)]
        is_latest = self._saved["dropped"].get(name, 0) < made[0]["key"][1]
        if not (is_latest and call["direct"] and call["returned"]):
            return None
        return self._table.add(call["returned"][0])

    def _may_have_changed(self, node: ast.expr) -> bool:
        """A variable is read at the failure, and a call after it may have changed it by then."""
        nodes = list(_in_order_of_evaluation(self._statement))
        has_later_call = any(isinstance(it, ast.Call) for it in nodes[nodes.index(node) :])
        return has_later_call and any(it.saved["changed"] for it in self._callees)


def _without_not(node: ast.expr, is_negated: bool) -> tuple[ast.expr, bool]:
    while isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        node, is_negated = node.operand, not is_negated
    return node, is_negated


def _operator(node: ast.cmpop, is_negated: bool) -> str:
    written = _OPERATORS[type(node)]
    return _OPPOSITES.get(written, f"not {written}") if is_negated else written


def _name_of(node: ast.expr) -> str:
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def _in_order_of_evaluation(node: ast.AST) -> Iterator[ast.AST]:
    for inner in ast.iter_child_nodes(node):
        yield from _in_order_of_evaluation(inner)
    yield node


def _constant(node: ast.expr) -> tuple[Snapshot] | None:
    with suppress(ValueError, TypeError, RecursionError):
        return (_snapshot(ast.literal_eval(node)),)
    return None


def _snapshot(value: object) -> Snapshot:
    if isinstance(value, dict):
        keys, values = tuple(map(_snapshot, value)), tuple(map(_snapshot, value.values()))
        return (PAIRS, len(value), keys, values)
    if isinstance(value, list | tuple | set):
        brackets = {list: "[]", tuple: "()", set: "{}"}[type(value)]
        return (ITEMS, brackets, len(value), tuple(map(_snapshot, value)))
    return value if isinstance(value, str | bytes) else (WORD, repr(value))
