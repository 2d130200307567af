"""Where a file's definitions lie, and which of their lines run only when they are called."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.rdfs.graph import VERTEX_TYPES, Rdfs
from core.rdfs.model import FUNCTIONS, bare_name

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

    def holds(self, line: int) -> bool:
        return self.first <= line <= self.last

    def distance(self, line: int) -> int:
        return abs(self.first - line)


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
        self.pieces = [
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
        for piece in self.pieces:
            found[piece.name].append(piece)
        return dict(found)

    @cached_property
    def _innermost(self) -> dict[int, Definition]:
        found: dict[int, Definition] = {}
        for piece in sorted(self.pieces, key=lambda it: (it.is_function, it.first - it.last)):
            found.update(dict.fromkeys(range(piece.first, piece.last + 1), piece))
        return found

    def piece_at(self, line: int) -> Definition | None:
        return self._innermost.get(line)

    def function_at(self, line: int) -> Definition | None:
        piece = self._innermost.get(line)
        return piece if piece and piece.is_function else None

    def entered(self, lines: Iterable[int]) -> set[Definition]:
        """The functions that must have been called for these lines to run."""
        return {
            piece
            for line in lines
            if (piece := self.function_at(line)) and self._is_in_body(piece, line)
        }

    def _is_in_body(self, piece: Definition, line: int) -> bool:
        if self.path.endswith((".java", ".go")):  # their declarations are not statements
            return True
        # In JavaScript the statement that defines a function also has its last line.
        return line > self.header_end(piece) and (line < piece.last or self.path.endswith(".py"))

    def header_end(self, piece: Definition) -> int:
        """The last line of a function's decorators and signature."""
        if piece not in self._header_ends:
            lines = self.lines[piece.first - 1 : piece.last]
            length = _python_header(lines) if self.path.endswith(".py") else _braced_header(lines)
            self._header_ends[piece] = piece.first + length
        return self._header_ends[piece]


def _python_header(lines: list[str]) -> int:
    text = "\n".join(lines)
    depth, is_past_decorators = 0, False
    for token in _PYTHON_TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        is_past_decorators |= token[0] == "def"
        if token[0] == ":" and is_past_decorators and not depth:
            return text.count("\n", 0, token.start())
    return 0


def _braced_header(lines: list[str]) -> int:
    return next((at for at, line in enumerate(lines) if "{" in line or "=>" in line), 0)


class Anchor(NamedTuple):
    """A function or class that was found by its name."""

    line: int  # where it began in the code that ran
    piece: Definition | None  # none if it is gone
    shift: int


class LineAlignment:
    def __init__(self, outline: FileOutline, anchors: Iterable[Anchor]) -> None:
        self._outline = outline
        self._anchors = sorted(anchors, key=lambda anchor: anchor.line)
        self._starts = [anchor.line for anchor in self._anchors]

    def shift_near(self, line: int) -> int:
        at = max(bisect_right(self._starts, line) - 1, 0)
        return self._anchors[at].shift if self._anchors else 0

    def moved(self, lines: Iterable[int]) -> set[int]:
        """Without the lines whose place is unsure."""
        found = (self._moved(line) for line in lines)
        return {line for line in found if line and 0 < line <= len(self._outline.lines)}

    def _moved(self, line: int) -> int | None:
        at = bisect_right(self._starts, line)
        before = self._anchors[at - 1] if at else None
        after = self._anchors[at] if at < len(self._anchors) else None
        if before and before.piece is None:
            return None
        shift = before.shift if before else 0
        if before and before.piece == self._outline.function_at(line + shift):
            return line + shift
        # Between two anchors that moved alike, all else did too.
        if after and after.piece and after.shift == shift:
            return line + shift
        return None if self._outline.function_at(line + shift) else line + shift
