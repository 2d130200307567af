"""Decides which code is recorded: the project's, the script's, and what `--include` names."""

from __future__ import annotations

import os
import sys

from . import system
from .installed import own_files
from .main_program import TOOLS, calls_build_backend, command_text, is_launcher, starts_worker
from .state import OPTIMIZED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

    from .installed import Project

_INSTALLED = {"site-packages", "dist-packages", "__pypackages__", ".eggs"}
_FILELESS = ("<string>", "<stdin>")
_VERSION = sys.version_info[:2]


class Scope:
    def __init__(
        self,
        folders: list[str],
        packages: list[str],
        projects: list[Project],
        deep: list[str],
        parts_folder: str,
    ) -> None:
        self.folders = [system.resolved(it) for it in folders]
        self.packages = packages
        self.deep = deep
        self.deep_found: set[str] = set()
        self.script = ""
        self.script_text: str | None = None  # of `-c`
        self.imported: set[str] = set()  # the installed packages that the script imports
        self._projects, self._parts_folder = projects, parts_folder
        self._own = system.resolved(system.folder_of(__file__))
        self._library = system.resolved(system.STANDARD_LIBRARY)
        self._paths: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}
        self._fileless: dict[int, CodeType] = {}
        self._has_main = False
        self._launched: frozenset[str] = frozenset()  # the tools that the launcher imports
        self._is_tool = False
        self._sites: set[str] = set()
        self._origins: dict[str, str] = {}  # by an installed file, that of the checkout
        self._cells: set[str] = set()
        self._last_read: tuple[str, list[bytes]] = ("", [])

    def path_of(self, frame: FrameType) -> str:
        """The file of the frame's code, or an empty string if that code is not recorded."""
        code = frame.f_code
        name = code.co_filename
        if code.co_name == "<module>":
            self._module_starts(frame)
        if self._is_tool:
            return ""
        if name in _FILELESS:  # code under `exec` has these file names too
            path = name if id(code) in self._fileless else ""
        else:
            path = self._path_of_file(frame)
        return "" if not path or self._is_annotation(code, path) else path

    def is_deep(self, frame: FrameType, path: str) -> bool:
        """Whether `--deep` names the frame's function, or one in which that is defined."""
        found = [
            it for it in self.deep if self._names_file(it, path) and _names_function(it, frame)
        ]
        self.deep_found.update(found)
        return bool(found)

    def is_settled(self, name: str) -> bool:
        """Whether the file name alone decides if code is recorded."""
        return name not in _FILELESS

    def _names_file(self, wanted: str, path: str) -> bool:
        file = wanted.rpartition("::")[0]
        if not file or path in self._cells:  # a kernel does not know its notebook
            return not file or file.endswith(".ipynb")
        path = self._origins.get(path, path)
        return f"/{path}".replace(system.SEPARATOR, "/").endswith(f"/{file}")

    def _module_starts(self, frame: FrameType) -> None:
        module, caller = frame.f_globals.get("__name__"), frame.f_back
        if type(module) is not str:
            return
        if caller is not None and _runs_cells(caller):
            self._add_cell(frame.f_code.co_filename, caller)
        elif module == "__main__" and not self._has_main:
            self._has_main = True
            self._main_starts(frame)
        elif module in self._launched and not self._path_of_file(frame):
            self._leave_to(module)

    def _main_starts(self, frame: FrameType) -> None:
        code = frame.f_code
        name = code.co_filename
        if name in _FILELESS and frame.f_back is None:
            if calls_build_backend(code):
                self._leave_to("build")
            if self._is_tool or starts_worker(code):
                return
            self.script, self.script_text = name, command_text() if name == "<string>" else None
            waiting = [code]
            for it in waiting:
                self._fileless[id(it)] = it
                waiting += [inner for inner in it.co_consts if type(inner) is type(code)]
        else:
            path = system.absolute(name)
            site = _site_around(path)
            package = path[len(site) + 1 :].partition(system.SEPARATOR)[0] if site else ""
            if package in TOOLS and not self._path_of_file(frame):
                self._leave_to(package)
            is_exe = path.lower().endswith(".exe\\__main__.py")  # how Windows packs a launcher
            if site or not (frame.f_back is None or is_exe):  # a library's helper, or `python -m`
                return
            if is_exe or self._is_launcher(path, code):
                self._launched = TOOLS.intersection(it.partition(".")[0] for it in code.co_names)
            else:
                self.script = self._paths[name] = path
        self.imported.update(it.partition(".")[0] for it in code.co_names)

    def _leave_to(self, tool: str) -> None:
        """Records nothing more, here or in the tool's helpers, such as a build of the project."""
        self._is_tool = True
        if tool != "nox":  # a noxfile may start the tests by any means
            os.environ["GRAPHLOCATOR_TRACE"] = ""  # if it were missing, a child would be given it

    def _add_cell(self, name: str, caller: FrameType | None) -> None:
        """Saves the cell's text, by which its notebook is found after the run."""
        while caller is not None and caller.f_code.co_name != "run_cell_async":
            caller = caller.f_back
        if caller is not None and name not in self._cells:
            variables = caller.f_locals
            if variables.get("cell_name") == name:
                self._cells.add(name)
                self._paths[name] = name
                self._note("cells", {name: (str(variables["raw_cell"]), str(variables["cell"]))})

    def _note(self, kind: str, value: object) -> None:
        name = f"{system.process_id()}-{len(self._cells) + len(self._sites):06}.{kind}"
        system.save(system.join(self._parts_folder, name), value)

    def _path_of_file(self, frame: FrameType) -> str:
        name = frame.f_code.co_filename
        if name not in self._paths:
            self._paths[name] = self._recorded_path(frame.f_code, frame.f_globals.get("__name__"))
        return self._paths[name]

    def _recorded_path(self, code: CodeType, module: object) -> str:
        name = code.co_filename
        if name.startswith("<"):
            return ""
        path = system.absolute(name)
        site = _site_around(path)
        if module == "__mp_main__" and not site:  # the script again, in a spawned worker
            return "" if self._is_launcher(path, code) else path
        if not name.endswith((".py", ".pyw")):  # a template compiled to Python
            return ""
        # Code that Cython compiled names its source relative to the folder of that build.
        if not (name.startswith(system.SEPARATOR) or name == path or system.exists(path)):
            return ""
        real = self._resolved(path)
        if _inside(real, self._own):
            return ""
        if site and self._is_installed_copy(site, path):
            return path
        if type(module) is str and any(f"{module}.".startswith(f"{it}.") for it in self.packages):
            return path
        return path if any(self._is_project_file(it, real) for it in self.folders) else ""

    def _resolved(self, path: str) -> str:
        folder = system.folder_of(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = system.resolved(folder)
        return system.join(self._real_folders[folder], system.file_name(path))

    def _is_launcher(self, path: str, code: CodeType) -> bool:
        real = self._resolved(path)
        is_own = any(self._is_project_file(it, real) for it in self.folders)
        return not is_own and is_launcher(path, code)

    def _is_installed_copy(self, site: str, path: str) -> bool:
        if site not in self._sites:
            found = own_files(site, self._projects)
            self._origins.update(found)
            self._sites.add(site)
            if found:
                self._note("origins", found)
        return path in self._origins

    def _is_project_file(self, folder: str, path: str) -> bool:
        if not _inside(path, folder):
            return False
        if _inside(path, self._library) and _inside(self._library, folder):
            return False
        for name in path[len(folder) :].strip(system.SEPARATOR).split(system.SEPARATOR)[:-1]:
            folder = system.join(folder, name)
            if name in _INSTALLED or _is_environment(folder):
                return False
        return True

    def _is_annotation(self, code: CodeType, path: str) -> bool:
        """Whether the compiler made it, to evaluate annotations, an alias or a bound later."""
        if _VERSION >= (3, 14):
            return code.co_name == "__annotate__" or code.co_varnames[:1] == (".format",)
        if _VERSION < (3, 12) or code.co_argcount or not code.co_flags & OPTIMIZED:
            return False
        # Such code has the name of its alias or type parameter, and only the source tells more.
        read, lines = self._last_read
        if read != path:
            lines = (system.read(path) or b"").splitlines()
            self._last_read = (path, lines)
        line = b"".join(lines[code.co_firstlineno - 1 : code.co_firstlineno])
        return _declares_type(line.decode(errors="replace"), code.co_name)


def _declares_type(line: str, name: str) -> bool:
    """As `type Name = …` and `def f[Name: int]` do."""
    for mark in "[]:=,*(;":
        line = line.replace(mark, f" {mark} ")
    words = ["", *line.split(), ""]
    places = [(words[at - 1], words[at + 1]) for at, it in enumerate(words) if it == name]
    if words[1].startswith("@") or any(before == "def" for before, _ in places):
        return False
    return any(
        before == "type" or (before in ("", "[", ",", "*") and after in (":", "="))
        for before, after in places
    )


def _names_function(wanted: str, frame: FrameType) -> bool:
    """It may be `total`, `Cart.total`, `shop.cart.Cart.total` or `shop/cart.py::Cart.total`."""
    name = wanted.rpartition("::")[2]
    code, module = frame.f_code, frame.f_globals.get("__name__")
    if not hasattr(code, "co_qualname"):  # before 3.11, code does not know its class
        return code.co_name == name.rpartition(".")[2]
    full = f".{module if type(module) is str else ''}.{code.co_qualname}.<locals>."
    return f".{name}.<locals>." in full


def _runs_cells(frame: FrameType) -> bool:
    code = frame.f_code
    return code.co_name == "run_code" and code.co_filename.endswith("interactiveshell.py")


def _site_around(path: str) -> str:
    """The site-packages folder that holds the file, if one does."""
    end = path.rfind(f"-packages{system.SEPARATOR}")
    site = path[: end + len("-packages")] if end >= 0 else ""
    return site if system.file_name(site) in _INSTALLED else ""


def _is_environment(folder: str) -> bool:
    return any(system.exists(system.join(folder, it)) for it in ("pyvenv.cfg", "conda-meta"))


def _inside(path: str, folder: str) -> bool:
    return path.startswith(system.join(folder, ""))
