"""Finds the file that an import statement means."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Collection

INIT = "__init__.py"
_USUAL_ROOTS = ("", "src", "lib")


class Modules:
    """A module is named by its path without `.py`; the repository's root is ""."""

    def __init__(self, paths: Collection[str], root_package: str) -> None:
        self._root_package = root_package
        self.packages = {_folder(p) for p in paths if posixpath.basename(p) == INIT}
        self.files = {path.removesuffix(".py"): path for path in paths}
        self.files |= {package: _join(package, INIT) for package in self.packages}
        self._folders = {""}
        for path in paths:
            while (path := _folder(path)) not in self._folders:
                self._folders.add(path)
        self._found: dict[tuple[str, str], str | None] = {}
        self._top_level = defaultdict(list)
        for package in sorted(self.packages):
            if package and _folder(package) not in self.packages:
                self._top_level[posixpath.basename(package)].append(package)

    def find(self, dotted: str, importer: str) -> str | None:
        key = (dotted, _folder(importer))
        if key not in self._found:
            self._found[key] = self._find(dotted, importer)
        return self._found[key]

    def child(self, module: str, name: str) -> str | None:
        path = _join(module, name)
        return path if path in self.files or path in self._folders else None

    def _find(self, dotted: str, importer: str) -> str | None:
        names = [name for name in dotted.split(".") if name]
        dots = len(dotted) - len(dotted.lstrip("."))
        if dots:
            folders = importer.split("/")
            module = "/".join(folders[:-dots]) if dots <= len(folders) else None
        else:
            module = self._top(names.pop(0), importer) if names else None
        for name in names:
            module = None if module is None else self.child(module, name)
        return module

    def _top(self, name: str, importer: str) -> str | None:
        if name == self._root_package:
            return ""
        # The importer's own root is on the path when it runs as a script or under pytest.
        own_root = _folder(importer)
        while own_root and own_root in self.packages:
            own_root = _folder(own_root)
        roots = [root for root in (own_root, *_USUAL_ROOTS) if root not in self.packages]
        candidates = [_join(root, name) for root in roots]
        if module := next((path for path in candidates if path in self.files), None):
            return module
        if name in sys.stdlib_module_names:
            return None
        if len(self._top_level.get(name, ())) == 1:  # one of several projects in the repository
            return self._top_level[name][0]
        return next((path for path in candidates if path in self._folders), None)


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _folder(path: str) -> str:
    return path.rpartition("/")[0]
