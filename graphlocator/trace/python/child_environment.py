"""Has a Python recorded that the program starts with an environment of its own.

That Python takes the recorder's variables out of `os.environ` again, so it reads what it was given.
No other command is given them, since it could not do that.
"""

from __future__ import annotations

import os

from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TRACE, _PATH = "GRAPHLOCATOR_TRACE", "PYTHONPATH"
_ADDED = "GRAPHLOCATOR_ADDED"  # the variables that were added, and `boot` if that folder was
_BOOT = system.join(system.folder_of(system.absolute(__file__)), "boot")
_PYTHONS = ("python", "pythonw", "pypy", "py")
_SEPARATOR = os.pathsep


class ChildEnvironment:
    def __init__(self) -> None:
        self._variables, self._decode = os.environ, os.fsdecode  # before a test can patch them
        self._folder = os.environ[_TRACE]
        self._added = os.environ.pop(_ADDED, "").split()
        if self._added:
            self._hide(self._added)

    def _hide(self, added: list[str]) -> None:
        """The real environment keeps them, for the processes that `multiprocessing` starts."""
        real = {name: os.environ[name] for name in (_TRACE, _PATH)}
        if "boot" in added:
            os.environ[_PATH] = real[_PATH].partition(_SEPARATOR)[2]
        for name, value in real.items():
            if name in added:
                del os.environ[name]
            os.putenv(name, value)

    def for_command(self, command: Any, is_for_shell: bool, given: Any) -> Any:
        """What to use in place of `env=given`."""
        try:
            named = self._variables if given is None else given
            variables = {self._decode(name): self._decode(it) for name, it in named.items()}
            is_one = isinstance(command, (str, bytes)) or hasattr(command, "__fspath__")
            if not (is_one or isinstance(command, (list, tuple))):
                return given  # reading it could use it up
            words = [self._decode(it) for it in ([command] if is_one else command)]
        except (AttributeError, TypeError):  # `Popen` will say what is wrong
            return given
        if is_for_shell and words:
            words = [it.strip("'\"") for it in words[0].split()]
        path = variables.get(_PATH, "")
        has_boot = with_recorder(path) == path
        is_settled = _TRACE in variables and (has_boot or variables[_TRACE] != self._folder)
        if is_settled or not words or not _is_recordable(words, variables.get("PATH", os.defpath)):
            return variables if given is None and self._added else given
        added = [it for it in (_TRACE, _PATH) if it not in variables]
        if not has_boot:
            added.append("boot")
            variables[_PATH] = with_recorder(path)
        return {**variables, _TRACE: self._folder, _ADDED: " ".join(added)}


def with_recorder(python_path: str) -> str:
    """An empty entry would put the working directory on the path, so none is added."""
    if _BOOT in python_path.split(_SEPARATOR):
        return python_path
    return _SEPARATOR.join(filter(None, [_BOOT, python_path]))


def _is_recordable(words: list[str], search_path: str) -> bool:
    """Whether it is a Python that reads PYTHONPATH, or a script for one, such as `pytest`."""
    program = words[0]
    name = system.file_name(program)
    if name.lower().partition(".")[0].rstrip("0123456789") in _PYTHONS:
        for before, word in zip(words, words[1:]):
            if before in ("-W", "-X"):
                continue
            if not word.startswith("-") or word[1:2] in "cm":
                break
            if word[1:2] not in "WX-" and not set(word).isdisjoint("IES"):
                return False
        return True
    folders = search_path.split(_SEPARATOR) if name == program else []
    for file in [system.join(it, name) for it in folders] or [program]:
        if (start := system.read(file)) is not None:
            return start.startswith(b"#!") and b"python" in start.partition(b"\n")[0]
    return False
