"""Decodes a Python project's files: modules, notebooks, and settings that name source roots."""

import configparser
import io
import json
import posixpath
import tokenize
import tomllib
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec
from msgspec import Struct

from core.rdfs.languages.language import decode_utf8
from core.rdfs.notebook_cells import HEADING, heading
from core.text import clipped, with_line_feeds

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


class _Named(Struct):
    name: str | None = None
    language: str | None = None


class _Editor(Struct, rename="camel"):
    language_id: str | None = None


class _Metadata(Struct):
    kernelspec: _Named | None = None
    language_info: _Named | None = None
    vscode: _Editor | None = None


class _Cell(Struct):
    cell_type: Literal["code", "markdown", "raw", "heading", "html"]
    source: str | list[str] | None = None
    metadata: _Metadata | None = None
    # Version 3 has these instead.
    input: str | list[str] | None = None
    language: str | None = None


class _Worksheet(Struct):
    cells: list[_Cell]


class _Notebook(Struct):
    cells: list[_Cell] | None = None
    worksheets: list[_Worksheet] | None = None
    metadata: _Metadata | None = None


def decode(content: bytes) -> str:
    """As Python reads it, except that a stray byte costs one character and not the file."""
    head = content[:1000]
    if b"coding" not in head:  # nearly every file, and each command decodes them all
        return decode_utf8(content)
    lines = io.BytesIO(head.decode(errors="replace").encode())
    encoding, _ = tokenize.detect_encoding(lines.readline)
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()


def decode_notebook(content: bytes) -> str:
    """The code cells of a notebook in nbformat 3 or 4, as one text.

    Outputs and execution counts are left out, so running the notebook again does not change the
    index.
    """
    notebook = _parse_notebook(content)
    metadata = notebook.metadata or _Metadata()
    kernel, last_run = metadata.kernelspec or _Named(), metadata.language_info or _Named()
    if not _is_python(language := kernel.language or last_run.name):
        raise SyntaxError(f"a notebook in {clipped(ascii(language)[1:-1], 30)}, not in Python")
    cells = notebook.cells or [cell for it in notebook.worksheets or () for cell in it.cells]
    lines = []
    for number, cell in enumerate(cells, 1):
        if code := _code_of(cell):
            # A code line that looks like a heading gets a space, so that it is not taken for one.
            own = (f"{line} " if HEADING.fullmatch(line) else line for line in code.split("\n"))
            lines += [heading(number), *own]
    # JSON can spell half of a surrogate pair, which UTF-8 cannot.
    return "".join(f"{line}\n" for line in lines).encode(errors="replace").decode()


def _parse_notebook(content: bytes) -> _Notebook:
    if content.startswith(b"version https://git-lfs"):
        raise SyntaxError("a Git LFS pointer, and not the notebook itself")
    try:
        # msgspec's own parser refuses the NaN that outputs often hold.
        document = json.loads(content.decode("utf-8-sig", "replace"), strict=False)
        notebook = msgspec.convert(document, _Notebook)
    except json.JSONDecodeError as error:
        raise SyntaxError(f"a damaged notebook: its JSON breaks at line {error.lineno}") from error
    except (ValueError, RecursionError) as error:
        raise SyntaxError(f"not a notebook ({clipped(str(error), 80)})") from error
    if notebook.cells is None and notebook.worksheets is None:
        raise SyntaxError("not a notebook (it has no cells)")
    return notebook


def _code_of(cell: _Cell) -> str:
    editor = (cell.metadata and cell.metadata.vscode) or _Editor()
    if cell.cell_type != "code" or not _is_python(cell.language or editor.language_id):
        return ""
    return with_line_feeds("".join(cell.source or cell.input or "")).rstrip()


def _is_python(language: str | None) -> bool:
    return not language or "python" in language.lower()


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
