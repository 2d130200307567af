"""How the values of particular classes are read: built-ins, the standard library and numpy.

To support another class, add a row to `_READERS` at the end of this file, under the class's full
name. The row also serves its subclasses. For a container whose subclasses' own fields should show
beside its items, add the row to `_CONTENT_READERS` instead.

Nothing here imports the class or runs the program's code. A row is handed the library's own class
as `base`, and calls only that class's methods, so that a subclass's overrides never run.
"""

from __future__ import annotations

import gc
import sys

from .snapshots import (
    CLOSED,
    ITEMS,
    MAX_DEPTH,
    MAX_ITEMS,
    OBJECT,
    WORD,
    FieldReader,
    bases_of,
    copy_int,
    instance_reader,
    members_of,
    name_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .snapshots import Reader, Snapshot, Walk

    # Makes a reader from the class that a row names, and a reader of the instance's fields.
    ReaderFactory = Callable[[Any, FieldReader], Reader]

_HEAP_TYPE = 1 << 9  # the flag of a class that was made at run time
_SMALL_ARRAY = 64  # an array of at most so many elements is copied whole
_ARRAY_ROW = 6  # the elements that are copied along each axis of a larger one
# These read as their literal alone, without the name of the class.
_LITERALS = (str, bytes, int, float, complex, list, tuple, dict, set, frozenset)

_qualified_name = vars(type)["__qualname__"].__get__


def reader_for(kind: type) -> Reader:
    """Chooses the reader for a class. Without a row in the tables, it is read by its fields."""
    bases = bases_of(kind)
    names = [_full_name(it) for it in bases]
    if any(kind is it for it in _LITERALS):
        return _CONTENT_READERS[names[0]](kind)
    if "enum.Enum" in names:  # before the tables, since a member may also be a date or a path
        return _enum_member(FieldReader(bases))
    for base, name in zip(bases, names):
        if name in _READERS:
            return _READERS[name](base, FieldReader(bases))
    for base, name in zip(bases, names):
        if base is tuple and _tuple_fields(bases):
            return _named_tuple(name_of(kind), _tuple_fields(bases))
        if name in _CONTENT_READERS:
            return instance_reader(kind, _CONTENT_READERS[name](base))
    return instance_reader(kind, None)


def _full_name(kind: type) -> str:
    try:
        module = vars(type)["__module__"].__get__(kind)
    except AttributeError:
        return ""
    # A class that is defined under `exec` may also give `builtins` as its module.
    is_heap_type = vars(type)["__flags__"].__get__(kind) & _HEAP_TYPE
    if type(module) is not str or (module == "builtins" and is_heap_type):
        return ""
    return f"{module}.{name_of(kind)}"


def _get_slot(base: Any, name: str, value: object) -> Any:
    return vars(base)[name].__get__(value)


def _as_call(shown: Callable[[Any, Any, FieldReader], dict[str, Any]]) -> ReaderFactory:
    """Reads as `Name(…)`, with the arguments that `shown` gives. Digits mark positional ones."""

    def reader(base: Any, fields_of: FieldReader) -> Reader:
        def read(walk: Walk, value: Any, depth: int) -> Snapshot:
            if depth > MAX_DEPTH:
                return (CLOSED, f"{name_of(type(value))}(…)")
            parts = shown(base, value, fields_of)
            names = tuple("" if it.isdigit() else it for it in parts)
            return (OBJECT, name_of(type(value)), names, walk.copy_all(parts.values(), depth + 1))

        return read

    return reader


def _as_word(shown: Callable[[Any, Any, FieldReader], str]) -> ReaderFactory:
    """Reads as the text that `shown` gives. It is never masked, so it must hold no secret."""
    return lambda base, fields_of: lambda walk, it, depth: (WORD, shown(base, it, fields_of))


def _sequence(brackets: str) -> Callable[[Any], Reader]:
    return lambda base: lambda walk, it, depth: walk.copy_items(brackets, base, it, depth)


def _set(kind: Any) -> Reader:
    return lambda walk, value, depth: walk.copy_set(kind, value)


def _method(base: Any, value: Any, fields_of: FieldReader) -> str:
    function = value.__func__
    return f"<method {function.__qualname__}>" if type(function) is type(_set) else "<method>"


def _tuple_fields(bases: tuple[type, ...]) -> tuple[str, ...]:
    for base in bases:
        fields = members_of(base).get("_fields")
        if type(fields) is tuple and all(type(it) is str for it in fields):
            return fields
    return ()


def _named_tuple(name: str, fields: tuple[str, ...]) -> Reader:
    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        if depth >= MAX_DEPTH:
            return (CLOSED, f"{name}(…)")
        values = walk.copy_all(tuple.__getitem__(value, slice(len(fields))), depth + 1)
        return (OBJECT, name, fields[: len(values)], values)

    return read


def _enum_member(fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        fields, name = fields_of(value), name_of(type(value))
        if type(fields.get("_name_")) is str:
            return (WORD, f"{name}.{fields['_name_']}")
        return (OBJECT, name, ("",), (walk.copy(fields.get("_value_"), MAX_DEPTH),))

    return read


def _date_or_time(base: Any, value: Any, fields_of: FieldReader) -> str:
    def parts(*names: str) -> tuple[int, ...]:
        return tuple(getattr(base, it).__get__(value) for it in names)

    shown = []
    if hasattr(base, "year"):
        # Few people can judge a date without its day of the week.
        day = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")[base.weekday(value)]
        shown.append("{} {:04}-{:02}-{:02}".format(day, *parts("year", "month", "day")))
    if hasattr(base, "hour"):
        clock = "{:02}:{:02}:{:02}.{:06}".format(*parts("hour", "minute", "second", "microsecond"))
        shown.append(clock.replace(".000000", ""))
        zone = _get_slot(base, "tzinfo", value)
        if zone is not None:  # other zones than these two would run the program's code
            kind = name_of(type(zone))
            is_plain = type(zone) is sys.modules["datetime"].timezone or type(zone) is getattr(
                sys.modules.get("_zoneinfo"), "ZoneInfo", None
            )
            shown.append(str(zone) if is_plain else kind)
    return f"{name_of(type(value))}({' '.join(shown)})"


def _path(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    fields = fields_of(value)
    parts = [it for it in fields.get("_raw_paths") or fields.get("_parts", ()) if type(it) is str]
    joined = ""
    for part in parts:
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


def _element_parts(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    parts = {
        "0": _get_slot(base, "tag", value),
        "attrib": dict(base.items(value)) or None,
        "text": _get_slot(base, "text", value),
        "children": base.__getitem__(value, slice(None)) or None,
        "tail": _get_slot(base, "tail", value),
    }
    return {name: it for name, it in parts.items() if it is not None}


def _element_reader(base: Any, fields_of: FieldReader) -> Reader:
    """Markup is judged by its text, so nested elements are opened until there are many."""
    if type(vars(base).get("tag")) is not type(vars(type)["__name__"]):  # the one in pure Python
        return _as_call(lambda base, it, fields_of: fields_of(it))(base, fields_of)

    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        parts = _element_parts(base, value, fields_of)
        walk.containers_left -= 1
        if walk.containers_left < 0 and depth > 1:
            return (CLOSED, "Element(…)")
        names = tuple("" if it == "0" else it for it in parts)
        return (
            OBJECT,
            "Element",
            names,
            walk.copy_all(parts.values(), 1 if depth < 3 else MAX_DEPTH),
        )

    return read


def _buffer(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    return {"0": base.getvalue(value), "position": base.tell(value)}


def _file(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    inner = [it for it in gc.get_referents(value) if name_of(type(it)).startswith("Buffered")]
    raws = [it for one in (value, *inner) for it in gc.get_referents(one)]
    files = [it for it in raws if type(it) is sys.modules["_io"].FileIO]
    return {"0": files[0].name} if files else {}


def _dict_view(base: Any) -> Reader:
    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        length = base.__len__(value)
        items = base.__iter__(value) if length <= walk.most_items(length) else ()
        return (ITEMS, "[]", length, walk.copy_all(items, depth))

    return read


def _ordered_dict(base: Any) -> Reader:
    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        # Iterating in its own order hashes the keys, which may run the program's code.
        view = dict.items(value)
        is_plain = len(view) <= max(walk.room, MAX_ITEMS[0]) and all(
            type(key) is str or type(key) is int for key, _ in view
        )
        if is_plain:
            view = {it: dict.__getitem__(value, it) for it in base.__iter__(value)}.items()
        return walk.copy_pairs(view, depth)

    return read


def _exception(base: Any) -> Reader:
    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        arguments = _get_slot(BaseException, "args", value)
        if issubclass(type(value), OSError) and _get_slot(OSError, "filename", value) is not None:
            arguments += (_get_slot(OSError, "filename", value),)
        return walk.copy_items("()", tuple, arguments, depth)

    return read


def _module(base: Any, value: Any, fields_of: FieldReader) -> str:
    name = fields_of(value).get("__name__")
    return f"<module {name}>" if type(name) is str else "<module>"


def _uuid(base: Any, value: Any, fields_of: FieldReader) -> dict[str, Any]:
    return {"0": int.__format__(fields_of(value)["int"], "032x")}


def _numpy_scalar(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        return (OBJECT, name_of(type(value)), ("",), (walk.copy(base.item(value), MAX_DEPTH),))

    return read


def _numpy_array(base: Any, fields_of: FieldReader) -> Reader:
    def rows(walk: Walk, array: Any, most: int) -> Snapshot:
        if not array.ndim:
            return walk.copy(base.item(array), MAX_DEPTH)
        length = len(array)
        places = [*range(length)] if length <= most else [*range(most - most // 3)]
        places += range(length - most // 3, length) if length > most else ()
        inner = most if array.size <= _SMALL_ARRAY or array.ndim < 3 else 3
        return (ITEMS, "[]", length, tuple(rows(walk, array[it, ...], inner) for it in places))

    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        array = base.view(value, base)  # a plain view, on which no hook of a subclass runs
        name = "array" if type(value) is base else name_of(type(value))
        small = array.size <= _SMALL_ARRAY and array.ndim <= 5
        if depth > MAX_DEPTH or array.ndim > 5 or (not small and depth > 1):
            return (CLOSED, f"{name}(shape={array.shape})")
        parts = {"": rows(walk, array, _SMALL_ARRAY if small else _ARRAY_ROW)}
        if not small or not array.size:
            parts["shape"] = (WORD, str(array.shape))
        if array.dtype.char not in "dl?U":
            parts["dtype"] = (WORD, array.dtype.str.lstrip("<|="))
        if type(value) is not base and depth < 2:
            fields = fields_of(value)
            parts.update(zip(fields, walk.copy_all(fields.values(), depth + 1)))
        return (OBJECT, name, tuple(parts), tuple(parts.values()))

    return read


# Readers of a whole value, by the full name of a class or of one of its bases.
_READERS: dict[str, ReaderFactory] = {
    "builtins.type": _as_word(lambda base, it, _: f"<class {_qualified_name(it)}>"),
    "builtins.function": _as_word(lambda base, it, _: f"<function {it.__qualname__}>"),
    "builtins.builtin_function_or_method": _as_word(
        lambda base, it, _: f"<function {it.__name__}>"
    ),
    "builtins.method": _as_word(_method),
    "builtins.generator": _as_word(lambda base, it, _: f"<generator {it.__qualname__}>"),
    "builtins.coroutine": _as_word(lambda base, it, _: f"<coroutine {it.__qualname__}>"),
    "builtins.async_generator": _as_word(lambda base, it, _: f"<generator {it.__qualname__}>"),
    "builtins.range": _as_word(lambda base, it, _: repr(it)),
    "builtins.ellipsis": _as_word(lambda base, it, _: "..."),
    "builtins.NotImplementedType": _as_word(lambda base, it, _: "NotImplemented"),
    "builtins.module": _as_word(_module),
    "builtins.slice": _as_call(lambda base, it, _: {"0": it.start, "1": it.stop, "2": it.step}),
    "builtins.mappingproxy": _as_call(lambda base, it, _: {"0": gc.get_referents(it)[0]}),
    "datetime.date": _as_word(_date_or_time),
    "datetime.datetime": _as_word(_date_or_time),
    "datetime.time": _as_word(_date_or_time),
    "datetime.timedelta": _as_word(lambda base, it, _: f"timedelta({base.__str__(it)})"),
    "datetime.timezone": _as_word(lambda base, it, _: f"timezone({base.__str__(it)})"),
    "decimal.Decimal": _as_word(lambda base, it, _: f"Decimal('{base.__str__(it)[:200]}')"),
    "fractions.Fraction": _as_call(
        lambda base, it, fields: {"0": fields(it)["_numerator"], "1": fields(it)["_denominator"]}
    ),
    "functools.partial": _as_call(
        lambda base, it, _: {key: _get_slot(base, key, it) for key in ("func", "args", "keywords")}
    ),
    "pathlib.PurePath": _as_call(_path),
    "pathlib._local.PurePath": _as_call(_path),
    "re.Pattern": _as_call(_pattern),
    "re.Match": _as_call(_match),
    "uuid.UUID": _as_call(_uuid),
    "_io.StringIO": _as_call(_buffer),
    "_io.BytesIO": _as_call(_buffer),
    "_io.TextIOWrapper": _as_call(_file),
    "_io.BufferedReader": _as_call(_file),
    "_io.BufferedWriter": _as_call(_file),
    "xml.etree.ElementTree.Element": _element_reader,
    "numpy.ndarray": _numpy_array,
    "numpy.generic": _numpy_scalar,
    # The environment is never shown, since it holds secrets under any name.
    "os._Environ": _as_word(lambda base, it, _: "<os.environ>"),
}
# Readers of what an instance holds besides its fields. They apply only if no row above does.
_CONTENT_READERS: dict[str, Callable[[Any], Reader]] = {
    "builtins.str": lambda _: lambda walk, it, depth: walk.copy_text(str.__str__(it)),
    "builtins.bytes": lambda _: (
        lambda walk, it, depth: walk.copy_text(bytes.__getitem__(it, slice(None)))
    ),
    "builtins.bytearray": lambda _: (
        lambda walk, it, depth: walk.copy_text(bytes(bytearray.copy(it)))
    ),
    "builtins.int": lambda _: lambda walk, it, depth: copy_int(int.__add__(it, 0)),
    "builtins.float": lambda _: lambda walk, it, depth: (WORD, float.__repr__(it)),
    "builtins.complex": lambda _: lambda walk, it, depth: (WORD, complex.__repr__(it)),
    "builtins.list": _sequence("[]"),
    "builtins.tuple": _sequence("()"),
    "builtins.dict": lambda _: lambda walk, it, depth: walk.copy_pairs(dict.items(it), depth),
    "builtins.set": _set,
    "builtins.frozenset": _set,
    "builtins.BaseException": _exception,
    "builtins.dict_keys": _dict_view,
    "builtins.dict_values": _dict_view,
    "builtins.dict_items": _dict_view,
    "collections.OrderedDict": _ordered_dict,
    "collections.deque": _sequence("[]"),
}
