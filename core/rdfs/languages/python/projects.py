"""The folders that a project's settings put on the import path, relative to its own."""

import configparser
import posixpath
import tomllib
from collections.abc import Iterable, Iterator

from core.rdfs.languages.language import decode_utf8

# Keys under [tool] that declare source roots. A star stands for each item of a list or a table.
_ROOTS = (
    "setuptools.package-dir.",
    "setuptools.packages.find.where.*",
    "poetry.packages.*.from",
    "pdm.build.package-dir",
    "uv.build-backend.module-root",
    "maturin.python-source",
    "hatch.build.sources.*",
    "hatch.build.targets.wheel.sources.*",
    "pytest.pythonpath.*",
    "pytest.ini_options.pythonpath.*",
)
_PACKAGES = ("hatch.build.packages.*", "hatch.build.targets.wheel.packages.*")


def roots_in_toml(content: bytes) -> str:
    """The source roots that the file declares, relative to its folder, one on each line."""
    try:
        tools = tomllib.loads(decode_utf8(content)).get("tool")
    except (ValueError, RecursionError) as error:
        raise SyntaxError(f"not TOML: {error}") from error
    roots = [root for keys in _ROOTS for root in _strings_at(tools, keys.split("."))]
    packages = (package for keys in _PACKAGES for package in _strings_at(tools, keys.split(".")))
    return _as_lines([*roots, *(posixpath.dirname(it.rstrip("/")) for it in packages)])


def roots_in_ini(content: bytes) -> str:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(decode_utf8(content))
    # The latter comes from a key with no value.
    except (configparser.Error, AttributeError) as error:
        raise SyntaxError("not an INI file") from error

    def value(section: str, key: str) -> str:
        return parser.get(section, key, fallback="") or ""

    mapped = (it.partition("=") for it in value("options", "package_dir").split("\n"))
    roots = [folder for package, _, folder in mapped if not package.strip()]
    roots += value("options.packages.find", "where").split()
    roots += f"{value('pytest', 'pythonpath')} {value('tool:pytest', 'pythonpath')}".split()
    return _as_lines(roots)


def _strings_at(value: object, keys: list[str]) -> Iterator[str]:
    if isinstance(value, str) and keys in ([], ["*"]):
        yield from value.split() if keys else [value]
    elif isinstance(value, list) and keys[:1] == ["*"]:
        for item in value:
            yield from (
                [item] if isinstance(item, str) and not keys[1:] else _strings_at(item, keys[1:])
            )
    elif isinstance(value, dict) and keys:
        yield from _strings_at(value.get(keys[0]), keys[1:])


def _as_lines(roots: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(str.strip, roots))))
