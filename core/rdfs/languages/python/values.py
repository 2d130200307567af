"""The values that Python's resolver works with, and what module-level names are bound to."""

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
    roots: dict[str, "Evaluation"] = {}


class Symbol(Struct, eq=False):
    """A definition. As a value it is the class, the function or the variable itself."""

    id: str
    type: VertexType
    file: PythonFile
    position: int
    is_class: bool
    is_variable: bool  # also true of a property, as reading either gives its value
    values: list[Chain] | None  # a variable's values, or a function's results
    members: dict[str, "Symbol"] = {}


class Instance(Struct, frozen=True):
    class_: Symbol


class Super(Struct, frozen=True):
    class_: Symbol


class Inherited(Struct, frozen=True):
    """A member reached through a subclass, so that its `self` is an instance of that subclass."""

    member: Symbol
    class_: Symbol


class LocalSubclass(Struct, frozen=True):
    """A class inside a function, or an instance of one."""

    base: "Value"
    members: frozenset[str]


class Wrapped(Struct, frozen=True):
    """A value inside a container, such as a list."""

    container: str  # the step that wrapped it
    value: "Value"


class Module(Struct, frozen=True):
    path: str


class Foreign(Struct, frozen=True):
    """From outside the repository."""

    name: str = ""  # the last name in the chain that led to it


class Unknown(Struct, frozen=True):
    """Could be anything, so its attributes may be guessed."""


Value = Symbol | Instance | Super | Inherited | LocalSubclass | Wrapped | Module | Foreign | Unknown


class Evaluation(Struct):
    """The values that a chain evaluates to, and the symbols that it uses on the way."""

    values: tuple[Value, ...]
    used: tuple[Symbol, ...] = ()
    guesses: tuple[str, ...] = ()  # attributes of receivers whose type is not known


UNKNOWN = Evaluation((Unknown(),))
FOREIGN = Evaluation((Foreign(),))


def load_files(facts: Mapping[str, FileFacts]) -> dict[str, PythonFile]:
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
