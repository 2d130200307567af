"""Copies a value into plain tuples, as far as its room goes, without running the program's code.

An ordinary object is copied by its fields. Classes that need more than that have a reader in
`value_readers/`. Snapshots are turned into values after the run, and only for the calls that are
kept. A snapshot is None, an int, a str or bytes, or one of:

    (WORD, text)                          a number, an enum's member, a function: never a secret.
                                          A text in angle brackets only names what it stands for.
    (LONG, head, tail, length)            of a long str or bytes
    (ITEMS, brackets, length, items)      the first and the last, if there are more than fit
    (PAIRS, length, keys, values)         likewise
    (OBJECT, name, fields, values)        a field with no name is shown as a positional argument
    (EXCEPTION, name, fields, values)
    (CLOSED, text)                        there was no room to look into it
    (TRACKED, identity, snapshot)         a mutable object
    (OPAQUE, snapshot)                    an object with more state than can be read

Room is counted in parts: a number or a short text takes one, and an object several. An object with
no room is not opened. Beneath such an object the room is -1, where even a small one stays closed.
"""

from __future__ import annotations

import _weakref
import itertools
import sys

from .identities import Identities

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from .identities import Identity

    Snapshot = Any
    Reader = Callable[["Walk", Any], Snapshot]

WORD, LONG, ITEMS, PAIRS, OBJECT, EXCEPTION, CLOSED, TRACKED, OPAQUE = range(9)
MORE = "…"  # as an object's last field, it holds the number of fields left out, or None
ORIGIN = "\0"  # in the name of a function or a class, before what tells it from its namesakes
_MAX_LEVELS = 28  # each takes a few frames of the program's stack
_OBJECT_COST = 8
_KEY_ROOM = 100
_MAX_LATEST = 10_000
_MIN_ITEMS, _MIN_FIELDS = 6, 24  # of what is opened at all
_MAX_ITEMS = 90_000  # a recording allows one value 100,000 parts
_SHORT_TEXT = 600  # characters, which are always kept
_CHARACTERS_PER_PART = 20
_MAX_SCANNED = 5_000  # items that are looked through, to sort a set or to find a key
_MAX_REPEATED = 10  # times the room, for objects that occur again and cost no time
_HUGE_INT = 1 << 2000  # Python may refuse to write a longer one
_TRUE, _FALSE = (WORD, "True"), (WORD, "False")
# Before 3.10 the interpreter aborts if the stack goes on growing after a RecursionError.
_OVERFLOW_IS_FATAL = sys.version_info[:2] < (3, 10)
_OWN_FOLDER = __file__[: -len("snapshots.py")]
_GETSET = type(vars(type)["__name__"])
_SLOT = type(vars(slice)["start"])
FUNCTION, MODULE = type(lambda: None), type(sys)
_POINTER = 8 if sys.maxsize > 1 << 32 else 4  # bytes
_LABEL_TRIES = 8  # the first instances of a class may be half built
# By the name of a class or of one of its bases. Their instances need no identity.
_IMMUTABLE = {
    "str", "bytes", "int", "float", "complex", "tuple", "frozenset", "range", "slice", "type",
    "module", "function", "builtin_function_or_method", "method", "Enum", "date", "time",
    "timedelta", "timezone", "Decimal", "Fraction", "PurePath", "Pattern", "Match", "UUID",
    "generic",
}  # fmt: skip

# These use the descriptors of `type` itself, so that no metaclass's code runs.
name_of: Callable[[type], str] = vars(type)["__name__"].__get__
bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Any] = vars(type)["__dict__"].__get__
weakref_offset_of: Callable[[type], int] = vars(type)["__weakrefoffset__"].__get__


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


class _ClassInfo:
    def __init__(self, kind: type, read: Reader) -> None:
        names = {name_of(it) for it in bases_of(kind) if _is_standard(it)}
        self.read = read
        self.is_container = kind is list or kind is dict or kind is set or "tuple" in names
        self.is_mutable = _IMMUTABLE.isdisjoint(names)
        self.is_referable = bool(weakref_offset_of(kind))
        self.is_opaque = "_IOBase" in names and names.isdisjoint(("StringIO", "BytesIO"))
        self.has_own_hash = any("__hash__" in members_of(it) for it in bases_of(kind)[:-1])
        self.is_word = False  # until an instance has been read


def _is_standard(kind: type) -> bool:
    """Whether the class is Python's or numpy's, and not a namesake of one."""
    module = members_of(kind).get("__module__")
    known = ("enum", "fractions", "pathlib", "uuid", "decimal", "re", "_io", "datetime", "numpy")
    return type(module) is not str or module.partition(".")[0] in known


class Snapshotter:
    """What all walks share: each class's reader, and the objects that were seen."""

    def __init__(self, reader_for: Callable[[type], Reader], project_namespaces: set[int]) -> None:
        self._reader_for, self._project_namespaces = reader_for, project_namespaces
        self.classes: dict[int, _ClassInfo] = {}  # by id, since a metaclass may define the hash
        self._references: dict[int, object] = {}
        self.identities = Identities()
        self.next_walk = itertools.count(1).__next__
        self.field_names: dict[tuple[str, ...], tuple[str, ...]] = {}  # to store each once
        self.latest: dict[int, Snapshot] = {}  # of tuples by address, for the same reason
        self.long_texts: set[int] = set()  # the hashes of those that were kept whole

    def learn(self, kind: type) -> _ClassInfo:
        key, classes = id(kind), self.classes
        reader = _read_function if kind is FUNCTION else self._reader_for(kind)
        classes[key] = _ClassInfo(kind, reader)
        self._references[key] = _weakref.ref(kind, lambda _: classes.pop(key, None))
        return classes[key]

    def is_project_class(self, kind: type) -> bool:
        name = members_of(kind).get("__module__")
        module = sys.modules.get(name) if type(name) is str else None
        return type(module) is MODULE and id(vars(module)) in self._project_namespaces

    def class_data(self, kind: type, names: Iterable[str]) -> dict[str, type]:
        """Those of the names that are data of a project's class, each with the base that has it."""
        bases, found = bases_of(kind), {}
        if any(map(self.is_project_class, bases)):
            waiting = set(names)
            for base in bases:
                members = members_of(base)
                if here := members.keys() & waiting:
                    waiting -= here
                    data = [it for it in here if _is_datum(it, members[it])]
                    if data and self.is_project_class(base):
                        found.update(dict.fromkeys(sorted(data), base))
        return {} if found and any(map(_is_enum, bases)) else found


def _is_enum(kind: type) -> bool:
    return name_of(kind) == "Enum" and _is_standard(kind)


def _is_datum(name: str, member: object) -> bool:
    """Whether a member of a class is no method, property or other descriptor, and no class."""
    kind = type(member)
    if kind is FUNCTION or name.startswith("__") or issubclass(kind, type):
        return False
    return _is_test_data(kind) or not any("__get__" in members_of(it) for it in bases_of(kind))


def _is_test_data(kind: type) -> bool:
    """Django wraps what `setUpTestData` sets, so that each test reads a copy of it."""
    module = members_of(kind).get("__module__")
    return name_of(kind) == "TestData" and type(module) is str and module == "django.test.testcases"


def _datum(member: Any) -> Any:
    return member.data if _is_test_data(type(member)) else member


class Plan:
    """How a call's inputs were read at its start, so that they are read alike at its end."""

    __slots__ = ("rooms", "shortened", "walk")

    def __init__(self, walk: int) -> None:
        self.walk = walk
        self.rooms: dict[int, int] = {}  # by address
        self.shortened: set[int] = set()  # the containers of which some items were left out


class Walk:
    """One pass over the values of one moment. Each object hands its room on to its parts.

    The parts that are named in `used` come first. An object that occurs again is read only once.
    """

    __slots__ = (
        "_address", "_class_fields", "_cuts", "_holder", "_is_of_keys", "_level", "_limit", "_met",
        "_repeatable", "_repeated", "_since", "_spare", "earlier", "is_owned", "objects", "owner",
        "plan", "room", "spent", "used",
    )  # fmt: skip

    def __init__(
        self, owner: Snapshotter, used: frozenset[str], earlier: Plan | None = None
    ) -> None:
        self.owner, self.used, self.earlier = owner, used, earlier
        self.plan = Plan(owner.next_walk())
        self._since = earlier.walk if earlier else 0
        self.spent = self.objects = self._repeated = self._repeatable = self._cuts = 0
        self._is_of_keys = False
        self._spare = 0  # the room for what is new since the earlier plan
        # By address: the object, its snapshot unless it is being read, its room, its size, its
        # level, and whether it was cut. The object is held so that its address stays its own.
        self._met: dict[int, tuple[object, Snapshot, int, int, int, bool]] = {}
        self._class_fields: dict[int, dict[str, Any]] = {}  # by the address of the class
        # Of the object that is being read:
        self.room = self._limit = self._address = self._level = 0
        self._holder: Identity | None = None
        self.is_owned = True  # its parts are the program's, and not made up by a reader

    def take(self, value: Any, room: int, holder: Identity | None = None) -> Snapshot:
        kind = type(value)
        if value is None or (kind is str and len(value) <= _SHORT_TEXT):
            return value
        self.room = self._spare = room
        self._limit, self._holder = self.spent + room, holder
        self._repeatable += _MAX_REPEATED * room
        return self.copy_parts([value])[0]

    def close(self) -> None:
        """Lets go of the program's objects."""
        self._met.clear()
        self._class_fields.clear()

    def class_fields(self, kind: type) -> dict[str, Any]:
        """The data attributes of the class that the code names."""
        fields = self._class_fields.get(id(kind))
        if fields is None:
            found = self.owner.class_data(kind, self.used).items()
            fields = {it: _datum(members_of(of)[it]) for it, of in found}
            self._class_fields[id(kind)] = fields
        return fields

    def copy(self, value: object) -> Snapshot:
        return self.copy_parts([value])[0]

    def copy_parts(self, parts: list[Any], names: Sequence[Any] = ()) -> tuple[Snapshot, ...]:
        """`parts` is overwritten. `names` are their fields' names, or their keys' snapshots."""
        nested = []
        for at, value in enumerate(parts):
            kind = type(value)
            if kind is str:
                if len(value) > _SHORT_TEXT:
                    nested.append(at)
            elif value is None or (kind is int and -_HUGE_INT < value < _HUGE_INT):
                continue
            elif kind is bool:
                parts[at] = _TRUE if value else _FALSE
            elif kind is float:
                parts[at] = (WORD, repr(value))
            else:
                nested.append(at)
        self.spent += len(parts)
        if not nested:
            return tuple(parts)
        # Items are alike, and get equal shares. Few fields are large, so each may take more.
        greed = 3 if names else 1
        groups = [(nested, self._limit)]
        if names and len(nested) > 1:
            named = [at for at in nested if type(names[at]) is str and names[at] in self.used]
            if 0 < len(named) < len(nested):
                others = sorted(set(nested).difference(named))
                groups = [(named, self._limit - self.room // 8), (others, self._limit)]
        least = 0 if self.room > 0 or not self._level else -1
        for group, limit in groups:
            waiting = len(group) + greed - 1
            for at in group:
                left = limit - self.spent
                share = left * greed // waiting + 1 if left > 0 else least
                parts[at] = self._copy_object(parts[at], share)
                waiting -= 1
        return tuple(parts)

    def _copy_object(self, value: Any, room: int) -> Snapshot:
        owner, kind, address = self.owner, type(value), id(value)
        outer = (self.room, self._limit, self._address, self._holder, self.is_owned, self.earlier)
        level, began, repeated, cuts = self._level, self.spent, self._repeated, self._cuts
        try:
            info = owner.classes.get(id(kind)) or owner.learn(kind)
            if info.is_word:
                self.spent += 2
                return info.read(self, value)
            is_new = False
            if self.earlier is not None and self.is_owned:
                planned = self.earlier.rooms.get(address)
                is_new = planned is None
                if planned is None:
                    room, self.earlier = max(room, self._spare // 3), None
                else:
                    room = planned
            if level >= _MAX_LEVELS:
                room, self.earlier = min(room, _MAX_LEVELS - level), None
            met = self._met.get(address)
            if met is not None:
                _, snapshot, its_room, size, its_level, is_cut = met
                if snapshot is None:  # it holds itself
                    room, self.earlier = min(room, 0) if self.room > 0 else -1, None
                elif is_cut and room > 2 * its_room + _OBJECT_COST:
                    met = None
                elif repeated + size <= self._repeatable and (
                    level <= its_level or level + size // _OBJECT_COST <= _MAX_LEVELS
                ):
                    self._repeated += size
                    self._cuts += is_cut
                    return snapshot
                else:
                    room, self.earlier = min(room, 0), None
            if met is None:
                self._met[address] = (value, None, 0, 0, 0, False)
                if self.is_owned:
                    self.plan.rooms[address] = room

            identity = None
            if info.is_mutable and (self.is_owned or not info.is_container):
                if info.is_referable:
                    identity = owner.identities.of_referable(value, self.plan.walk)
                else:
                    identity = owner.identities.of_unreferable(
                        value, self._holder, self.plan.walk, self._since
                    )
                self._holder = identity
            self.spent += _OBJECT_COST
            self.objects += 1
            self.room = room
            self._limit, self._address, self._level = began + room, address, level + 1
            if not info.is_container:
                self.is_owned = False
            snapshot = info.read(self, value)
            self._cuts += room < 0

            if type(snapshot) is tuple and snapshot[0] == WORD:
                info.is_word = not (info.is_mutable or kind is FUNCTION or issubclass(kind, type))
                if not snapshot[1].startswith("<"):
                    identity = None
            if info.is_opaque:
                snapshot = (OPAQUE, snapshot)
            if identity is not None:
                snapshot = (TRACKED, identity.number, snapshot)
                if snapshot == identity.snapshot:
                    snapshot = identity.snapshot
                elif met is None:
                    identity.snapshot = snapshot
            elif info.is_container and met is None:
                latest = owner.latest.get(address)
                if snapshot == latest:
                    snapshot = latest
                else:
                    if len(owner.latest) >= _MAX_LATEST:
                        owner.latest.clear()
                    owner.latest[address] = snapshot
            if met is None:
                size = self.spent - began + self._repeated - repeated
                self._met[address] = (value, snapshot, room, size, level, self._cuts > cuts)
            if is_new:
                self._spare -= self.spent - began
            return snapshot
        except Exception as fault:  # half built, or changed by another thread
            if must_propagate(fault):
                raise
            return (CLOSED, name_of(kind) + "(…)")
        finally:
            self.room, self._limit, self._address, self._holder, self.is_owned, self.earlier = outer
            self._level = level

    def may_open(self) -> bool:
        self._cuts += self.room <= 0
        return self.room > 0

    def most_items(self, length: int, sample: object = None) -> int:
        """How many of a container's items there is room for, if they are like the sample."""
        room, earlier = self.room, self.earlier
        if earlier is not None and self.is_owned and self._address not in earlier.shortened:
            room = max(room, 0) + max(self._spare, 0)  # it may have grown
        kind = type(sample)
        if not (sample is None or kind is str or kind is int or kind is float or kind is bool):
            room = -(-room // (_OBJECT_COST + 4))
        most = min(max(room, _MIN_ITEMS), _MAX_ITEMS) if room > 0 else 0
        if length > most:
            self._cuts += 1
            self.plan.shortened.add(self._address)
        return most

    def copy_items(self, brackets: str, kind: Any, value: Any) -> Snapshot:
        """`kind` is the built-in class, whose methods a subclass cannot have replaced."""
        length = kind.__len__(value)
        if not length:
            return (ITEMS, brackets, 0, ())
        most = self.most_items(length, next(kind.__iter__(value)))
        if length <= most:
            items = list(kind.__iter__(value))
        elif kind is tuple:
            items = [*kind.__getitem__(value, slice(most - most // 3))]
            items += kind.__getitem__(value, slice(length - most // 3, None))
        else:
            items = _both_ends(kind.__iter__(value), kind.__reversed__(value), most)
        return (ITEMS, brackets, length, self.copy_parts(items))

    def copy_set(self, kind: Any, value: Any) -> Snapshot:
        """A set's order differs from run to run, so only one that can be sorted is kept in part."""
        length = kind.__len__(value)
        most = self.most_items(length, next(kind.__iter__(value), None))
        items = list(kind.__iter__(value)) if most and length <= max(most, _MAX_SCANNED) else []
        self.spent += len(items) // 4
        if all(type(it) is str for it in items) or all(type(it) is int for it in items):
            items.sort()
            if len(items) > most:
                items = _both_ends(items, reversed(items), most)
        elif length > most:
            items = []
        return (ITEMS, "{}", length, self.copy_parts(items))

    def copy_pairs(self, view: Any) -> Snapshot:
        length = len(view)
        if not length:
            return (PAIRS, 0, (), ())
        most = self.most_items(length, next(iter(view))[1])
        if not most:
            return (PAIRS, length, (), ())
        pairs = view
        if length > most:
            pairs = _both_ends(iter(view), reversed(view), most)
            if length <= _MAX_SCANNED and self.used:
                between = itertools.islice(view, most - most // 3, length - most // 3)
                named = [it for it in between if type(it[0]) is str and it[0] in self.used]
                pairs[most - most // 3 : most - most // 3] = named
                self.spent += length // 4
        keys, values = zip(*pairs)
        names = self._copy_keys(keys)
        return (PAIRS, length, names, self.copy_parts(list(values), names))

    def _copy_keys(self, keys: tuple[Any, ...]) -> tuple[Snapshot, ...]:
        """A key names its entry, so it reads the same whatever room its dict has."""
        if all(type(it) is str and len(it) <= _SHORT_TEXT for it in keys):
            return keys
        if self._is_of_keys:
            return self.copy_parts(list(keys))
        walk = Walk(self.owner, frozenset())
        walk._is_of_keys = True
        copied = []
        for key in keys:
            info = self.owner.classes.get(id(type(key))) or self.owner.learn(type(key))
            # What is hashed by its address may change, and its entry is the same for all that.
            copied.append(walk.take(key, _KEY_ROOM if info.has_own_hash else 0))
        self.spent += walk.spent
        self.objects += walk.objects
        return tuple(copied)

    def copy_text(self, value: Any) -> Snapshot:
        """Of a str or bytes that is no subclass."""
        most = max(self.room * _CHARACTERS_PER_PART, _SHORT_TEXT)
        if len(value) > most:
            self._cuts += 1
            self.spent += most // _CHARACTERS_PER_PART
        elif len(value) > _SHORT_TEXT and not (
            type(value) is str and hash(value) in self.owner.long_texts
        ):
            self.owner.long_texts.add(hash(value))
            self.spent += len(value) // _CHARACTERS_PER_PART
        return copy_text(value, most)

    def copy_fields(self, fields: dict[str, Any]) -> tuple[tuple[str, ...], tuple[Snapshot, ...]]:
        """Their names and snapshots. Named and public fields are the last to be left out."""
        most = max(self.room, _MIN_FIELDS)
        if len(fields) > most:
            ranked = sorted(fields, key=lambda it: (it not in self.used, it.startswith("_")))
            kept = set(ranked[:most])
            fields = {**{it: fields[it] for it in fields if it in kept}, MORE: len(fields) - most}
            self._cuts += 1
        names = tuple(fields)
        names = self.owner.field_names.setdefault(names, names)
        return names, self.copy_parts(list(fields.values()), names)


def copy_text(value: Any, most: int = _SHORT_TEXT) -> Snapshot:
    if len(value) <= most:
        return value
    return (LONG, value[: most // 2], value[-(most // 2) :], len(value))


def _read_function(walk: Walk, function: Any) -> Snapshot:
    """Its fields are all that can differ between the functions that one `def` makes.

    Those are its defaults, its attributes and its closure, which shows what a wrapper wraps.
    """
    code = function.__code__
    parameters = reversed(code.co_varnames[: code.co_argcount])
    defaults = [*zip(parameters, reversed(function.__defaults__ or ()))]
    variables = dict(reversed(defaults))
    for added in (function.__kwdefaults__ or {}, vars(function)):
        variables.update(it for it in dict.items(added) if _is_ordinary_name(it[0]))
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        try:
            variables[name] = cell.cell_contents
        except ValueError:  # not set yet
            continue
    variables.pop("__class__", None)
    # Generated code has no file, so nothing tells one such function from another.
    is_generated = code.co_filename.startswith("<") and not code.co_filename.startswith("<frozen")
    origin = ORIGIN + ("" if is_generated else f"{code.co_filename}:{code.co_firstlineno}")
    if not variables:
        return (WORD, f"<function {str.__str__(function.__qualname__)}>{origin}")
    # A wrapper often takes on the name of what it wraps, but its code does not.
    name = f"<function {code.co_name}>{origin}"
    if not walk.may_open():
        return (OBJECT, name, (MORE,), (len(variables),))
    walk.is_owned = True
    return (OBJECT, name, *walk.copy_fields(variables))


def _is_ordinary_name(name: object) -> bool:
    return type(name) is str and not name.startswith("__")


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
            if type(own) is not dict or not all(type(it) is str for it in own):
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
    file_fields = ("filename", "filename2") if issubclass(kind, OSError) else ()
    read_label = _label_reader(name, fields_of)
    if contents is None and fields_of.dictionary is None and not fields_of.slots:
        word = (WORD, f"<{name}>")
        return lambda walk, value: word
    is_opaque = contents is None and _has_hidden_state(kind, len(fields_of.slots))

    def read(walk: Walk, value: Any) -> Snapshot:
        walk.is_owned = True
        if contents is None and not walk.may_open():
            return (OPAQUE, read_label(value)) if is_opaque else read_label(value)
        fields = fields_of(value)
        for field, it in walk.class_fields(type(value)).items():
            fields.setdefault(field, it)
        for field in file_fields:
            if (file := vars(OSError)[field].__get__(value)) is not None:
                fields[field] = file
        held = () if contents is None else (contents(walk, value),)
        if fields and not walk.may_open():
            fields = {MORE: len(fields)}
        names, values = walk.copy_fields(fields)
        tag = EXCEPTION if is_error else OBJECT
        snapshot = (tag, name, ("", *names) if held else names, held + values)
        return (OPAQUE, snapshot) if is_opaque else snapshot

    return read


def _has_hidden_state(kind: type, slots: int) -> bool:
    """Whether its instances are larger than their fields explain, as an extension type's are."""

    def size(name: str) -> int:
        return int(vars(type)[name].__get__(kind))

    pointers = slots + (size("__dictoffset__") > 0) + (size("__weakrefoffset__") > 0)
    return size("__basicsize__") > object.__basicsize__ + pointers * _POINTER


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
