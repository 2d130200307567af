"""Finds the files that `from … import *` may bring a name from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from core.rdfs.languages.python.modules import ModuleFinder
from core.rdfs.languages.python.values import PythonFile

# For a file with more star imports than this, the files that each one reaches are indexed.
MAX_UNINDEXED_STARS = 32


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
        """For each file that its star imports reach, the index of the first import that reaches it."""
        routes = {file: -1}
        for at, origin in enumerate(self._origins[file]):
            pending = [origin]
            while pending:
                if (reached := pending.pop()) not in routes:
                    routes[reached] = at
                    pending += self._origins.get(reached, ())
        del routes[file]
        return routes
