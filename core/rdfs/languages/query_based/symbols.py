"""The resolver's symbols and values, and how names are looked up among them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar

import msgspec

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.references import Declaration, Formula, References
from core.rdfs.languages.query_based.syntax import Syntax
from core.rdfs.model import VertexType, vertex_id

_DECODER = msgspec.msgpack.Decoder(References)
_PACKAGE_DECLARATION = Declaration(
    "", r.PACKAGE, -1, False, 0, False, r.UNKNOWN, (), (), (), "", False, False
)
_NAMING_OPERATIONS = frozenset({r.NAME, r.MEMBER, r.IMPORT, r.DECLARED, r.WRAP})


class File(msgspec.Struct, eq=False):
    path: str
    package: str = ""
    is_test: bool = False
    ids: list[str] = []  # of its definitions
    formulas: list[Formula] = []  # for each term
    uses: list[tuple[int, int]] = []
    symbols: list["Symbol"] = []
    resolved: list["Resolved | None"] = []  # for each term
    outer_scopes: list["Symbol"] | None = None
    types: list[VertexType] = []  # of its definitions

    @property
    def package_key(self) -> tuple[str, str]:
        """Its folder and its package."""
        return self.path.rpartition("/")[0], self.package

    def term_of(self, symbol: "Symbol") -> int:
        """A new term that gives `symbol`, for code that no file spells out."""
        self.formulas.append(r.FIRST_FORMULAS[r.UNKNOWN])
        self.resolved.append(Resolved(Value(symbol)))
        return len(self.resolved) - 1


class Symbol(msgspec.Struct, eq=False):
    name: str
    kind: int
    name_kind: int
    file: File
    declared: Declaration
    container: "Symbol | None" = None
    members: dict[str, list["Symbol"]] = {}
    type_parameters: tuple["Symbol", ...] = ()
    bases: list["Value"] | None = None
    hierarchy: list["Value"] | None = None

    def __repr__(self) -> str:
        return f"<{self.name} in {self.id}>"

    @property
    def id(self) -> str:
        """The id of the vertex that it is, or that it belongs to."""
        return self.file.ids[self.declared.vertex]

    @property
    def type(self) -> VertexType | None:
        """Its vertex type, or None if it is not a vertex."""
        return self.file.types[self.declared.vertex] if self.declared.is_vertex else None

    def add(self, member: "Symbol", name: str = "") -> None:
        self.members.setdefault(name or member.name, []).append(member)


class Value(msgspec.Struct, eq=False):
    """A symbol or an instance of it. A type from outside the project is given by its name."""

    referent: Symbol | str
    arguments: tuple["Value", ...] = ()

    def has_kind(self, kind: int) -> bool:
        return isinstance(self.referent, Symbol) and self.referent.kind == kind


class Resolved(msgspec.Struct, eq=False):
    """A term's value, and the symbols that its last step names."""

    value: Value
    symbols: list[Symbol] | tuple[()] = ()
    certain: bool = True
    may_guess: bool = False  # the receiver is unknown, so the member may be guessed


UNKNOWN = Value("?")
FOREIGN = Value("")  # of some type that is not the project's


def package(name: str) -> Symbol:
    return Symbol(name, r.PACKAGE, r.TYPE, File(name, ids=[name]), _PACKAGE_DECLARATION)


def load_file(path: str, facts: FileFacts, name_kinds: dict[int, int], is_test: bool) -> File:
    references = _DECODER.decode(facts.references)
    ids = [vertex_id(path, definition.name) for definition in facts.definitions]
    file = File(path, references.package, is_test, ids, references.formulas, references.uses)
    file.types = [definition.type for definition in facts.definitions]
    file.resolved = [None] * len(references.formulas)
    symbols = file.symbols = [
        Symbol(declared.name, declared.kind, name_kinds.get(declared.kind, r.TYPE), file, declared)
        for declared in references.declarations
    ]
    for symbol in symbols[1:]:
        container = symbol.container = symbols[symbol.declared.container]
        if symbol.declared.is_member:
            container.add(symbol)
        elif symbol.kind == r.PARAMETER:
            container.type_parameters += (symbol,)
    return file


def nearest(symbols: list[Symbol], file: File) -> list[Symbol]:
    """Of several definitions of one name: those in `file`, or else in the closest folder."""
    if len(symbols) < 2:
        return symbols
    parts = file.path.split("/")

    def closeness(symbol: Symbol) -> int:
        theirs = symbol.file.path.split("/")
        shared = (
            at for at, pair in enumerate(zip(parts, theirs, strict=False)) if pair[0] != pair[1]
        )
        return next(shared, len(parts))

    closest = max(map(closeness, symbols))
    return [symbol for symbol in symbols if closeness(symbol) == closest]


def substitute(value: Value, by: Value, depth: int = 4) -> Value:
    """`value` with the type parameters of `by` replaced by its type arguments."""
    if not by.arguments or isinstance(by.referent, str) or not depth:
        return value
    for parameter, argument in zip(by.referent.type_parameters, by.arguments, strict=False):
        if value.referent is parameter:
            return argument
    if not value.arguments:
        return value
    return Value(value.referent, tuple([substitute(it, by, depth - 1) for it in value.arguments]))


def common_type(one: Value, other: Value, depth: int = 4) -> Value:
    """The type that both share: two lists of different things are a list of something unknown."""
    if one is other:
        return one
    if one.referent != other.referent or not depth:
        return UNKNOWN
    pairs = zip(one.arguments, other.arguments, strict=False)
    return Value(one.referent, tuple([common_type(*pair, depth - 1) for pair in pairs]))


# Marks a symbol whose bases are being resolved, because that may lead back to the symbol.
_PENDING: list[Value] = []


class Lookup(ABC):
    """Finds what a name means: in a type and its ancestors, or from a place in a file."""

    syntax: ClassVar[Syntax]

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        self.project = project
        kinds = dict.fromkeys(r.CALLABLES, r.METHOD if self.syntax.overloads else r.VALUE)
        kinds |= {r.VARIABLE: r.VALUE, r.COMPONENT: r.VALUE | r.METHOD, r.ALIAS: r.ANY}
        tests = set(project.test_paths)
        self.files = {path: load_file(path, it, kinds, path in tests) for path, it in facts.items()}

    @abstractmethod
    def evaluate(self, file: File, term: int) -> Resolved: ...

    def outer_scopes(self, file: File, wildcards: list[Symbol]) -> list[Symbol]:
        """Where to look, in order, for a name that the file neither defines nor imports."""
        return wildcards

    def own_members(self, symbol: Symbol, name: str, name_kind: int) -> list[Symbol]:
        """The symbol's own members of that name, with aliases followed."""
        found = []
        for member in symbol.members.get(name, ()):
            if member.kind == r.ALIAS:
                found += [it for it in self.aliased(member) if it.name_kind & name_kind]
            elif member.name_kind & name_kind:
                found.append(member)
        return found

    def has_member(self, symbol: Symbol, name: str, name_kind: int) -> bool:
        """Does not list the members, because a method may have thousands of overloads."""
        return self._declares(symbol, name, name_kind, private=True) or any(
            self._declares(above, name, name_kind, private=False)
            for above in self.ancestors(symbol)
            if name in above.members
        )

    def _declares(self, symbol: Symbol, name: str, name_kind: int, *, private: bool) -> bool:
        return any(
            aliased.name_kind & name_kind and (private or not aliased.declared.is_private)
            for member in symbol.members.get(name, ())
            for aliased in (self.aliased(member) if member.kind == r.ALIAS else (member,))
        )

    def aliased(self, alias: Symbol) -> list[Symbol]:
        """What an alias or a module refers to, or the alias itself if that is foreign."""
        term = alias.declared.value
        if alias.file.formulas[term].operation in _NAMING_OPERATIONS:
            found = self.evaluate(alias.file, term)
            if found.symbols:
                return found.symbols
        return [alias]

    def member(self, symbol: Symbol, name: str, name_kind: int) -> tuple[list[Symbol], Value]:
        """The nearest members of that name, and the ancestor that has them."""
        if name in symbol.members and (found := self.own_members(symbol, name, name_kind)):
            return found, UNKNOWN
        for ancestor in symbol.hierarchy or self.hierarchy(symbol):
            above = ancestor.referent
            if isinstance(above, str) or name not in above.members:
                continue
            members = self.own_members(above, name, name_kind)
            if found := [it for it in members if not it.declared.is_private]:
                return found, ancestor
        return [], UNKNOWN

    def declaring_scope(self, context: Symbol, name: str, name_kind: int) -> Symbol | None:
        """The innermost type, file or package in which a bare name is found."""
        file = context.file
        while context.container:
            is_lexical = self.syntax.implicit_this or context.kind in (r.NAMESPACE, r.ENUM)
            is_searched = is_lexical and context.kind <= r.OBJECT
            if is_searched and self.has_member(context, name, name_kind):
                return context
            context = context.container
        if name in context.members and self._declares(context, name, name_kind, private=True):
            return context
        if file.outer_scopes is None:
            file.outer_scopes = []
            wildcards = (self.evaluate(file, term).symbols for term in context.declared.bases)
            file.outer_scopes = self.outer_scopes(file, [it for found in wildcards for it in found])
        for scope in file.outer_scopes:
            if scope.kind == r.PACKAGE and name not in scope.members:
                continue
            if self.has_member(scope, name, name_kind):
                return scope
        return None

    def bases(self, symbol: Symbol) -> list[Value]:
        """The types that it extends or implements, followed by the type that it is an alias for."""
        if symbol.bases is None:
            symbol.bases = _PENDING
            terms = symbol.declared.bases
            if symbol.kind not in r.CALLABLES and symbol.declared.value != r.UNKNOWN:
                terms += (symbol.declared.value,)
            values = [self.evaluate(symbol.file, term).value for term in terms]
            symbol.bases = [self.unwrapped(base) for base in values] if terms else []
            if symbol.kind == r.MODULE:
                symbol.bases = values
        return symbol.bases

    def hierarchy(self, symbol: Symbol) -> list[Value]:
        """The symbol and its ancestors, nearest first, and classes before interfaces."""
        if symbol.hierarchy is not None:
            return symbol.hierarchy
        hierarchy = [Value(symbol)]
        seen: set[Symbol | str] = {symbol}
        is_complete = True
        for subtype in hierarchy:
            if isinstance(subtype.referent, Symbol):
                bases = self.bases(subtype.referent)
                is_complete = is_complete and bases is not _PENDING
                for base in bases:
                    if base.referent not in seen:
                        seen.add(base.referent)
                        hierarchy.append(substitute(base, subtype))
        hierarchy[1:] = sorted(hierarchy[1:], key=lambda it: it.has_kind(r.INTERFACE))
        if is_complete:
            symbol.hierarchy = hierarchy
        return hierarchy

    def ancestors(self, symbol: Symbol) -> Iterable[Symbol]:
        return (it.referent for it in self.hierarchy(symbol) if isinstance(it.referent, Symbol))

    def unwrapped(self, value: Value) -> Value:
        """A module that exports one thing as a whole stands for that thing."""
        seen = set()
        while isinstance(module := value.referent, Symbol) and module.kind == r.MODULE:
            if module.declared.value == r.UNKNOWN or module in seen:
                break
            seen.add(module)
            value = self.evaluate(module.file, module.declared.value).value
        return value
