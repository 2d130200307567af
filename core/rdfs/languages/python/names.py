"""Finds what a module-level name is bound to, through imports and re-exports."""

from collections.abc import Mapping

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.python import chains
from core.rdfs.languages.python.chains import Chain
from core.rdfs.languages.python.modules import ModuleFinder
from core.rdfs.languages.python.stars import StarImports
from core.rdfs.languages.python.values import (
    FOREIGN,
    UNKNOWN,
    Evaluation,
    Foreign,
    Instance,
    Module,
    PythonFile,
    Super,
    Symbol,
    Value,
    load_files,
)

# A longer chain of re-exports or aliases is abandoned, well before Python's stack overflows.
MAX_DEPTH = 50


class NameResolver:
    """Finds what a module-level name is bound to, through imports and re-exports."""

    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        self.files = load_files(facts)
        self.modules = ModuleFinder(
            {path: it.references for path, it in self.files.items()}, project
        )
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
        """Breaks reference cycles, so that memory is freed at once and not by the garbage
        collector.
        """
        for file in self.files.values():
            file.symbols, file.by_name, file.roots = [], {}, {}

    def _root(self, root: str, file: PythonFile) -> Evaluation:
        prefix, name = root[0], root[1:]
        match prefix:
            case chains.MODULE:
                module = self.modules.find(name, file.path)
                return FOREIGN if module is None else Evaluation((Module(module),))
            case chains.DEFINITION:
                return _using((file.by_name[name],))
            case chains.SELF:
                return Evaluation((Instance(file.by_name[name]),))
            case chains.CLS:
                return Evaluation((file.by_name[name],))
            case chains.SUPER:
                return Evaluation((Super(file.by_name[name]),))
        if root.isidentifier():
            return _using(self._global(file, root) or (Foreign(root),))
        return FOREIGN if (root,) == chains.FOREIGN else UNKNOWN

    def _global(self, file: PythonFile, name: str) -> tuple[Value, ...]:
        key = (file, name)
        if key not in self._globals and self._depth <= MAX_DEPTH:
            self._globals[key] = ()  # a placeholder, in case of a cycle
            self._depth += 1
            values = self._bound_in(file, name)
            if not values and file.references.star_imports:
                starred = (
                    self._bound_in(origin, name)
                    for origin in self._star_imports.sources(file, name)
                )
                values = next(filter(None, starred), ())
            self._globals[key] = values
            self._depth -= 1
        return self._globals.get(key, ())

    def _bound_in(self, file: PythonFile, name: str) -> tuple[Value, ...]:
        bound = file.references.names.get(name, ())
        return tuple({value: None for chain in bound for value in self.bound(chain, file)})


def _using(values: tuple[Value, ...]) -> Evaluation:
    return Evaluation(values, tuple([value for value in values if isinstance(value, Symbol)]))
