"""Follows chains across files, to the definitions that they pass through."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import msgspec

from core.rdfs.facts import FileFacts
from core.rdfs.languages.python import chains
from core.rdfs.languages.python.chains import CALL, INSTANCE, ITEM, Chain, References
from core.rdfs.languages.python.modules import Modules
from core.rdfs.model import FUNCTIONS, VARIABLES, VertexType, vertex_id

# A chain of re-exports or aliases longer than this is given up, well before Python's own stack.
DEEPEST = 60

_BUILTIN_ATTRIBUTES = frozenset(
    name
    for type_ in (dict, list, set, str, bytes, int, float, type, io.TextIOWrapper, re.Match)
    for name in dir(type_)
) | {"match", "search", "sub", "args"}
# These hand back what was put in, so their result may well be the project's own.
_HANDS_BACK = frozenset({"getattr", "next", "min", "max", "copy", "deepcopy", "cast", "get", "pop"})


@dataclass(eq=False, slots=True)
class File:
    path: str
    references: References
    symbols: list["Symbol"] = field(default_factory=list)
    by_name: dict[str, "Symbol"] = field(default_factory=dict)
    trails: dict[Chain, "Trail"] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Symbol:
    id: str
    type: VertexType
    file: File
    position: int
    members: dict[str, "Symbol"] = field(default_factory=dict)
    lineage: list["Symbol"] | None = None

    @property
    def is_property(self) -> bool:
        return self.position in self.file.references.properties


class Is(Enum):
    MODULE = auto()
    DEFINITION = auto()
    INSTANCE = auto()
    SUPER = auto()
    FOREIGN = auto()
    UNKNOWN = auto()


class Value(NamedTuple):
    kind: Is
    symbol: Symbol | None = None
    name: str = ""  # a module's path, or the last name of something foreign


class Trail(NamedTuple):
    """Where a chain ends, and what it met on the way."""

    values: tuple[Value, ...]
    used: tuple[Symbol, ...] = ()
    guesses: tuple[str, ...] = ()  # attributes of receivers whose type is not known


UNKNOWN = (Value(Is.UNKNOWN),)
FOREIGN = (Value(Is.FOREIGN),)
_RECEIVERS = {chains.SELF: Is.INSTANCE, chains.CLS: Is.DEFINITION, chains.SUPER: Is.SUPER}


class Inference:
    def __init__(self, facts: Mapping[str, FileFacts], root_package: str) -> None:
        self.modules = Modules(facts, root_package)
        self.files = {path: _file(path, found) for path, found in facts.items()}
        self._depth = 0
        self._names: dict[tuple[str, str], tuple[Value, ...]] = {}

    def follow(self, chain: Chain, file: File) -> Trail:
        if (trail := file.trails.get(chain)) is not None:
            return trail
        if self._depth > DEEPEST:
            return Trail(UNKNOWN)
        file.trails[chain] = Trail(UNKNOWN)  # what a cycle finds
        self._depth += 1
        if len(chain) == 1:
            trail = self._root(chain[0], file)
        else:
            trail = self._step(self.follow(chain[:-1], file), chain[-1])
        self._depth -= 1
        file.trails[chain] = trail
        return trail

    def bases(self, symbol: Symbol) -> list[Value]:
        written = symbol.file.references.bases.get(symbol.position, ())
        return [
            base
            for chain in written
            for base in self._held(self.follow(chain, symbol.file).values)
            if base.symbol is not symbol
        ]

    def base_classes(self, symbol: Symbol) -> list[Symbol]:
        return [
            base.symbol
            for base in self.bases(symbol)
            if base.kind is Is.DEFINITION and base.symbol and base.symbol.type is VertexType.CLASS
        ]

    def lineage(self, symbol: Symbol) -> list[Symbol]:
        """The class, then its ancestors in the order in which Python searches them."""
        if symbol.lineage is None:
            symbol.lineage = [symbol]  # what a cycle finds
            self._depth += 1
            bases = self.base_classes(symbol) if self._depth <= DEEPEST else []
            ancestors = [above for base in bases for above in self.lineage(base)]
            self._depth -= 1
            # Keeping each ancestor's last place puts a shared base after all of its heirs.
            ordered = reversed(dict.fromkeys(reversed(ancestors)))
            symbol.lineage = [symbol, *(above for above in ordered if above is not symbol)]
        return symbol.lineage

    def member(self, symbol: Symbol, name: str, skip: int = 0) -> Symbol | None:
        for class_ in self.lineage(symbol)[skip:]:
            if found := class_.members.get(name):
                return found
        return None

    def _root(self, root: str, file: File) -> Trail:
        mark, name = root[0], root[1:]
        if mark in _RECEIVERS:
            return Trail((Value(_RECEIVERS[mark], file.by_name[name]),))
        if mark == chains.MODULE:
            module = self.modules.find(name, file.path)
            return Trail(FOREIGN if module is None else (Value(Is.MODULE, name=module),))
        if mark == chains.DEFINITION:
            return _reached((Value(Is.DEFINITION, file.by_name[name]),))
        if root.isidentifier():
            return _reached(self._global(file, root) or (Value(Is.FOREIGN, name=root),))
        return Trail(UNKNOWN if (root,) == chains.UNKNOWN else FOREIGN)

    def _global(self, file: File, name: str) -> tuple[Value, ...]:
        """What a module-level name is bound to, through any re-exports."""
        key = (file.path, name)
        if key not in self._names and self._depth <= DEEPEST:
            self._names[key] = ()  # what a cycle finds
            self._depth += 1
            bound = file.references.names.get(name, ())
            values = [value for chain in bound for value in self._bound(chain, file)]
            self._names[key] = tuple(dict.fromkeys(values)) or self._starred(file, name)
            self._depth -= 1
        return self._names.get(key, ())

    def _bound(self, chain: Chain, file: File) -> tuple[Value, ...]:
        # An import is not followed as a trail: the trail may be the very one being worked out.
        if len(chain) == 2 and chain[0].startswith(chains.MODULE):
            (module,) = self._root(chain[0], file).values
            return self._attribute(module, chain[1])
        return self._root(chain[0], file).values

    def _starred(self, file: File, name: str) -> tuple[Value, ...]:
        for dotted in reversed(file.references.stars):
            module = self.modules.find(dotted, file.path)
            if module is not None and module in self.modules.files:
                origin = self.files[self.modules.files[module]]
                exported = origin.references.exported
                is_exported = not name.startswith("_") if exported is None else name in exported
                if is_exported and (values := self._global(origin, name)):
                    return values
        return ()

    def _step(self, trail: Trail, step: str) -> Trail:
        used, guesses = trail.used, trail.guesses
        values: list[Value] = []
        for value in self._held(trail.values):
            if step == CALL:
                results, called = self._call(value)
                used += called
            elif step == INSTANCE:
                results = (_instance(value),)
            elif step == ITEM:
                results = UNKNOWN
            else:
                results = self._attribute(value, step)
                used += _reached(results).used
                if results is UNKNOWN and step not in _BUILTIN_ATTRIBUTES:
                    guesses += (step,)
            values += results
        return Trail(tuple(dict.fromkeys(values)), used, guesses)

    def _attribute(self, value: Value, name: str) -> tuple[Value, ...]:
        if value.kind is Is.UNKNOWN:
            return UNKNOWN
        if value.kind is Is.MODULE:
            path = self.modules.files.get(value.name)
            if path and (values := self._global(self.files[path], name)):
                return values
            if (child := self.modules.child(value.name, name)) is not None:
                return (Value(Is.MODULE, name=child),)
        elif value.symbol and value.symbol.type is VertexType.CLASS:
            if member := self.member(value.symbol, name, skip=value.kind is Is.SUPER):
                return (Value(Is.DEFINITION, member),)
            # With no foreign ancestor to supply it, this is a mixin that counts on its heirs.
            if not self.inherits(value.symbol, lambda base: base not in ("object", "ABC")):
                return UNKNOWN
        return (Value(Is.FOREIGN, name=name),)

    def inherits(self, symbol: Symbol, test: Callable[[str], bool]) -> bool:
        """Whether the name of any ancestor from outside the repository passes `test`."""
        return any(
            base.kind is Is.FOREIGN and test(base.name)
            for class_ in self.lineage(symbol)
            for base in self.bases(class_)
        )

    def _call(self, value: Value) -> tuple[tuple[Value, ...], tuple[Symbol, ...]]:
        """The result, and the methods that run without being named."""
        symbol = value.symbol
        if symbol is None:
            is_foreign = value.kind is Is.FOREIGN and value.name not in _HANDS_BACK
            return FOREIGN if is_foreign else UNKNOWN, ()
        if symbol.type in FUNCTIONS:
            return self._value_of(symbol), ()
        constructs = value.kind is Is.DEFINITION
        names = ("__new__", "__init__") if constructs else ("__call__",)
        called = tuple(method for name in names if (method := self.member(symbol, name)))
        return (_instance(value),) if constructs else UNKNOWN, called

    def _held(self, values: tuple[Value, ...]) -> list[Value]:
        """Looks through variables and properties, to what they hold."""
        held: list[Value] = []
        pending, seen = list(reversed(values)), set()
        while pending:
            value = pending.pop()
            symbol = value.symbol
            if not symbol or not (symbol.type in VARIABLES or symbol.is_property):
                held.append(value)
            elif symbol not in seen:
                seen.add(symbol)
                pending += reversed(self._value_of(symbol))
        return held

    def _value_of(self, symbol: Symbol) -> tuple[Value, ...]:
        chain = symbol.file.references.values.get(symbol.position)
        return self.follow(chain, symbol.file).values if chain else UNKNOWN


def _file(path: str, facts: FileFacts) -> File:
    file = File(path, msgspec.msgpack.decode(facts.references, type=References))
    for position, definition in enumerate(facts.definitions):
        symbol = Symbol(vertex_id(path, definition.name), definition.type, file, position)
        file.symbols.append(symbol)
        file.by_name[definition.name] = symbol
        if definition.container >= 0:
            file.symbols[definition.container].members[definition.name.rpartition(".")[2]] = symbol
    return file


def _reached(values: tuple[Value, ...]) -> Trail:
    return Trail(values, tuple(value.symbol for value in values if value.symbol))


def _instance(value: Value) -> Value:
    if value.kind is Is.DEFINITION and value.symbol and value.symbol.type is VertexType.CLASS:
        return Value(Is.INSTANCE, value.symbol)
    return FOREIGN[0] if value.kind is Is.FOREIGN else UNKNOWN[0]
