"""Matches a recording to the code graph."""

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from core.rdfs.graph import Rdfs
from core.recording.executed import Executed, executed, nothing_matched, remarks
from core.recording.format import Lines, RecordedFunction, Recording
from core.recording.outlines import Outline
from core.recording.paths import match_paths, may_be_own, plain_path
from core.recording.placing import MODULE, Place, PlacedFile

# Of a script's lines, the share that a file of the same name must have to be a version of it.
LEAST_LIKENESS = 0.5


class MatchedRecording(msgspec.Struct, frozen=True):
    paths: list[str | None]  # for each of the recording's files
    vertices: list[str | None]  # for each of its functions: the vertex that it is, or lies in
    shifts: list[int]  # for each of its functions: what turns its lines into the repository's
    failing: Executed  # the failed tests, or else the whole run
    passing: list[list[str]]  # the functions of each passed test, if another failed
    whole: Executed  # all but import time
    unmatched: list[str]


def match_recording(recording: Recording, rdfs: Rdfs) -> MatchedRecording:
    paths = _paths(recording, rdfs)
    if not any(paths):
        raise nothing_matched("The recording", [file.path for file in recording.files], rdfs)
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
        name = plain_path(foreign).rpartition("/")[2]
        twins = by_content.get((name, file.digest), [])
        if path is None and len(twins) == 1 and name != "__init__.py" and may_be_own(foreign):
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
            at: PlacedFile(Outline(path, rdfs), functions[at], file.digest, digests[path])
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
        self.unmatched = remarks(
            # No repository need have the script that was run.
            missing=(
                file.path
                for at, (file, path) in enumerate(zip(recording.files, paths, strict=True))
                if path is None and file.text is None and at not in only_imported
            ),
            changed=self.differing,
            gone=(recording.functions[at].name for at, it in places.items() if not it.vertex),
        )

    def executed(self, parts: Iterable[Lines], tests: Iterable[int | None]) -> Executed:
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
        return executed(lines, functions, self.unmatched, self.differing)

    def with_imports(self, run: Executed) -> Executed:
        lines = defaultdict(set, {path: set(numbers) for path, numbers in run.lines.items()})
        functions = set(run.functions)
        for at, moved in self._moved([self._recording.import_lines]).items():
            outline = self._files[at].outline
            lines[outline.path] |= moved
            functions.update(piece.id for piece in outline.entered(moved))
        return executed(lines, functions, self.unmatched, self.differing)

    def _moved(self, parts: Iterable[Lines]) -> dict[int, set[int]]:
        joined: defaultdict[int, set[int]] = defaultdict(set)
        for part in parts:
            for at, lines in part.items():
                if at in self._files:
                    joined[at].update(lines)
        return {at: self._files[at].moved(lines) for at, lines in joined.items()}
