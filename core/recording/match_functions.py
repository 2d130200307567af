"""Matches a recording's files, functions and lines to the code graph, even if the code differs."""

import re
from collections import Counter, defaultdict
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

# A file with a script's name is a version of that script if it has this share of its lines.
_MIN_SHARED_LINES = 0.5


class _FunctionMatch(NamedTuple):
    vertex: str | None
    shift: int = 0
    is_function: bool = False


class _DefinitionSite(NamedTuple):
    """Where a `def` or `class` is written."""

    first: int
    definition: Definition  # itself, or the function that it lies in

    def anchor(self, function: RecordedFunction) -> Anchor:
        return Anchor(function.line, self.definition, self.first - function.line)


class MatchedRecording(msgspec.Struct, frozen=True):
    paths: list[str | None]  # for each of the recording's files
    vertices: list[str | None]  # for each of its functions: the vertex that it is, or lies in
    shifts: list[int]  # for each of its functions: what to add to get the repository's lines
    failing: ExecutedCode  # the failed tests, or else the whole run
    passed_lines: dict[str, Counter[int]]  # by path and line, how many passed tests ran it
    whole: ExecutedCode  # all but import time
    unmatched: list[str]


def match_recording(recording: Recording, rdfs: Rdfs) -> MatchedRecording:
    paths = _match_files(recording, rdfs)
    if not any(paths):
        raise no_match_error("The recording", [file.path for file in recording.files], rdfs)
    run = _RecordingMatcher(recording, paths, rdfs)
    tests = recording.tests
    whole = run.executed([recording.lines, *(it.lines for it in tests)], [None, *range(len(tests))])
    failed = [at for at, test in enumerate(tests) if test.outcome == "failed"]
    failing = run.executed([tests[at].lines for at in failed], failed) if failed else whole
    return MatchedRecording(
        paths=paths,
        vertices=[match.vertex for match in run.matches],
        shifts=[match.shift for match in run.matches],
        failing=failing if failing.functions else run.with_imports(failing),
        passed_lines=run.count_lines(it.lines for it in tests if it.outcome == "passed"),
        whole=whole,
        unmatched=run.unmatched,
    )


class _RecordingMatcher:
    def __init__(self, recording: Recording, paths: list[str | None], rdfs: Rdfs) -> None:
        self._recording = recording
        functions: defaultdict[int, dict[int, RecordedFunction]] = defaultdict(dict)
        for at, function in enumerate(recording.functions):
            if not function.query:
                functions[function.file][at] = function
        digests = rdfs.catalogue.digests
        self._files = {
            at: _MatchedFile(FileOutline(path, rdfs), functions[at], file.digest, digests[path])
            for at, (file, path) in enumerate(zip(recording.files, paths, strict=True))
            if path
        }
        matches = {at: match for file in self._files.values() for at, match in file.matches.items()}
        self.matches = [
            matches.get(at, _FunctionMatch(None)) for at in range(len(recording.functions))
        ]
        self._called: defaultdict[int | None, set[int]] = defaultdict(set)  # by test
        for call in recording.calls:
            if recording.functions[call.function].query and call.parent is not None:
                sender = recording.calls[call.parent].function
                self.matches[call.function] = self.matches[sender]
            if not call.at_import:
                self._called[call.test].update((call.function, *call.left_out))
        # A file that was only imported is not missed, such as a version file that a build makes.
        only_imported = recording.import_lines.keys() - recording.lines.keys()
        only_imported -= {it.file for it in recording.functions if it.name != MODULE}
        only_imported -= {at for test in recording.tests for at in test.lines}
        self.differing = {file.outline.path for file in self._files.values() if file.differs}
        self.unmatched = describe_mismatches(
            # The script that was run need not be in the repository.
            missing=(
                file.path
                for at, (file, path) in enumerate(zip(recording.files, paths, strict=True))
                if path is None and file.text is None and at not in only_imported
            ),
            changed=self.differing,
            gone=(recording.functions[at].name for at, it in matches.items() if not it.vertex),
        )

    def executed(self, parts: Iterable[Lines], tests: Iterable[int | None]) -> ExecutedCode:
        """What ran, judged by these lines from outside imports and by these tests' calls."""
        lines: defaultdict[str, set[int]] = defaultdict(set)
        called = (self.matches[at] for test in tests for at in self._called[test])
        functions = {match.vertex for match in called if match.vertex and match.is_function}
        for at, moved in self._lines_by_file(parts).items():
            outline = self._files[at].outline
            lines[outline.path] |= moved
            functions.update(definition.id for definition in outline.functions_entered(moved))
            # Its `def` lines ran on import, so a one-line function that ran later was called.
            if at in self._recording.import_lines:
                functions.update(
                    definition.id
                    for line in moved
                    if (definition := outline.function_at(line))
                    and line == definition.last == outline.header_end(definition)
                )
        return build_executed_code(lines, functions, self.unmatched, self.differing)

    def count_lines(self, tests: Iterable[Lines]) -> dict[str, Counter[int]]:
        counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for test in tests:
            # Two of the recording's files may be one of the repository's.
            lines: defaultdict[str, set[int]] = defaultdict(set)
            for at, moved in self._lines_by_file([test]).items():
                lines[self._files[at].outline.path] |= moved
            for path, numbers in lines.items():
                counts[path].update(numbers)
        return dict(counts)

    def with_imports(self, run: ExecutedCode) -> ExecutedCode:
        lines = defaultdict(set, {path: set(numbers) for path, numbers in run.lines.items()})
        functions = set(run.functions)
        for at, moved in self._lines_by_file([self._recording.import_lines]).items():
            outline = self._files[at].outline
            lines[outline.path] |= moved
            functions.update(definition.id for definition in outline.functions_entered(moved))
        return build_executed_code(lines, functions, self.unmatched, self.differing)

    def _lines_by_file(self, parts: Iterable[Lines]) -> dict[int, set[int]]:
        joined: defaultdict[int, set[int]] = defaultdict(set)
        for part in parts:
            for at, lines in part.items():
                if at in self._files:
                    joined[at].update(lines)
        return {at: self._files[at].map_lines(lines) for at, lines in joined.items()}


class _MatchedFile:
    """One recorded file. `functions` and `matches` are keyed by the index in the recording."""

    def __init__(
        self,
        outline: FileOutline,
        functions: Mapping[int, RecordedFunction],
        digest: str,
        repository_digest: str,
    ) -> None:
        self.outline = outline
        self.matches: dict[int, _FunctionMatch] = {}
        self._alignment: LineAlignment | None = None
        if digest == repository_digest:
            self.matches = {at: self._match_by_line(it, 0) for at, it in functions.items()}
            self.differs = False
        else:
            self._match_by_name(functions)
            # Without a digest, a change shows only if a function has moved or is gone.
            self.differs = bool(digest) or any(
                match.shift or not match.vertex for match in self.matches.values()
            )

    def map_lines(self, lines: Iterable[int]) -> set[int]:
        if self._alignment and self.differs:
            return self._alignment.map_lines(lines)
        return {line for line in lines if line > 0}

    def _match_by_line(self, function: RecordedFunction, shift: int) -> _FunctionMatch:
        if function.name == MODULE:
            return _FunctionMatch(self.outline.path)
        line = function.line + shift
        namesakes = self.outline.by_name.get(last_name(function.name), ())
        definition = next(
            (it for it in namesakes if it.first == line), self.outline.definition_at(line)
        )
        return (
            _match_to(definition, shift) if definition else _FunctionMatch(self.outline.path, shift)
        )

    def _match_by_name(self, functions: Mapping[int, RecordedFunction]) -> None:
        sites = _DefinitionSites(self.outline)
        found = sites.pair(functions)
        self.matches = {
            at: _match_to(it.definition, it.first - functions[at].line) for at, it in found.items()
        }
        anchors = [site.anchor(functions[at]) for at, site in found.items()]
        known = LineAlignment(self.outline, anchors)
        for at, function in functions.items():
            if at in found:
                continue
            shift = known.shift_near(function.line)
            outer, is_nested, _ = function.name.partition(".<locals>.")
            if is_nested and (enclosing := sites.named(outer)):
                nearest = min(enclosing, key=lambda it: abs(it.first - function.line - shift))
                self.matches[at] = _match_to(nearest.definition, shift)
            elif function.name.endswith(">"):  # a lambda, a comprehension, or the module
                self.matches[at] = self._match_by_line(function, shift)
            else:
                self.matches[at] = _FunctionMatch(None)
                anchors.append(Anchor(function.line, None, 0))
        self._alignment = LineAlignment(self.outline, anchors)


class _DefinitionSites:
    def __init__(self, outline: FileOutline) -> None:
        self._outline = outline
        self._nested = defaultdict(list)
        lines = outline.lines
        for number, line in enumerate(lines, 1):
            written = _DEFINITION.match(line)
            if written and (definition := outline.function_at(number)):
                first = number
                while first > definition.first and lines[first - 2].lstrip().startswith("@"):
                    first -= 1
                if number > outline.header_end(definition):
                    self._nested[written[1]].append(_DefinitionSite(first, definition))

    def named(self, name: str) -> list[_DefinitionSite]:
        """Before Python 3.11 a name is bare, and may mean any function's or method's."""
        bare = last_name(name)
        outer, is_nested, _ = name.partition(".<locals>.")
        own = [
            _DefinitionSite(definition.first, definition)
            for definition in self._outline.by_name.get(bare, ())
        ]
        nested = self._nested.get(bare, [])
        if name == bare:
            return sorted(own + nested)
        id_ = vertex_id(self._outline.path, outer)
        return [site for site in (nested if is_nested else own) if site.definition.id == id_]

    def pair(self, functions: Mapping[int, RecordedFunction]) -> dict[int, _DefinitionSite]:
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


def _match_to(definition: Definition, shift: int) -> _FunctionMatch:
    return _FunctionMatch(definition.id, shift, definition.is_function)


def _match_files(recording: Recording, rdfs: Rdfs) -> list[str | None]:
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
            path = path if _is_version_of(file.text, rdfs.read(digests[path])) else None
        # If the path matches nothing, the same name and text will do. That excludes
        # `__init__.py`, which is often empty.
        name = normalize_path(foreign).rpartition("/")[2]
        identical = by_content.get((name, file.digest), [])
        if (
            path is None
            and len(identical) == 1
            and name != "__init__.py"
            and may_be_project_file(foreign)
        ):
            path = identical[0]
        paths.append(path)
    return paths


def _is_version_of(script: str, text: str) -> bool:
    lines = {line.strip() for line in script.split("\n")} - {""}
    shared = lines.intersection(line.strip() for line in text.split("\n"))
    return len(shared) >= _MIN_SHARED_LINES * len(lines)
