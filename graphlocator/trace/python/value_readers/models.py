"""Readers of database rows and of data models: sqlite3, SQLAlchemy, Django and pydantic.

What is not loaded yet stays so, since an attribute's descriptor would send a query.
"""

from __future__ import annotations

import gc
import os

from ..snapshots import (
    EXCEPTION,
    FUNCTION,
    ITEMS,
    OBJECT,
    OPAQUE,
    PAIRS,
    FieldReader,
    bases_of,
    members_of,
    name_of,
)
from .shapes import NOT_LOADED, as_opaque, get_slot, object_of, own_dict, unopened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ..snapshots import Reader, Snapshot, Walk
    from .shapes import ReaderFactory

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_PLAIN = (str, int, float, bool, type(None))


def _row_by_key(walk: Walk, row: object, keys: Sequence[Any], cells: Sequence[Any]) -> Snapshot:
    if walk.room < 0:
        return unopened(row)
    copied = walk.copy_parts(list(cells), keys)
    if len(set(keys)) == len(keys):
        return object_of(row, {"": (PAIRS, len(keys), tuple(keys), copied)})
    # A join may repeat a name. Its later columns go by position, as they must in code.
    first = {key: at for at, key in reversed(list(enumerate(keys)))}
    labels = tuple([key if first[key] == at else at for at, key in enumerate(keys)])
    return (OPAQUE, object_of(row, {"": (PAIRS, len(keys), labels, copied)}))


def _sqlite_row(base: Any, fields_of: FieldReader) -> Reader:
    return lambda walk, it: _row_by_key(walk, it, base.keys(it), [*base.__iter__(it)])


def _columns_of(base: Any, row: object) -> tuple[list[str], tuple[Any, ...]]:
    keys = [str.__str__(it or "") for it in get_slot(base, "_parent", row)._keys]
    return keys, get_slot(base, "_data", row)


def _sqlalchemy_mapping(base: Any, fields_of: FieldReader) -> Reader:
    return lambda walk, it: _row_by_key(walk, it, *_columns_of(base, it))


def _sqlalchemy_row(base: Any, fields_of: FieldReader) -> Reader:
    """As a named tuple. A column such as `count(*)` is reached through `_mapping`."""

    def read(walk: Walk, value: Any) -> Snapshot:
        keys, cells = _columns_of(base, value)
        if walk.room < 0 or len(set(keys)) < len(keys):
            return _row_by_key(walk, value, keys, cells)
        names = tuple([it if it.isidentifier() else f"_mapping[{it!r}]" for it in keys])
        return (OBJECT, name_of(type(value)), names, walk.copy_parts(list(cells), keys))

    return read


def _instance(
    walk: Walk, value: object, fields: dict[str, Any], unloaded: Sequence[str] = ()
) -> Snapshot:
    """Without room, an instance still shows its first field, which is most often its id."""
    walk.is_owned = True
    if not walk.may_open():
        first = dict([it for it in fields.items() if type(it[1]) in (int, str)][:1])
        _, name, more, count = unopened(value)
        return (OBJECT, name, (*first, *more), (*walk.copy_parts([*first.values()]), *count))
    names, values = walk.copy_fields({**fields, **dict.fromkeys(unloaded)})
    return object_of(
        value, {name: NOT_LOADED if name in unloaded else it for name, it in zip(names, values)}
    )


def _declared(kind: type, descriptor: str) -> list[str]:
    """The attributes of the class that are of this class of descriptor, in their order."""
    names = [
        name
        for base in reversed(bases_of(kind))
        for name, it in list(members_of(base).items())
        if any(name_of(its_base) == descriptor for its_base in bases_of(type(it)))
    ]
    return list(dict.fromkeys(names))


def mapped_instance(kind: type) -> Reader:
    """Of SQLAlchemy's ORM. It is opaque, since its session and its history are left out."""
    fields_of = FieldReader(bases_of(kind))
    declared = _declared(kind, "InstrumentedAttribute")

    def read(walk: Walk, value: Any) -> Snapshot:
        loaded = fields_of(value)
        state = own_dict(loaded.pop("_sa_instance_state"))
        unloaded = []
        if state.get("key") is not None:  # it has a row, so what it lacks is not simply unset
            loaded = {**_primary_key(state), **loaded}
            unloaded = [it for it in declared if it not in loaded]
        # The order of loading differs from run to run.
        fields = {**{it: loaded[it] for it in declared if it in loaded}, **loaded}
        return (OPAQUE, _instance(walk, value, fields, unloaded))

    return read


def _primary_key(state: dict[str, Any]) -> dict[str, Any]:
    """A commit expires every attribute, but the instance's state still knows its key."""
    mapper = own_dict(state["mapper"]) if "mapper" in state else {}
    properties = {id(column): it for column, it in dict.items(mapper.get("_columntoproperty", {}))}
    columns = zip(mapper.get("primary_key", ()), state["key"][1])
    return {properties[id(column)].key: it for column, it in columns if id(column) in properties}


def _collection(kind: Any) -> ReaderFactory:
    """A relationship's list, set or dict, without the adapter that watches it."""

    def read(walk: Walk, value: Any) -> Snapshot:
        walk.is_owned = True
        if kind is dict:
            return walk.copy_pairs(dict.items(value))
        if kind is set:
            return walk.copy_set(set, value)
        return walk.copy_items("[]", list, value)

    return lambda base, fields_of: read


def _django_instance(base: Any, fields_of: FieldReader) -> Reader:
    columns: list[str] = []

    def read(walk: Walk, value: Any) -> Snapshot:
        columns[:] = columns or _declared(type(value), "DeferredAttribute")
        fields = fields_of(value)
        state = own_dict(fields.pop("_state"))
        fields.pop("_django_version", None)
        fields.update(state.get("fields_cache", {}))
        fields.update(fields.pop("_prefetched_objects_cache", {}))
        return _instance(walk, value, fields, [it for it in columns if it not in fields])

    return read


def _pydantic_model(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        fields = fields_of(value)
        is_first_version = "__fields_set__" in fields
        given = fields.pop("__fields_set__" if is_first_version else "__pydantic_fields_set__")
        private = fields.pop("__pydantic_private__", None) or {}
        fields.update(fields.pop("__pydantic_extra__", None) or {})
        has_defaults = any(it not in given for it in fields if not it.startswith("_"))
        # Which fields were given, and which are defaults, matters only to code that asks.
        name = "__fields_set__" if is_first_version else "model_fields_set"
        if has_defaults and not walk.used.isdisjoint((name, "exclude_unset")):
            fields[name], has_defaults = given, False
        snapshot = _instance(walk, value, {**fields, **private})
        return (OPAQUE, snapshot) if has_defaults else snapshot

    return read


def _validation_error(
    walk: Walk, error: object, title: str, count: int, problems: list[dict[str, Any]]
) -> Snapshot:
    """The inputs stand under their fields' names, so that a password among them is masked."""
    places = [".".join(map(str, it["loc"])) for it in problems]
    lines = [f"{at}: {it['msg']}" if at else it["msg"] for at, it in zip(places, problems)]
    message = f"{count} validation error{'' if count == 1 else 's'} for {title}"
    message += f": {'; '.join(lines)}" if lines else ""
    inputs = {at: it.pop("input") for at, it in zip(places, problems) if "input" in it}
    fields = {"errors()": problems, "inputs": inputs}
    names, values = walk.copy_fields({name: it for name, it in fields.items() if it})
    arguments = (ITEMS, "()", 1, (walk.copy_text(message),))
    return (EXCEPTION, name_of(type(error)), ("", *names), (arguments, *values))


def _has_plain_text(error: BaseException) -> bool:
    """Whether `str` of it runs no Python code."""
    method = next(members_of(it)["__str__"] for it in bases_of(type(error)) if _has_str(it))
    arguments = get_slot(BaseException, "args", error)
    is_built_in = type(method) is type(object.__str__)
    return is_built_in and all(type(it) in _PLAIN for it in arguments)


def _has_str(kind: type) -> bool:
    return "__str__" in members_of(kind)


def _may_run_own_str() -> bool:
    """Whether an error that a validator could raise has a `__str__` that is no library's."""
    kinds: list[type] = [ValueError, AssertionError]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
        methods = [members_of(it).get("__str__") for it in bases_of(kind)]
        files = [it.__code__.co_filename for it in methods if type(it) is FUNCTION]
        if any("-packages" not in it and not it.startswith(_STANDARD_LIBRARY) for it in files):
            return True
    return False


def _pydantic_error(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        if walk.room < 0:
            return unopened(value)
        title, count = get_slot(base, "title", value), base.error_count(value)
        # `errors()` calls `str` on what the program's validators raised.
        chained = (get_slot(BaseException, it, value) for it in ("__cause__", "__context__"))
        known, held = {id(it) for it in chained}, gc.get_referents(value)
        raised = [it for it in held if issubclass(type(it), BaseException) and id(it) not in known]
        is_visible = any(it is title for it in held)  # older versions do not tell what they hold
        if all(map(_has_plain_text, raised)) if is_visible else not _may_run_own_str():
            problems = base.errors(value, include_url=False)
            for it in problems:
                if it["type"] == "missing":  # its input is all that was given
                    del it["input"]
        else:
            problems = [
                {"loc": (), "msg": f"a validator raised {name_of(type(it))}", "error": it}
                for it in raised
            ]
        return _validation_error(walk, value, title, count, problems)

    return read


def _first_version_problems(errors: Any, above: tuple[Any, ...]) -> Iterator[dict[str, Any]]:
    """pydantic 1 keeps nested lists of wrappers, and makes its messages from templates."""
    if type(errors) in (list, tuple):
        for it in errors:
            yield from _first_version_problems(it, above)
        return
    error, at = errors.exc, errors._loc
    place = (*above, *(at if type(at) is tuple else (at,)))
    fields = FieldReader(bases_of(type(error)))(error)
    if "raw_errors" in fields:
        yield from _first_version_problems(fields["raw_errors"], place)
        return
    template = members_of(type(error)).get("msg_template")
    message = name_of(type(error))
    if type(template) is str:
        is_plain = all(type(it) in _PLAIN for it in fields.values())
        message = template.format(**fields) if is_plain else template
    elif _has_plain_text(error):
        message = str(error)
    yield {"loc": place, "msg": message}


def _pydantic_1_error(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        if walk.room < 0:
            return unopened(value)
        fields = fields_of(value)
        problems = list(_first_version_problems(fields["raw_errors"], ()))
        return _validation_error(walk, value, name_of(fields["model"]), len(problems), problems)

    return read


READERS: dict[str, ReaderFactory] = {
    "sqlite3.Row": _sqlite_row,
    "sqlalchemy.Row": _sqlalchemy_row,
    "sqlalchemy.RowMapping": _sqlalchemy_mapping,
    "sqlalchemy.InstrumentedList": _collection(list),
    "sqlalchemy.InstrumentedSet": _collection(set),
    "sqlalchemy.KeyFuncDict": _collection(dict),
    "django.Model": as_opaque(_django_instance),
    "pydantic.BaseModel": _pydantic_model,
    "pydantic.ValidationError": as_opaque(_pydantic_1_error),
    "pydantic_core.ValidationError": as_opaque(_pydantic_error),
}
