"""The values that Python's resolver works with, and what module-level names are bound to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import msgspec
from msgspec import Struct

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.python import expression_chains
from core.rdfs.languages.python.expression_chains import Chain, References
from core.rdfs.languages.python.lookups import STARS, Lookups
from core.rdfs.languages.python.module_resolution import ModuleFinder, module_name
from core.rdfs.model import FUNCTIONS, VARIABLES, VertexType, vertex_id

# For a file with more star imports than this, the files that each one reaches are indexed.
MAX_UNINDEXED_STARS = 32

_REFERENCES = msgspec.msgpack.Decoder(References)


class PythonFile:
    """Its symbols are made on first use, since an edit leaves most files unvisited."""

    def __init__(self, path: str, facts: FileFacts) -> None:
        self.path = path
        self.references = _REFERENCES.decode(facts.references)
        self._definitions = facts.definitions

    def __repr__(self) -> str:
        return self.path

    @cached_property
    def symbols(self) -> list["Symbol"]:
        properties, values = set(self.references.properties), self.references.values
        class_ = VertexType.CLASS
        symbols: list[Symbol] = []
        for at, it in enumerate(self._definitions):
            is_variable = it.type in VARIABLES or at in properties
            id_ = vertex_id(self.path, it.name)
            symbol = Symbol(id_, it.type, self, at, it.type is class_, is_variable, values.get(at))
            symbols.append(symbol)
            if it.container > 0:
                symbols[it.container].members[it.name.rpartition(".")[2]] = symbol
        return symbols

    @cached_property
    def by_name(self) -> dict[str, "Symbol"]:
        return {it.name: symbol for it, symbol in zip(self._definitions, self.symbols, strict=True)}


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

    def __repr__(self) -> str:
        return self.id

    @property
    def bases(self) -> list[Chain]:
        return self.file.references.bases.get(self.position, [])

    @property
    def has_only_abstract_methods(self) -> bool:
        if not (abstract := self.file.references.abstract):
            return False
        methods = {it.position for it in self.members.values() if it.type in FUNCTIONS}
        return bool(methods) and methods.issubset(abstract)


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

    def layout(self) -> list[dict[str, list[str]]]:
        """The files that each file imports everything from, and the `__all__` of those."""
        return [
            {file.path: [it.path for it in origins] for file, origins in self._origins.items()},
            {file.path: sorted(names) for file, names in self._exported.items()},
        ]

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
        self.files = {path: PythonFile(path, it) for path, it in facts.items()}
        references = {path: it.references for path, it in self.files.items()}
        self.modules = ModuleFinder(references, project)
        self._star_imports = StarImports(self.files, self.modules)
        self.lookups = Lookups()
        self._global = self.lookups.memoized(self._find_global, lambda *_: ())

    def layout(self) -> bytes:
        """Changes with an edit that may lead any file's imports elsewhere."""
        return msgspec.msgpack.encode([self.modules.layout(), self._star_imports.layout()])

    def root(self, root: str, file: PythonFile) -> Evaluation:
        prefix, name = root[0], root[1:]
        match prefix:
            case expression_chains.MODULE:
                module = self.modules.find(name, file.path)
                self.lookups.dependencies.update(name.replace("/", ".").split("."))
                self.lookups.dependencies.add(module_name(module or ""))
                return FOREIGN if module is None else Evaluation((Module(module),))
            case expression_chains.DEFINITION:
                return _using((self._defined(file, name),))
            case expression_chains.SELF:
                return Evaluation((Instance(self._defined(file, name)),))
            case expression_chains.CLS:
                return Evaluation((self._defined(file, name),))
            case expression_chains.SUPER:
                return Evaluation((Super(self._defined(file, name)),))
        if root.isidentifier():
            return _using(self._global(file, root) or (Foreign(root),))
        return FOREIGN if (root,) == expression_chains.FOREIGN else UNKNOWN

    def attribute(self, module: Module, name: str) -> Evaluation:
        path = self.modules.files.get(module.path)
        if path and (values := self._global(self.files[path], name)):
            return _using(values)
        self.lookups.dependencies.add(name)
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
        self.lookups.clear()
        for file in self.files.values():
            vars(file).clear()

    def _defined(self, file: PythonFile, name: str) -> Symbol:
        self.lookups.dependencies.update((file.path, name.rpartition(".")[2]))
        return file.by_name[name]

    def _find_global(self, file: PythonFile, name: str) -> tuple[Value, ...]:
        self.lookups.dependencies.update((file.path, name))
        values = self._bound_in(file, name)
        if values or not file.references.star_imports:
            return values
        self.lookups.dependencies.add(STARS)
        starred = (self._bound_in(it, name) for it in self._star_imports.sources(file, name))
        return next(filter(None, starred), ())

    def _bound_in(self, file: PythonFile, name: str) -> tuple[Value, ...]:
        bound = file.references.names.get(name, ())
        return tuple({value: None for chain in bound for value in self.bound(chain, file)})


def _using(values: tuple[Value, ...]) -> Evaluation:
    return Evaluation(values, tuple([value for value in values if isinstance(value, Symbol)]))
