"""Finds the functions of one recorded file among the repository's definitions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from core.rdfs.model import last_name, vertex_id
from core.runs.alignment import Alignment, Anchor
from core.runs.outlines import Outline, Piece
from core.runs.recording import RecordedFunction

_MODULE = "<module>"


class Place(NamedTuple):
    vertex: str | None
    shift: int = 0
    is_function: bool = False


class PlacedFile:
    """`functions` and `places` go by a function's position in the recording."""

    def __init__(
        self, outline: Outline, functions: Mapping[int, RecordedFunction], digest: str, own: str
    ) -> None:
        self.outline = outline
        self.places: dict[int, Place] = {}
        self._alignment: Alignment | None = None
        if digest == own:
            self.places = {at: self._by_line(it, 0) for at, it in functions.items()}
            self.differs = False
        else:
            self._by_name(functions)
            # Without a digest, only a function that moved or went shows a change.
            self.differs = bool(digest) or any(
                place.shift or not place.vertex for place in self.places.values()
            )

    def moved(self, lines: Iterable[int]) -> set[int]:
        if self._alignment and self.differs:
            return self._alignment.moved(lines)
        return {line for line in lines if line > 0}

    def _by_line(self, function: RecordedFunction, shift: int) -> Place:
        if function.name == _MODULE:
            return Place(self.outline.path)
        line = function.line + shift
        namesakes = self.outline.by_name.get(last_name(function.name), ())
        piece = next((it for it in namesakes if it.first == line), self.outline.piece_at(line))
        return _place(piece, shift) if piece else Place(self.outline.path, shift)

    def _by_name(self, functions: Mapping[int, RecordedFunction]) -> None:
        found = self._definitions(functions)
        anchors = [
            Anchor(functions[at].line, piece, piece.first - functions[at].line)
            for at, piece in found.items()
        ]
        self.places = {at: _place(it, it.first - functions[at].line) for at, it in found.items()}
        # A class's shift says nothing of its methods'.
        anchors = [it for it in anchors if it.piece and it.piece.is_function]
        known = Alignment(self.outline, anchors)
        for at, function in functions.items():
            if at not in found:
                self.places[at] = self._inner(function, known.before(function.line))
                if self.places[at].vertex is None:
                    anchors.append(Anchor(function.line, None, 0))
        self._alignment = Alignment(self.outline, anchors)

    def _definitions(self, functions: Mapping[int, RecordedFunction]) -> dict[int, Piece]:
        """The functions that are vertices themselves."""
        candidates = {at: self._candidates(function.name) for at, function in functions.items()}
        found = {at: pieces[0] for at, pieces in candidates.items() if len(pieces) == 1}
        sure = Alignment(
            self.outline,
            (
                Anchor(functions[at].line, it, it.first - functions[at].line)
                for at, it in found.items()
            ),
        )
        # Namesakes, such as each `__init__` before Python 3.11, moved as their neighbours did.
        alike = defaultdict(list)
        for at in sorted(candidates, key=lambda at: functions[at].line):
            if candidates[at]:
                alike[functions[at].name].append(at)
        for same in alike.values():
            pieces = sorted(candidates[same[0]], key=lambda piece: piece.first)
            if len(pieces) == len(same):
                found.update(zip(same, pieces, strict=True))
                continue
            lines = {at: functions[at].line for at in same}
            if len(pieces) > 1:
                lines = {at: line + _shift_near(sure, line) for at, line in lines.items()}
            pairs = sorted((it.distance(lines[at]), at, it) for at in same for it in pieces)
            chosen: dict[int, Piece] = {}
            for _, at, piece in pairs:
                found.pop(at, None)
                if at not in chosen and piece not in chosen.values():
                    chosen[at] = piece
            found |= chosen
        return found

    def _candidates(self, name: str) -> list[Piece]:
        namesakes = self.outline.by_name.get(last_name(name), [])
        if "." not in name:
            return namesakes
        return [piece for piece in namesakes if piece.id == vertex_id(self.outline.path, name)]

    def _inner(self, function: RecordedFunction, before: Anchor | None) -> Place:
        """The place of what is no vertex: a lambda, a nested function, or one that is gone."""
        name, shift = last_name(function.name), before.shift if before else 0
        line = function.line + shift
        outer, is_nested, _ = function.name.partition(".<locals>.")
        if is_nested and not outer.endswith(">"):
            holders = self._candidates(outer)
        elif name.startswith("<"):
            return self._by_line(function, shift)
        elif "." in function.name:
            return Place(None)
        else:
            holders = [piece for piece in self.outline.pieces if piece.is_function]
        written = [
            (abs(start - line), start, piece)
            for piece in holders
            for start in self._written_in(piece, name)
        ]
        if is_nested and before and before.piece in holders and before.piece.holds(line):
            written = written or [(0, line, before.piece)]
        if written:
            _, start, piece = min(written)
            return _place(piece, start - function.line)
        if is_nested and holders:
            return _place(min(holders, key=lambda piece: piece.distance(line)), shift)
        return Place(None)

    def _written_in(self, piece: Piece, name: str) -> Iterable[int]:
        """The first line of each `def` or `class` of that name inside a function."""
        lines = self.outline.lines
        for number in range(piece.first + 1, min(piece.last, len(lines)) + 1):
            if name in lines[number - 1] and re.match(
                rf"\s*(async\s+def|def|class)\s+{re.escape(name)}\b", lines[number - 1]
            ):
                first = number
                while lines[first - 2].lstrip().startswith("@") and first - 1 > piece.first:
                    first -= 1
                yield first


def _place(piece: Piece, shift: int) -> Place:
    return Place(piece.id, shift, piece.is_function)


def _shift_near(alignment: Alignment, line: int) -> int:
    anchor = alignment.before(line) or alignment.first
    return anchor.shift if anchor else 0
