"""The values that Python's resolver works with, and what module-level names are bound to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Struct

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.python import expression_chains
from core.rdfs.languages.python.expression_chains import Chain, References
from core.rdfs.languages.python.module_resolution import ModuleFinder
from core.rdfs.model import VARIABLES, VertexType, vertex_id

# For a file with more star imports than this, the files that each one reaches are indexed.
MAX_UNINDEXED_STARS = 32

# A longer chain of re-exports or aliases is abandoned, well before Python's stack overflows.
MAX_DEPTH = 50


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


class StarImports:
    """Finds the files that `from … import *` may bring a name from."""

    def __init__(self, files: Mapping[str, PythonFile], modules: ModuleFinder) -> None:
        def origins(file: PythonFile) -> Iterator[PythonFile]:
            for dotted in reversed(file.references.star_imports):
                module = modules.find(dotted, file.path)
                if module is not None and module in modules.files:
                    yield files[modules.files[module]]

        self._origins = {it: [*origins(it)] for it in files.values() if it.references.star_imports}
        starred = dict.fromkeys(origin for own in self._origins.values() for origin in own)
        self._exported = {
            file: set(listed)
            for file in starred
            if (listed := file.references.exported) is not None
        }
        self._files_binding = defaultdict(list)
        for file in starred:
            for name in file.references.names:
                self._files_binding[name].append(file)
        self._routes: dict[PythonFile, dict[PythonFile, int]] = {}

    def sources(self, file: PythonFile, name: str) -> Iterator[PythonFile]:
        """The files that bind `name` and export it to `file`. The one imported last comes first."""
        seen = {file}
        pending = [self._imports_towards(file, name)] if name in self._files_binding else []
        while pending:
            origin = next(pending[-1], None)
            if origin is None:
                pending.pop()
            elif origin not in seen and self._exports(origin, name):
                seen.add(origin)
                if name in origin.references.names:
                    yield origin
                pending.append(self._imports_towards(origin, name))

    def _exports(self, file: PythonFile, name: str) -> bool:
        return name in self._exported[file] if file in self._exported else name[0] != "_"

    def _imports_towards(self, file: PythonFile, name: str) -> Iterator[PythonFile]:
        origins = self._origins.get(file, [])
        if len(origins) > MAX_UNINDEXED_STARS:
            routes = self._routes.get(file) or self._routes.setdefault(file, self._routes_of(file))
            likely = sorted({routes[it] for it in self._files_binding[name] if it in routes})
            if not likely:
                return
            # An `__all__` may block the first route to a file, so the others are tried after it.
            yield from (origins[at] for at in likely)
        yield from origins

    def _routes_of(self, file: PythonFile) -> dict[PythonFile, int]:
        """For each file that its star imports reach, the index of the first to reach it."""
        routes = {file: -1}
        for at, origin in enumerate(self._origins[file]):
            pending = [origin]
            while pending:
                if (reached := pending.pop()) not in routes:
                    routes[reached] = at
                    pending += self._origins.get(reached, ())
        del routes[file]
        return routes


class NameResolver:
    """Finds what a module-level name is bound to, through imports and re-exports."""

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        self.files = load_files(facts)
        references = {path: it.references for path, it in self.files.items()}
        self.modules = ModuleFinder(references, project)
        self._star_imports = StarImports(self.files, self.modules)
        self._depth = 0
        self._globals: dict[tuple[PythonFile, str], tuple[Value, ...]] = {}

    def root(self, root: str, file: PythonFile) -> Evaluation:
        result = file.roots.get(root)
        if result is None:
            result = file.roots[root] = self._root(root, file)
        return result

    def attribute(self, module: Module, name: str) -> Evaluation:
        path = self.modules.files.get(module.path)
        if path and (values := self._global(self.files[path], name)):
            return _using(values)
        child = self.modules.child(module.path, name)
        return Evaluation((Foreign(name) if child is None else Module(child),))

    def bound(self, chain: Chain, file: PythonFile) -> tuple[Value, ...]:
        """What an import or a definition binds."""
        values = self.root(chain[0], file).values
        if len(chain) == 1:
            return values
        module = values[0]
        if isinstance(module, Module):
            return self.attribute(module, chain[1]).values
        return (Foreign(chain[1]),)

    def release(self) -> None:
        """Breaks reference cycles, so that memory is freed without the garbage collector."""
        for file in self.files.values():
            file.symbols, file.by_name, file.roots = [], {}, {}

    def _root(self, root: str, file: PythonFile) -> Evaluation:
        prefix, name = root[0], root[1:]
        match prefix:
            case expression_chains.MODULE:
                module = self.modules.find(name, file.path)
                return FOREIGN if module is None else Evaluation((Module(module),))
            case expression_chains.DEFINITION:
                return _using((file.by_name[name],))
            case expression_chains.SELF:
                return Evaluation((Instance(file.by_name[name]),))
            case expression_chains.CLS:
                return Evaluation((file.by_name[name],))
            case expression_chains.SUPER:
                return Evaluation((Super(file.by_name[name]),))
        if root.isidentifier():
            return _using(self._global(file, root) or (Foreign(root),))
        return FOREIGN if (root,) == expression_chains.FOREIGN else UNKNOWN

    def _global(self, file: PythonFile, name: str) -> tuple[Value, ...]:
        key = (file, name)
        if key not in self._globals and self._depth <= MAX_DEPTH:
            self._globals[key] = ()  # a placeholder, in case of a cycle
            self._depth += 1
            values = self._bound_in(file, name)
            if not values and file.references.star_imports:
                origins = self._star_imports.sources(file, name)
                starred = (self._bound_in(origin, name) for origin in origins)
                values = next(filter(None, starred), ())
            self._globals[key] = values
            self._depth -= 1
        return self._globals.get(key, ())

    def _bound_in(self, file: PythonFile, name: str) -> tuple[Value, ...]:
        bound = file.references.names.get(name, ())
        return tuple({value: None for chain in bound for value in self.bound(chain, file)})


def _using(values: tuple[Value, ...]) -> Evaluation:
    return Evaluation(values, tuple([value for value in values if isinstance(value, Symbol)]))
