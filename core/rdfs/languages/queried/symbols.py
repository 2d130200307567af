"""The resolver's symbols and values, and how names are looked up among them."""

import msgspec

from core.rdfs.facts import FileFacts
from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.references import Declaration, Formula, References
from core.rdfs.model import VertexType, vertex_id

_DECODER = msgspec.msgpack.Decoder(References)
_PACKAGE_DECLARATION = Declaration(
    "", r.PACKAGE, -1, False, 0, False, r.UNKNOWN, (), (), (), "", False, False
)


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
    return Value(
        value.referent, tuple([substitute(inner, by, depth - 1) for inner in value.arguments])
    )


def common_type(one: Value, other: Value, depth: int = 4) -> Value:
    """The type that both share: two lists of different things are a list of something unknown."""
    if one is other:
        return one
    if one.referent != other.referent or not depth:
        return UNKNOWN
    pairs = zip(one.arguments, other.arguments, strict=False)
    return Value(one.referent, tuple([common_type(*pair, depth - 1) for pair in pairs]))
