"""Reads the formats that have one fact on each line: LCOV and Go's cover profile."""

import re
from collections import defaultdict
from collections.abc import Iterator

from core.coverage.model import CoveredFile, CutOffError, DamagedError, FunctionHit
from core.rdfs.model import Span
from core.text import clipped, with_line_feeds

_N = r"\d{1,9}"
_COUNT = r"-?\d+(?:\.\d+)?(?:[eE]\+?\d+)?"
_GO_BLOCK = re.compile(rf"(.+):({_N})\.\d+,({_N})\.\d+ \d+ ({_COUNT})")
_LCOV_ENTRY = re.compile(r"([A-Z]{2,5}):(.*)")
_LCOV_VALUES = {
    "DA": re.compile(rf"({_N}),({_COUNT})(?:,.*)?"),  # line, count, checksum
    "FN": re.compile(rf"({_N}),(?:\d+,)?(.*)"),  # first line, last line, name
    "FNDA": re.compile(rf"({_COUNT}),(.*)"),  # count, name
    "FNL": re.compile(rf"(\d+),({_N})(?:,\d+)?"),  # since LCOV 2.2: index, first line, last line
    "FNA": re.compile(rf"(\d+),({_COUNT}),(.*)"),  # index, count, name
}


def read_go(text: str) -> list[CoveredFile]:
    spans: dict[str, list[Span]] = {}
    for number, line in _numbered(text):
        if block := _GO_BLOCK.fullmatch(line):
            ran = spans.setdefault(block[1], [])
            if float(block[4]) > 0:
                ran.append((int(block[2]), int(block[3])))
        elif not re.fullmatch(r"mode: *(set|count|atomic)", line):  # joined profiles repeat it
            raise _fault(text, number, line)
    return [CoveredFile(path, ran) for path, ran in spans.items()]


def read_lcov(text: str) -> list[CoveredFile]:
    files: list[CoveredFile] = []
    record: _Record | None = None
    for number, line in _numbered(text):
        if line == "end_of_record":
            files += [record.file] if record else []
            record = None
        elif not (entry := _LCOV_ENTRY.fullmatch(line)):
            # Between records there may be comments, or a test runner's own output.
            if record and not line.startswith("#"):
                raise _fault(text, number, line)
        elif entry[1] == "SF":
            if record:
                raise DamagedError(f"the record before line {number} has no end")
            record = _Record(entry[2].strip())
        elif entry[1] in _LCOV_VALUES:
            if not (record and (values := _LCOV_VALUES[entry[1]].fullmatch(entry[2]))):
                raise _fault(text, number, line)
            record.add(entry[1], values)
    if record:
        raise CutOffError
    return files


class _Record:
    def __init__(self, path: str) -> None:
        self.file = CoveredFile(path)
        # Methods of two classes may share a name. Their counts then come in the same order.
        self._lines_by_name: defaultdict[str, list[int]] = defaultdict(list)
        self._line_by_index: dict[str, int] = {}

    def add(self, key: str, values: re.Match[str]) -> None:
        if key == "DA" and float(values[2]) > 0:
            self.file.spans.append((int(values[1]), int(values[1])))
        elif key == "FN":
            self._lines_by_name[values[2]].append(int(values[1]))
        elif key == "FNDA" and (lines := self._lines_by_name[values[2]]):
            self._hit(values[2], lines.pop(0), values[1])
        elif key == "FNL":
            self._line_by_index[values[1]] = int(values[2])
        elif key == "FNA" and values[1] in self._line_by_index:
            self._hit(values[3], self._line_by_index[values[1]], values[2])

    def _hit(self, name: str, line: int, count: str) -> None:
        # coverage.py counts a function of one line as called once its `def` has run.
        if not self.file.path.endswith(".py"):
            self.file.functions.append(FunctionHit(name, line, float(count) > 0))


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(with_line_feeds(text).split("\n"), 1):
        if stripped := line.strip():
            yield number, stripped


def _fault(text: str, number: int, line: str) -> Exception:
    if number == with_line_feeds(text).count("\n") + 1:  # the tools end every line
        return CutOffError()
    return DamagedError(f"line {number} reads “{clipped(line, 60)}”")
