"""Resolves Python's references to edges, by following each file's chains across files."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from msgspec import Struct

from core.rdfs.facts import FileFacts, Project, Resolution
from core.rdfs.languages.python.expression_chains import (
    CALL,
    CLS,
    EACH,
    ENTER,
    IN_CALL,
    IN_DICT,
    IN_LIST,
    IN_PAIR,
    INSTANCE,
    ITEM,
    LOCAL_SUBCLASS,
    MAX_ALTERNATIVES,
    SECOND,
    SELF,
    Chain,
)
from core.rdfs.languages.python.symbols import (
    FOREIGN,
    MAX_DEPTH,
    UNKNOWN,
    Evaluation,
    Foreign,
    Inherited,
    Instance,
    LocalSubclass,
    Module,
    NameResolver,
    PythonFile,
    Super,
    Symbol,
    Unknown,
    Value,
    Wrapped,
)
from core.rdfs.model import FUNCTIONS, ROOT_DIR, Edge, EdgeType, VertexType
from core.rdfs.notebook_cells import NOTEBOOK

_BUILTIN_ATTRIBUTES = frozenset(
    name
    for type_ in (dict, list, set, str, bytes, int, float, type, io.TextIOWrapper, re.Match)
    for name in dir(type_)
) | {"match", "search", "sub", "args"}
# These return one of their inputs, so their result may be one of the project's types.
_PASS_THROUGH = frozenset(
    {"getattr", "next", "min", "max", "copy", "deepcopy", "cast", "get", "pop", "TypeVar"}
)
_EMPTY_BASES = frozenset({"object", "ABC", "Generic", "Protocol"})
_SPECIAL_METHODS = {ITEM: "__getitem__", ENTER: "__enter__", EACH: "__iter__"}
_WRAPPINGS = frozenset({IN_LIST, IN_DICT, IN_PAIR, IN_CALL})
# By container and step: the containers around the value after that step, innermost first.
_UNWRAPPINGS: dict[tuple[str, str], tuple[str, ...]] = {
    **{(IN_LIST, step): () for step in (ITEM, EACH, ENTER, SECOND)},
    **{(IN_DICT, step): (IN_CALL,) for step in ("get", "pop", "setdefault")},
    **{(container, "copy"): (container, IN_CALL) for container in (IN_LIST, IN_DICT)},
    (IN_LIST, "pop"): (IN_CALL,),
    (IN_DICT, ITEM): (),
    (IN_DICT, "values"): (IN_LIST, IN_CALL),
    (IN_DICT, "items"): (IN_PAIR, IN_LIST, IN_CALL),
    (IN_PAIR, SECOND): (),
    (IN_CALL, CALL): (),
}

# An attribute of an unknown receiver is guessed only if at most this many members have its name.
MAX_GUESSES = 3
_ENUMS = frozenset({"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"})


class Ancestry(Struct):
    bases: list[Symbol]
    mro: list[Symbol]  # the class, then its ancestors in the order in which Python searches
    own_foreign: set[str]  # the names of its bases from outside the repository
    foreign: set[str]  # the same, including those of its ancestors


class Inference:
    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        self.names = NameResolver(facts, project)
        self._depth = 0
        self._steps: dict[tuple[Value, str], Evaluation] = {}
        self._results: dict[Symbol | Inherited, tuple[Value, ...]] = {}
        self._ancestries: dict[Symbol, Ancestry] = {}

    def follow(self, chain: Chain, file: PythonFile, start: Evaluation | None = None) -> Evaluation:
        result = start or file.roots.get(chain[0]) or self.names.root(chain[0], file)
        values, used, guesses = result.values, result.used, result.guesses
        for step in chain[1:]:
            if len(values) == 1:
                result = self._steps.get((values[0], step)) or self._step(values[0], step)
            else:
                result = self._step_from_each(values, step)
            values = result.values
            used += result.used
            guesses += result.guesses
        return Evaluation(values, used, guesses)

    def ancestry(self, class_: Symbol) -> Ancestry:
        if found := self._ancestries.get(class_):
            return found
        # A cyclic hierarchy finds this placeholder.
        found = self._ancestries[class_] = Ancestry([], [class_], set(), set())
        if self._depth > MAX_DEPTH:
            return found
        self._depth += 1
        written = class_.file.references.bases.get(class_.position, ())
        values = self._dereferenced(
            it for chain in written for it in self.follow(chain, class_.file).values
        )
        bases = [it for it in values if isinstance(it, Symbol) and it.is_class and it is not class_]
        ancestries = [self.ancestry(base) for base in bases]
        self._depth -= 1
        # Keeping each ancestor's last position puts a shared base after all of its subclasses.
        backwards = dict.fromkeys(it for base in ancestries[::-1] for it in base.mro[::-1])
        found.bases = bases
        found.mro = [class_, *(it for it in reversed(backwards) if it is not class_)]
        found.own_foreign = {it.name for it in values if isinstance(it, Foreign)}
        found.foreign = found.own_foreign.union(*(base.foreign for base in ancestries))
        return found

    def member(self, class_: Symbol, name: str, skip: int = 0) -> Symbol | None:
        mro = (self._ancestries.get(class_) or self.ancestry(class_)).mro
        for ancestor in mro[skip:] if skip else mro:
            if name in ancestor.members:
                return ancestor.members[name]
        return None

    def _step_from_each(self, values: Iterable[Value], step: str) -> Evaluation:
        results = [self._step(value, step) for value in values]
        if len(results) == 1:
            return results[0]
        return Evaluation(
            _limited([value for result in results for value in result.values]),
            tuple({symbol: None for result in results for symbol in result.used}),
            tuple({name: None for result in results for name in result.guesses}),
        )

    def _step(self, value: Value, step: str) -> Evaluation:
        if result := self._steps.get((value, step)):
            return result
        if self._depth > MAX_DEPTH:
            return UNKNOWN
        self._steps[value, step] = UNKNOWN  # a placeholder, in case of a cycle
        self._depth += 1
        result = self._steps[value, step] = self._apply_step(value, step)
        self._depth -= 1
        return result

    def _apply_step(self, value: Value, step: str) -> Evaluation:
        if isinstance(value, (Symbol, Inherited)):
            definition = value if isinstance(value, Symbol) else value.member
            if definition.is_variable:
                return self._step_from_each(self._result(value), step)
            if step == CALL and not definition.is_class:
                return Evaluation(self._result(value))
        if step in _WRAPPINGS:
            return Evaluation((Wrapped(step, value),))
        if isinstance(value, Wrapped):
            return _unwrap(value, step)
        if isinstance(value, LocalSubclass):
            return self._from_local_subclass(value, step)
        if step.isidentifier():
            return self._attribute(value, step)
        if step.startswith(LOCAL_SUBCLASS):
            return Evaluation((LocalSubclass(value, frozenset(step[1:].split(","))),))
        if isinstance(value, Symbol) and value.is_class:
            return self._from_class(value, step)
        if isinstance(value, Instance):
            return self._from_instance(value, step)
        is_foreign = isinstance(value, Foreign) and value.name not in _PASS_THROUGH
        return FOREIGN if is_foreign and step in (CALL, INSTANCE, ENTER) else UNKNOWN

    def _attribute(self, value: Value, name: str) -> Evaluation:
        if isinstance(value, Module):
            return self.names.attribute(value, name)
        class_ = value.class_ if isinstance(value, (Instance, Super)) else value
        if isinstance(class_, Symbol) and class_.is_class:
            if name == "__class__" and isinstance(value, Instance):
                return Evaluation((class_,))
            if member := self.member(class_, name, skip=isinstance(value, Super)):
                return Evaluation((_as_inherited(class_, member, name),), (member,))
            # If no foreign base can supply it, the class is a mixin whose subclasses define it.
            if self.ancestry(class_).foreign <= _EMPTY_BASES:
                value = Unknown()
        if not isinstance(value, Unknown):
            return Evaluation((Foreign(name),))
        return UNKNOWN if name in _BUILTIN_ATTRIBUTES else Evaluation(UNKNOWN.values, (), (name,))

    def _from_class(self, class_: Symbol, step: str) -> Evaluation:
        if step == CALL:
            found = (self.member(class_, name) for name in ("__new__", "__init__"))
            return Evaluation((Instance(class_),), tuple(filter(None, found)))
        if step == INSTANCE:
            return Evaluation((Instance(class_),))
        return Evaluation((class_,)) if step == ITEM else UNKNOWN  # Box[int]

    def _from_instance(self, instance: Instance, step: str) -> Evaluation:
        name = "__call__" if step == CALL else _SPECIAL_METHODS.get(step, "")
        method = self.member(instance.class_, name)
        if method is None and step == ENTER:
            method = self.member(instance.class_, "__aenter__")
        if method is None:
            return UNKNOWN
        values = self._result(_as_inherited(instance.class_, method, name))
        if step == EACH:
            values = self._step_from_each(values, EACH).values
        return Evaluation(values, (method,) if step == CALL else ())

    def _from_local_subclass(self, subclass: LocalSubclass, step: str) -> Evaluation:
        members = subclass.members
        if step in members:
            return UNKNOWN
        if step.startswith(LOCAL_SUBCLASS):
            return Evaluation((LocalSubclass(subclass.base, members.union(step[1:].split(","))),))
        result = self._step(subclass.base, step)
        if step not in (CALL, INSTANCE):
            return result
        used = tuple(it for it in result.used if it.id.rpartition(".")[2] not in members)
        return Evaluation(tuple(LocalSubclass(value, members) for value in result.values), used)

    def _result(self, value: Symbol | Inherited) -> tuple[Value, ...]:
        """What a variable holds, or a function returns."""
        if found := self._results.get(value):
            return found
        self._results[value] = UNKNOWN.values  # a placeholder, in case of a cycle
        symbol = value if isinstance(value, Symbol) else value.member
        values: list[Value] = []
        for chain in symbol.values or ():
            start = None
            if isinstance(value, Inherited) and chain[0][0] in (SELF, CLS):
                receiver = Instance(value.class_) if chain[0][0] == SELF else value.class_
                start = Evaluation((receiver,))
            values += self.follow(chain, symbol.file, start).values
        found = self._results[value] = _limited(values)
        return found

    def _dereferenced(self, values: Iterable[Value]) -> list[Value]:
        """Replaces each variable with the values that it holds."""
        seen: dict[Value, bool] = {}
        pending = list(values)[::-1]
        while pending:
            value = pending.pop()
            if value not in seen:
                seen[value] = isinstance(value, Symbol) and value.is_variable
                if isinstance(value, Symbol) and value.is_variable:
                    pending += self._result(value)[::-1]
        return [value for value, is_variable in seen.items() if not is_variable]


def _as_inherited(class_: Symbol, member: Symbol, name: str) -> Symbol | Inherited:
    if member.values and class_.members.get(name) is not member:
        for chain in member.values:
            if chain[0][0] in (SELF, CLS):
                return Inherited(member, class_)
    return member


def _unwrap(wrapped: Wrapped, step: str) -> Evaluation:
    wrappings = _UNWRAPPINGS.get((wrapped.container, step))
    if wrappings is None:
        return FOREIGN if step.isidentifier() else UNKNOWN
    value = wrapped.value
    for container in wrappings:
        value = Wrapped(container, value)
    return Evaluation((value,))


def _limited(values: list[Value]) -> tuple[Value, ...]:
    distinct = tuple(values if len(values) == 1 else dict.fromkeys(values))
    return distinct if 0 < len(distinct) <= MAX_ALTERNATIVES else UNKNOWN.values


def resolve(facts: Mapping[str, FileFacts], project: Project) -> Resolution:
    inference = Inference(facts, project)
    names = inference.names
    classes = [it for file in names.files.values() for it in file.symbols if it.is_class]
    types = {class_.id: _class_type(class_, inference) for class_ in classes}
    edges = [edge for class_ in classes for edge in _inheritance(class_, types, inference)]
    guesser = _Guesser(classes, inference, set(project.test_paths))
    for file in names.files.values():
        imports = _imports(file, names)
        visible_files = {file.path, *(edge.source.partition("::")[0] for edge in imports)}
        edges += imports + _uses(file, partial(guesser.candidates, file, visible_files), inference)
    names.release()
    return Resolution(edges, types, {package or ROOT_DIR for package in names.modules.packages})


def _class_type(class_: Symbol, inference: Inference) -> VertexType:
    ancestry = inference.ancestry(class_)
    if ancestry.foreign & _ENUMS:
        return VertexType.ENUM
    if "Protocol" in ancestry.own_foreign:
        return VertexType.INTERFACE
    methods = {it.position for it in class_.members.values() if it.type in FUNCTIONS}
    is_abstract = methods and methods.issubset(class_.file.references.abstract)
    return VertexType.INTERFACE if is_abstract else VertexType.CLASS


def _inheritance(
    class_: Symbol, types: Mapping[str, VertexType], inference: Inference
) -> Iterator[Edge]:
    bases = inference.ancestry(class_).bases
    for base in bases:
        implements = types[base.id] is VertexType.INTERFACE is not types[class_.id]
        type_ = EdgeType.IMPLEMENTED_BY if implements else EdgeType.EXTENDED_BY
        yield Edge(base.id, type_, class_.id)
    for name, method in class_.members.items():
        if method.type in FUNCTIONS and inference.member(class_, name, skip=1):
            for overridden in dict.fromkeys(inference.member(base, name) for base in bases):
                if overridden and overridden.type in FUNCTIONS and overridden is not method:
                    yield Edge(overridden.id, EdgeType.IMPLEMENTED_BY, method.id)


def _imports(file: PythonFile, names: NameResolver) -> list[Edge]:
    def targets(chain: Chain) -> list[str]:
        found = [
            value.id if isinstance(value, Symbol) else names.modules.files.get(value.path)
            for value in names.bound(chain, file)
            if isinstance(value, (Symbol, Module))
        ]
        return [id_ for id_ in found if id_]

    # If the module does not visibly define the name, the edge comes from the module itself.
    imported = (
        id_ for chain in file.references.imports for id_ in targets(chain) or targets(chain[:1])
    )
    return [
        Edge(id_, EdgeType.IMPORTED_BY, file.path)
        for id_ in dict.fromkeys(imported)
        if id_.partition("::")[0] != file.path
    ]


def _uses(
    file: PythonFile, guess: Callable[[str], list[Symbol]], inference: Inference
) -> list[Edge]:
    certain: dict[tuple[Symbol, int], bool] = {}
    for chain, users in file.references.uses:
        result = inference.follow(chain, file)
        for symbol in result.used:
            for user in users:
                certain[symbol, user] = True
        for name in result.guesses:
            for symbol in guess(name):
                for user in users:
                    certain.setdefault((symbol, user), False)
    symbols, used_by = file.symbols, EdgeType.USED_BY
    return [
        Edge(symbol.id, used_by, symbols[user].id, is_certain)
        for (symbol, user), is_certain in certain.items()
        if symbol is not symbols[user]
    ]


class _Guesser:
    """Guesses the member of an unknown receiver, if few members have that name."""

    def __init__(self, classes: list[Symbol], inference: Inference, tests: set[str]) -> None:
        self._shared = defaultdict(list)
        # The classes of a test or a notebook are candidates in its own file only.
        self._private = defaultdict(list)
        for class_ in classes:
            is_private = class_.file.path in tests or class_.file.path.endswith(NOTEBOOK)
            for name, member in class_.members.items():
                if inference.member(class_, name, skip=1):
                    continue  # an override is reached through what it overrides
                if is_private:
                    self._private[class_.file, name].append(member)
                else:
                    self._shared[name].append(member)

    def candidates(self, file: PythonFile, visible_files: set[str], name: str) -> list[Symbol]:
        """Prefers members in the file or its imports. Elsewhere, only methods are guessed."""
        shared, private = self._shared.get(name, ()), self._private.get((file, name), ())
        if not 0 < len(shared) + len(private) <= MAX_GUESSES:
            return []
        found = [*shared, *private]
        near = [member for member in found if member.file.path in visible_files]
        return near or [member for member in found if member.type in FUNCTIONS]
