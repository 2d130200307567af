"""The setting that names the classes whose own `repr` or `str` the recorder may call."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

from core.errors import UserError

_TABLE = "[tool.graphlocator.trace]"
_KEYS = {"safe-repr": "__repr__", "safe-str": "__str__"}


def safe_classes(root: Path, reprs: Sequence[str], strs: Sequence[str]) -> dict[str, str]:
    """The method to call, by the name of the class. An option overrides the project's file."""
    path, table = _nearest_table(root)
    for key, names in table.items():
        if key not in _KEYS:
            raise UserError(f"{path}: {_TABLE} has no {key}. It takes safe-repr and safe-str.")
        if not isinstance(names, list):
            raise UserError(f'{path}: {key} must be a list, such as ["shop.money.Money"].')
    in_file = _methods(table, f"{path}: ")
    return in_file | _methods({"safe-repr": reprs, "safe-str": strs}, "--")


def unmet_remarks(met: dict[str, bool]) -> list[str]:
    if unmet := [name for name, is_met in met.items() if not is_met]:
        return [f"No value was of these classes from safe-repr or safe-str: {', '.join(unmet)}."]
    return []


def _methods(table: dict[str, Sequence[object]], source: str) -> dict[str, str]:
    methods: dict[str, str] = {}
    for key, names in table.items():
        for name in names:
            if not isinstance(name, str) or not all(it.isidentifier() for it in name.split(".")):
                raise UserError(
                    f"{source}{key} takes the name of a class, such as shop.money.Money, "
                    f"and not {name!r}."
                )
            if methods.setdefault(name, _KEYS[key]) != _KEYS[key]:
                raise UserError(f"{source}safe-repr and safe-str both name {name}. Keep one.")
    return methods


def _nearest_table(root: Path) -> tuple[Path, dict[str, Sequence[object]]]:
    """Looks from the working directory up to the top of its checkout."""
    for folder in (root, *root.parents):
        path = folder / "pyproject.toml"
        if path.is_file() and (table := _table_in(path)) is not None:
            return path, table
        if (folder / ".git").exists():
            break
    return root, {}


def _table_in(path: Path) -> dict[str, Sequence[object]] | None:
    try:
        content = path.read_bytes()
        # A project that sets nothing here is recorded even if its file is broken.
        table = tomllib.loads(content.decode()) if b"graphlocator" in content else {}
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read ({error}).") from error
    for key in ("tool", "graphlocator", "trace"):
        if key not in table:
            return None
        if not isinstance(table := table[key], dict):
            raise UserError(f"{path}: {_TABLE} must be a table, with safe-repr or safe-str in it.")
    return table
