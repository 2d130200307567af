"""Decides which code is recorded: the project's, the script's, and what `--include` names."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

_HERE = os.path.dirname(os.path.abspath(__file__))
_INSTALLED = {"site-packages", "dist-packages", "__pypackages__", ".eggs"}
_FILELESS = ("<string>", "<stdin>")


class Scope:
    def __init__(self, folders: list[str], packages: list[str], deep: list[str]) -> None:
        self.folders = [_real(it) for it in folders]
        self.packages = packages
        self.deep = deep
        self.deep_found: set[str] = set()
        self.script = ""
        self.script_text: str | None = None  # of `-c`
        self.imported: set[str] = set()  # the installed packages that the script imports
        self._own = _real(_HERE)
        self._library = _real(os.path.dirname(os.__file__))
        self._paths: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}
        self._fileless: dict[int, CodeType] = {}

    def path_of(self, frame: FrameType) -> str:
        """The file of the frame's code, or an empty string if that code is not recorded."""
        code = frame.f_code
        name = code.co_filename
        if frame.f_back is None and not self.script and self._is_script(frame):
            self._set_script(code)
        if name in _FILELESS:  # code under `exec` has these file names too
            return name if id(code) in self._fileless else ""
        if name not in self._paths:
            self._paths[name] = self._recorded_path(name, frame.f_globals.get("__name__"))
        return self._paths[name]

    def is_deep(self, frame: FrameType, path: str) -> bool:
        """Whether `--deep` names the frame's function, or one in which that is defined."""
        found = [it for it in self.deep if _names_function(it, frame, path)]
        self.deep_found.update(found)
        return bool(found)

    def is_settled(self, name: str) -> bool:
        """Whether the file name alone decides if code is recorded."""
        return name not in _FILELESS

    def _is_script(self, frame: FrameType) -> bool:
        return frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") == "__main__"

    def _set_script(self, code: CodeType) -> None:
        name = code.co_filename
        if name in _FILELESS:
            text = _command_text() if name == "<string>" else None
            if text and text.startswith("from multiprocessing."):  # how it spawns a worker
                return
            self.script, self.script_text = name, text
            waiting = [code]
            for it in waiting:
                self._fileless[id(it)] = it
                waiting += [inner for inner in it.co_consts if type(inner) is type(code)]
        elif not _is_launcher(name):
            self.script = self._paths[name] = os.path.abspath(name)
        self.imported.update(it.partition(".")[0] for it in code.co_names)

    def _recorded_path(self, name: str, module: object) -> str:
        if name.startswith("<"):
            return ""
        path = os.path.abspath(name)
        if module == "__mp_main__":  # the script again, in a spawned worker
            return "" if _is_launcher(path) else path
        if not name.endswith((".py", ".pyw")):  # a template compiled to Python
            return ""
        folder = os.path.dirname(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = _real(folder)
        real = os.path.join(self._real_folders[folder], os.path.basename(path))
        if _inside(real, self._own):
            return ""
        if type(module) is str and any(f"{module}.".startswith(f"{it}.") for it in self.packages):
            return path
        return path if any(self._is_project_file(it, real) for it in self.folders) else ""

    def _is_project_file(self, folder: str, path: str) -> bool:
        if not _inside(path, folder):
            return False
        if _inside(path, self._library) and _inside(self._library, folder):
            return False
        for name in path[len(folder) :].strip(os.sep).split(os.sep)[:-1]:
            folder = os.path.join(folder, name)
            if name in _INSTALLED or _is_environment(folder):
                return False
        return True


def _names_function(wanted: str, frame: FrameType, path: str) -> bool:
    """It may be `total`, `Cart.total`, `shop.cart.Cart.total` or `shop/cart.py::Cart.total`."""
    file, _, name = wanted.rpartition("::")
    code, module = frame.f_code, frame.f_globals.get("__name__")
    if file and not f"/{path}".replace(os.sep, "/").endswith(f"/{file}"):
        return False
    if not hasattr(code, "co_qualname"):  # before 3.11, code does not know its class
        return code.co_name == name.rpartition(".")[2]
    full = f".{module if type(module) is str else ''}.{code.co_qualname}.<locals>."
    return f".{name}.<locals>." in full


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, it)) for it in ("pyvenv.cfg", "conda-meta"))


def _is_launcher(path: str) -> bool:
    """Whether it is an installed command, such as `pytest`."""
    beside = os.path.dirname(os.path.abspath(path)) == os.path.dirname(sys.executable)
    return beside and not path.endswith(".py")


def _command_text() -> str | None:
    words: list[str] = getattr(sys, "orig_argv", [])
    if not words:
        try:
            with open("/proc/self/cmdline", "rb") as file:
                words = os.fsdecode(file.read()).split("\0")[:-1]
        except OSError:
            return None
    text = words[-len(sys.argv)] if len(words) > len(sys.argv) else None
    return text[2:] if text and text.startswith("-c") else text


def _real(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _inside(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip(os.sep) + os.sep)
