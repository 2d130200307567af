"""The recorder's only way to files, paths, clocks and processes.

The program's tests may replace anything in `os`, `os.path`, `io` and `time`. pyfakefs and freezegun
also search every module's globals for what it has saved from those. So the built-in functions are
held in a class, where neither looks, and no function of `os.path` is used, since they call `os`.
"""

from __future__ import annotations

import marshal
import os
import time
from io import FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SEPARATOR, IS_WINDOWS = os.sep, os.name == "nt"
_KIND, _REGULAR_FILE = 0o170000, 0o100000
_MAX_LINKS = 40


class _Real:
    file, dumps = FileIO, marshal.dumps
    stat, readlink, listdir, getcwd = os.stat, os.readlink, os.listdir, os.getcwd
    replace, remove, getpid, kill = os.replace, os.remove, os.getpid, os.kill
    # time-machine rewrites the other clocks in place, so that even a saved one is false.
    now, sleep = time.perf_counter, time.sleep
    windows: dict[str, Any] = dict(vars(__import__("nt"))) if IS_WINDOWS else {}


def now() -> float:
    return _Real.now()


def sleep(seconds: float) -> None:
    _Real.sleep(seconds)


def process_id() -> int:
    return _Real.getpid()


def send_signal(process: int, number: int) -> None:
    _Real.kill(process, number)


def exists(path: str) -> bool:
    return _mode(path) != 0


def read(path: str) -> bytes | None:
    """None unless it is a readable file. Reading a pipe would take the program's input."""
    if _mode(path) & _KIND != _REGULAR_FILE:
        return None
    try:
        with _Real.file(path) as file:
            return file.readall()
    except OSError:
        return None


def save(path: str, value: Any) -> None:
    """Marshals the value. A reader finds the whole file or none."""
    rest = memoryview(_Real.dumps(value, 4))
    with _Real.file(f"{path}.new", "w") as file:
        while rest:
            rest = rest[file.write(rest) :]
    rename(f"{path}.new", path)


def rename(path: str, new: str) -> None:
    _Real.replace(path, new)


def remove(path: str) -> None:
    """It may be gone already."""
    try:
        _Real.remove(path)
    except OSError:
        return


def names_in(folder: str) -> list[str]:
    try:
        return sorted(_Real.listdir(folder))
    except OSError:
        return []


def join(folder: str, *names: str) -> str:
    return SEPARATOR.join((folder.rstrip(SEPARATOR), *names))


def folder_of(path: str) -> str:
    """Of a path as `absolute` gives it."""
    return path.rpartition(SEPARATOR)[0] or SEPARATOR


def file_name(path: str) -> str:
    return path.replace(SEPARATOR, "/").rpartition("/")[2]


def absolute(path: str) -> str:
    if IS_WINDOWS:
        return str(_Real.windows["_getfullpathname"](path))
    names: list[str] = []
    for name in (path if path.startswith("/") else f"{_Real.getcwd()}/{path}").split("/"):
        if name == "..":
            del names[-1:]
        elif name not in ("", "."):
            names.append(name)
    return "/" + "/".join(names)


def resolved(path: str) -> str:
    """Absolute and without links, and on Windows in lower case: a form in which paths compare."""
    path = absolute(path)
    if IS_WINDOWS:
        try:
            final: str = _Real.windows["_getfinalpathname"](path)
        except OSError:
            return path.lower()
        return final.replace("\\\\?\\UNC\\", "\\\\").replace("\\\\?\\", "").lower()
    done, waiting, links = "", path.split("/")[::-1], 0
    while waiting and links < _MAX_LINKS:
        name = waiting.pop()
        if name == "..":
            done = done.rpartition("/")[0]
        elif name not in ("", "."):
            try:
                target = _Real.readlink(f"{done}/{name}")
            except (OSError, ValueError):  # it is no link
                done += f"/{name}"
                continue
            links += 1
            done = "" if target.startswith("/") else done
            waiting += target.split("/")[::-1]
    return done or "/"


def _mode(path: str) -> int:
    try:
        return _Real.stat(path).st_mode
    except (OSError, ValueError):
        return 0


STANDARD_LIBRARY = folder_of(os.__file__)


class _Replacement:
    """Like the built-in function, it does not bind as a method, and is pickled by its name."""

    def __init__(self, name: str, run: Any) -> None:
        self.__name__ = self.__qualname__ = name
        self.__module__, self._run = "os", run

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._run(*arguments, **options)

    def __reduce__(self) -> str:
        return self.__name__


def replace_in_os(name: str, run: Any) -> None:
    original, replacement = getattr(os, name), _Replacement(name, run)
    setattr(os, name, replacement)
    if original in os.supports_fd:
        os.supports_fd.add(replacement)
