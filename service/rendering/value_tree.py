"""A recorded call's rows as the nodes of a tree that opens, for values.html.

The first levels are sent with the page. Every other node names its `Source`, by which the page
asks for it.
"""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, pairwise

import msgspec

from core.debugging.parts import BEFORE_SUFFIX, as_output, holds_change, split_suffix
from core.recording.after_call import is_within
from core.recording.call_paths import AFTER, BEFORE, input_path
from core.recording.call_view import ROW_WIDTH, Row, input_rows, output_rows
from core.recording.path_view import OpenedValue, open_path
from core.recording.run import Run
from core.recording.values import Value, ValueKind

PAGE_SIZE = 50  # parts
BUDGET = 24_000  # about how many characters of HTML are sent before anything is opened
_ROW_COST = 330  # characters of markup around a row
_MAX_PRELOADED = 40  # nodes, since each takes time to read even if it is then left out
_GIVEN = "as given"
_LAST_INDEX = re.compile(r"\[[0-9]+\]$")

_CELL = r"[\w.+-]+|…"
_ROW = rf"\[(?:{_CELL})(?:, (?:{_CELL}))*\]"
_MATRIX = re.compile(rf"(\w*\(?\[)({_ROW}(?:, {_ROW})+)(\][^\[\]'\"]*)")
# A single space between two words shows well enough without a mark.
_HARD_TO_SEE = re.compile(r"(^ +| +$| {2,}|[^ -~])")


class Source(msgspec.Struct, frozen=True, array_like=True):
    path: str
    side: str = ""  # the one side to show of what the call changed: a title, or _GIVEN
    start: int = 0  # of a range of its parts
    stop: int | None = None

    @property
    def name(self) -> str:
        return msgspec.json.encode(self).decode()


@dataclass
class Line:
    """Of a text. A piece is `space`, `tab`, `escape` or of no kind, with its characters."""

    pieces: list[tuple[str, str]]
    change: str = ""  # `removed` or `added`, if the call changed this line


@dataclass
class Contents:
    nodes: list["Node"] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    not_kept: str = ""
    is_cut: bool = False  # so a recording in depth may keep more

    @property
    def size(self) -> int:
        rows = sum(_ROW_COST + len(it.text) + 3 * len(it.path) for it in self.nodes)
        inner = sum(it.contents.size for it in self.nodes if it.contents)
        return rows + inner + sum(30 + len(text) for line in self.lines for _, text in line.pieces)


@dataclass
class Node:
    label: str
    text: str = ""
    path: str = ""
    note: str = ""
    source: Source | None = None  # none if there is nothing to open
    contents: Contents | None = None  # none until they are read
    is_open: bool = False
    is_at_rest: bool = False  # it shows with nothing opened
    is_caption: bool = False  # its label is no name from the program
    part: str = ""  # the path that marks it as bad, which tells the side of a change
    part_before: str = ""  # the same for the old value, in a row that shows a change


@dataclass(frozen=True)
class ValueTree:
    run: Run
    at: int

    def roots(self) -> tuple[list[Node], list[Node]]:
        """The outputs and the inputs."""
        outputs = self._nest(output_rows(self.run, self.at), "")
        inputs = self._nest(input_rows(self.run, self.at), _GIVEN)
        if not self.run.is_query(self.at):  # whose parameters make sense only after its text
            inputs.sort(key=lambda it: it.is_open)  # or a large `self` would hide the rest
        self._preload([*outputs, *inputs])
        return outputs, inputs

    def fetch(self, source: Source) -> Contents:
        contents = self._read(source)
        self._preload(contents.nodes)
        return contents

    def value_of(self, part: str) -> Value:
        path, suffix = split_suffix(part)
        is_holder = not suffix and holds_change(self.run.calls[self.at], path)
        as_given = is_holder or suffix == BEFORE_SUFFIX
        return open_path(self.run, self.at, path, as_given=as_given)[-1].content

    def _preload(self, nodes: Iterable[Node]) -> None:
        """Level by level, passing over what is too large for the room that is left."""
        waiting, room, reads = deque(nodes), BUDGET, 0
        while waiting and room > _ROW_COST and reads < _MAX_PRELOADED:
            node = waiting.popleft()
            if node.source and node.contents is None:
                contents, reads = self._read(node.source), reads + 1
                if contents.size <= room:
                    node.contents, room = contents, room - contents.size
            waiting += node.contents.nodes if node.contents else []

    def _nest(self, rows: Iterable[Row], side: str) -> list[Node]:
        """A row that is deeper than the one before it is a part of that one, and shows at rest."""
        roots: list[Node] = []
        above: list[Node] = []
        for row in rows:
            del above[row.depth :]
            # Beneath a change are parts of its new value, and a last row that opens both values.
            is_new_part = above and row.path != above[-1].path
            node = self._node(row, side or (AFTER if is_new_part else ""))
            node.is_at_rest = True
            if above:
                parent = above[-1]
                parent.contents, parent.is_open = parent.contents or Contents(), True
                parent.contents.nodes.append(node)
            else:
                roots.append(node)
            above.append(node)
        return roots

    def _read(self, source: Source) -> Contents:
        sides = open_path(self.run, self.at, source.path, as_given=source.side == _GIVEN)
        if source.side or not sides[0].title:
            chosen = next((it for it in sides if it.title == source.side), sides[0])
            return self._contents(chosen, source)
        nodes = [self._side(it) for it in sides]
        texts = [it.contents.lines for it in nodes if it.contents and it.contents.lines]
        if len(texts) == 2:
            _mark_differing_lines(*texts)
        return Contents(nodes)

    def _side(self, opened: OpenedValue) -> Node:
        it, source = opened.content, Source(opened.path, opened.title)
        is_short = it.kind is not ValueKind.TEXT and len(opened.text) <= ROW_WIDTH
        part = self._part(opened.path, opened.title)
        node = Node(opened.title, opened.text, opened.path, is_caption=True, part=part)
        if is_short and not (it.parts or opened.note):
            return node
        text, contents = it.text if it.has_parts else "", self._contents(opened, source)
        return replace(node, text=text, source=source, contents=contents, is_open=True)

    def _contents(self, opened: OpenedValue, source: Source) -> Contents:
        if not opened.content.has_parts:
            return Contents(
                lines=visible_lines(opened.text), not_kept=opened.note, is_cut=opened.is_cut
            )
        if not (opened.rows or opened.note):
            return Contents([Node("", opened.text)])
        start, stop = source.start, source.stop or len(opened.rows)
        # A value opens to its first page. A later range opens to parts, or to smaller ranges.
        end = min(start + PAGE_SIZE, stop) if not start or stop - start <= PAGE_SIZE else start
        nodes = [self._node(row, source.side) for row in opened.rows[start:end]]
        for first, after in _ranges(end, stop):
            label = f"{opened.rows[first].label} … {opened.rows[after - 1].label}"
            page = Source(source.path, source.side, first, after)
            nodes.append(Node(label, source=page, is_caption=True))
        return Contents(nodes, not_kept="" if start else opened.note, is_cut=opened.is_cut)

    def _node(self, row: Row, side: str) -> Node:
        source = Source(row.path, side) if row.path else None
        if not row.part and row.text == "…":  # it stands for other rows
            return Node(row.label, source=source, is_caption=True)
        node = Node(row.label, align_matrix(row.text), row.part, row.note, source)
        node.part = self._part(row.part, side)
        if not side and self._changed_paths.get(row.part):
            node.part_before = self._part(row.part, BEFORE)
        return node

    def _part(self, path: str, side: str) -> str:
        """With the suffix that tells the side, wherever the two differ."""
        if side not in (BEFORE, _GIVEN):
            return path and as_output(self.run.calls[self.at], path)
        # An item that came or went moves the others of its list.
        changed = (_LAST_INDEX.sub("", it) for it in self._changed_paths)
        is_changed = any(is_within(path, it) or is_within(it, path) for it in changed)
        return path + BEFORE_SUFFIX if path and is_changed else path

    @cached_property
    def _changed_paths(self) -> dict[str, bool]:
        """For each, whether it had a value before."""
        call = self.run.calls[self.at]
        return {input_path(it.path, call): it.before is not None for it in call.changes}


def _mark_differing_lines(old: list[Line], new: list[Line]) -> None:
    was, now = ([tuple(it.pieces) for it in lines] for lines in (old, new))
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(a=was, b=now).get_opcodes():
        if tag != "equal":
            for line in old[old_start:old_end]:
                line.change = "removed"
            for line in new[new_start:new_end]:
                line.change = "added"


def _ranges(start: int, stop: int) -> list[tuple[int, int]]:
    """A few ranges with round ends, so that any part of a long list is a few clicks away."""
    size = PAGE_SIZE
    while stop - start > 20 * size:
        size *= 10
    ends = [start, *range(start - start % size + size, stop, size), stop]
    return list(pairwise(ends)) if start < stop else []


def visible_lines(text: str) -> list[Line]:
    return [Line(_pieces(line)) for line in text.split("\n")]


def _pieces(line: str) -> list[tuple[str, str]]:
    pieces = [_piece(it, at % 2 == 1) for at, it in enumerate(_HARD_TO_SEE.split(line)) if it]
    joined = groupby(pieces, key=lambda it: it[0])
    return [(kind, "".join(text for _, text in same)) for kind, same in joined]


def _piece(text: str, is_hard_to_see: bool) -> tuple[str, str]:
    if is_hard_to_see and text[0] in " \t":
        return "space" if text[0] == " " else "tab", text
    return ("", text) if text.isprintable() else ("escape", repr(text)[1:-1])


def align_matrix(value: str) -> str:
    """Puts each row of a matrix on its own line. Only whitespace changes."""
    if not (found := _MATRIX.fullmatch(value)):
        return value
    opening, inside, closing = found.groups()
    rows = [row.split(", ") for row in inside[1:-1].split("], [")]
    width = max(len(cell) for row in rows for cell in row)
    lines = ("[" + ", ".join(cell.rjust(width) for cell in row) + "]" for row in rows)
    return opening + f",\n{' ' * len(opening)}".join(lines) + closing
