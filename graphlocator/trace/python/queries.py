"""Records the SQL that a call sends through Django or SQLAlchemy, as a leaf call beneath it.

It only watches those libraries' own functions. The rows are those that the program fetched.
"""

from __future__ import annotations

import _weakref

from .snapshots import ITEMS, OBJECT, PAIRS, WORD, Walk, copy_text, name_of, weakref_offset_of
from .sql_text import Statement
from .state import CallState, FunctionState
from .value_readers.shapes import is_from_signal_handler, own_dict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from types import FrameType
    from typing import Any

    from .assertions import Hooks
    from .recorder import Recorder
    from .snapshots import Snapshot, Snapshotter

    Builders = tuple[CallState, ...]

_MAX_ROWS, _MAX_PARAMETERS, _MAX_BUILDERS, _MAX_SQL = 30, 300, 30, 20_000
_CELL_ROOM = 30
_MAX_FROM_ONE_LINE, _MAX_IN_ONE_TEST = 100, 2_000  # queries. `--deep` lifts the first.
_MAX_REMEMBERED = 1_000  # statements and cursors
_NOT_FETCHED = (WORD, "<rows not fetched>")
_SEQUENCES = (list, tuple)
# The libraries' functions that have the query as an object while they send it.
_SENDERS = {"execute_sql", "get_aggregation", "execute", "_execute_internal", "_iter"}
_STATEMENT_CLASSES = {"Select", "Insert", "Update", "Delete", "TextClause", "Query"}


class Queries:
    def __init__(self, recorder: Recorder, snapshotter: Snapshotter) -> None:
        self._recorder, self._snapshotter = recorder, snapshotter
        self._statements: dict[str, Statement] = {}
        self._functions: dict[tuple[FunctionState, str], FunctionState] = {}
        self._results: dict[int, _Result] = {}  # by the address of the cursor
        # By the address of a query object: the calls that made it or those that it was copied from.
        self._builders: dict[int, tuple[object, Builders]] = {}
        self._counts: dict[object, int] = {}  # for the running test
        self._counted_test = recorder.test

    def hooks(self) -> dict[str, Hooks]:
        def ending(end: Any) -> Any:
            return lambda frame: self._recorder.watch_end(frame, end)

        created = {"__init__": self._statement_is_created}
        return {
            "/django/db/backends/utils.py": {
                **dict.fromkeys(("_execute", "_executemany"), self._django_sends),
                "__iter__": ending(self._django_yielded),
            },
            "/django/db/utils.py": {"inner": ending(self._django_fetched)},
            "/django/db/models/sql/query.py": {"clone": ending(self._was_copied)},
            "/sqlalchemy/engine/base.py": dict.fromkeys(
                ("_exec_single_context", "_exec_insertmany_context"), self._sqlalchemy_sends
            ),
            "/sqlalchemy/engine/default.py": {"_setup_result_proxy": self._sqlalchemy_has_sent},
            "/sqlalchemy/engine/cursor.py": dict.fromkeys(
                ("fetchone", "fetchmany", "fetchall"), ending(self._sqlalchemy_fetched)
            ),
            "/sqlalchemy/sql/base.py": {"_generate": ending(self._was_copied)},
            "/sqlalchemy/sql/selectable.py": created,
            "/sqlalchemy/sql/dml.py": created,
            "/sqlalchemy/sql/elements.py": created,
            "/sqlalchemy/orm/query.py": created,
        }

    def _django_sends(self, frame: FrameType) -> None:
        given = frame.f_locals
        rows = given["param_list"] if "param_list" in given else [given["params"]]
        if self._begin(frame, _field(given["self"], "cursor"), given["sql"], rows):
            self._recorder.watch_end(frame, self._django_has_sent)

    def _django_has_sent(self, frame: FrameType, _: object, error: BaseException | None) -> None:
        self._sent(_field(frame.f_locals["self"], "cursor"), error)

    def _django_fetched(self, frame: FrameType, value: Any, error: BaseException | None) -> None:
        method = frame.f_locals.get("func")
        name = _read(method, "__name__")
        if error is None and name in ("fetchone", "fetchmany", "fetchall"):
            self._fetched(_read(method, "__self__"), value, is_one=name == "fetchone")

    def _django_yielded(self, frame: FrameType, value: Any, error: BaseException | None) -> None:
        if error is None:
            self._fetched(_field(frame.f_locals["self"], "cursor"), value, is_one=True)

    def _sqlalchemy_sends(self, frame: FrameType) -> None:
        context = frame.f_locals["context"]
        statement, rows = _field(context, "statement"), _field(context, "parameters")
        names = _field(_field(context, "compiled"), "positiontup") or ()
        if self._begin(frame, context, statement, rows, names):
            self._recorder.watch_end(frame, self._sqlalchemy_ended)

    def _sqlalchemy_has_sent(self, frame: FrameType) -> None:
        """It is about to close the cursor, which then no longer tells its columns."""
        context = frame.f_locals["self"]
        if result := self._results.get(id(context)):
            result.describe(_field(context, "cursor"))

    def _sqlalchemy_ended(self, frame: FrameType, _: object, error: BaseException | None) -> None:
        if error is not None:
            self._sent(frame.f_locals["context"], error)

    def _sqlalchemy_fetched(
        self, frame: FrameType, value: Any, error: BaseException | None
    ) -> None:
        result = frame.f_locals.get("result")
        if error is None and result is not None:
            is_one = frame.f_code.co_name == "fetchone"
            self._fetched(_read(result, "context"), value, is_one=is_one)

    def _statement_is_created(self, frame: FrameType) -> None:
        statement = frame.f_locals.get("self")
        if name_of(type(statement)) in _STATEMENT_CLASSES:
            self._note_builder(statement, ())

    def _was_copied(self, frame: FrameType, copy: object, error: BaseException | None) -> None:
        if error is None:
            self._note_builder(copy, self._builders_of(frame.f_locals.get("self")))

    def _note_builder(self, query: object, earlier: Builders) -> None:
        call, key, known = self._recorder.current(), id(query), self._builders
        if call.function is not None and call not in earlier:
            earlier = (*earlier[-_MAX_BUILDERS:], call)
        if earlier and weakref_offset_of(type(query)):
            known[key] = (_weakref.ref(query, lambda _: known.pop(key, None)), earlier)

    def _builders_of(self, query: object) -> Builders:
        return self._builders.get(id(query), (None, ()))[1]

    def _begin(
        self, frame: FrameType, cursor: object, sql: object, rows: Any, names: Sequence[str] = ()
    ) -> bool:
        """Returns whether the query is kept. `rows` has the parameters of each of its runs."""
        self._results.pop(id(cursor), None)
        recorder, above = self._recorder, self._recorder.current()
        if type(sql) is not str or above.function is None or above.importing or above.in_report:
            return False
        if sql not in self._statements:
            _remember(self._statements, sql, Statement(sql))
        statement = self._statements[sql]
        if not statement.name or not self._admits(above, statement):
            return False
        call = recorder.add_leaf(frame, lambda sender: self._function_for(sender, statement.name))
        walk = Walk(self._snapshotter, frozenset())
        call.arguments = {
            "sql": copy_text(sql, _MAX_SQL),
            **_parameters(walk, statement, rows, names),
        }
        walk.close()
        call.generated_by = dict.fromkeys(self._find_builders(frame), call.tick)
        _remember(self._results, id(cursor), _Result(call))
        return True

    def _admits(self, above: CallState, statement: Statement) -> bool:
        test, counts = self._recorder.test, self._counts
        if test is not self._counted_test:
            self._counted_test = test
            counts.clear()
        assert above.function is not None
        site = (above.function, above.frame.f_lineno if above.frame else 0, statement.name)
        is_frequent = counts.get(site, 0) >= _MAX_FROM_ONE_LINE and not above.function.is_deep
        if is_frequent or counts.get(test, 0) >= _MAX_IN_ONE_TEST:
            test.thinned = True
            return False
        for it in (site, test):
            counts[it] = counts.get(it, 0) + 1
        return True

    def _function_for(self, sender: FunctionState, name: str) -> FunctionState:
        """A query has no code, so it counts as a function that is written inside its sender."""
        if (sender, name) not in self._functions:
            names: dict[str, Any] = {"co_name": name, "co_qualname": name}
            code = _no_code.__code__.replace(
                co_firstlineno=sender.code.co_firstlineno,
                **{it: names[it] for it in names if hasattr(_no_code.__code__, it)},
            )
            function = self._functions[sender, name] = FunctionState(
                code, sender.path, False, False
            )
            function.is_query = True
        return self._functions[sender, name]

    def _find_builders(self, frame: FrameType) -> Iterator[CallState]:
        caller = frame.f_back
        while caller is not None and id(caller.f_code) not in self._recorder.functions:
            if caller.f_code.co_name in _SENDERS:
                own = caller.f_locals.get("self")
                for it in (own, _field(own, "query"), caller.f_locals.get("statement")):
                    yield from self._builders_of(it)
            caller = caller.f_back

    def _sent(self, cursor: object, error: BaseException | None) -> None:
        if (result := self._results.get(id(cursor))) is None:
            return
        if error is None:
            result.describe(cursor)
        else:
            result.call.returned, result.call.raised = None, self._recorder.values.of_error(error)

    def _fetched(self, cursor: object, value: Any, is_one: bool) -> None:
        if (result := self._results.get(id(cursor))) is None:
            return
        rows = ([] if value is None else [value]) if is_one else value
        if type(rows) in _SEQUENCES:
            if not result.columns:  # a cursor on the server tells them only now
                result.describe(cursor)
            walk = Walk(self._snapshotter, frozenset())
            result.add(walk, rows)
            walk.close()


class _Result:
    """Keeps a query's call up to date with what the program has fetched of it."""

    def __init__(self, call: CallState) -> None:
        self.call = call
        self.columns: tuple[str, ...] = ()
        self._rows: list[Snapshot] = []
        self._count = 0

    def describe(self, cursor: object) -> None:
        description, count = _read(cursor, "description"), _read(cursor, "rowcount")
        if type(description) in _SEQUENCES:
            names = (it[0] if type(it) in _SEQUENCES else _read(it, "name") for it in description)
            self.columns = _numbered([it if type(it) is str else "" for it in names])
        if self.call.returned is None:
            has_count = not self.columns and type(count) is int and count >= 0
            done = (OBJECT, "Result", ("rowcount",), (count,)) if has_count else _NOT_FETCHED
            self.call.returned = (done,)

    def add(self, walk: Walk, rows: Sequence[Any]) -> None:
        """The first rows stay, and the last third of the room goes to the newest."""
        last, free = _MAX_ROWS // 3, max(_MAX_ROWS - len(self._rows), 0)
        self._rows += [self._copy(walk, it) for it in [*rows[:free], *rows[free:][-last:]]]
        del self._rows[_MAX_ROWS - last : max(len(self._rows), _MAX_ROWS) - last]
        self._count += len(rows)
        self.call.returned = ((ITEMS, "[]", self._count, tuple(self._rows)),)

    def _copy(self, walk: Walk, row: Any) -> Snapshot:
        if type(row) not in _SEQUENCES or len(row) != len(self.columns):
            return walk.take(row, _CELL_ROOM * _CELL_ROOM)
        return (PAIRS, len(row), self.columns, tuple([walk.take(it, _CELL_ROOM) for it in row]))


def _parameters(
    walk: Walk, statement: Statement, rows: Any, names: Sequence[str]
) -> dict[str, Snapshot]:
    """By column, so that each can be read and masked. Several for one column make a list.

    The texts that are written into the SQL count too, so that a secret among them is recognised.
    """
    named: dict[str, list[Snapshot]] = {}
    for column, text in statement.literals:
        named.setdefault(_as_name(column), []).append(copy_text(text))
    if type(rows) not in _SEQUENCES:  # reading an iterator would use it up
        return {**_grouped(named), "more": (WORD, "<parameters not read>")}
    count = 0
    for row in rows:
        pairs: Any = ()
        if issubclass(type(row), dict):
            named_in_row = (it for it in dict.items(row) if isinstance(it[0], str))
            pairs = ((statement.label(None, str.__str__(name)), it) for name, it in named_in_row)
        elif type(row) in _SEQUENCES:
            # A list that was expanded for an IN leaves SQLAlchemy's names out of step.
            own = map(str.__str__, names) if len(names) == len(row) else [""] * len(row)
            pairs = ((statement.label(at, name), row[at]) for at, name in enumerate(own))
        for name, value in pairs:
            if (count := count + 1) > _MAX_PARAMETERS:
                return {**_grouped(named), "more": (WORD, "<parameters not kept>")}
            named.setdefault(_as_name(name), []).append(walk.take(value, _CELL_ROOM))
    return _grouped(named)


def _grouped(named: dict[str, list[Snapshot]]) -> dict[str, Snapshot]:
    return {
        name: it[0] if len(it) == 1 else (ITEMS, "[]", len(it), tuple(it))
        for name, it in named.items()
    }


def _as_name(label: str) -> str:
    """A path can start with it."""
    name = "".join([it if it.isalnum() else "_" for it in label])
    return name if name.isidentifier() and name != "sql" else f"_{name}"


def _numbered(names: list[str]) -> tuple[str, ...]:
    """A join may repeat a column's name."""
    counts: dict[str, int] = {}
    numbered = []
    for it in names:
        counts[it] = counts.get(it, 0) + 1
        numbered.append(it if counts[it] == 1 else f"{it}_{counts[it]}")
    return tuple(numbered)


def _remember(known: dict[Any, Any], key: object, value: object) -> None:
    if len(known) >= _MAX_REMEMBERED:
        for it in list(known)[: _MAX_REMEMBERED // 2]:
            known.pop(it, None)
    known[key] = value


def _field(value: object, name: str) -> Any:
    """From the instance's `__dict__`, so that no property runs."""
    try:
        return dict.get(own_dict(value), name)
    except (AttributeError, TypeError):
        return None


def _read(value: object, name: str) -> Any:
    """An attribute of the driver's, which may be a property that raises."""
    try:
        return getattr(value, name, None)
    except Exception as fault:
        if is_from_signal_handler(fault):
            raise
        return None


def _no_code() -> None: ...
