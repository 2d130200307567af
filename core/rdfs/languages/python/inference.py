"""Infers what a chain evaluates to, by following it across files."""

import io
import re
from collections.abc import Iterable

from msgspec import Struct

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


class Ancestry(Struct):
    bases: list[Symbol]
    mro: list[Symbol]  # the class, then its ancestors in the order in which Python searches
    own_foreign: set[str]  # the names of its bases from outside the repository
    foreign: set[str]  # the same, including those of its ancestors


class Inference:
    def __init__(self, names: NameResolver) -> None:
        self.names = names
        self._lookups = lookups = names.lookups
        self._step = lookups.memoized(self._apply_step, lambda *_: UNKNOWN)
        self._result = lookups.memoized(self._find_result, lambda _: UNKNOWN.values)
        self.ancestry = lookups.memoized(
            self._ancestry, lambda it: Ancestry([], [it], set(), set())
        )

    def follow(self, chain: Chain, file: PythonFile, start: Evaluation | None = None) -> Evaluation:
        result = start or self.names.root(chain[0], file)
        values, used, guesses = result.values, result.used, result.guesses
        for step in chain[1:]:
            if len(values) == 1:
                result = self._step(values[0], step)
            else:
                result = self._step_from_each(values, step)
            values = result.values
            used += result.used
            guesses += result.guesses
        return Evaluation(values, used, guesses)

    def _ancestry(self, class_: Symbol) -> Ancestry:
        values = self._dereferenced(
            it for chain in class_.bases for it in self.follow(chain, class_.file).values
        )
        bases = [it for it in values if isinstance(it, Symbol) and it.is_class and it is not class_]
        ancestries = [self.ancestry(base) for base in bases]
        # Keeping each ancestor's last position puts a shared base after all of its subclasses.
        backwards = dict.fromkeys(it for base in ancestries[::-1] for it in base.mro[::-1])
        mro = [class_, *(it for it in reversed(backwards) if it is not class_)]
        foreign = {it.name for it in values if isinstance(it, Foreign)}
        return Ancestry(bases, mro, foreign, foreign.union(*(it.foreign for it in ancestries)))

    def member(self, class_: Symbol, name: str, skip: int = 0) -> Symbol | None:
        self._lookups.dependencies.add(name)
        mro = self.ancestry(class_).mro
        for ancestor in mro[skip:] if skip else mro:
            if name in ancestor.members:
                return ancestor.members[name]
        return None

    def overriding_members(self, class_: Symbol) -> set[str]:
        """The names of its members that an ancestor has too."""
        names, ancestors = class_.members.keys(), self.ancestry(class_).mro[1:]
        self._lookups.dependencies.update(names if ancestors else ())
        return {name for ancestor in ancestors for name in ancestor.members.keys() & names}

    def _step_from_each(self, values: Iterable[Value], step: str) -> Evaluation:
        results = [self._step(value, step) for value in values]
        if len(results) == 1:
            return results[0]
        return Evaluation(
            _limited([value for result in results for value in result.values]),
            tuple({symbol: None for result in results for symbol in result.used}),
            tuple({name: None for result in results for name in result.guesses}),
        )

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

    def _find_result(self, value: Symbol | Inherited) -> tuple[Value, ...]:
        """What a variable holds, or a function returns."""
        symbol = value if isinstance(value, Symbol) else value.member
        values: list[Value] = []
        for chain in symbol.values or ():
            start = None
            if isinstance(value, Inherited) and chain[0][0] in (SELF, CLS):
                receiver = Instance(value.class_) if chain[0][0] == SELF else value.class_
                start = Evaluation((receiver,))
            values += self.follow(chain, symbol.file, start).values
        return _limited(values)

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
