"""What a chain can lead to."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from core.rdfs.facts import FileFacts
from core.rdfs.languages.python.chains import Chain, References
from core.rdfs.model import VARIABLES, VertexType, vertex_id


class PythonFile(Struct, eq=False):
    path: str
    references: References
    symbols: list["Symbol"] = []
    by_name: dict[str, "Symbol"] = {}
    roots: dict[str, "Trail"] = {}


class Symbol(Struct, eq=False):
    """A definition. As a value it is the class, the function or the variable itself."""

    id: str
    type: VertexType
    file: PythonFile
    position: int
    is_class: bool
    is_variable: bool  # or a property: reading it gives what it holds
    holds: list[Chain] | None  # or returns
    members: dict[str, "Symbol"] = {}


class Instance(Struct, frozen=True):
    class_: Symbol


class Super(Struct, frozen=True):
    class_: Symbol


class Inherited(Struct, frozen=True):
    """A member reached through a subclass, which is then what its `self` stands for."""

    member: Symbol
    class_: Symbol


class Heir(Struct, frozen=True):
    """A class inside a function, or an instance of one."""

    base: "Value"
    members: frozenset[str]


class Wrapped(Struct, frozen=True):
    """A list of values, say."""

    how: str  # the step that wrapped it
    value: "Value"


class Module(Struct, frozen=True):
    path: str


class Foreign(Struct, frozen=True):
    """From outside the repository."""

    name: str = ""  # the last one on the way to it


class Unknown(Struct, frozen=True):
    """Could be anything, so its attributes may be guessed."""


Value = Symbol | Instance | Super | Inherited | Heir | Wrapped | Module | Foreign | Unknown


class Trail(Struct):
    """Where a chain ends, and what it met on the way."""

    values: tuple[Value, ...]
    used: tuple[Symbol, ...] = ()
    guesses: tuple[str, ...] = ()  # attributes of receivers whose type is not known


UNKNOWN = Trail((Unknown(),))
FOREIGN = Trail((Foreign(),))


def files_of(facts: Mapping[str, FileFacts]) -> dict[str, PythonFile]:
    decoder = msgspec.msgpack.Decoder(References)
    files = {
        path: PythonFile(path, decoder.decode(found.references)) for path, found in facts.items()
    }
    class_ = VertexType.CLASS
    for path, file in files.items():
        properties, values = set(file.references.properties), file.references.values
        for at, it in enumerate(facts[path].definitions):
            is_variable = it.type in VARIABLES or at in properties
            id_ = vertex_id(path, it.name)
            symbol = Symbol(id_, it.type, file, at, it.type is class_, is_variable, values.get(at))
            file.symbols.append(symbol)
            file.by_name[it.name] = symbol
            if it.container > 0:
                file.symbols[it.container].members[it.name.rpartition(".")[2]] = symbol
    return files
