"""Chooses how a class's instances are read, using only the interpreter's own descriptors."""

from __future__ import annotations

from . import library
from .snapshots import (
    CLOSED,
    DEEPEST,
    EXCEPTION,
    ITEMS,
    MORE,
    MOST_FIELDS,
    MOST_ITEMS,
    OBJECT,
    WORD,
    integer,
    name_of,
    text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .snapshots import Reader, Shot, Snapshot

_bases_of = vars(type)["__mro__"].__get__
_members_of = vars(type)["__dict__"].__get__
_qualified = vars(type)["__qualname__"].__get__
_GETSET = type(vars(type)["__name__"])
_SLOT = type(vars(slice)["start"])
_HEAP_TYPE = 1 << 9
_ONLY_STR = {str}
_MOST_SORTED = 500
_LABEL_TRIES = 8  # the first instances of a class may be half built


def _set(kind: Any) -> Reader:
    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        length = kind.__len__(value)
        if not length:
            return (WORD, "set()")
        if depth >= DEEPEST or length > _MOST_SORTED:
            return (CLOSED, f"{{… {length} items}}")
        # Sorted, since the order of a set differs from run to run.
        items = list(kind.__iter__(value))
        room, most = shot.room, MOST_ITEMS[depth]
        shot.room = len(items) if len(items) <= most else 0
        taken = shot.each(items, depth + 1 if len(items) <= most else DEEPEST)
        shot.room = room - length
        ordered = sorted(taken, key=lambda it: (0, it) if type(it) is int else (1, repr(it)))
        if length > most:
            del ordered[most - most // 3 : -(most // 3)]
        return (ITEMS, "{}", length, tuple(ordered))

    return read


def _method(shot: Shot, value: Any, depth: int) -> Snapshot:
    function = value.__func__
    return (
        WORD,
        f"<method {function.__qualname__}>" if type(function) is type(_set) else "<method>",
    )


# What the built-in part of an instance holds, for these classes and all that derive from them.
_CONTENTS: dict[str, Reader] = {
    "builtins.str": lambda shot, it, depth: text(str.__str__(it)),
    "builtins.bytes": lambda shot, it, depth: text(bytes.__getitem__(it, slice(None))),
    "builtins.bytearray": lambda shot, it, depth: text(bytes(bytearray.copy(it))),
    "builtins.int": lambda shot, it, depth: integer(int.__add__(it, 0)),
    "builtins.float": lambda shot, it, depth: (WORD, float.__repr__(it)),
    "builtins.complex": lambda shot, it, depth: (WORD, complex.__repr__(it)),
    "builtins.list": lambda shot, it, depth: shot.items("[]", list, it, depth),
    "builtins.tuple": lambda shot, it, depth: shot.items("()", tuple, it, depth),
    "builtins.dict": lambda shot, it, depth: shot.pairs(dict.items(it), depth),
    "builtins.set": _set(set),
    "builtins.frozenset": _set(frozenset),
}
_BARE = {name: it for name, it in _CONTENTS.items() if name != "builtins.bytearray"}
_WHOLE: dict[str, Reader] = {
    "builtins.type": lambda shot, it, depth: (WORD, f"<class {_qualified(it)}>"),
    "builtins.function": lambda shot, it, depth: (WORD, f"<function {it.__qualname__}>"),
    "builtins.builtin_function_or_method": lambda shot, it, depth: (
        WORD,
        f"<function {it.__name__}>",
    ),
    "builtins.method": _method,
    "builtins.generator": lambda shot, it, depth: (WORD, f"<generator {it.__qualname__}>"),
    "builtins.coroutine": lambda shot, it, depth: (WORD, f"<coroutine {it.__qualname__}>"),
    "builtins.async_generator": lambda shot, it, depth: (WORD, f"<generator {it.__qualname__}>"),
    "builtins.range": lambda shot, it, depth: (WORD, repr(it)),
    "builtins.ellipsis": lambda shot, it, depth: (WORD, "..."),
    "builtins.NotImplementedType": lambda shot, it, depth: (WORD, "NotImplemented"),
}


def _full_name(kind: type) -> str:
    try:
        module = vars(type)["__module__"].__get__(kind)
    except AttributeError:
        return ""
    return f"{module}.{name_of(kind)}" if type(module) is str else ""


def reader_for(kind: type) -> Reader:
    bases = _bases_of(kind)
    names = [_full_name(it) for it in bases]
    is_built_in = not vars(type)["__flags__"].__get__(kind) & _HEAP_TYPE
    if is_built_in and names[0] in _BARE:
        return _BARE[names[0]]
    if "enum.Enum" in names:
        return library.enum_member(_Fields(bases))
    for base, name in zip(bases, names):
        if name in _WHOLE and (is_built_in or base is type):
            return _WHOLE[name]
        if name in library.WHOLE:
            return library.WHOLE[name](base, _Fields(bases))
    for base, name in zip(bases, names):
        if name in library.CONTENTS:
            return _instance(kind, library.CONTENTS[name](base))
        if name == "builtins.tuple" and _tuple_fields(bases):
            return _named_tuple(name_of(kind), _tuple_fields(bases))
        if name in _CONTENTS:
            return _instance(kind, _CONTENTS[name])
    return _instance(kind, None)


class _Fields:
    """Reads an instance's `__dict__` and slots."""

    def __init__(self, bases: tuple[type, ...]) -> None:
        self.dictionary: Any = None
        self.slots: list[tuple[str, Any]] = []
        for base in reversed(bases):
            members = _members_of(base)
            found = members.get("__dict__")
            if type(found) is _GETSET or type(found) is _SLOT:
                self.dictionary = found.__get__
            if "__slots__" in members:
                named = [(name, it) for name, it in members.items() if type(it) is _SLOT]
                order = members["__slots__"]
                if type(order) is tuple or type(order) is list:
                    places = {it: place for place, it in enumerate(order) if type(it) is str}
                    named.sort(key=lambda it: places.get(it[0], 0))
                self.slots += [(name, it.__get__) for name, it in named]

    def __call__(self, value: object) -> dict[str, Any]:
        fields = {}
        for name, read in self.slots:
            try:
                fields[name] = read(value)
            except AttributeError:  # not set yet
                continue
        if self.dictionary is not None:
            own = self.dictionary(value)
            if type(own) is not dict or not _ONLY_STR.issuperset(map(type, own)):
                own = {name: it for name, it in list(dict.items(own)) if type(name) is str}
            fields.update(own)
        return fields

    def one(self, name: str) -> Callable[[object], object]:
        slot, dictionary = dict(self.slots).get(name), self.dictionary
        return slot or (lambda value: dict.get(dictionary(value), name))


def _glance(name: str, fields_of: _Fields) -> Callable[[object], Snapshot]:
    """Tells an object that is not looked into from its neighbours, by its first text or number."""
    closed = (CLOSED, f"{name}(…)")
    label: Callable[[object], object] | None = None
    names, tries = ("", MORE), _LABEL_TRIES

    def read(value: object) -> Snapshot:
        nonlocal label, names, tries
        if label is None and tries:
            tries -= 1
            public = [it for it in fields_of(value).items() if not it[0].startswith("_")]
            found = [field for field, it in public if type(it) is str and it]
            found += [field for field, it in public if type(it) is int]
            if found:
                label, names = fields_of.one(found[0]), (found[0], MORE)
        if label is None:
            return closed
        it: Any = label(value)
        if type(it) is int:
            return (OBJECT, name, names, (integer(it), None))
        if issubclass(type(it), str):
            return (OBJECT, name, names, (text(str.__str__(it)), None))
        return closed

    return read


def _instance(kind: type, contents: Reader | None) -> Reader:
    name, fields_of = name_of(kind), _Fields(_bases_of(kind))
    is_error = issubclass(kind, BaseException)
    glance = _glance(name, fields_of)
    if contents is None and fields_of.dictionary is None and not fields_of.slots:
        opaque = (WORD, f"<{name}>")
        return lambda shot, value, depth: opaque

    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        if depth == 1 and shot.aside and contents is None:
            depth = 2
        if not shot.opens(value, depth):
            if contents is None or depth > DEEPEST:
                return glance(value)
            held = contents(shot, value, DEEPEST)
            if fields_of(value):
                return (OBJECT, name, ("", MORE), (held, None))
            return (OBJECT, name, ("",), (held,))
        fields = fields_of(value)
        if len(fields) > MOST_FIELDS[depth]:
            first = [it for it in fields if it[:1] != "_" or it in shot.used]
            if len(first) < MOST_FIELDS[depth]:
                first += [it for it in fields if it[:1] == "_" and it not in shot.used]
            fields = {it: fields[it] for it in first[: MOST_FIELDS[depth]]}
            fields[MORE] = None
        # A node's parent leads to the whole tree, and says little about the node.
        is_aside = depth or "parent" not in shot.used
        shot.path += (id(value), id(fields.get("parent")) if is_aside else 0)
        names = tuple(fields)
        values = shot.each(fields.values(), depth + 1) if depth else shot.fields(fields)
        if contents is not None:
            names, values = ("", *names), (contents(shot, value, depth), *values)
        del shot.path[-2:]
        return (EXCEPTION if is_error else OBJECT, name, names, values)

    return read


def _tuple_fields(bases: tuple[type, ...]) -> tuple[str, ...]:
    for base in bases:
        fields = _members_of(base).get("_fields")
        if type(fields) is tuple and all(type(it) is str for it in fields):
            return fields
    return ()


def _named_tuple(name: str, fields: tuple[str, ...]) -> Reader:
    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        if depth >= DEEPEST:
            return (CLOSED, f"{name}(…)")
        values = shot.each(tuple.__getitem__(value, slice(len(fields))), depth + 1)
        return (OBJECT, name, fields[: len(values)], values)

    return read
