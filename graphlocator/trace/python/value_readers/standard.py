"""Readers of the built-in classes and of the standard library's."""

from __future__ import annotations

import gc
import sys

from ..snapshots import (
    FUNCTION,
    ITEMS,
    MODULE,
    MORE,
    OBJECT,
    OPAQUE,
    ORIGIN,
    PAIRS,
    WORD,
    FieldReader,
    bases_of,
    copy_int,
    members_of,
    name_of,
)
from .shapes import (
    as_call,
    as_opaque,
    as_word,
    full_name,
    get_slot,
    module_of,
    object_of,
    qualified_name,
    unopened,
    with_fields,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..snapshots import Reader, Snapshot, Walk
    from .shapes import ReaderFactory

_MAX_DIGITS = 200  # of a decimal that is written as a number
_MAX_ORDERED = 20_000  # entries of an OrderedDict that are looked through, to learn their order


def _sequence(brackets: str) -> Callable[[Any], Reader]:
    return lambda base: lambda walk, it: walk.copy_items(brackets, base, it)


def _set(kind: Any) -> Reader:
    return lambda walk, value: walk.copy_set(kind, value)


def _method(base: Any, value: Any, fields_of: FieldReader) -> str:
    function = value.__func__
    return f"<method {function.__qualname__}>" if type(function) is FUNCTION else "<method>"


def _built_in(base: Any, value: Any, fields_of: FieldReader) -> str:
    """One such as `rows.append` is bound to an object."""
    owner = value.__self__
    if issubclass(type(owner), type):
        return f"<function {qualified_name(owner)}.{value.__name__}>{_origin(owner)}"
    if owner is None or issubclass(type(owner), MODULE):
        module = value.__module__
        prefix = f"{module}." if type(module) is str and module != "builtins" else ""
        return f"<function {prefix}{value.__qualname__}>"
    return f"<method {name_of(type(owner))}.{value.__name__}>"


def _class(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        name = f"<class {qualified_name(value)}>{_origin(value)}"
        fields = walk.class_fields(value)
        if not fields:
            return (WORD, name)
        if not walk.may_open():
            return (OBJECT, name, (MORE,), (len(fields),))
        walk.is_owned = True
        return (OBJECT, name, *walk.copy_fields(fields))

    return read


def _origin(kind: type) -> str:
    """Its module, unless its name there does not lead to it, as that of a local class does not."""
    module = module_of(kind)
    found: Any = sys.modules.get(module)
    for name in qualified_name(kind).split("."):
        if type(found) is MODULE:
            found = vars(found).get(name)
        else:
            found = members_of(found).get(name) if issubclass(type(found), type) else None
    return ORIGIN + (module if found is kind or module == "builtins" else "")


def named_tuple(kind: type) -> Reader | None:
    """None if the class is not one."""
    found = (members_of(it).get("_fields") for it in bases_of(kind))
    names = next((it for it in found if type(it) is tuple), ())
    if not (issubclass(kind, tuple) and names and all(type(it) is str for it in names)):
        return None
    fields_of = FieldReader(bases_of(kind))

    def read(walk: Walk, value: Any) -> Snapshot:
        if walk.room < 0:
            return unopened(value)
        items = list(tuple.__iter__(value))
        labels = (*names, *[""] * (len(items) - len(names)))[: len(items)]
        snapshot = (OBJECT, name_of(kind), labels, walk.copy_parts(items, labels))
        return with_fields(walk, value, snapshot, fields_of(value))

    return read


def enum_member(fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        fields = fields_of(value)
        if type(fields.get("_name_")) is str:
            return (WORD, f"{name_of(type(value))}.{fields['_name_']}")
        return object_of(value, {"": walk.copy(fields.get("_value_"))})

    return read


def _date_or_time(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        def parts(*names: str) -> tuple[Any, ...]:
            return tuple(get_slot(base, it, value) for it in names)

        shown, is_whole = [], True
        if hasattr(base, "year"):
            # Few people can judge a date without its day of the week.
            day = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")[base.weekday(value)]
            shown.append("{} {:04}-{:02}-{:02}".format(day, *parts("year", "month", "day")))
        if hasattr(base, "hour"):
            numbers = parts("hour", "minute", "second", "microsecond")
            shown.append("{:02}:{:02}:{:02}.{:06}".format(*numbers).replace(".000000", ""))
            zone, fold = parts("tzinfo", "fold")
            if zone is not None:
                name = _zone_text(zone)
                shown.append(name or name_of(type(zone)))
                is_whole = name is not None
            if fold:
                shown.append("fold=1")
        word = (WORD, f"{name_of(type(value))}({' '.join(shown)})")
        return word if is_whole else (OPAQUE, word)

    return read


def _zone_text(zone: Any) -> str | None:
    """None for other zones than these two, which would run the program's code."""
    kind = full_name(type(zone))
    if kind == "datetime.timezone":
        offset = str(type(zone)(zone.utcoffset(None)))
        return offset if str(zone) == offset else f"{zone} {offset}"
    return zone.key if kind == "zoneinfo.ZoneInfo" and type(zone.key) is str else None


def _zone(base: Any, value: Any, fields_of: FieldReader) -> str:
    text, name = _zone_text(value), name_of(type(value))
    return f"<{name}>" if text is None else f"{name}({text})"


def _decimal(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        text = base.__str__(value)
        if len(text) <= _MAX_DIGITS:
            return (WORD, f"Decimal('{text}')")
        return object_of(value, {"": walk.copy_text(text)})

    return read


def _partial(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    # `functools.wraps` adds a name and the like, which say nothing new.
    added = {name: it for name, it in fields_of(value).items() if not name.startswith("__")}
    return {**{it: get_slot(base, it, value) for it in ("func", "args", "keywords")}, **added}


def _path(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    fields = fields_of(value)
    joined = ""
    for part in map(str.__str__, fields["_raw_paths" if "_raw_paths" in fields else "_parts"]):
        is_new = part.startswith("/") or not joined
        joined = part if is_new else joined.rstrip("/\\") + "/" + part
    return {"0": joined or "."}


def _pattern(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    flags = value.flags & ~32  # all text patterns have re.UNICODE
    return {"0": value.pattern, **({"flags": flags} if flags else {})}


def _match(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    if type(value.string) is not str and type(value.string) is not bytes:
        if issubclass(type(value.string), str):
            return {"0": str.__getitem__(value.string, slice(*value.span())), "span": value.span()}
        return {"span": value.span()}
    named = {name: it for name, it in value.groupdict().items() if it is not None}
    groups = named if value.re.groupindex else value.groups()
    return {"0": value.group(), "span": value.span(), **({"groups": groups} if groups else {})}


def _element(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    if type(vars(base).get("tag")) is not type(vars(type)["__name__"]):  # the one in pure Python
        return fields_of(value)
    parts = {
        "0": get_slot(base, "tag", value),
        "attrib": dict(base.items(value)) or None,
        "text": get_slot(base, "text", value),
        "children": base.__getitem__(value, slice(None)) or None,
        "tail": get_slot(base, "tail", value),
    }
    return {name: it for name, it in parts.items() if it is not None}


def _buffer(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    return {"0": base.getvalue(value), "position": base.tell(value)}


def _file(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    inner = [it for it in gc.get_referents(value) if name_of(type(it)).startswith("Buffered")]
    raws = [it for one in (value, *inner) for it in gc.get_referents(one)]
    files = [it for it in raws if type(it) is sys.modules["_io"].FileIO]
    return {"0": files[0].name} if files else {}


def _dict_view(base: Any) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        length = base.__len__(value)
        items = base.__iter__(value) if length <= walk.most_items(length) else ()
        return (ITEMS, "[]", length, walk.copy_parts(list(items)))

    return read


def _ordered_dict(base: Any) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        length = dict.__len__(value)
        most = walk.most_items(length)
        if not most or length > max(most, _MAX_ORDERED):
            return (PAIRS, length, (), ())
        keys = list(dict.keys(value))
        values = dict(zip(map(id, keys), dict.values(value)))
        if all(type(it) is str for it in keys):
            keys = list(base.__iter__(value))
        else:
            # Iterating hashes the keys, which may run the program's code. The collector is given
            # the keys in their order, and then each key and value of the dict beneath.
            keys = gc.get_referents(value)[-3 * length : -2 * length]
        pairs = [(it, values.pop(id(it))) for it in keys]
        if values:  # it was changed as a plain dict, or by another thread
            return unopened(value)
        snapshot = walk.copy_pairs(pairs)
        walk.spent += length // 4
        return snapshot

    return read


def _with_setting(name: str, contents: Callable[[Any], Reader]) -> ReaderFactory:
    """For a container that has a setting besides its items."""

    def reader(base: Any, fields_of: FieldReader) -> Reader:
        read_contents = contents(base)

        def read(walk: Walk, value: Any) -> Snapshot:
            walk.is_owned = True
            snapshot = object_of(value, {"": read_contents(walk, value)})
            setting = get_slot(base, name, value)
            return with_fields(walk, value, snapshot, {} if setting is None else {name: setting})

        return read

    return reader


def _pairs(base: Any) -> Reader:
    return lambda walk, it: walk.copy_pairs(dict.items(it))


def _exception(base: Any) -> Reader:
    return lambda walk, it: walk.copy_items("()", tuple, get_slot(BaseException, "args", it))


def _module(base: Any, value: Any, fields_of: FieldReader) -> str:
    name = fields_of(value).get("__name__")
    return f"<module {name}>" if type(name) is str else "<module>"


def _uuid(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    return {"0": int.__format__(fields_of(value)["int"], "032x")}


# Readers of a whole value.
READERS: dict[str, ReaderFactory] = {
    "builtins.type": _class,
    "builtins.builtin_function_or_method": as_word(_built_in),
    "builtins.method": as_word(_method),
    "builtins.generator": as_word(lambda base, it, _: f"<generator {it.__qualname__}>"),
    "builtins.coroutine": as_word(lambda base, it, _: f"<coroutine {it.__qualname__}>"),
    "builtins.async_generator": as_word(lambda base, it, _: f"<generator {it.__qualname__}>"),
    "builtins.range": as_word(lambda base, it, _: repr(it)),
    "builtins.ellipsis": as_word(lambda base, it, _: "..."),
    "builtins.NotImplementedType": as_word(lambda base, it, _: "NotImplemented"),
    "builtins.module": as_word(_module),
    "builtins.slice": as_call(lambda base, it, _: {"0": it.start, "1": it.stop, "2": it.step}),
    "builtins.mappingproxy": as_call(lambda base, it, _: {"0": gc.get_referents(it)[0]}),
    "collections.defaultdict": _with_setting("default_factory", _pairs),
    "collections.deque": _with_setting("maxlen", _sequence("[]")),
    "datetime.date": _date_or_time,
    "datetime.datetime": _date_or_time,
    "datetime.time": _date_or_time,
    "datetime.timedelta": as_word(lambda base, it, _: f"timedelta({base.__str__(it)})"),
    "datetime.timezone": as_word(_zone),
    "decimal.Decimal": _decimal,
    "fractions.Fraction": as_call(
        lambda base, it, fields: {"0": fields(it)["_numerator"], "1": fields(it)["_denominator"]}
    ),
    "functools.partial": as_call(_partial),
    "pathlib.PurePath": as_call(_path),
    "re.Pattern": as_call(_pattern),
    "re.Match": as_opaque(as_call(_match)),  # without its pattern and the text around it
    "uuid.UUID": as_call(_uuid),
    "zoneinfo.ZoneInfo": as_word(_zone),
    "_io.StringIO": as_call(_buffer),
    "_io.BytesIO": as_call(_buffer),
    "_io.TextIOWrapper": as_call(_file),
    "_io.BufferedReader": as_call(_file),
    "_io.BufferedWriter": as_call(_file),
    "xml.etree.ElementTree.Element": as_call(_element),
    # The environment is never shown, since it holds secrets under any name.
    "os._Environ": as_word(lambda base, it, _: "<os.environ>"),
}
# Readers of what an instance holds besides its fields. They apply only if no other row does.
CONTENT_READERS: dict[str, Callable[[Any], Reader]] = {
    "builtins.str": lambda _: lambda walk, it: walk.copy_text(str.__str__(it)),
    "builtins.bytes": lambda _: lambda walk, it: walk.copy_text(bytes.__getitem__(it, slice(None))),
    "builtins.bytearray": lambda _: lambda walk, it: walk.copy_text(bytes(bytearray.copy(it))),
    "builtins.int": lambda _: lambda walk, it: copy_int(int.__add__(it, 0)),
    "builtins.float": lambda _: lambda walk, it: (WORD, float.__repr__(it)),
    "builtins.complex": lambda _: lambda walk, it: (WORD, complex.__repr__(it)),
    "builtins.list": _sequence("[]"),
    "builtins.tuple": _sequence("()"),
    "builtins.dict": _pairs,
    "builtins.set": _set,
    "builtins.frozenset": _set,
    "builtins.BaseException": _exception,
    "builtins.dict_keys": _dict_view,
    "builtins.dict_values": _dict_view,
    "builtins.dict_items": _dict_view,
    "collections.OrderedDict": _ordered_dict,
}
