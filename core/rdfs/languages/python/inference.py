"""Follows chains across files, to the definitions that they pass through."""

import io
import re
from collections.abc import Iterable, Mapping

from msgspec import Struct

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.python import chains
from core.rdfs.languages.python.chains import (
    CALL,
    EACH,
    ENTER,
    HEIR,
    IN_CALL,
    IN_DICT,
    IN_LIST,
    IN_PAIR,
    INSTANCE,
    ITEM,
    MOST_ALTERNATIVES,
    SECOND,
    Chain,
)
from core.rdfs.languages.python.names import DEEPEST, Names
from core.rdfs.languages.python.values import (
    FOREIGN,
    UNKNOWN,
    Foreign,
    Heir,
    Inherited,
    Instance,
    Module,
    PythonFile,
    Super,
    Symbol,
    Trail,
    Unknown,
    Value,
    Wrapped,
)

_BUILTIN_ATTRIBUTES = frozenset(
    name
    for type_ in (dict, list, set, str, bytes, int, float, type, io.TextIOWrapper, re.Match)
    for name in dir(type_)
) | {"match", "search", "sub", "args"}
# These hand back what was put in, so their result may well be the project's own.
_HANDS_BACK = frozenset(
    {"getattr", "next", "min", "max", "copy", "deepcopy", "cast", "get", "pop", "TypeVar"}
)
_SUPPLY_NOTHING = frozenset({"object", "ABC", "Generic", "Protocol"})
_SPECIAL_METHODS = {ITEM: "__getitem__", ENTER: "__enter__", EACH: "__iter__"}
_WRAPPINGS = frozenset({IN_LIST, IN_DICT, IN_PAIR, IN_CALL})
# A step from a container, and how the value inside is wrapped after it, from the inside out.
_UNWRAPPINGS: dict[tuple[str, str], tuple[str, ...]] = {
    **{(IN_LIST, step): () for step in (ITEM, EACH, ENTER, SECOND)},
    **{(IN_DICT, step): (IN_CALL,) for step in ("get", "pop", "setdefault")},
    **{(how, "copy"): (how, IN_CALL) for how in (IN_LIST, IN_DICT)},
    (IN_LIST, "pop"): (IN_CALL,),
    (IN_DICT, ITEM): (),
    (IN_DICT, "values"): (IN_LIST, IN_CALL),
    (IN_DICT, "items"): (IN_PAIR, IN_LIST, IN_CALL),
    (IN_PAIR, SECOND): (),
    (IN_CALL, CALL): (),
}


class Ancestry(Struct):
    bases: list[Symbol]
    lineage: list[Symbol]  # the class, then its ancestors in the order in which Python searches
    own_foreign: set[str]  # the names of its bases from outside the repository
    foreign: set[str]  # and those of its ancestors too


class Inference:
    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        self.names = Names(facts, project)
        self._depth = 0
        self._steps: dict[tuple[Value, str], Trail] = {}
        self._results: dict[Symbol | Inherited, tuple[Value, ...]] = {}
        self._ancestries: dict[Symbol, Ancestry] = {}

    def follow(self, chain: Chain, file: PythonFile, start: Trail | None = None) -> Trail:
        trail = start or file.roots.get(chain[0]) or self.names.root(chain[0], file)
        values, used, guesses = trail.values, trail.used, trail.guesses
        for step in chain[1:]:
            if len(values) == 1:
                trail = self._steps.get((values[0], step)) or self._step(values[0], step)
            else:
                trail = self._from_each(values, step)
            values = trail.values
            used += trail.used
            guesses += trail.guesses
        return Trail(values, used, guesses)

    def ancestry(self, class_: Symbol) -> Ancestry:
        if found := self._ancestries.get(class_):
            return found
        found = self._ancestries[class_] = Ancestry(
            [], [class_], set(), set()
        )  # a cycle finds this
        if self._depth > DEEPEST:
            return found
        self._depth += 1
        written = class_.file.references.bases.get(class_.position, ())
        values = self._held(
            it for chain in written for it in self.follow(chain, class_.file).values
        )
        bases = [it for it in values if isinstance(it, Symbol) and it.is_class and it is not class_]
        above = [self.ancestry(base) for base in bases]
        self._depth -= 1
        # Keeping each ancestor's last place puts a shared base after all of its heirs.
        backwards = dict.fromkeys(it for base in above[::-1] for it in base.lineage[::-1])
        found.bases = bases
        found.lineage = [class_, *(it for it in reversed(backwards) if it is not class_)]
        found.own_foreign = {it.name for it in values if isinstance(it, Foreign)}
        found.foreign = found.own_foreign.union(*(base.foreign for base in above))
        return found

    def member(self, class_: Symbol, name: str, skip: int = 0) -> Symbol | None:
        lineage = (self._ancestries.get(class_) or self.ancestry(class_)).lineage
        for ancestor in lineage[skip:] if skip else lineage:
            if name in ancestor.members:
                return ancestor.members[name]
        return None

    def _from_each(self, values: Iterable[Value], step: str) -> Trail:
        trails = [self._step(value, step) for value in values]
        if len(trails) == 1:
            return trails[0]
        return Trail(
            _few([value for trail in trails for value in trail.values]),
            tuple({symbol: None for trail in trails for symbol in trail.used}),
            tuple({name: None for trail in trails for name in trail.guesses}),
        )

    def _step(self, value: Value, step: str) -> Trail:
        if trail := self._steps.get((value, step)):
            return trail
        if self._depth > DEEPEST:
            return UNKNOWN
        self._steps[value, step] = UNKNOWN  # what a cycle finds
        self._depth += 1
        trail = self._steps[value, step] = self._take(value, step)
        self._depth -= 1
        return trail

    def _take(self, value: Value, step: str) -> Trail:
        if isinstance(value, (Symbol, Inherited)):
            definition = value if isinstance(value, Symbol) else value.member
            if definition.is_variable:
                return self._from_each(self._result(value), step)
            if step == CALL and not definition.is_class:
                return Trail(self._result(value))
        if step in _WRAPPINGS:
            return Trail((Wrapped(step, value),))
        if isinstance(value, Wrapped):
            return _unwrap(value, step)
        if isinstance(value, Heir):
            return self._from_heir(value, step)
        if step.isidentifier():
            return self._attribute(value, step)
        if step.startswith(HEIR):
            return Trail((Heir(value, frozenset(step[1:].split(","))),))
        if isinstance(value, Symbol) and value.is_class:
            return self._from_class(value, step)
        if isinstance(value, Instance):
            return self._from_instance(value, step)
        stays_foreign = step in (CALL, INSTANCE, ENTER)
        is_foreign = isinstance(value, Foreign) and stays_foreign and value.name not in _HANDS_BACK
        return FOREIGN if is_foreign else UNKNOWN

    def _attribute(self, value: Value, name: str) -> Trail:
        if isinstance(value, Module):
            return self.names.attribute(value, name)
        class_ = value.class_ if isinstance(value, (Instance, Super)) else value
        if isinstance(class_, Symbol) and class_.is_class:
            if name == "__class__" and isinstance(value, Instance):
                return Trail((class_,))
            if member := self.member(class_, name, skip=isinstance(value, Super)):
                return Trail((_through(class_, member, name),), (member,))
            # With no foreign ancestor to supply it, this is a mixin that counts on its heirs.
            if self.ancestry(class_).foreign <= _SUPPLY_NOTHING:
                value = Unknown()
        if not isinstance(value, Unknown):
            return Trail((Foreign(name),))
        return UNKNOWN if name in _BUILTIN_ATTRIBUTES else Trail(UNKNOWN.values, (), (name,))

    def _from_class(self, class_: Symbol, step: str) -> Trail:
        if step == CALL:
            found = (self.member(class_, name) for name in ("__new__", "__init__"))
            return Trail((Instance(class_),), tuple(filter(None, found)))
        if step == INSTANCE:
            return Trail((Instance(class_),))
        return Trail((class_,)) if step == ITEM else UNKNOWN  # Box[int]

    def _from_instance(self, instance: Instance, step: str) -> Trail:
        name = "__call__" if step == CALL else _SPECIAL_METHODS.get(step, "")
        method = self.member(instance.class_, name)
        if method is None and step == ENTER:
            method = self.member(instance.class_, "__aenter__")
        if method is None:
            return UNKNOWN
        values = self._result(_through(instance.class_, method, name))
        if step == EACH:
            values = self._from_each(values, EACH).values
        return Trail(values, (method,) if step == CALL else ())

    def _from_heir(self, heir: Heir, step: str) -> Trail:
        if step in heir.members:
            return UNKNOWN
        if step.startswith(HEIR):
            return Trail((Heir(heir.base, heir.members.union(step[1:].split(","))),))
        trail = self._step(heir.base, step)
        if step not in (CALL, INSTANCE):
            return trail
        used = tuple(it for it in trail.used if it.id.rpartition(".")[2] not in heir.members)
        return Trail(tuple(Heir(value, heir.members) for value in trail.values), used)

    def _result(self, value: Symbol | Inherited) -> tuple[Value, ...]:
        """What a variable holds, or a function returns."""
        if found := self._results.get(value):
            return found
        self._results[value] = UNKNOWN.values  # what a cycle finds
        symbol = value if isinstance(value, Symbol) else value.member
        values: list[Value] = []
        for chain in symbol.holds or ():
            start = None
            if isinstance(value, Inherited) and chain[0][0] in (chains.SELF, chains.CLS):
                start = Trail(
                    (Instance(value.class_) if chain[0][0] == chains.SELF else value.class_,)
                )
            values += self.follow(chain, symbol.file, start).values
        found = self._results[value] = _few(values)
        return found

    def _held(self, values: Iterable[Value]) -> list[Value]:
        """Looks through variables, to what they hold."""
        seen: dict[Value, bool] = {}
        pending = list(values)[::-1]
        while pending:
            value = pending.pop()
            if value not in seen:
                seen[value] = isinstance(value, Symbol) and value.is_variable
                if isinstance(value, Symbol) and value.is_variable:
                    pending += self._result(value)[::-1]
        return [value for value, is_variable in seen.items() if not is_variable]


def _through(class_: Symbol, member: Symbol, name: str) -> Symbol | Inherited:
    if member.holds and class_.members.get(name) is not member:
        for chain in member.holds:
            if chain[0][0] in (chains.SELF, chains.CLS):
                return Inherited(member, class_)
    return member


def _unwrap(wrapped: Wrapped, step: str) -> Trail:
    wrappings = _UNWRAPPINGS.get((wrapped.how, step))
    if wrappings is None:
        return FOREIGN if step.isidentifier() else UNKNOWN
    value = wrapped.value
    for how in wrappings:
        value = Wrapped(how, value)
    return Trail((value,))


def _few(values: list[Value]) -> tuple[Value, ...]:
    distinct = tuple(values if len(values) == 1 else dict.fromkeys(values))
    return distinct if 0 < len(distinct) <= MOST_ALTERNATIVES else UNKNOWN.values
