"""Numbered lines of code, with their syntax colours and their long comments folded."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from textwrap import dedent

from pygments.token import Token

from core.rdfs.languages.lexers import lexer_for
from core.rdfs.model import Vertex
from core.rdfs.notebook_cells import NO_CELLS, Cells

# Without a limit, showing a file or a large class would slow down every click.
MAX_LISTING_LINES = 600
MIN_FOLDED_LINES = 4

_KINDS = {
    "comment": Token.Comment,
    "doc": Token.String.Doc,
    "string": Token.String,
    "keyword": Token.Keyword,
    "word": Token.Operator.Word,
    "number": Token.Number,
    "function": Token.Name.Function,
    "class": Token.Name.Class,
    "decorator": Token.Name.Decorator,
    "name": Token.Name,
}
_PROSE = ("doc", "comment")

Pieces = list[tuple[str, str]]  # the kind and the text of each token


@dataclass(frozen=True)
class Line:
    number: int
    pieces: Pieces
    follows_gap: bool
    opens_cell: bool

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.pieces)

    @property
    def indent(self) -> int:
        text = self.text.expandtabs(4)
        return len(text) - len(text.lstrip())


@dataclass(frozen=True)
class Block:
    lines: list[Line]
    is_folded: bool

    @property
    def gist(self) -> str:
        return next(filter(None, (line.text.strip("\"'/*# \t") for line in self.lines)), "")


@dataclass(frozen=True)
class Listing:
    blocks: list[Block]
    pointed: list[int]  # the lines that the evidence points at
    before: int  # lines left out
    after: int
    cells: Cells

    @property
    def rows(self) -> int:
        headings = sum(line.opens_cell for block in self.blocks for line in block.lines)
        return headings + sum(1 if block.is_folded else len(block.lines) for block in self.blocks)


def highlight(
    vertex: Vertex,
    lines: list[tuple[int, str]],
    pointed: Collection[int] = (),
    cells: Cells = NO_CELLS,
) -> Listing:
    """Lines in `pointed` are marked, and stay in view where the rest of a docstring is folded."""
    lines = [line for line in lines if cells.line(line[0])]  # drops notebook cell headings
    first = next((at for at, (number, _) in enumerate(lines) if number in pointed), 0)
    start = first - MAX_LISTING_LINES // 4 if first > MAX_LISTING_LINES * 0.9 else 0
    # Tokenized from the top, since the first line shown may lie inside a string.
    pieces = _tokenize(
        vertex.path, "\n".join(text for _, text in lines[: start + MAX_LISTING_LINES])
    )
    shown: list[Line] = []
    for (number, _), own in zip(
        lines[start : start + MAX_LISTING_LINES], pieces[start:], strict=False
    ):
        above = shown[-1].number if shown else None
        opens_cell = cells.cell(number) != (above and cells.cell(above))
        follows_gap = above not in (None, number - 1) and not opens_cell
        shown.append(Line(number, own, follows_gap, opens_cell))
    groups = groupby(shown, lambda line: _is_prose(line) and line.number not in pointed)
    runs = ((may_fold, list(run)) for may_fold, run in groups)
    blocks = [Block(run, may_fold and len(run) >= MIN_FOLDED_LINES) for may_fold, run in runs]
    marked = [line.number for line in shown if line.number in pointed]
    return Listing(blocks, marked, start, max(0, len(lines) - start - MAX_LISTING_LINES), cells)


def strip_comments(vertex: Vertex, lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """The lines without docstrings, comments and blank lines."""
    lexed = _tokenize(vertex.path, "\n".join(text for _, text in lines))
    return [
        line
        for line, pieces in zip(lines, lexed, strict=False)
        if any(text.strip() and kind not in _PROSE for kind, text in pieces)
    ]


def _is_prose(line: Line) -> bool:
    """Whether the line may be folded. A `#` or `//` comment explains code, so it stays open."""
    kinds = {kind for kind, text in line.pieces if text.strip() or kind in _PROSE}
    is_line_comment = line.text.lstrip().startswith(("#", "//"))
    return not line.opens_cell and (
        kinds == {"doc"} or (kinds == {"comment"} and not is_line_comment)
    )


@lru_cache(maxsize=128)
def _tokenize(path: str, code: str) -> list[Pieces]:
    lines: list[Pieces] = [[]]
    for token, text in lexer_for(path).get_tokens(dedent(code)):
        kind = _kind_of(token)
        for at, part in enumerate(text.split("\n")):
            if at:
                lines.append([])
            if lines[-1] and lines[-1][-1][0] == kind != "name":
                part = lines[-1].pop()[1] + part
            lines[-1].append((kind, part))
    return lines


@cache
def _kind_of(token: tuple[str, ...]) -> str:
    return next((name for name, family in _KINDS.items() if token[: len(family)] == family), "")
