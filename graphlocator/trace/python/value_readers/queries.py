"""Readers of queries that are not sent yet, as Django's and SQLAlchemy's objects hold them.

Compiling one would run the program's code, and may ask the database. So its clauses are read from
its fields: `QuerySet(<not loaded>, model=<class Order>, where=[gte(total=5)])`.
"""

from __future__ import annotations

from ..snapshots import ITEMS, OBJECT, PAIRS, WORD, FieldReader, bases_of, members_of, name_of
from .shapes import NOT_LOADED, as_opaque, object_of, own_dict, package_of, unopened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..snapshots import Reader, Snapshot, Walk
    from .shapes import ReaderFactory

_MAX_DEPTH, _MAX_NODES = 12, 400  # of the expressions in one query
_DATA_CLASSES = {"Model", "DeclarativeBase", "DeclarativeBaseNoMeta", "Enum", "str", "type"}
# The fields in which an expression has its operands, in the order in which SQL writes them.
_DJANGO_OPERANDS = (
    "source_expressions", "lhs", "connector", "rhs", "expression", "cases", "condition", "result",
    "default", "query",
)  # fmt: skip
_SQLALCHEMY_OPERANDS = ("clause_expr", "clauses", "element", "left", "right", "onclause", "whens")
_SQLALCHEMY_CLAUSES = {
    "select_from": "_from_obj",
    "where": "_where_criteria",
    "group_by": "_group_by_clauses",
    "having": "_having_criteria",
    "order_by": "_order_by_clauses",
    "limit": "_limit_clause",
    "offset": "_offset_clause",
    "distinct": "_distinct",
}


class _Expressions:
    """Copies a tree of expressions. A value stands under its column's name, to be masked by it."""

    def __init__(self, walk: Walk, package: str, read_node: Callable[..., Snapshot]) -> None:
        self.walk, self._package, self._read_node = walk, package, read_node
        self._depth = self._nodes = 0

    def copy(self, it: Any) -> Snapshot:
        if type(it) is list or type(it) is tuple:
            if not any(map(self.is_node, it)):
                return self.walk.copy(it)
            return (ITEMS, "[]", len(it), tuple(map(self.copy, it)))
        if not self.is_node(it):
            return self.walk.copy(it)
        self._nodes += 1
        self.walk.spent += 1
        if self._depth >= _MAX_DEPTH or self._nodes > _MAX_NODES:
            return unopened(it)
        self._depth += 1
        try:
            bases = bases_of(type(it))
            return self._read_node(self, it, {name_of(x) for x in bases}, FieldReader(bases)(it))
        finally:
            self._depth -= 1

    def is_node(self, it: object) -> bool:
        bases = bases_of(type(it))
        is_data = any(name_of(x) in _DATA_CLASSES for x in bases)
        return not is_data and any(package_of(x) == self._package for x in bases)

    def call(self, name: str, operands: list[Any], **named: Snapshot) -> Snapshot:
        parts = [self.copy(it) for it in operands]
        return (OBJECT, name, ("",) * len(parts) + tuple(named), (*parts, *named.values()))

    def comparison(self, name: str, column: str, left: object, right: object) -> Snapshot:
        if column.isidentifier():
            return (OBJECT, name, (column,), (self.copy(right),))
        sides = (self.copy(left), self.copy(right))
        inner = _first_column(sides[0])
        return (OBJECT, name, ("", "" if _first_column(sides[1]) else inner), sides)


def _first_column(expression: Snapshot) -> str:
    """Such as `name`, in `Lower(user.name)`."""
    tag = expression[0] if type(expression) is tuple else None
    if tag == WORD:
        table, _, column = str(expression[1]).rpartition(".")
        return column if table.isidentifier() and column.isidentifier() else ""
    return next(filter(None, map(_first_column, expression[3])), "") if tag == OBJECT else ""


def _operands(fields: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
    found = (fields[it] for it in names if fields.get(it) is not None)
    return [part for it in found for part in (it if type(it) in (list, tuple) else [it])]


def _word(*names: Any) -> Snapshot:
    return (WORD, ".".join([str.__str__(it) for it in names if isinstance(it, str)]))


def _present(clauses: dict[str, Any]) -> dict[str, Any]:
    empty = (list, tuple, dict, bool, type(None))
    return {name: it for name, it in clauses.items() if type(it) not in empty or it}


def _django_node(tree: _Expressions, it: Any, kinds: set[str], fields: dict[str, Any]) -> Snapshot:
    if "Col" in kinds:
        return _word(fields["alias"], own_dict(fields["target"])["column"])
    if "Ref" in kinds or "F" in kinds:
        return _word(fields.get("refs") or fields["name"])
    if "Value" in kinds:
        return tree.copy(fields["value"])
    if "Query" in kinds:
        clauses = _django_clauses(tree, fields)
        return (OBJECT, "Subquery", tuple(clauses), tuple(clauses.values()))
    if "Lookup" in kinds:
        names = (members_of(base).get("lookup_name") for base in bases_of(type(it)))
        name, column = next(filter(None, names), name_of(type(it))), _django_column(fields["lhs"])
        return tree.comparison(name, column, fields["lhs"], fields["rhs"])
    if "Node" in kinds:
        name = ("NOT_" if fields["negated"] else "") + fields["connector"]
        is_single = len(fields["children"]) == 1
        if is_single and not fields["negated"]:
            return tree.copy(fields["children"][0])
        return tree.call("NOT" if is_single else name, fields["children"])
    named = _present({name: fields.get(name) for name in ("distinct", "descending", "filter")})
    copied = {name: tree.copy(value) for name, value in named.items()}
    return tree.call(name_of(type(it)), _operands(fields, _DJANGO_OPERANDS), **copied)


def _django_column(it: object) -> str:
    target = FieldReader(bases_of(type(it)))(it).get("target")
    return "" if target is None else own_dict(target).get("column") or ""


def _django_clauses(tree: _Expressions, query: dict[str, Any]) -> dict[str, Snapshot]:
    used, where = query["alias_refcount"], own_dict(query["where"])
    aliases = [own_dict(it) for name, it in query["alias_map"].items() if used.get(name)]
    is_plain = where["connector"] == "AND" and not where["negated"]
    low, high = query.get("low_mark", 0), query.get("high_mark")
    clauses = {
        "model": query["model"],
        "joins": [f"{it['join_type']} {it['table_name']}" for it in aliases if "join_type" in it],
        "where": where["children"] if is_plain else query["where"],
        "values": query.get("values_select"),
        "order_by": query.get("order_by"),
        "distinct": query.get("distinct"),
        "offset": low or None,
        "limit": None if high is None else high - low,
        query.get("combinator") or "": query.get("combined_queries"),
    }
    copied = {name: tree.copy(it) for name, it in _present(clauses).items()}
    if added := query["annotations"]:
        values = tuple(map(tree.copy, added.values()))
        copied["annotations"] = (PAIRS, len(added), tuple(added), values)
    return copied


def _django_query_set(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        fields = fields_of(value)
        if fields["_result_cache"] is not None:
            return object_of(value, {"": walk.copy_items("[]", list, fields["_result_cache"])})
        if walk.room < 0:
            return unopened(value)
        tree = _Expressions(walk, "django", _django_node)
        clauses = _django_clauses(tree, own_dict(fields["_query"]))
        if waiting := fields.get("_deferred_filter"):  # of a related manager
            clauses["filter"] = walk.copy(waiting[2])
        return object_of(value, {"": NOT_LOADED, **clauses})

    return read


def _only_fields(*names: str) -> ReaderFactory:
    """Those fields, and any that the call's code names, in place of a library's machinery."""

    def reader(base: Any, fields_of: FieldReader) -> Reader:
        def read(walk: Walk, value: Any) -> Snapshot:
            if walk.room < 0:
                return unopened(value)
            fields = fields_of(value)
            shown = (it for it in fields if it in names or it in walk.used)
            return object_of(value, dict(zip(*walk.copy_fields({it: fields[it] for it in shown}))))

        return read

    return reader


def _sqlalchemy_node(
    tree: _Expressions, it: Any, kinds: set[str], fields: dict[str, Any]
) -> Snapshot:
    if "BindParameter" in kinds:
        return tree.copy(fields.get("value"))
    if "QueryableAttribute" in kinds:
        return _word(name_of(fields["class_"]), fields["key"])
    if "ColumnClause" in kinds:
        table = fields.get("table")
        return _word(None if table is None else own_dict(table).get("name"), fields["name"])
    if "TableClause" in kinds:
        return _word(fields["name"])
    if "TextClause" in kinds:
        return tree.copy(fields["text"])
    if "Select" in kinds:
        clauses = _sqlalchemy_clauses(tree, fields)
        return (OBJECT, "Select", tuple(clauses), tuple(clauses.values()))
    operator = fields.get("operator") or fields.get("modifier")
    is_function = type(operator) in (type(len), type(_word))
    name = operator.__name__.replace("_op", "").rstrip("_") if is_function else name_of(type(it))  # type: ignore[union-attr]
    if "BinaryExpression" in kinds:
        left, right = fields["left"], fields["right"]
        is_bound = name_of(type(right)).endswith("BindParameter")
        column = own_dict(left).get("name") if is_bound else None
        return tree.comparison(name, _word(column)[1], left, right)
    operands = _operands(fields, _SQLALCHEMY_OPERANDS)
    if "FunctionElement" in kinds:
        listed = own_dict(own_dict(fields["clause_expr"])["element"])["clauses"]
        return tree.call(_word(fields.get("name", name))[1], list(listed))
    if "Label" in kinds and (label := _word(fields.get("name"))[1]).isidentifier():
        return (OBJECT, "label", (label,), (tree.copy(fields["_element"]),))
    if len(operands) == 1 and kinds & {"Grouping", "FromGrouping", "_label_reference", "Label"}:
        return tree.copy(operands[0])
    return tree.call(name, operands)


def _sqlalchemy_clauses(tree: _Expressions, fields: dict[str, Any]) -> dict[str, Snapshot]:
    joins = tuple(
        tree.call("outerjoin" if flags["isouter"] else "join", [target, *([on] * (on is not None))])
        for target, on, _, flags in fields.get("_setup_joins", ())
    )
    clauses = {"columns": tree.copy(fields["_raw_columns"])}
    if joins:
        clauses["joins"] = (ITEMS, "[]", len(joins), joins)
    others = _present({name: fields.get(it) for name, it in _SQLALCHEMY_CLAUSES.items()})
    return {**clauses, **{name: tree.copy(it) for name, it in others.items()}}


def _sqlalchemy_select(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        if walk.room < 0:
            return unopened(value)
        tree = _Expressions(walk, "sqlalchemy", _sqlalchemy_node)
        return object_of(value, _sqlalchemy_clauses(tree, fields_of(value)))

    return read


def _expression(package: str, read_node: Callable[..., Snapshot]) -> ReaderFactory:
    def read(walk: Walk, value: Any) -> Snapshot:
        if walk.room < 0:
            return unopened(value)
        return object_of(value, {"": _Expressions(walk, package, read_node).copy(value)})

    return lambda base, fields_of: read


def _sqlalchemy_session(base: Any, fields_of: FieldReader) -> Reader:
    """With the instances that were added and are not flushed yet."""

    def read(walk: Walk, value: Any) -> Snapshot:
        if walk.room < 0:
            return unopened(value)
        added = list(dict.values(fields_of(value)["_new"]))
        return object_of(value, {"new": walk.copy(added)} if added else {})

    return read


READERS: dict[str, ReaderFactory] = {
    "django.QuerySet": as_opaque(_django_query_set),
    "django.BaseManager": as_opaque(_only_fields("model", "instance")),
    "sqlalchemy.Select": as_opaque(_sqlalchemy_select),
    "sqlalchemy.Query": as_opaque(_sqlalchemy_select),
    "sqlalchemy.ColumnElement": as_opaque(_expression("sqlalchemy", _sqlalchemy_node)),
    "sqlalchemy.Session": as_opaque(_sqlalchemy_session),
    "sqlalchemy.AsyncSession": as_opaque(_only_fields("sync_session")),
    "sqlalchemy.Connection": as_opaque(_only_fields()),
    "sqlalchemy.Engine": as_opaque(_only_fields()),
}
