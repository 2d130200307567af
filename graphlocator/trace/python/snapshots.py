"""Copies a value into plain tuples, to a small depth, without running any of the program's code.

Texts are made of them after the run, and only for the calls that are kept. A snapshot is None, a
short int, str or bytes, or one of:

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
    Reader = Callable[["Shot", Any, int], Snapshot]

WORD, LONG, ITEMS, PAIRS, OBJECT, EXCEPTION, CLOSED = range(7)
MORE = "…"  # as the last field of an object, which has others
DEEPEST = 3
MOST_ITEMS = (40, 16, 6, 4, 4, 4)  # by depth
MOST_FIELDS = (60, 24, 10, 6)
# How many of each are looked into, deep down in one value.
_DEEP_OBJECTS, _DEEP_CONTAINERS = 4, 14
_LONGEST = 600
_BIG = 1 << 200
_TRUE, _FALSE = (WORD, "True"), (WORD, "False")
# Before 3.10 the interpreter aborts if the stack goes on growing after a RecursionError.
_OVERFLOW_IS_FATAL = sys.version_info[:2] < (3, 10)
_OWN_FOLDER = __file__[: -len("snapshots.py")]

name_of: Callable[[type], str] = vars(type)["__name__"].__get__  # passes a metaclass by


def error_field(error: BaseException, name: str) -> Any:
    return vars(BaseException)[name].__get__(error)


def is_the_programs(error: BaseException) -> bool:
    """Whether it must reach the program, as what a signal's handler raises inside the recorder."""
    if type(error) is RecursionError:
        return _OVERFLOW_IS_FATAL
    entry = error_field(error, "__traceback__")
    while entry is not None:
        name = entry.tb_frame.f_code.co_filename
        if not name.startswith((_OWN_FOLDER, "<frozen")) and not name.endswith("path.py"):
            return True
        entry = entry.tb_next
    return False


class Camera:
    def __init__(self) -> None:
        from .readers import reader_for

        self._reader_for = reader_for
        self.readers: dict[int, Reader] = {}  # by id, since a metaclass may define the hash
        self._classes: dict[int, object] = {}
        self.shared: dict[Snapshot, Snapshot] = {}

    def take(self, value: Any, used: frozenset[str] = frozenset()) -> Snapshot:
        """Of an object's fields, those in `used` are looked into first, and furthest."""
        kind = type(value)
        if value is None or (kind is str and len(value) <= _LONGEST):
            return value
        if kind is int:
            return integer(value)
        snapshot = Shot(self, used).each((value,), 0)[0]
        return self.shared.setdefault(snapshot, snapshot) if type(snapshot) is tuple else snapshot

    def learn(self, kind: type) -> Reader:
        key, readers = id(kind), self.readers
        readers[key] = self._reader_for(kind)
        self._classes[key] = _weakref.ref(kind, lambda _: readers.pop(key, None))
        return readers[key]


class Shot:
    """The taking of one snapshot."""

    __slots__ = ("aside", "camera", "objects", "path", "readers", "room", "used")

    def __init__(self, camera: Camera, used: frozenset[str]) -> None:
        self.camera, self.readers, self.used = camera, camera.readers, used
        self.objects, self.room = _DEEP_OBJECTS, _DEEP_CONTAINERS
        self.aside = False  # in a field that the function does not name
        self.path: list[int] = []

    def of(self, value: object, depth: int) -> Snapshot:
        return self.each((value,), depth)[0]

    def each(self, values: Iterable[Any], depth: int) -> tuple[Snapshot, ...]:
        taken: list[Snapshot] = []
        for value in values:
            kind = type(value)
            if kind is str:
                taken.append(value if len(value) <= _LONGEST else text(value))
            elif value is None or (kind is int and -_BIG < value < _BIG):
                taken.append(value)
            elif kind is bool:
                taken.append(_TRUE if value else _FALSE)
            else:
                try:
                    reader = self.readers.get(id(kind)) or self.camera.learn(kind)
                    taken.append(reader(self, value, depth))
                except Exception as fault:  # half built, or changed by another thread
                    if is_the_programs(fault):
                        raise
                    taken.append((CLOSED, name_of(kind) + "(…)"))
        return tuple(taken)

    def opens(self, value: object, depth: int) -> bool:
        if depth >= DEEPEST or id(value) in self.path:
            return False
        if depth < 2:
            return True
        self.objects -= 1
        return self.objects >= 0

    def fields(self, fields: dict[str, Any]) -> tuple[Snapshot, ...]:
        """Those of the value itself."""
        if self.used.isdisjoint(fields):
            return self.each(fields.values(), 1)
        named = [it for it in fields if it in self.used]
        first = self.each([fields[it] for it in named], 1)
        fields.update(dict.fromkeys(named))
        self.aside = True
        taken = dict(zip(fields, self.each(fields.values(), 1)))
        self.aside = False
        taken.update(zip(named, first))
        return tuple(taken.values())

    def _affords(self, depth: int) -> bool:
        """Plain data, such as JSON, is followed further down than objects are."""
        self.room -= 1
        return self.room >= 0 and depth < len(MOST_ITEMS)

    def items(self, brackets: str, kind: Any, value: Any, depth: int) -> Snapshot:
        """`kind` is the built-in class, whose methods a subclass cannot have replaced."""
        length = kind.__len__(value)
        if not length:
            return (ITEMS, brackets, 0, ())
        if depth >= DEEPEST and not self._affords(depth):
            return (CLOSED, brackets[0] + "…" + brackets[1])
        most = MOST_ITEMS[depth]
        if length <= most:
            items = list(kind.__iter__(value))
        elif kind is tuple:
            items = [*kind.__getitem__(value, slice(most - most // 3))]
            items += kind.__getitem__(value, slice(-(most // 3), None))
        else:
            items = ends(kind.__iter__(value), kind.__reversed__(value), most)
        return (ITEMS, brackets, length, self.each(items, depth + 1))

    def pairs(self, view: Any, depth: int) -> Snapshot:
        length = len(view)
        if not length:
            return (PAIRS, 0, (), ())
        if depth >= DEEPEST and not self._affords(depth):
            return (CLOSED, "{…}")
        most = MOST_ITEMS[depth]
        keys, values = zip(*(view if length <= most else ends(iter(view), reversed(view), most)))
        return (PAIRS, length, self.each(keys, depth + 1), self.each(values, depth + 1))


def ends(forward: Iterable[Any], backward: Iterable[Any], most: int) -> list[Any]:
    last = list(itertools.islice(backward, most // 3))
    return [*itertools.islice(forward, most - most // 3), *reversed(last)]


def text(value: Any) -> Snapshot:
    if len(value) <= _LONGEST:
        return value
    return (LONG, value[: _LONGEST // 2], value[-_LONGEST // 2 :], len(value))


def integer(value: int) -> Snapshot:
    return value if -_BIG < value < _BIG else (WORD, f"<int of {value.bit_length()} bits>")
