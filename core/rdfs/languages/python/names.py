"""Finds what a module-level name is bound to, through imports and re-exports."""

from collections.abc import Mapping

from core.rdfs.facts import FileFacts, Project
from core.rdfs.languages.python import chains
from core.rdfs.languages.python.chains import Chain
from core.rdfs.languages.python.modules import Modules
from core.rdfs.languages.python.stars import Stars
from core.rdfs.languages.python.values import (
    FOREIGN,
    UNKNOWN,
    Foreign,
    Instance,
    Module,
    PythonFile,
    Super,
    Symbol,
    Trail,
    Value,
    files_of,
)

# A chain of re-exports or aliases longer than this is given up, well before Python's own stack.
DEEPEST = 50


class Names:
    def __init__(self, facts: Mapping[str, FileFacts], project: Project) -> None:
        self.files = files_of(facts)
        self.modules = Modules({path: it.references for path, it in self.files.items()}, project)
        self._stars = Stars(self.files, self.modules)
        self._depth = 0
        self._globals: dict[tuple[PythonFile, str], tuple[Value, ...]] = {}

    def root(self, root: str, file: PythonFile) -> Trail:
        trail = file.roots.get(root)
        if trail is None:
            trail = file.roots[root] = self._root(root, file)
        return trail

    def attribute(self, module: Module, name: str) -> Trail:
        path = self.modules.files.get(module.path)
        if path and (values := self._global(self.files[path], name)):
            return _reached(values)
        child = self.modules.child(module.path, name)
        return Trail((Foreign(name) if child is None else Module(child),))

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
        """Breaks the cycles, so that all is freed at once and not by the collector."""
        for file in self.files.values():
            file.symbols, file.by_name, file.roots = [], {}, {}

    def _root(self, root: str, file: PythonFile) -> Trail:
        mark, name = root[0], root[1:]
        match mark:
            case chains.MODULE:
                module = self.modules.find(name, file.path)
                return FOREIGN if module is None else Trail((Module(module),))
            case chains.DEFINITION:
                return _reached((file.by_name[name],))
            case chains.SELF:
                return Trail((Instance(file.by_name[name]),))
            case chains.CLS:
                return Trail((file.by_name[name],))
            case chains.SUPER:
                return Trail((Super(file.by_name[name]),))
        if root.isidentifier():
            return _reached(self._global(file, root) or (Foreign(root),))
        return FOREIGN if (root,) == chains.FOREIGN else UNKNOWN

    def _global(self, file: PythonFile, name: str) -> tuple[Value, ...]:
        key = (file, name)
        if key not in self._globals and self._depth <= DEEPEST:
            self._globals[key] = ()  # what a cycle finds
            self._depth += 1
            values = self._own(file, name)
            if not values and file.references.stars:
                starred = (self._own(origin, name) for origin in self._stars.sources(file, name))
                values = next(filter(None, starred), ())
            self._globals[key] = values
            self._depth -= 1
        return self._globals.get(key, ())

    def _own(self, file: PythonFile, name: str) -> tuple[Value, ...]:
        bound = file.references.names.get(name, ())
        return tuple({value: None for chain in bound for value in self.bound(chain, file)})


def _reached(values: tuple[Value, ...]) -> Trail:
    return Trail(values, tuple([value for value in values if isinstance(value, Symbol)]))
