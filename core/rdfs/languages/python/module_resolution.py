"""Finds the file that an import statement means."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

from core.rdfs.facts import Project
from core.rdfs.languages.python.expression_chains import CALL, MODULE, References
from core.rdfs.notebook_cells import NOTEBOOK

INIT = "__init__.py"
_USUAL_ROOTS = ("", "src", "lib")
_PROJECT_SCRIPTS = ("setup.py", "manage.py")
_SEPARATOR = "\0"  # between the folders of a namespace package
_DECLARES_NAMESPACE = ("declare_namespace", CALL)


class ModuleFinder:
    """A module is named by its path without `.py`; the repository's root is ""."""

    def __init__(self, references: Mapping[str, References], project: Project) -> None:
        self._root_package = project.package
        self.packages = {_folder(p) for p in references if posixpath.basename(p) == INIT}
        self.files = {path.removesuffix(".py"): path for path in references}
        self.files |= {package: _join(package, INIT) for package in self.packages}
        self._folders = {""}
        for path in references:
            while (path := _folder(path)) not in self._folders:
                self._folders.add(path)
        self._found: dict[tuple[str, str, bool], str | None] = {}
        self._top_level = defaultdict(list)
        for package in sorted(self.packages):
            if package and _folder(package) not in self.packages:
                self._top_level[posixpath.basename(package)].append(package)
        self._extended = {it for it in self.packages if _extends_path(references[self.files[it]])}
        modules = {chain[0] for file in references.values() for chain in file.imports}
        imported = {module.removeprefix(MODULE).partition(".")[0] for module in modules}
        self._imported_folders = {it for it in self._folders if posixpath.basename(it) in imported}
        self._projects = _roots_by_project(references, project.settings)
        self._importable = self._importable_from_projects()

    def layout(self) -> object:
        """All that decides where an import leads, apart from the files that it names."""
        folders = (self._folders, self.packages, self._extended, self._imported_folders)
        return [*map(sorted, folders), self._projects]

    def find(self, dotted: str, importer: str) -> str | None:
        """`dotted` may also be the path of a file that a notebook runs with `%run`."""
        key = (dotted, _folder(importer), importer.endswith(NOTEBOOK))
        if key not in self._found:
            self._found[key] = self._find(*key)
        return self._found[key]

    def child(self, module: str, name: str) -> str | None:
        return self._first_module([_join(folder, name) for folder in module.split(_SEPARATOR)])

    def _first_module(self, paths: list[str]) -> str | None:
        """As in Python: the first module or package, or else a namespace package of folders."""
        for path in paths:
            if path in self.files and path not in self._extended:
                return path
        folders = [path for path in dict.fromkeys(paths) if path in self._folders]
        if extended := next((it for it in folders if it in self._extended), None):
            self.files[_SEPARATOR.join(folders)] = self.files[extended]
        return _SEPARATOR.join(folders) or None

    def _find(self, dotted: str, folder: str, is_notebook: bool) -> str | None:
        if "/" in dotted:
            module = _normalized(folder, dotted).removesuffix(".py")
            return module if module in self.files else None
        names = [name for name in dotted.split(".") if name]
        if dots := len(dotted) - len(dotted.lstrip(".")):
            parts = [*filter(None, folder.split("/")), ""]
            starts: Iterable[str | None] = ["/".join(parts[:-dots])] if dots <= len(parts) else []
        else:
            starts = self._first_packages(names.pop(0), folder, is_notebook) if names else ()
        for start in starts:
            for name in names:
                start = None if start is None else self.child(start, name)
            if start is not None:
                return start
        return None

    def _first_packages(self, name: str, folder: str, is_notebook: bool) -> Iterator[str | None]:
        """What the first name of an absolute import may be, the likeliest first."""
        if name == self._root_package:
            yield ""
            return
        # The importer's own root is on the path when it runs as a script or under pytest.
        own_root = folder
        while own_root and own_root in self.packages:
            own_root = _folder(own_root)
        is_standard = name in sys.stdlib_module_names
        above = [] if is_standard else _folders_down_to(folder)
        roots = [folder] if is_notebook else []
        if own_root not in self.packages:
            roots.append(own_root)
        roots += [root for it in reversed(above) for root in self._projects.get(it, ())]
        roots += [root for root in _USUAL_ROOTS if root not in self.packages]
        own = [_join(root, name) for root in (*roots, *self._implicit_roots(above))]
        if any(path in self.files and path not in self._extended for path in own):
            yield self._first_module(own)
        elif not is_standard:
            others = [*dict.fromkeys([*self._top_level.get(name, ()), *self._importable[name]])]
            regular = [it for it in others if it in self.files and it not in self._extended]
            if len(regular) == 1:  # of another project in the repository
                yield regular[0]
            yield self._first_module(own + [it for it in others if it not in regular])

    def _implicit_roots(self, ancestors: list[str]) -> list[str]:
        """The folders that lead to the importer's packages, such as `backend`, nearest first."""
        found: list[str] = []
        for folder in ancestors[1:]:
            if folder in self.packages or folder in self._imported_folders:
                break
            found.insert(0, folder)
        return found

    def _importable_from_projects(self) -> defaultdict[str, list[str]]:
        """The modules that other projects may import, by name.

        Scripts beside the settings are not.
        """
        roots = {root: project for project, own in self._projects.items() for root in own}
        importable = defaultdict(list)
        for path in sorted(self._folders | self.files.keys()):
            root, _, name = path.rpartition("/")
            is_named_like_root = name == posixpath.basename(root).replace("-", "_")
            if root in roots and (
                path in self._folders or root != roots[root] or is_named_like_root
            ):
                importable[name].append(path)
        return importable


def module_name(path: str) -> str:
    """`cart`, for `shop/cart` and for `shop/cart.py`."""
    return path.rpartition("/")[2].partition(".")[0]


def _roots_by_project(paths: Iterable[str], settings: Mapping[str, str]) -> dict[str, list[str]]:
    """The source roots by project folder. `settings` has the declared roots, one on each line."""
    declared: dict[str, list[str]] = {
        _folder(path): [] for path in paths if posixpath.basename(path) in _PROJECT_SCRIPTS
    }
    for path, roots in settings.items():
        declared.setdefault(_folder(path), []).extend(roots.splitlines())
    # The repository's own root and its `src` are on every importer's path anyway.
    return {
        folder: [_normalized(folder, root) for root in ([*roots, "src", "."] if folder else roots)]
        for folder, roots in declared.items()
    }


def _extends_path(init: References) -> bool:
    """A namespace package in the style of pkgutil or of pkg_resources."""
    return "__path__" in init.names or any(it[-2:] == _DECLARES_NAMESPACE for it, _ in init.uses())


def _folders_down_to(folder: str) -> list[str]:
    """The folders from the root down to `folder`."""
    return ["", *accumulate(filter(None, folder.split("/")), _join)]


def _normalized(folder: str, relative: str) -> str:
    path = posixpath.normpath(_join(folder, relative))
    return "" if path == "." else path


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _folder(path: str) -> str:
    return path.rpartition("/")[0]
