"""Matches the lines and functions of a coverage file to the code graph."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, product
from typing import NamedTuple

from core.coverage.model import Coverage, CoveredFile, FunctionHit
from core.coverage.namesakes import describe_ambiguity, place_files
from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.rdfs.model import Span
from core.recording.file_outline import Anchor, Definition, FileOutline, LineAlignment
from core.recording.match_paths import describe_mismatches, no_match_error
from core.recording.run import ExecutedCode, build_executed_code


class _Match(NamedTuple):
    lines: set[int]
    functions: set[Definition]
    differs: bool


def match_coverage(coverage: Coverage, rdfs: Rdfs) -> ExecutedCode:
    placements = place_files(coverage.files, rdfs)
    paths = {file.path: found[0] for file, found in placements if found}
    ran = [it for it in placements if it.file.ran]
    placed = [(file, found[0]) for file, found in ran if len(found) == 1]
    missing = [file.path for file, found in ran if not found]
    ambiguity = describe_ambiguity(ran)
    if ambiguity and not placed:
        raise UserError(f"{coverage.name} does not say which files ran. {ambiguity[0]}")
    if not placed:
        raise no_match_error(f"What ran in {coverage.name}", missing, rdfs)
    lines: defaultdict[str, set[int]] = defaultdict(set)
    functions: set[str] = set()
    changed = set()
    for file, path in placed:
        match = _match_file(file, FileOutline(path, rdfs))
        lines[path] |= match.lines
        functions.update(definition.id for definition in match.functions)
        if match.differs:
            changed.add(path)
    return build_executed_code(
        lines,
        functions,
        ambiguity + describe_mismatches(_without_other_modules(missing, paths), changed),
        changed,
    )


def _offsets_to_lines(file: CoveredFile, lines: list[str]) -> tuple[CoveredFile, bool]:
    """Turns V8's offsets into lines. Also says whether the text is as long as the one that ran."""
    ranges = sorted(file.ranges, key=lambda it: (it.start, -it.end))
    script = ranges[0] if ranges[0].start == 0 and ranges[0].function == "" else None
    lengths = [len(line.encode("utf-16-le")) // 2 for line in lines]
    # The repository's text has lost any carriage returns and byte order mark, which V8 counted.
    layouts = [
        (mark, line_end)
        for mark, line_end in product((0, 1), (1, 2))
        if script is None or script.end == mark + sum(lengths) + line_end * (len(lines) - 1)
    ]
    mark, line_end = layouts[0] if layouts else (0, 1)
    starts = list(accumulate((length + line_end for length in lengths[:-1]), initial=mark))

    # A line ran if its first character of code did.
    code = {
        start + len(line) - len(line.lstrip()): number
        for number, (start, line) in enumerate(zip(starts, lines, strict=True), 1)
        if line.strip()
    }
    offsets = list(code)
    ran = [False] * len(offsets)
    for range_ in ranges:
        first, end = bisect_left(offsets, range_.start), bisect_left(offsets, range_.end)
        ran[first:end] = [range_.ran] * (end - first)
    spans = [(line, line) for line, has_run in zip(code.values(), ran, strict=True) if has_run]
    functions = [
        FunctionHit(it.function, max(bisect_right(starts, it.start), 1), it.ran)
        for it in ranges
        if it.function is not None and it is not script
    ]
    return CoveredFile(file.path, spans, functions), bool(layouts)


def _without_other_modules(missing: list[str], paths: dict[str, str]) -> list[str]:
    """Go names a file by its import path, so only the start tells a library's from our own."""
    modules = tuple(
        {_before_shared_end(*pair) for pair in paths.items() if pair[0].endswith(".go")}
    )
    return [path for path in missing if not path.endswith(".go") or path.startswith(modules)]


def _before_shared_end(theirs: str, ours: str) -> str:
    while not f"/{theirs}".endswith(f"/{ours}") and "/" in ours:
        ours = ours.partition("/")[2]
    return theirs.removesuffix(ours)


def _match_file(file: CoveredFile, outline: FileOutline) -> _Match:
    if file.ranges:
        file, fits = _offsets_to_lines(file, outline.lines)
        if not fits:  # offsets into another text give lines that mean nothing
            named = _pair_by_name(file.functions, outline)
            return _Match(set(), {definition for hit, definition in named if hit.ran}, True)
    length = len(outline.lines)
    fits = all(last <= length for _, last in file.spans)
    # Twice the length leaves room for lines that a shift brings back.
    lines = set(_lines_in(file.spans, 2 * length))
    if outline.path.endswith(".py"):
        return _match_python(file, outline, lines, fits)
    # Names such as `<clinit>` and `<static_initializer>` have the line of some other member.
    hits = [hit for hit in file.functions if not hit.name.startswith("<")]
    if fits and not any(_is_misplaced(hit, outline) for hit in hits):
        placed = list(_pair_by_line(hits, outline))
        reported = {definition for hit, definition in placed if _is_own(hit, definition, outline)}
        called = {definition for hit, definition in placed if hit.ran}
        return _Match(lines, called | (outline.functions_entered(lines) - reported), False)
    return _match_by_name(hits, outline, lines)


def _match_by_name(hits: list[FunctionHit], outline: FileOutline, lines: set[int]) -> _Match:
    named = list(_pair_by_name(hits, outline))
    anchors = [Anchor(hit.line, it, _reported_line(it, outline) - hit.line) for hit, it in named]
    if anchors:
        lines = LineAlignment(outline, anchors).map_lines(lines)
    else:  # nothing tells how far they moved
        lines = {line for line in lines if line <= len(outline.lines)}
    reported = {definition for _, definition in named}
    called = {definition for hit, definition in named if hit.ran}
    return _Match(lines, called | (outline.functions_entered(lines) - reported), True)


def _match_python(file: CoveredFile, outline: FileOutline, lines: set[int], fits: bool) -> _Match:
    lines = {line for line in lines if line <= len(outline.lines)}
    # An empty module counts its first line as run.
    fits = fits and all(outline.lines[line - 1].strip() for line in lines - {1})
    one_liners = {
        definition
        for hit in file.functions
        if (definition := outline.function_at(hit.line))
        and definition.first == hit.line
        and outline.header_end(definition) == definition.last
    }
    return _Match(lines, outline.functions_entered(lines) | one_liners, not fits)


def _lines_in(spans: list[Span], highest: int) -> Iterator[int]:
    reached = 0
    for first, last in sorted(spans):
        yield from range(max(first, reached + 1), min(last, highest) + 1)
        reached = max(reached, last)


def _namesakes(hit: FunctionHit, outline: FileOutline) -> list[Definition]:
    name = hit.bare_name
    # V8 names a constructor after its class.
    constructors = outline.by_name.get("constructor", ())
    definitions = [
        definition
        for definition in constructors
        if definition.id.endswith(f"{name}.constructor") and name
    ]
    return definitions + [
        definition for definition in outline.by_name.get(name, ()) if definition.is_function
    ]


def _is_misplaced(hit: FunctionHit, outline: FileOutline) -> bool:
    namesakes = _namesakes(hit, outline)
    if not namesakes or any(definition.contains(hit.line) for definition in namesakes):
        return False
    # A function inside another may have the name of one outside.
    return hit.bare_name not in "".join(outline.lines[hit.line - 1 : hit.line])


def _pair_by_line(
    hits: list[FunctionHit], outline: FileOutline
) -> Iterator[tuple[FunctionHit, Definition]]:
    """Each hit with the function that it is, or lies in."""
    starting = defaultdict(list)
    for definition in outline.definitions:
        if definition.is_function:
            starting[definition.first].append(definition)
    by_line = defaultdict(list)
    for hit in hits:
        by_line[hit.line].append(hit)
    for line, together in by_line.items():
        # Where nameless functions share a line, only their order tells them apart.
        in_order = starting[line] if len(starting[line]) == len(together) else None
        for at, hit in enumerate(together):
            named = next((it for it in _namesakes(hit, outline) if it.contains(line)), None)
            if found := named or (in_order[at] if in_order else outline.function_at(line)):
                yield hit, found


def _is_own(hit: FunctionHit, definition: Definition, outline: FileOutline) -> bool:
    """Whether the hit is for the function itself, and not for one nested in it."""
    if outline.path.endswith(".java"):
        return hit.bare_name == definition.name
    return hit.line <= outline.header_end(definition)


def _pair_by_name(
    hits: list[FunctionHit], outline: FileOutline
) -> Iterator[tuple[FunctionHit, Definition]]:
    """Each hit with the function of its name. Overloads keep their order, if none is gone."""
    by_name = defaultdict(list)
    for hit in sorted(hits, key=lambda it: it.line):
        by_name[hit.bare_name].append(hit)
    for alike in by_name.values():
        definitions = sorted(_namesakes(alike[0], outline), key=lambda definition: definition.first)
        if len(definitions) == len(alike):
            yield from zip(alike, definitions, strict=True)
        elif definitions:
            yield from (
                (hit, min(definitions, key=lambda it: it.distance(hit.line))) for hit in alike
            )


def _reported_line(definition: Definition, outline: FileOutline) -> int:
    """The line that a coverage tool would give for a function."""
    if outline.path.endswith(".java"):
        return min(outline.header_end(definition) + 1, definition.last)
    return definition.first
