"""Tells the person's script from other code that Python runs as `__main__`."""

from __future__ import annotations

import sys

from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

# They set up environments and build packages. The project's `noxfile.py` and `setup.py` run in
# them, but as their settings.
TOOLS = frozenset(("tox", "nox", "pip", "build", "virtualenv", "pyproject_api", "pyproject_hooks"))
_BUILD_HOOKS = ("get_requires_for_build_", "prepare_metadata_for_build_")
_BUILDS = ("build_wheel", "build_editable", "build_sdist")
_WORKER_STARTS = ("multiprocessing.spawn", "multiprocessing.forkserver", ".resource_tracker")
_INTERPRETER_FOLDER = system.folder_of(sys.executable or "")


def is_launcher(path: str, code: CodeType) -> bool:
    """Whether it looks like an installed command, such as `pytest`, wherever it was put."""
    folder = system.folder_of(path)
    if path.endswith((".py", ".pyw")) and not path.endswith("-script.py"):  # conda's, on Windows
        return False
    if folder == _INTERPRETER_FOLDER:
        return True
    only_calls = not any(type(it) is type(code) for it in code.co_consts)
    is_among_commands = system.file_name(folder) in ("bin", "Scripts")
    return is_among_commands and only_calls and {"sys", "exit"} <= set(code.co_names)


def starts_worker(code: CodeType) -> bool:
    """Whether it is the `python -c` with which multiprocessing starts a process."""
    return any(it.endswith(_WORKER_STARTS) for it in code.co_names) and not any(
        type(it) is type(code) for it in code.co_consts
    )


def calls_build_backend(code: CodeType) -> bool:
    """Whether it is the `python -c` with which an installer such as uv builds a package."""
    names = code.co_names
    return "backend" in names and any(
        type(it) is str and (it in _BUILDS or it.startswith(_BUILD_HOOKS))
        for it in (*names, *code.co_consts)
    )


def command_text() -> str | None:
    """What follows `-c`."""
    words: list[str] = getattr(sys, "orig_argv", [])
    if not words:
        content = system.read("/proc/self/cmdline") or b""
        words = content.decode(sys.getfilesystemencoding(), "surrogateescape").split("\0")[:-1]
    text = words[-len(sys.argv)] if len(words) > len(sys.argv) else None
    return text[2:] if text and text.startswith("-c") else text
