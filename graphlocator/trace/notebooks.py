"""Puts the cells that IPython ran into the notebooks that they came from.

A kernel is given only a cell's text, so each cell is recorded as a file of its own. A notebook is
indexed as one text, whose lines the recording must have.
"""

import os
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from core.digests import digest_of
from core.rdfs.languages.python.file_formats import decode_notebook
from core.rdfs.notebook_cells import NOTEBOOK, cells_in
from core.recording.format import Call, Lines, RecordedFile, Recording
from core.text import with_line_feeds


class _Place(NamedTuple):
    file: RecordedFile
    lines: list[int]  # for each line that ran, that of the file

    def line(self, ran: int) -> int:
        return self.lines[min(ran, len(self.lines)) - 1] if self.lines and ran else ran


def place_cells(recording: Recording, cells: Mapping[int, tuple[str, str]]) -> Recording:
    """`cells` has, by the index of its file, each cell as it was written and as it was compiled."""
    places = [_Place(it, []) for it in recording.files]
    written = {at: with_line_feeds(it[0]).rstrip() for at, it in cells.items()}
    for path, text in _notebooks(recording, set(written.values())):
        starts = _cell_starts(text)
        file = RecordedFile(path.as_posix(), digest_of(text.encode()))
        for at in [it for it in written if written[it] in starts]:
            source = written.pop(at)
            places[at] = _Place(file, [starts[source] + it for it in _align(cells[at][1], source)])
    for number, at in enumerate(written, 1):  # typed at a prompt, or not saved yet
        places[at] = _Place(replace(places[at].file, path=f"<cell {number}>"), [])
    return _moved(recording, places)


def _notebooks(recording: Recording, sources: set[str]) -> list[tuple[Path, str]]:
    """Those that the command names come first, and then those that have most of the cells."""
    root = Path(recording.root)
    named = [Path(os.path.abspath(root / it)) for it in recording.command if it.endswith(NOTEBOOK)]
    found = list(_decoded(named))
    if sources.difference(*(_cell_starts(text) for _, text in found)):
        others = _decoded(list(_notebooks_in(root)))
        found += sorted(others, key=lambda it: -len(sources.intersection(_cell_starts(it[1]))))
    return found


def _notebooks_in(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        skipped = ("site-packages", "node_modules")
        inner[:] = sorted(it for it in inner if not it.startswith(".") and it not in skipped)
        # The shorter name first, so that `a.ipynb` precedes its output `a.nbconvert.ipynb`.
        names.sort(key=lambda it: (len(it), it))
        yield from (Path(folder, it) for it in names if it.endswith(NOTEBOOK))


def _decoded(paths: list[Path]) -> Iterator[tuple[Path, str]]:
    for path in filter(os.path.isfile, paths):
        try:
            yield path, decode_notebook(path.read_bytes())
        except (OSError, SyntaxError):
            continue


def _cell_starts(text: str) -> dict[str, int]:
    """By each cell's source, the line of its heading."""
    lines, headings = text.split("\n"), cells_in(text).headings
    spans = zip(headings, (*headings[1:], len(lines)), strict=False)
    return {"\n".join(lines[start : end - 1]): start for start, end in reversed(list(spans))}


def _align(compiled: str, written: str) -> list[int]:
    """For each compiled line, the written one. IPython drops leading lines and rewrites magics."""
    ran, own = ([it.strip() for it in text.split("\n")] for text in (compiled.rstrip(), written))
    lines = []
    for _, start, end, first, last in SequenceMatcher(None, ran, own, False).get_opcodes():
        lines += [max(min(first + it + 1, last), 1) for it in range(end - start)]
    return lines


def _moved(recording: Recording, places: list[_Place]) -> Recording:
    indexes = {file: at for at, file in enumerate(dict.fromkeys(it.file for it in places))}

    def covered(lines: Lines) -> Lines:
        found: dict[int, set[int]] = {}
        for at, numbers in lines.items():
            found.setdefault(indexes[places[at].file], set()).update(map(places[at].line, numbers))
        return {at: sorted(it) for at, it in found.items()}

    def place_of(call: Call) -> _Place:
        return places[recording.functions[call.function].file]

    def moved(call: Call) -> Call:
        line, assertion = place_of(call).line, call.assertion
        if call.parent is not None and call.line is not None:
            call = replace(call, line=place_of(recording.calls[call.parent]).line(call.line))
        return replace(
            call,
            lines=[*map(line, call.lines)],
            steps=[
                replace(it, line=line(it.line), skipped={line(x): n for x, n in it.skipped.items()})
                for it in call.steps
            ],
            assertion=assertion and replace(assertion, line=line(assertion.line)),
        )

    return replace(
        recording,
        files=[*indexes],
        functions=[
            replace(it, file=indexes[places[it.file].file], line=places[it.file].line(it.line))
            for it in recording.functions
        ],
        calls=[*map(moved, recording.calls)],
        tests=[replace(it, lines=covered(it.lines)) for it in recording.tests],
        lines=covered(recording.lines),
        import_lines=covered(recording.import_lines),
    )
