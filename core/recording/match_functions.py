"""Matches a recording to the code graph."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from core.rdfs.graph import Rdfs
from core.rdfs.model import last_name, vertex_id
from core.recording.file_outline import Anchor, Definition, FileOutline, LineAlignment
from core.recording.format import Lines, RecordedFunction, Recording
from core.recording.match_paths import (
    describe_mismatches,
    match_paths,
    may_be_project_file,
    no_match_error,
    normalize_path,
)
from core.recording.run import ExecutedCode, build_executed_code

MODULE = "<module>"
_DEFINITION = re.compile(r"\s+(?:async\s+def|def|class)\s+(\w+)")


class Place(NamedTuple):
    vertex: str | None
    shift: int = 0
    is_function: bool = False


class PlacedFile:
    """`functions` and `places` go by a function's position in the recording."""

    def __init__(
        self, outline: FileOutline, functions: Mapping[int, RecordedFunction], digest: str, own: str
    ) -> None:
        self.outline = outline
        self.places: dict[int, Place] = {}
        self._alignment: LineAlignment | None = None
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
        known = LineAlignment(self.outline, anchors)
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
        self._alignment = LineAlignment(self.outline, anchors)


class _Site(NamedTuple):
    """Where a `def` or `class` is written."""

    first: int
    piece: Definition  # itself, or the function that it lies in

    def anchor(self, function: RecordedFunction) -> Anchor:
        return Anchor(function.line, self.piece, self.first - function.line)


class _Sites:
    def __init__(self, outline: FileOutline) -> None:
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
        sure = LineAlignment(self._outline, (it.anchor(functions[at]) for at, it in found.items()))
        for name, same in alike.items():
            lines = {at: functions[at].line + sure.shift_near(functions[at].line) for at in same}
            pairs = [(abs(it.first - lines[at]), at, it) for at in same for it in sites[name]]
            taken = set()
            for _, at, site in sorted(pairs):
                if at not in found and site not in taken:
                    found[at] = site
                    taken.add(site)
        return found


def _place(piece: Definition, shift: int) -> Place:
    return Place(piece.id, shift, piece.is_function)


# Of a script's lines, the share that a file of the same name must have to be a version of it.
LEAST_LIKENESS = 0.5


class MatchedRecording(msgspec.Struct, frozen=True):
    paths: list[str | None]  # for each of the recording's files
    vertices: list[str | None]  # for each of its functions: the vertex that it is, or lies in
    shifts: list[int]  # for each of its functions: what turns its lines into the repository's
    failing: ExecutedCode  # the failed tests, or else the whole run
    passing: list[list[str]]  # the functions of each passed test, if another failed
    whole: ExecutedCode  # all but import time
    unmatched: list[str]


def match_recording(recording: Recording, rdfs: Rdfs) -> MatchedRecording:
    paths = _paths(recording, rdfs)
    if not any(paths):
        raise no_match_error("The recording", [file.path for file in recording.files], rdfs)
    run = _Run(recording, paths, rdfs)
    tests = recording.tests
    whole = run.executed([recording.lines, *(it.lines for it in tests)], [None, *range(len(tests))])
    failed = [at for at, test in enumerate(tests) if test.outcome == "failed"]
    passed = [at for at, test in enumerate(tests) if test.outcome == "passed" and failed]
    failing = run.executed([tests[at].lines for at in failed], failed) if failed else whole
    return MatchedRecording(
        paths=paths,
        vertices=[place.vertex for place in run.places],
        shifts=[place.shift for place in run.places],
        failing=failing if failing.functions else run.with_imports(failing),
        passing=[run.executed([tests[at].lines], [at]).functions for at in passed],
        whole=whole,
        unmatched=run.unmatched,
    )


def _paths(recording: Recording, rdfs: Rdfs) -> list[str | None]:
    given = [
        file.path if re.match(r"[/<]|\w:", file.path) else f"{recording.root}/{file.path}"
        for file in recording.files
    ]
    matches = match_paths(given, rdfs)
    digests = rdfs.catalogue.digests
    paths: list[str | None] = []
    by_content = defaultdict(list)
    for known, digest in digests.items():
        by_content[known.rpartition("/")[2], digest].append(known)
    for file, foreign in zip(recording.files, given, strict=True):
        path = matches.get(foreign)
        if path and file.text and file.digest != digests[path]:
            path = path if _is_like(file.text, rdfs.read(digests[path])) else None
        # The same name and text settle what paths cannot, though many an `__init__.py` is empty.
        name = normalize_path(foreign).rpartition("/")[2]
        twins = by_content.get((name, file.digest), [])
        if (
            path is None
            and len(twins) == 1
            and name != "__init__.py"
            and may_be_project_file(foreign)
        ):
            path = twins[0]
        paths.append(path)
    return paths


def _is_like(script: str, text: str) -> bool:
    lines = {line.strip() for line in script.split("\n")} - {""}
    shared = lines.intersection(line.strip() for line in text.split("\n"))
    return len(shared) >= LEAST_LIKENESS * len(lines)


class _Run:
    def __init__(self, recording: Recording, paths: list[str | None], rdfs: Rdfs) -> None:
        self._recording = recording
        functions: defaultdict[int, dict[int, RecordedFunction]] = defaultdict(dict)
        for at, function in enumerate(recording.functions):
            functions[function.file][at] = function
        digests = rdfs.catalogue.digests
        self._files = {
            at: PlacedFile(FileOutline(path, rdfs), functions[at], file.digest, digests[path])
            for at, (file, path) in enumerate(zip(recording.files, paths, strict=True))
            if path
        }
        places = {at: place for file in self._files.values() for at, place in file.places.items()}
        self.places = [places.get(at, Place(None)) for at in range(len(recording.functions))]
        self._called: defaultdict[int | None, set[int]] = defaultdict(set)  # by test
        for call in recording.calls:
            self._called[call.test].update((call.function, *call.left_out))
        # Such as a version file that a build generates.
        only_imported = recording.import_lines.keys() - recording.lines.keys()
        only_imported -= {it.file for it in recording.functions if it.name != MODULE}
        only_imported -= {at for test in recording.tests for at in test.lines}
        self.differing = {file.outline.path for file in self._files.values() if file.differs}
        self.unmatched = describe_mismatches(
            # No repository need have the script that was run.
            missing=(
                file.path
                for at, (file, path) in enumerate(zip(recording.files, paths, strict=True))
                if path is None and file.text is None and at not in only_imported
            ),
            changed=self.differing,
            gone=(recording.functions[at].name for at, it in places.items() if not it.vertex),
        )

    def executed(self, parts: Iterable[Lines], tests: Iterable[int | None]) -> ExecutedCode:
        """From lines that ran outside imports, and the calls of those tests."""
        lines: defaultdict[str, set[int]] = defaultdict(set)
        called = (self.places[at] for test in tests for at in self._called[test])
        functions = {place.vertex for place in called if place.vertex and place.is_function}
        for at, moved in self._moved(parts).items():
            outline = self._files[at].outline
            lines[outline.path] |= moved
            functions.update(piece.id for piece in outline.entered(moved))
            # An imported module ran its `def` lines then, so a function of one line was called.
            if at in self._recording.import_lines:
                functions.update(
                    piece.id
                    for line in moved
                    if (piece := outline.function_at(line))
                    and line == piece.last == outline.header_end(piece)
                )
        return build_executed_code(lines, functions, self.unmatched, self.differing)

    def with_imports(self, run: ExecutedCode) -> ExecutedCode:
        lines = defaultdict(set, {path: set(numbers) for path, numbers in run.lines.items()})
        functions = set(run.functions)
        for at, moved in self._moved([self._recording.import_lines]).items():
            outline = self._files[at].outline
            lines[outline.path] |= moved
            functions.update(piece.id for piece in outline.entered(moved))
        return build_executed_code(lines, functions, self.unmatched, self.differing)

    def _moved(self, parts: Iterable[Lines]) -> dict[int, set[int]]:
        joined: defaultdict[int, set[int]] = defaultdict(set)
        for part in parts:
            for at, lines in part.items():
                if at in self._files:
                    joined[at].update(lines)
        return {at: self._files[at].moved(lines) for at, lines in joined.items()}
