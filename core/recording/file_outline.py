"""Where a file's definitions lie, and how lines from another version of the file map onto it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.rdfs.graph import VERTEX_TYPES, Rdfs
from core.rdfs.model import FUNCTIONS, bare_name
from core.rdfs.notebook_cells import NOTEBOOK

_PYTHON = (".py", NOTEBOOK)
# What it takes to find the colon that ends a `def`: strings, comments, brackets and colons.
_PYTHON_TOKEN = re.compile(
    r"""('''|\"\"\")(?:\\.|[^\\])*?\1 | (["'])(?:\\.|[^\\\n])*?\2 | \#[^\n]*
    | \bdef\b | [][(){}:]""",
    re.VERBOSE | re.DOTALL,
)


class Definition(NamedTuple):
    """One span of a definition. A property with a setter has two."""

    id: str
    first: int
    last: int
    is_function: bool

    @property
    def name(self) -> str:
        return bare_name(self.id)

    def contains(self, line: int) -> bool:
        return self.first <= line <= self.last

    def distance(self, line: int) -> int:
        return abs(self.first - line)


class Anchor(NamedTuple):
    """A function or class that was found by its name."""

    line: int  # where it began in the code that ran
    definition: Definition | None  # none if it is gone
    shift: int


class FileOutline:
    def __init__(self, path: str, rdfs: Rdfs) -> None:
        self.path = path
        self._rdfs = rdfs
        self._header_ends: dict[Definition, int] = {}
        table = rdfs.vertex_table
        # A file's definitions follow it.
        position = rdfs.positions[path]
        end = int(table.files.searchsorted(np.int32(position), side="right"))
        offsets = table.span_offsets[position + 1 : end + 1].tolist()
        spans = iter(table.spans[offsets[0] : offsets[-1]].tolist())
        types = table.types[position + 1 : end].tolist()
        self.definitions = [
            Definition(id_, (span := next(spans))[0], span[1], VERTEX_TYPES[type_] in FUNCTIONS)
            for at, (id_, type_) in enumerate(zip(rdfs.ids[position + 1 : end], types, strict=True))
            for _ in range(offsets[at + 1] - offsets[at])
        ]

    @cached_property
    def lines(self) -> list[str]:
        return self._rdfs.read(self._rdfs.catalogue.digests[self.path]).split("\n")

    @cached_property
    def by_name(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for definition in self.definitions:
            found[definition.name].append(definition)
        return dict(found)

    @cached_property
    def _innermost(self) -> dict[int, Definition]:
        found: dict[int, Definition] = {}
        for definition in sorted(
            self.definitions, key=lambda it: (it.is_function, it.first - it.last)
        ):
            found.update(dict.fromkeys(range(definition.first, definition.last + 1), definition))
        return found

    def definition_at(self, line: int) -> Definition | None:
        return self._innermost.get(line)

    def function_at(self, line: int) -> Definition | None:
        definition = self._innermost.get(line)
        return definition if definition and definition.is_function else None

    def functions_entered(self, lines: Iterable[int]) -> set[Definition]:
        """The functions that must have been called for these lines to run."""
        return {
            definition
            for line in lines
            if (definition := self.function_at(line)) and self._is_in_body(definition, line)
        }

    def _is_in_body(self, definition: Definition, line: int) -> bool:
        if self.path.endswith((".java", ".go")):  # their declarations are not statements
            return True
        # In JavaScript, defining a function also counts its last line as run.
        return line > self.header_end(definition) and (
            line < definition.last or self.path.endswith(_PYTHON)
        )

    def header_end(self, definition: Definition) -> int:
        """The last line of a function's decorators and signature."""
        if definition not in self._header_ends:
            lines = self.lines[definition.first - 1 : definition.last]
            length = (
                _python_header_length(lines)
                if self.path.endswith(_PYTHON)
                else _braced_header_length(lines)
            )
            self._header_ends[definition] = definition.first + length
        return self._header_ends[definition]


class LineAlignment:
    """Maps the line numbers of the code that ran onto a version of it that differs."""

    def __init__(self, outline: FileOutline, anchors: Iterable[Anchor]) -> None:
        self._outline = outline
        self._anchors = sorted(anchors, key=lambda anchor: anchor.line)
        self._starts = [anchor.line for anchor in self._anchors]

    def shift_near(self, line: int) -> int:
        at = max(bisect_right(self._starts, line) - 1, 0)
        return self._anchors[at].shift if self._anchors else 0

    def map_lines(self, lines: Iterable[int]) -> set[int]:
        """The same lines in this version, without those whose place is uncertain."""
        found = (self._map_line(line) for line in lines)
        return {line for line in found if line and 0 < line <= len(self._outline.lines)}

    def _map_line(self, line: int) -> int | None:
        at = bisect_right(self._starts, line)
        before = self._anchors[at - 1] if at else None
        after = self._anchors[at] if at < len(self._anchors) else None
        if before and before.definition is None:
            return None
        shift = before.shift if before else 0
        if before and before.definition == self._outline.function_at(line + shift):
            return line + shift
        # Between two anchors that moved alike, all else did too.
        if after and after.definition and after.shift == shift:
            return line + shift
        return None if self._outline.function_at(line + shift) else line + shift


def _python_header_length(lines: list[str]) -> int:
    text = "\n".join(lines)
    depth, is_past_decorators = 0, False
    for token in _PYTHON_TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        is_past_decorators |= token[0] == "def"
        if token[0] == ":" and is_past_decorators and not depth:
            return text.count("\n", 0, token.start())
    return 0


def _braced_header_length(lines: list[str]) -> int:
    return next((at for at, line in enumerate(lines) if "{" in line or "=>" in line), 0)
