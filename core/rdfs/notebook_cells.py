"""Notebook cells.

A notebook is indexed as one text with a heading before each cell, but people count lines from the
top of a cell.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass

from core.rdfs.model import FOLDERS, Span, Vertex

NOTEBOOK = ".ipynb"
HEADING = re.compile(r"# %% cell (\d+)")


def heading(cell: int) -> str:
    return f"# %% cell {cell}"


@dataclass(frozen=True)
class Cells:
    """Converts a line of the indexed text to a cell and a line. It is empty for other files."""

    headings: tuple[int, ...] = ()  # the line number of each heading
    numbers: tuple[int, ...] = ()  # among all the notebook's cells, from 1

    def __bool__(self) -> bool:
        return bool(self.headings)

    def cell(self, line: int) -> int | None:
        return self.numbers[self._index(line)] if self else None

    def line(self, line: int) -> int:
        """The line number within its cell. A heading has line 0."""
        return line - self.headings[self._index(line)] if self else line

    def span(self, span: Span) -> Span:
        return self.line(span[0]), self.line(span[1])

    def label(self, line: int) -> str:
        """For a margin: `12`, or `3:12` in cell 3."""
        return f"{self.cell(line)}:{self.line(line)}" if self else str(line)

    def words(self, first: int, last: int | None = None) -> str:
        """Such as `line 12`, or `cell 3, lines 1 to 4`."""
        last = last or first
        if self.cell(first) != self.cell(last):
            return f"cells {self.cell(first)} to {self.cell(last)}"
        start, end = max(self.line(first), 1), self.line(last)
        lines = f"lines {start} to {end}" if end > start else f"line {start}"
        return f"cell {self.cell(first)}, {lines}" if self else lines

    def place(self, path: str, line: int) -> str:
        return f"{path}, {self.words(line)}" if self else f"{path}:{line}"

    def _index(self, line: int) -> int:
        return max(bisect_right(self.headings, line) - 1, 0)


NO_CELLS = Cells()


def is_in_notebook(vertex: Vertex) -> bool:
    return vertex.path.endswith(NOTEBOOK) and vertex.type not in FOLDERS


def cells_of(path: str, text: str | None) -> Cells:
    return cells_in(text) if text and path.endswith(NOTEBOOK) else NO_CELLS


def cells_in(text: str) -> Cells:
    matches = enumerate(map(HEADING.fullmatch, text.split("\n")), 1)
    found = {line: int(match[1]) for line, match in matches if match}
    return Cells(tuple(found), tuple(found.values()))
