"""Lists the checkout's installable projects, so that the recorder knows their installed copies."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from graphlocator.trace.python.installed import normalized

if TYPE_CHECKING:
    from graphlocator.trace.python.installed import Project

_SETTINGS = ("pyproject.toml", "setup.cfg", "setup.py")
_DEPTH = 2  # as in `packages/shop`
_OF_OTHERS = re.compile(
    r"\..*|_?vendor(ed)?|(third|3rd)[-_]?party|_?extern(al)?s?|deps|node_modules|.*-packages"
)
_NAME_IN_CFG = re.compile(r"^\[metadata\]\n(?:(?!\[).*\n)*?name\s*[=:]\s*([\w.-]+)", re.MULTILINE)
_NAME_IN_CODE = re.compile(r"""\bsetup\([^()]*?\bname\s*=\s*["']([\w.-]+)["']""")


def projects_in(checkout: Path, working_folder: Path) -> "list[Project]":
    folders = {
        it for it in (working_folder, *working_folder.parents) if it.is_relative_to(checkout)
    }
    level = [checkout]
    for _ in range(_DEPTH):
        level = [it for folder in level for it in _own_folders(folder)]
        folders.update(level)
    return [
        (normalized(_name_of(it)), str(it), it.as_uri())
        for it in sorted(folders)
        if any(os.path.isfile(it / name) for name in _SETTINGS)
    ]


def _own_folders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = [it.name for it in entries if it.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return [folder / it for it in names if not _OF_OTHERS.fullmatch(it)]


def _name_of(folder: Path) -> str:
    """Empty if the name is not written out."""
    toml, cfg, code = (_text(folder / it) for it in _SETTINGS)
    for keys in (("project", "name"), ("tool", "poetry", "name")):
        with suppress(ValueError, LookupError, TypeError):
            value: object = tomllib.loads(toml)
            for key in keys:
                value = value[key]  # type: ignore[index]
            return str(value)
    found = _NAME_IN_CFG.search(cfg) or _NAME_IN_CODE.search(code)
    return found[1] if found else ""


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    except OSError:
        return ""
