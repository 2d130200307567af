"""The files and functions of all the processes, each listed once."""

import ast
import hashlib
import io
import marshal
import tokenize
from pathlib import Path

from core.recording.format import RecordedFile, RecordedFunction
from graphlocator.trace.redact import Redactor

_LONGEST_SCRIPT = 200_000


# By path, each text that the file had when a process loaded it.
Loaded = dict[str, list[str]]


def loaded_texts(folder: Path) -> Loaded:
    found: Loaded = {}
    for file in sorted(folder.glob("*.sources")):
        for path, content in marshal.loads(file.read_bytes()):
            text = _decoded(content)
            if text is not None and text not in found.setdefault(path, []):
                found[path].append(text)
    return found


class SourceFiles:
    def __init__(self, masker: Redactor, loaded: Loaded) -> None:
        self._masker = masker
        self._loaded = loaded
        self.edited: list[str] = []  # during the run
        self.files: list[RecordedFile] = []
        self.functions: list[RecordedFunction] = []
        self.scripts: set[int] = set()
        self._texts: list[str] = []
        self._files: dict[tuple[str, str | None], int] = {}
        self._functions: dict[RecordedFunction, int] = {}
        self._assigned: dict[int, set[str] | None] = {}

    def file(self, path: str, is_script: bool, given: str | None) -> int:
        """`given` is the text of a script that has no file."""
        key = (path, given if is_script else None)
        if key not in self._files:
            self._files[key] = len(self.files)
            versions = self._versions(path) if key[1] is None else [key[1]]
            self._texts.append(versions[0] if versions else "")
            # As `digest_of`, whose module would load the parsers. If several versions ran, no
            # one text has all their lines, and the digest matches none.
            content = "\0".join(versions).encode(errors="replace")
            digest = hashlib.sha256(content).hexdigest()[:32] if versions else ""
            self.files.append(RecordedFile(printable(path.replace("\\", "/")), digest))
        place = self._files[key]
        if is_script and place not in self.scripts:
            self.scripts.add(place)
            if 0 < len(text := self._texts[place]) <= _LONGEST_SCRIPT:
                file, shown = self.files[place], printable(self._masker.text(text, is_code=True))
                self.files[place] = RecordedFile(file.path, file.digest, shown)
        return place

    def _versions(self, path: str) -> list[str]:
        """The texts that ran. A file that is gone, as a test's own may be, was not edited."""
        now = [] if (text := _read(path)) is None else [text]
        versions = self._loaded.get(path, now)
        if len({*versions, *now}) > 1:
            self.edited.append(path)
        return versions

    def function(self, file: int, name: str, line: int) -> int:
        function = RecordedFunction(file, name, line)
        if function not in self._functions:
            self._functions[function] = len(self.functions)
            self.functions.append(function)
        return self._functions[function]

    def may_assign(self, function: int, name: str) -> bool:
        """Whether a parameter, read late, may no longer be what came in."""
        if function not in self._assigned:
            it = self.functions[function]
            self._assigned[function] = _assigned(self._texts[it.file].split("\n")[it.line - 1 :])
        assigned = self._assigned[function]
        return name not in ("self", "cls") if assigned is None else name in assigned


def printable(text: str) -> str:
    """JSON has no place for the lone surrogates that stand for undecodable bytes."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _read(path: str) -> str | None:
    try:
        # A pipe would never end.
        return _decoded(Path(path).read_bytes()) if Path(path).is_file() else None
    except (OSError, ValueError):
        return None


def _decoded(content: bytes) -> str | None:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        return content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except (SyntaxError, ValueError):
        return None


def _assigned(lines: list[str]) -> set[str] | None:
    """The names that the function at the start of `lines` assigns. It parses only that much."""
    if not lines:
        return None
    indent = len(lines[0]) - len(lines[0].lstrip())
    ends = [
        place
        for place, line in enumerate([*lines[:2000], "end"])
        if place and line[: indent + 1].strip() and not line.lstrip().startswith(("#", ")"))
    ]
    for end in ends[:12]:
        try:
            tree = ast.parse("if 1:\n" * bool(indent) + "\n".join(lines[:end]))
        except (SyntaxError, ValueError, RecursionError):
            continue  # it ended inside a string, or after a decorator
        names = [it for it in ast.walk(tree) if isinstance(it, ast.Name)]
        return {it.id for it in names if not isinstance(it.ctx, ast.Load)}
    return None
