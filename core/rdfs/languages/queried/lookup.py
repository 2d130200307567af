"""Finds what a name means: in a type and its ancestors, or from a place in a file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.symbols import UNKNOWN, File, Found, Symbol, Value, bound, load
from core.rdfs.languages.queried.syntax import Syntax

# Marks the bases that are being looked for, since that search may lead back to their heir.
_PENDING: list[Value] = []
_NAMING = frozenset({r.NAME, r.MEMBER, r.IMPORT, r.DECLARED, r.WRAP})


class Lookup(ABC):
    syntax: ClassVar[Syntax]

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        self.project = project
        self.callable_sort = r.METHOD if self.syntax.overloads else r.VALUE
        sorts = dict.fromkeys(r.CALLABLES, self.callable_sort)
        sorts |= {r.VARIABLE: r.VALUE, r.COMPONENT: r.VALUE | r.METHOD, r.ALIAS: r.ANY}
        self.files = {path: load(path, found, sorts) for path, found in facts.items()}

    @abstractmethod
    def found(self, file: File, term: int) -> Found: ...

    def around(self, file: File, wildcards: list[Symbol]) -> list[Symbol]:
        """Where to look, in order, for a name that the file neither defines nor imports."""
        return wildcards

    def own(self, symbol: Symbol, name: str, sort: int) -> list[Symbol]:
        """The symbol's own members of that name, with aliases followed."""
        found = []
        for member in symbol.members.get(name, ()):
            if member.kind == r.ALIAS:
                found += [meant for meant in self.meant(member) if meant.sort & sort]
            elif member.sort & sort:
                found.append(member)
        return found

    def has(self, symbol: Symbol, name: str, sort: int) -> bool:
        """Without listing them, as a method may have thousands of overloads."""
        return self._owns(symbol, name, sort, privately=True) or any(
            self._owns(above, name, sort, privately=False)
            for above in self.ancestors(symbol)
            if name in above.members
        )

    def _owns(self, symbol: Symbol, name: str, sort: int, *, privately: bool) -> bool:
        return any(
            meant.sort & sort and (privately or not meant.declared.is_private)
            for member in symbol.members.get(name, ())
            for meant in (self.meant(member) if member.kind == r.ALIAS else (member,))
        )

    def meant(self, alias: Symbol) -> list[Symbol]:
        """What an alias or a module stands for; itself, if that has no name in the project."""
        term = alias.declared.value
        if alias.file.formulas[term].operation in _NAMING:
            found = self.found(alias.file, term)
            if found.symbols:
                return found.symbols
        return [alias]

    def member(self, symbol: Symbol, name: str, sort: int) -> tuple[list[Symbol], Value]:
        """The nearest members of that name, and the ancestor that has them."""
        if name in symbol.members and (found := self.own(symbol, name, sort)):
            return found, UNKNOWN
        for ancestor in symbol.lineage or self.lineage(symbol):
            above = ancestor.what
            if isinstance(above, str) or name not in above.members:
                continue
            if found := [it for it in self.own(above, name, sort) if not it.declared.is_private]:
                return found, ancestor
        return [], UNKNOWN

    def holder(self, context: Symbol, name: str, sort: int) -> Symbol | None:
        """The innermost type, file or package in which a bare name is found."""
        file = context.file
        while context.container:
            is_lexical = self.syntax.implicit_this or context.kind in (r.NAMESPACE, r.ENUM)
            if is_lexical and context.kind <= r.OBJECT and self.has(context, name, sort):
                return context
            context = context.container
        if name in context.members and self._owns(context, name, sort, privately=True):
            return context
        if file.surroundings is None:
            file.surroundings = []
            wildcards = (self.found(file, term).symbols for term in context.declared.bases)
            file.surroundings = self.around(file, [one for found in wildcards for one in found])
        for place in file.surroundings:
            if place.kind == r.PACKAGE and name not in place.members:
                continue
            if self.has(place, name, sort):
                return place
        return None

    def bases(self, symbol: Symbol) -> list[Value]:
        """What it extends or implements, then what it is another name for."""
        if symbol.bases is None:
            symbol.bases = _PENDING
            terms = symbol.declared.bases
            if symbol.kind not in r.CALLABLES and symbol.declared.value != r.UNKNOWN:
                terms += (symbol.declared.value,)
            values = [self.found(symbol.file, term).value for term in terms]
            symbol.bases = [self.unwrapped(base) for base in values] if terms else []
            if symbol.kind == r.MODULE:
                symbol.bases = values
        return symbol.bases

    def lineage(self, symbol: Symbol) -> list[Value]:
        """The symbol and its ancestors, nearest first, and classes before interfaces."""
        if symbol.lineage is not None:
            return symbol.lineage
        lineage = [Value(symbol)]
        seen: set[Symbol | str] = {symbol}
        is_whole = True
        for heir in lineage:
            if isinstance(heir.what, Symbol):
                bases = self.bases(heir.what)
                is_whole = is_whole and bases is not _PENDING
                for base in bases:
                    if base.what not in seen:
                        seen.add(base.what)
                        lineage.append(bound(base, heir))
        lineage[1:] = sorted(lineage[1:], key=_is_interface)
        if is_whole:
            symbol.lineage = lineage
        return lineage

    def ancestors(self, symbol: Symbol) -> Iterable[Symbol]:
        return (above.what for above in self.lineage(symbol) if isinstance(above.what, Symbol))

    def unwrapped(self, value: Value) -> Value:
        """A module that exports one thing as a whole stands for that thing."""
        seen = set()
        while isinstance(module := value.what, Symbol) and module.kind == r.MODULE:
            if module.declared.value == r.UNKNOWN or module in seen:
                break
            seen.add(module)
            value = self.found(module.file, module.declared.value).value
        return value


def _is_interface(value: Value) -> bool:
    return isinstance(value.what, Symbol) and value.what.kind == r.INTERFACE
