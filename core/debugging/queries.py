"""Follows a value through the database: to the query that fetched it, and the one that stored it.

A driver's cells differ from the objects that a library makes of them, so they compare loosely.
"""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation

from core.debugging.timeline import MISSING, Part, Timeline
from core.debugging.value_sources import Source, Use, is_common, last_name
from core.recording.call_tree import CallTree
from core.recording.format import NOT_KEPT
from core.recording.values import Value, ValueKind, ValueTable

_NUMBER = re.compile(r"(?:Decimal\(')?(-?\d[\d.eE+-]{0,60})(?:'\))?")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?")
_JOINED_TABLE = re.compile(r"""(?i)\bJOIN\s+["`]?(\w+)""")
_TRUTHS = {"True": Decimal(1), "False": Decimal(0)}


def row_source(timeline: Timeline, use: Use) -> Source | None:
    """The cell or the row, of a query that the call sent, from which the value was made."""
    table, part = timeline.table, use.part
    if part.value == MISSING:
        part = part.outer(len(part.labels) - 1)
    for query in filter(timeline.run.is_query, timeline.callees_before(use.moment)):
        rows = timeline.run.calls[query].result
        if rows is None or table[rows].kind is not ValueKind.LIST:
            continue
        fetched = Part(timeline.ends[query], "returned", (), (rows,))
        if _is_made_of_rows(table, table[part.value], table[rows]):
            return Source(fetched, is_sure=True)
        for row in _parts_of(table, fetched):
            if _is_made_of_row(table, table[part.value], table[row.value]):
                return Source(row, is_sure=True)
        cells = (cell for row in _parts_of(table, fetched) for cell in _parts_of(table, row))
        equal = [it for it in cells if _is_same_cell(table[it.value], table[part.value])]
        name = use.name or last_name(part)
        if named := [it for it in equal if last_name(it) == name]:
            return Source(named[0], is_sure=True)
        if equal and not is_common(table[part.value]):
            return Source(equal[0], is_sure=timeline.run.calls[query].line in use.lines)
    return None


def stored_parameter(timeline: Timeline, cell: Part) -> Part | None:
    """The parameter of the latest earlier query that wrote this value to a column of that name."""
    run, table = timeline.run, timeline.table
    if cell.value == MISSING or len(cell.labels) != 2:
        return None
    column = re.sub(r"_\d+$", "", last_name(cell))
    for query in reversed(range(timeline.call_at[cell.moment])):
        if not run.is_query(query) or reads_rows(timeline.tree, query):
            continue
        for name, place in run.calls[query].inputs.items():
            # SQLAlchemy names a result's column after its table too.
            if name == column or column.endswith(f"_{name}"):
                given = Part(timeline.starts[query], name, (), (place,))
                for it in (given, *_parts_of(table, given)):
                    if _is_same_cell(table[it.value], table[cell.value]):
                        return it
    return None


def builders_of(tree: CallTree, query: int, piece: str = "") -> list[int]:
    """The likeliest first: one that added a join in this piece of its text, or else the last.

    Its sender comes after all others, since merely fetching the rows counts as building too.
    """
    calls = tree.run.calls
    makers = [it for it in calls[query].generated_by if it != NOT_KEPT]
    sender = calls[query].parent
    makers = makers or ([] if sender is None else [sender])
    # Of nested calls that both gave out the join, the inner one added it.
    joining = [it for it in reversed(makers) if added_join(tree, it, piece)]
    others = sorted(
        (it for it in makers if it not in joining),
        key=lambda it: (tree.code_of[it] < 0, tree.contains(it, query), -tree.ends[it]),
    )
    return joining + others


def added_join(tree: CallTree, call: int, piece: str) -> bool:
    """Whether the query that it returned gained a table which that piece of SQL joins."""
    table, it = tree.run.table, tree.run.calls[call]
    made = set() if it.result is None else _joined_tables(table, it.result)
    made = made.difference(*(_joined_tables(table, given) for given in it.inputs.values()))
    return not made.isdisjoint(_JOINED_TABLE.findall(piece))


def reads_rows(tree: CallTree, query: int) -> bool:
    return tree.run.functions[tree.run.calls[query].function].name.startswith("SELECT")


def _joined_tables(table: ValueTable, query: int) -> set[str]:
    joins = table[query].labelled_parts.get(".joins")
    texts = (table[it].text for it in (() if joins is None else table[joins].parts))
    return {name for it in texts for name in _JOINED_TABLE.findall(it)}


def _parts_of(table: ValueTable, part: Part) -> Iterator[Part]:
    return (part.inner(*it) for it in table[part.value].labelled_parts.items())


def _is_made_of_rows(table: ValueTable, value: Value, rows: Value) -> bool:
    """Whether it is a list or a query set that begins as the rows do, and is as long."""
    if value.kind is not ValueKind.LIST or value.length != rows.length:
        return False
    if not (value.parts and rows.parts):
        return not rows.length
    first, row = table[value.parts[0]], table[rows.parts[0]]
    is_cell = len(row.parts) == 1 and _is_same_cell(first, table[row.parts[0]])
    return is_cell or _is_made_of_row(table, first, row)


def _is_made_of_row(table: ValueTable, value: Value, row: Value) -> bool:
    """An instance or a dict has the row's columns by name, and a tuple by place."""
    if value.kind is ValueKind.TUPLE:
        pairs = [*zip(value.parts, row.parts, strict=True)] if value.length == row.length else []
    else:
        cells = {label[2:-2]: it for label, it in row.labelled_parts.items()}
        fields = {label.strip(".[']"): it for label, it in value.labelled_parts.items()}
        pairs = [(fields[it], cells[it]) for it in fields.keys() & cells.keys()]
    plain = [(table[a], table[b]) for a, b in pairs if not table[a].has_parts]
    same = sum(_is_same_cell(*it) for it in plain)
    return 3 * same > 2 * len(plain)  # a field of its own class may read otherwise than its cell


def _is_same_cell(one: Value, other: Value) -> bool:
    if one.has_parts or other.has_parts or one.masked or other.masked:
        return False
    return _as_stored(one) == _as_stored(other)


def _as_stored(value: Value) -> Decimal | str:
    """SQLite has no decimals, dates or truth values of its own."""
    if number := _NUMBER.fullmatch(value.text):
        try:
            return Decimal(number[1])
        except InvalidOperation:
            pass
    moment = _MOMENT.search(value.text) if len(value.text) < 60 else None
    return moment[0].replace("T", " ") if moment else _TRUTHS.get(value.text, value.text)
