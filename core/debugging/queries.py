"""Follows a value through the database: to the query that fetched it, and the one that stored it.

A driver's cells differ from the objects that a library makes of them, so they compare loosely.
"""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation

from core.debugging.timeline import MISSING, Part, Timeline
from core.debugging.value_sources import Source, Use, is_common, last_name
from core.recording.call_paths import SQL
from core.recording.call_text import call_name
from core.recording.call_tree import CallTree
from core.recording.format import NOT_KEPT
from core.recording.previews import preview
from core.recording.run import Run
from core.recording.sql_clauses import clauses_of
from core.recording.values import Value, ValueKind, ValueTable

_NUMBER = re.compile(r"(?:Decimal\(')?(-?\d[\d.eE+-]{0,60})(?:'\))?")
_MOMENT = re.compile(
    r"(?:date(?:time)?\(\w+ )?(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?)[^()]{0,50})?\)?"
)
_JOINED_TABLE = re.compile(r"""(?i)\bJOIN\s+["`]?(\w+)""")
# As a query's reader writes it: `'INNER JOIN tags'`, `join(tags, …)` or `join(Post.tags)`.
_JOIN_TARGET = re.compile(r"(?:JOIN |join\((?:\w+\.)?)(\w+)")
_JOIN_WIDTH = 200
_TRUTHS = {"True": Decimal(1), "False": Decimal(0)}


def row_source(timeline: Timeline, use: Use) -> Source | None:
    """The cell or the row, of a query that the call sent, from which the value was made."""
    run, part = timeline.run, use.part
    if part.value == MISSING:
        part = part.outer(len(part.labels) - 1)
    found: list[tuple[tuple[int, bool], Part]] = []
    for query in filter(run.is_query, timeline.callees_before(use.moment)):
        rows = run.calls[query].result
        if rows is not None and timeline.table[rows].kind is ValueKind.LIST:
            fetched = Part(timeline.ends[query], "returned", (), (rows,))
            matches = _matches(timeline.table, part, use.name or last_name(part), fetched)
            agreement, source = max(matches, key=lambda it: it[0])
            is_on_line = run.calls[query].line in use.lines
            if agreement or (is_on_line and _are_empty(timeline.table, part.value, rows)):
                found.append(((agreement, is_on_line), source))
    if not found:
        return None
    best, source = max(found, key=lambda it: it[0])
    others = (it for support, it in found if support == best and it is not source)
    rivals = tuple(timeline.call_at[it.moment] for it in others)
    return Source(source, not rivals and (best[0] > 1 or best[1]), rivals)


def stored_parameters(timeline: Timeline, cell: Part) -> list[Part]:
    """Those of earlier queries that may have written this cell, the latest first."""
    run, table = timeline.run, timeline.table
    if cell.value == MISSING or len(cell.labels) != 2:
        return []
    column, found = re.sub(r"_\d+$", "", last_name(cell)), []
    for query in writes_before(timeline.tree, timeline.call_at[cell.moment]):
        # SQLAlchemy may name a result's column after its table too.
        names = (column, column.removeprefix(f"{_table_of(run, query)}_"))
        for name, place in run.calls[query].inputs.items():
            if any(f"{name}_".startswith(f"{it}_") for it in names):
                given = Part(timeline.starts[query], name, (), (place,))
                values = (given, *_parts_of(table, given))
                found += [it for it in values if _is_same_cell(table[it.value], table[cell.value])]
    return found


def writes_before(tree: CallTree, reader: int) -> list[int]:
    """The earlier queries that stored something in a table which it reads, the latest first."""
    run = tree.run
    words = set(re.findall(r"\w+", _text_of(run, reader)))
    earlier = (it for it in reversed(tree.queries.tolist()) if it < reader)
    storing = (it for it in earlier if not call_name(run, it).startswith(("SELECT", "DELETE")))
    return [it for it in storing if _table_of(run, it) in words]


def writes_of_result(tree: CallTree, reader: int, column: str) -> list[int]:
    """For a column that the database worked out, such as a sum: the writes of what went into it."""
    run = tree.run
    selected = clauses_of(_text_of(run, reader))[0].text
    before = re.split(rf"\bAS {re.escape(column)}\b", selected)[0]
    last = re.search(r"\w*\(.*", before)  # its functions and their arguments
    used = set(re.findall(r"\w+", last[0] if last else ""))
    return [it for it in writes_before(tree, reader) if used.intersection(run.calls[it].inputs)]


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
    is_of_join = _JOINED_TABLE.search(piece) is not None
    others = sorted(
        (it for it in makers if it not in joining),
        key=lambda it: (
            tree.code_of[it] < 0,
            not (is_of_join and _added_joins(tree, it)),
            tree.contains(it, query),
            -tree.ends[it],
        ),
    )
    return joining + others


def added_join(tree: CallTree, call: int, piece: str) -> bool:
    """Whether the query that it returned gained a join that names a table joined in that SQL."""
    table, joined = tree.run.table, _JOINED_TABLE.findall(piece)
    texts = (preview(table, it, _JOIN_WIDTH) for it in _added_joins(tree, call))
    targets = (_JOIN_TARGET.search(it) for it in texts)
    return any(it[1] in joined for it in targets if it)


def reads_rows(tree: CallTree, query: int) -> bool:
    return call_name(tree.run, query).startswith("SELECT")


def _table_of(run: Run, query: int) -> str:
    return call_name(run, query).rpartition(" ")[2]


def _text_of(run: Run, query: int) -> str:
    place = run.calls[query].inputs.get(SQL)
    return "" if place is None else run.table[place].text


def _added_joins(tree: CallTree, call: int) -> list[int]:
    table, it = tree.run.table, tree.run.calls[call]

    def joins_of(query: int | None) -> tuple[int, ...]:
        joins = None if query is None else table[query].labelled_parts.get(".joins")
        return () if joins is None else table[joins].parts

    given = {join for place in it.inputs.values() for join in joins_of(place)}
    return [join for join in joins_of(it.result) if join not in given]


def _parts_of(table: ValueTable, part: Part) -> Iterator[Part]:
    return (part.inner(*it) for it in table[part.value].labelled_parts.items())


def _matches(table: ValueTable, part: Part, name: str, fetched: Part) -> Iterator[tuple[int, Part]]:
    """All the rows, each row and each cell, with the number of things in which it agrees."""
    value, rows = table[part.value], table[fetched.value]
    if value.kind is ValueKind.LIST and value.parts and rows.parts and value.length == rows.length:
        first, row = table[value.parts[0]], table[rows.parts[0]]
        is_cell = len(row.parts) == 1 and _is_same_cell(first, table[row.parts[0]])
        cells = 1 if is_cell else _shared_cells(table, first, row)
        # Having as many items as there are rows counts too, once the first row agrees.
        yield (cells + 1 if cells else 0), fetched
    else:
        yield 0, fetched
    for row_part in _parts_of(table, fetched):
        yield _shared_cells(table, value, table[row_part.value]), row_part
        for cell in _parts_of(table, row_part):
            if _is_same_cell(table[cell.value], value):
                yield (last_name(cell) == name) + (not is_common(value)), cell


def _are_empty(table: ValueTable, *places: int) -> bool:
    return all(table[it].kind is ValueKind.LIST and table[it].length == 0 for it in places)


def _shared_cells(table: ValueTable, value: Value, row: Value) -> int:
    """An instance or a dict has the row's columns by name, and a tuple by place."""
    if value.kind is ValueKind.TUPLE:
        pairs = [*zip(value.parts, row.parts, strict=False)] if value.length == row.length else []
    else:
        cells = {label[2:-2]: it for label, it in row.labelled_parts.items()}
        fields = {label.strip(".[']"): it for label, it in value.labelled_parts.items()}
        pairs = [(fields[it], cells[it]) for it in fields.keys() & cells.keys()]
    plain = [(table[a], table[b]) for a, b in pairs if not (table[a].has_parts or table[a].masked)]
    same = sum(_is_same_cell(*it) for it in plain)
    # A field of its own class may read otherwise than its cell. Having every column counts too.
    return same + (len(pairs) == len(row.parts)) if 3 * same > 2 * len(plain) else 0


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
    if moment := _MOMENT.fullmatch(value.text):
        return f"{moment[1]} {f'{moment[2]}:00'[:8]}" if moment[2] else moment[1]
    return _TRUTHS.get(value.text, value.text)
