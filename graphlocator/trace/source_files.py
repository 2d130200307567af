"""Lists the files and functions of all the recorded processes, each of them once."""

import ast
import hashlib
import io
import marshal
import tokenize
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from core.recording.format import RecordedFile, RecordedFunction, Recording, remark_about

_MAX_SCRIPT_LENGTH = 200_000


class LoadedTexts(NamedTuple):
    texts: dict[str, list[str]]  # by path, each text that the file had when a process loaded it
    origins: dict[str, str]  # by the path of an installed copy, that of the checkout's file
    cells: dict[str, tuple[str, str]]  # by IPython's name for it, as written and as compiled


def read_loaded_texts(folder: Path) -> LoadedTexts:
    found = LoadedTexts({}, {}, {})
    for file in sorted(folder.glob("*.sources")):
        for path, content in marshal.loads(file.read_bytes()):
            text = _decode(content)
            if text is not None and text not in found.texts.setdefault(path, []):
                found.texts[path].append(text)
    for file in folder.glob("*.origins"):
        found.origins.update(marshal.loads(file.read_bytes()))
    for file in folder.glob("*.cells"):
        found.cells.update(marshal.loads(file.read_bytes()))
    return found


class SourceFiles:
    def __init__(self, loaded: LoadedTexts) -> None:
        self._loaded = loaded
        self.edited: list[str] = []  # during the run
        self.files: list[RecordedFile] = []
        self.functions: list[RecordedFunction] = []
        self.scripts: set[str] = set()  # their paths in the recording
        self._outdated: set[str] = set()  # the checkout's files whose installed copies differ
        self._cells: dict[int, tuple[str, str]] = {}
        self._indexes: dict[tuple[str, str], int] = {}  # by the recorded path and digest
        self._texts: list[str] = []
        self._files: dict[tuple[str, str | None], int] = {}
        self._functions: dict[RecordedFunction, int] = {}
        self._assigned: dict[int, set[str] | None] = {}

    def add_file(self, path: str, is_script: bool, given: str | None) -> int:
        """Returns the file's index. `given` is the text of a script that has no file."""
        cell = self._loaded.cells.get(path)
        key = (path, cell[1] if cell else given if is_script else None)
        if key not in self._files:
            versions = self._versions(path) if key[1] is None else [key[1]]
            self._files[key] = self._add_versions(self._loaded.origins.get(path, path), versions)
        index = self._files[key]
        file, text = self.files[index], self._texts[index]
        if cell:
            self._cells[index] = cell
        elif is_script:
            self.scripts.add(file.path)
        if (cell or is_script) and file.text is None and 0 < len(text) <= _MAX_SCRIPT_LENGTH:
            self.files[index] = replace(file, text=printable(text))
        return index

    def _add_versions(self, path: str, versions: list[str]) -> int:
        # If several versions ran, no one text has all their lines, so the digest matches none.
        content = "\0".join(versions).encode(errors="replace")
        # The same as `digest_of`, whose module would load tree-sitter.
        digest = hashlib.sha256(content).hexdigest()[:32] if versions else ""
        if (path, digest) not in self._indexes:  # each of tox's environments has a copy
            self._indexes[path, digest] = len(self.files)
            self._texts.append(versions[0] if versions else "")
            self.files.append(RecordedFile(printable(path.replace("\\", "/")), digest))
        return self._indexes[path, digest]

    def _versions(self, path: str) -> list[str]:
        """The texts that ran. A deleted file, such as a test's temporary one, is not an edit."""
        now = [] if (text := _read(path)) is None else [text]
        versions = self._loaded.texts.get(path, now)
        if len({*versions, *now}) > 1:
            self.edited.append(path)
        origin = self._loaded.origins.get(path)
        # A build makes files that the checkout lacks, such as `_version.py`.
        if origin and (own := _read(origin)) is not None and any(it != own for it in versions):
            self._outdated.add(origin)
        return versions

    def in_project_terms(self, recording: Recording) -> Recording:
        """With cells in their notebooks, and a remark on installed copies that differ."""
        if self._cells:
            from graphlocator.trace.notebooks import place_cells  # slow to load

            recording = place_cells(recording, self._cells)
        paths = (printable(Path(it).as_posix()) for it in self._outdated)
        remarks = remark_about(
            [it.removeprefix(f"{recording.root}/") for it in paths],
            "ran from an installed copy that differs from it. Install the project again",
            "files ran from installed copies that differ from them, so install the project again",
        )
        return replace(recording, limits=[*remarks, *recording.limits])

    def add_function(
        self, file: int, name: str, line: int, names: Iterable[str], deep: bool, query: bool
    ) -> int:
        function = RecordedFunction(
            file, name, line, tuple(sorted(map(printable, names))), deep, query
        )
        if function not in self._functions:
            self._functions[function] = len(self.functions)
            self.functions.append(function)
        return self._functions[function]

    def text_of(self, file: int) -> str:
        return self._texts[file]

    def may_assign(self, function: int, name: str) -> bool:
        """Whether the function may reassign this parameter, which makes a late reading wrong."""
        if function not in self._assigned:
            it = self.functions[function]
            self._assigned[function] = _assigned_names(
                self._texts[it.file].split("\n")[it.line - 1 :]
            )
        assigned = self._assigned[function]
        return name not in ("self", "cls") if assigned is None else name in assigned


def printable(text: str) -> str:
    """JSON cannot hold the lone surrogates that stand for undecodable bytes."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _read(path: str) -> str | None:
    try:
        # A pipe would never end.
        return _decode(Path(path).read_bytes()) if Path(path).is_file() else None
    except (OSError, ValueError):
        return None


def _decode(content: bytes) -> str | None:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        return content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except (SyntaxError, ValueError):
        return None


def _assigned_names(lines: list[str]) -> set[str] | None:
    """The names that the function at the start of `lines` assigns. It parses only that much."""
    if not lines:
        return None
    indent = len(lines[0]) - len(lines[0].lstrip())
    ends = [
        index
        for index, line in enumerate([*lines[:2000], "end"])
        if index and line[: indent + 1].strip() and not line.lstrip().startswith(("#", ")"))
    ]
    for end in ends[:12]:
        try:
            tree = ast.parse(("if 1:\n" if indent else "") + "\n".join(lines[:end]))
        except (SyntaxError, ValueError, RecursionError):
            continue  # it ended inside a string, or after a decorator
        names = [it for it in ast.walk(tree) if isinstance(it, ast.Name)]
        return {it.id for it in names if not isinstance(it.ctx, ast.Load)}
    return None
