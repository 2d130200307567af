"""Finds the files that `from … import *` may bring a name from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from core.rdfs.languages.python.modules import Modules
from core.rdfs.languages.python.values import PythonFile

# With more star imports than this, a file notes once which of them leads where.
FEW_STARS = 32


class Stars:
    def __init__(self, files: Mapping[str, PythonFile], modules: Modules) -> None:
        def origins(file: PythonFile) -> Iterator[PythonFile]:
            for dotted in reversed(file.references.stars):
                module = modules.find(dotted, file.path)
                if module is not None and module in modules.files:
                    yield files[modules.files[module]]

        self._origins = {it: [*origins(it)] for it in files.values() if it.references.stars}
        starred = dict.fromkeys(origin for own in self._origins.values() for origin in own)
        self._exported = {
            file: set(listed)
            for file in starred
            if (listed := file.references.exported) is not None
        }
        self._binders = defaultdict(list)
        for file in starred:
            for name in file.references.names:
                self._binders[name].append(file)
        self._routes: dict[PythonFile, dict[PythonFile, int]] = {}

    def sources(self, file: PythonFile, name: str) -> Iterator[PythonFile]:
        """Those that bind the name and pass it on to `file`. The one imported last comes first."""
        seen = {file}
        pending = [self._towards(file, name)] if name in self._binders else []
        while pending:
            origin = next(pending[-1], None)
            if origin is None:
                pending.pop()
            elif origin not in seen and self._exports(origin, name):
                seen.add(origin)
                if name in origin.references.names:
                    yield origin
                pending.append(self._towards(origin, name))

    def _exports(self, file: PythonFile, name: str) -> bool:
        return name in self._exported[file] if file in self._exported else name[0] != "_"

    def _towards(self, file: PythonFile, name: str) -> Iterator[PythonFile]:
        origins = self._origins.get(file, [])
        if len(origins) > FEW_STARS:
            routes = self._routes.get(file) or self._routes.setdefault(file, self._routes_of(file))
            likely = sorted({routes[it] for it in self._binders[name] if it in routes})
            if not likely:
                return
            # An `__all__` may bar the first way to a file, so the others are tried after it.
            yield from (origins[at] for at in likely)
        yield from origins

    def _routes_of(self, file: PythonFile) -> dict[PythonFile, int]:
        """For each file that its stars lead to, which of them is the first to."""
        routes = {file: -1}
        for at, origin in enumerate(self._origins[file]):
            pending = [origin]
            while pending:
                if (reached := pending.pop()) not in routes:
                    routes[reached] = at
                    pending += self._origins.get(reached, ())
        del routes[file]
        return routes
