"""Finds the functions of one recorded file among the repository's definitions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from core.rdfs.model import last_name, vertex_id
from core.recording.alignment import Alignment, Anchor
from core.recording.format import RecordedFunction
from core.recording.outlines import Outline, Piece

MODULE = "<module>"
_DEFINITION = re.compile(r"\s+(?:async\s+def|def|class)\s+(\w+)")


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
        if function.name == MODULE:
            return Place(self.outline.path)
        line = function.line + shift
        namesakes = self.outline.by_name.get(last_name(function.name), ())
        piece = next((it for it in namesakes if it.first == line), self.outline.piece_at(line))
        return _place(piece, shift) if piece else Place(self.outline.path, shift)

    def _by_name(self, functions: Mapping[int, RecordedFunction]) -> None:
        sites = _Sites(self.outline)
        found = sites.pair(functions)
        self.places = {
            at: _place(it.piece, it.first - functions[at].line) for at, it in found.items()
        }
        anchors = [site.anchor(functions[at]) for at, site in found.items()]
        known = Alignment(self.outline, anchors)
        for at, function in functions.items():
            if at in found:
                continue
            shift = known.shift_near(function.line)
            outer, is_nested, _ = function.name.partition(".<locals>.")
            if is_nested and (holders := sites.named(outer)):
                nearest = min(holders, key=lambda it: abs(it.first - function.line - shift))
                self.places[at] = _place(nearest.piece, shift)
            elif function.name.endswith(">"):  # a lambda, a comprehension, or the module
                self.places[at] = self._by_line(function, shift)
            else:
                self.places[at] = Place(None)
                anchors.append(Anchor(function.line, None, 0))
        self._alignment = Alignment(self.outline, anchors)


class _Site(NamedTuple):
    """Where a `def` or `class` is written."""

    first: int
    piece: Piece  # itself, or the function that it lies in

    def anchor(self, function: RecordedFunction) -> Anchor:
        return Anchor(function.line, self.piece, self.first - function.line)


class _Sites:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._nested = defaultdict(list)
        lines = outline.lines
        for number, line in enumerate(lines, 1):
            written = _DEFINITION.match(line)
            if written and (piece := outline.function_at(number)):
                first = number
                while first > piece.first and lines[first - 2].lstrip().startswith("@"):
                    first -= 1
                if number > outline.header_end(piece):
                    self._nested[written[1]].append(_Site(first, piece))

    def named(self, name: str) -> list[_Site]:
        """Before Python 3.11 a name is bare, and may mean any function's or method's."""
        bare = last_name(name)
        outer, is_nested, _ = name.partition(".<locals>.")
        own = [_Site(piece.first, piece) for piece in self._outline.by_name.get(bare, ())]
        nested = self._nested.get(bare, [])
        if name == bare:
            return sorted(own + nested)
        id_ = vertex_id(self._outline.path, outer)
        return [site for site in (nested if is_nested else own) if site.piece.id == id_]

    def pair(self, functions: Mapping[int, RecordedFunction]) -> dict[int, _Site]:
        alike = defaultdict(list)
        for at, function in functions.items():
            alike[function.name].append(at)
        sites = {name: self.named(name) for name in alike}
        found = {
            same[0]: sites[name][0]
            for name, same in alike.items()
            if len(same) == len(sites[name]) == 1
        }
        # Namesakes are taken to have moved as their neighbours did.
        sure = Alignment(self._outline, (it.anchor(functions[at]) for at, it in found.items()))
        for name, same in alike.items():
            lines = {at: functions[at].line + sure.shift_near(functions[at].line) for at in same}
            pairs = [(abs(it.first - lines[at]), at, it) for at in same for it in sites[name]]
            taken = set()
            for _, at, site in sorted(pairs):
                if at not in found and site not in taken:
                    found[at] = site
                    taken.add(site)
        return found


def _place(piece: Piece, shift: int) -> Place:
    return Place(piece.id, shift, piece.is_function)
