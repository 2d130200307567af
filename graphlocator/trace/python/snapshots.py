"""Copies a value into plain tuples, to a small depth, without running any of the program's code.

An ordinary object is copied by its fields. Classes that need more than that have a reader in
`value_readers.py`. Snapshots are turned into text after the run, and only for the calls that are
kept. A snapshot is None, a short int, str or bytes, or one of:

    (WORD, text)                          a number, an enum's member, a function: never a secret
    (LONG, head, tail, length)            of a long str or bytes
    (ITEMS, brackets, length, items)      the first and the last, if there are more than fit
    (PAIRS, length, keys, values)         likewise
    (OBJECT, name, fields, values)        a field with no name is shown as a positional argument
    (EXCEPTION, name, fields, values)
    (CLOSED, text)                        too deep to be looked into
"""

from __future__ import annotations

import _weakref
import itertools
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    Snapshot = Any
    Reader = Callable[["Walk", Any, int], Snapshot]

WORD, LONG, ITEMS, PAIRS, OBJECT, EXCEPTION, CLOSED = range(7)
MORE = "…"  # as an object's last field, it says that other fields were left out
MAX_DEPTH = 3
MAX_ITEMS = (40, 16, 6, 4, 4, 4)  # by depth
MAX_FIELDS = (60, 24, 10, 6)
# How many objects and containers are opened at the deepest levels of one value.
_DEEP_OBJECTS, _DEEP_CONTAINERS = 4, 14
_MAX_TEXT = 600  # characters
_HUGE_INT = 1 << 200
_TRUE, _FALSE = (WORD, "True"), (WORD, "False")
# Before 3.10 the interpreter aborts if the stack goes on growing after a RecursionError.
_OVERFLOW_IS_FATAL = sys.version_info[:2] < (3, 10)
_OWN_FOLDER = __file__[: -len("snapshots.py")]
_GETSET = type(vars(type)["__name__"])
_SLOT = type(vars(slice)["start"])
_ONLY_STR = {str}
_LABEL_TRIES = 8  # the first instances of a class may be half built

# These use the descriptors of `type` itself, so that no metaclass's code runs.
name_of: Callable[[type], str] = vars(type)["__name__"].__get__
bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Any] = vars(type)["__dict__"].__get__


def error_field(error: BaseException, name: str) -> Any:
    return vars(BaseException)[name].__get__(error)


def must_propagate(error: BaseException) -> bool:
    """Whether the program must see this error, as when its signal handler raised it in here."""
    if type(error) is RecursionError:
        return _OVERFLOW_IS_FATAL
    entry = error_field(error, "__traceback__")
    while entry is not None:
        name = entry.tb_frame.f_code.co_filename
        if not name.startswith((_OWN_FOLDER, "<frozen")) and not name.endswith("path.py"):
            return True
        entry = entry.tb_next
    return False


class Snapshotter:
    """Takes snapshots. It caches each class's reader, and stores equal snapshots once."""

    def __init__(self, reader_for: Callable[[type], Reader]) -> None:
        self._reader_for = reader_for
        self.readers: dict[int, Reader] = {}  # by id, since a metaclass may define the hash
        self._classes: dict[int, object] = {}
        self.shared: dict[Snapshot, Snapshot] = {}

    def take(self, value: Any, used: frozenset[str] = frozenset()) -> Snapshot:
        """The fields that are named in `used` are copied first, and to a greater depth."""
        kind = type(value)
        if value is None or (kind is str and len(value) <= _MAX_TEXT):
            return value
        if kind is int:
            return copy_int(value)
        snapshot = Walk(self, used).copy_all((value,), 0)[0]
        return self.shared.setdefault(snapshot, snapshot) if type(snapshot) is tuple else snapshot

    def find_reader(self, kind: type) -> Reader:
        key, readers = id(kind), self.readers
        readers[key] = self._reader_for(kind)
        self._classes[key] = _weakref.ref(kind, lambda _: readers.pop(key, None))
        return readers[key]


class Walk:
    """One pass over one value, with the budget that limits how much of it is copied."""

    __slots__ = (
        "containers_left",
        "in_unused_field",
        "objects_left",
        "owner",
        "path",
        "readers",
        "used",
    )

    def __init__(self, owner: Snapshotter, used: frozenset[str]) -> None:
        self.owner, self.readers, self.used = owner, owner.readers, used
        self.objects_left, self.containers_left = _DEEP_OBJECTS, _DEEP_CONTAINERS
        self.in_unused_field = False  # inside a field that the function does not name
        self.path: list[int] = []

    def copy(self, value: object, depth: int) -> Snapshot:
        return self.copy_all((value,), depth)[0]

    def copy_all(self, values: Iterable[Any], depth: int) -> tuple[Snapshot, ...]:
        taken: list[Snapshot] = []
        for value in values:
            kind = type(value)
            if kind is str:
                taken.append(value if len(value) <= _MAX_TEXT else copy_text(value))
            elif value is None or (kind is int and -_HUGE_INT < value < _HUGE_INT):
                taken.append(value)
            elif kind is bool:
                taken.append(_TRUE if value else _FALSE)
            else:
                try:
                    reader = self.readers.get(id(kind)) or self.owner.find_reader(kind)
                    taken.append(reader(self, value, depth))
                except Exception as fault:  # half built, or changed by another thread
                    if must_propagate(fault):
                        raise
                    taken.append((CLOSED, name_of(kind) + "(…)"))
        return tuple(taken)

    def may_open(self, value: object, depth: int) -> bool:
        if depth >= MAX_DEPTH or id(value) in self.path:
            return False
        if depth < 2:
            return True
        self.objects_left -= 1
        return self.objects_left >= 0

    def copy_fields(self, fields: dict[str, Any]) -> tuple[Snapshot, ...]:
        """Copies the fields of the outermost object, starting with those the function names."""
        if self.used.isdisjoint(fields):
            return self.copy_all(fields.values(), 1)
        named = [it for it in fields if it in self.used]
        first = self.copy_all([fields[it] for it in named], 1)
        fields.update(dict.fromkeys(named))
        self.in_unused_field = True
        taken = dict(zip(fields, self.copy_all(fields.values(), 1)))
        self.in_unused_field = False
        taken.update(zip(named, first))
        return tuple(taken.values())

    def _may_open_container(self, depth: int) -> bool:
        """Plain data, such as JSON, is followed further down than objects are."""
        self.containers_left -= 1
        return self.containers_left >= 0 and depth < len(MAX_ITEMS)

    def copy_items(self, brackets: str, kind: Any, value: Any, depth: int) -> Snapshot:
        """`kind` is the built-in class, whose methods a subclass cannot have replaced."""
        length = kind.__len__(value)
        if not length:
            return (ITEMS, brackets, 0, ())
        if depth >= MAX_DEPTH and not self._may_open_container(depth):
            return (CLOSED, brackets[0] + "…" + brackets[1])
        most = MAX_ITEMS[depth]
        if length <= most:
            items = list(kind.__iter__(value))
        elif kind is tuple:
            items = [*kind.__getitem__(value, slice(most - most // 3))]
            items += kind.__getitem__(value, slice(-(most // 3), None))
        else:
            items = _both_ends(kind.__iter__(value), kind.__reversed__(value), most)
        return (ITEMS, brackets, length, self.copy_all(items, depth + 1))

    def copy_pairs(self, view: Any, depth: int) -> Snapshot:
        length = len(view)
        if not length:
            return (PAIRS, 0, (), ())
        if depth >= MAX_DEPTH and not self._may_open_container(depth):
            return (CLOSED, "{…}")
        most = MAX_ITEMS[depth]
        keys, values = zip(
            *(view if length <= most else _both_ends(iter(view), reversed(view), most))
        )
        return (PAIRS, length, self.copy_all(keys, depth + 1), self.copy_all(values, depth + 1))


def copy_text(value: Any) -> Snapshot:
    if len(value) <= _MAX_TEXT:
        return value
    return (LONG, value[: _MAX_TEXT // 2], value[-_MAX_TEXT // 2 :], len(value))


def copy_int(value: int) -> Snapshot:
    return (
        value if -_HUGE_INT < value < _HUGE_INT else (WORD, f"<int of {value.bit_length()} bits>")
    )


class FieldReader:
    """Reads an instance's `__dict__` and slots."""

    def __init__(self, bases: tuple[type, ...]) -> None:
        self.dictionary: Any = None
        self.slots: list[tuple[str, Any]] = []
        for base in reversed(bases):
            members = members_of(base)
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

    def getter(self, name: str) -> Callable[[object], object]:
        slot, dictionary = dict(self.slots).get(name), self.dictionary
        return slot or (lambda value: dict.get(dictionary(value), name))


def instance_reader(kind: type, contents: Reader | None) -> Reader:
    """Reads an object's fields. `contents` reads what its base class holds, such as a list."""
    name, fields_of = name_of(kind), FieldReader(bases_of(kind))
    is_error = issubclass(kind, BaseException)
    read_label = _label_reader(name, fields_of)
    if contents is None and fields_of.dictionary is None and not fields_of.slots:
        opaque = (WORD, f"<{name}>")
        return lambda walk, value, depth: opaque

    def read(walk: Walk, value: Any, depth: int) -> Snapshot:
        if depth == 1 and walk.in_unused_field and contents is None:
            depth = 2
        if not walk.may_open(value, depth):
            if contents is None or depth > MAX_DEPTH:
                return read_label(value)
            held = contents(walk, value, MAX_DEPTH)
            if fields_of(value):
                return (OBJECT, name, ("", MORE), (held, None))
            return (OBJECT, name, ("",), (held,))
        fields = fields_of(value)
        if len(fields) > MAX_FIELDS[depth]:
            first = [it for it in fields if it[:1] != "_" or it in walk.used]
            if len(first) < MAX_FIELDS[depth]:
                first += [it for it in fields if it[:1] == "_" and it not in walk.used]
            fields = {it: fields[it] for it in first[: MAX_FIELDS[depth]]}
            fields[MORE] = None
        # A node's parent leads to the whole tree, and says little about the node.
        skips_parent = depth or "parent" not in walk.used
        walk.path += (id(value), id(fields.get("parent")) if skips_parent else 0)
        names = tuple(fields)
        values = walk.copy_all(fields.values(), depth + 1) if depth else walk.copy_fields(fields)
        if contents is not None:
            names, values = ("", *names), (contents(walk, value, depth), *values)
        del walk.path[-2:]
        return (EXCEPTION if is_error else OBJECT, name, names, values)

    return read


def _label_reader(name: str, fields_of: FieldReader) -> Callable[[object], Snapshot]:
    """For an object too deep to open: reads only its first text or number, to identify it."""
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
                label, names = fields_of.getter(found[0]), (found[0], MORE)
        if label is None:
            return closed
        it: Any = label(value)
        if type(it) is int:
            return (OBJECT, name, names, (copy_int(it), None))
        if issubclass(type(it), str):
            return (OBJECT, name, names, (copy_text(str.__str__(it)), None))
        return closed

    return read


def _both_ends(forward: Iterable[Any], backward: Iterable[Any], most: int) -> list[Any]:
    """`most` items: two thirds from the start, and one third from the end."""
    last = list(itertools.islice(backward, most // 3))
    return [*itertools.islice(forward, most - most // 3), *reversed(last)]
