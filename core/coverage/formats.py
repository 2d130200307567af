"""Reads each format of coverage file, recognised by its content, and says what is wrong with one.

The formats are coverage.py's SQLite file, LCOV, Go's cover profile, the JSON of coverage.py,
Istanbul and V8, and the XML of Cobertura and JaCoCo.
"""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NoReturn

import msgspec

from core.coverage.model import (
    Coverage,
    CoveredFile,
    CutOffError,
    DamagedError,
    FunctionHit,
    MergedError,
    NotCoverageError,
    Range,
)
from core.errors import UserError
from core.rdfs.model import Span
from core.text import clipped, with_line_feeds

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_LINE_NUMBER = r"\d{1,9}"
_COUNT = r"-?\d+(?:\.\d+)?(?:[eE]\+?\d+)?"
_GO_BLOCK = re.compile(rf"(.+):({_LINE_NUMBER})\.\d+,({_LINE_NUMBER})\.\d+ \d+ ({_COUNT})")
_LCOV_ENTRY = re.compile(r"([A-Z]{2,5}):(.*)")
_LCOV_VALUES = {
    "DA": re.compile(rf"({_LINE_NUMBER}),({_COUNT})(?:,.*)?"),  # line, count, checksum
    "FN": re.compile(rf"({_LINE_NUMBER}),(?:\d+,)?(.*)"),  # first line, last line, name
    "FNDA": re.compile(rf"({_COUNT}),(.*)"),  # count, name
    # since LCOV 2.2: index, first line, last line
    "FNL": re.compile(rf"(\d+),({_LINE_NUMBER})(?:,\d+)?"),
    "FNA": re.compile(rf"(\d+),({_COUNT}),(.*)"),  # index, count, name
}

SQLITE_SIGNATURE = b"SQLite format 3\0"
_SQLITE_HEADER_BYTES = 100

_SUPPORTED_FORMATS = (
    "Give a .coverage file, or a report as LCOV, Cobertura or JaCoCo XML, a Go cover profile, "
    "or the JSON of coverage.py, Istanbul or V8."
)
_UNPACK = "Unpack it, and give the coverage file inside."
# By their first bytes: what the file is, and what to do.
_OTHER_KINDS = {
    b"\x01\xc0\xc0": (
        "JaCoCo's binary data, which holds no lines",
        "Give its XML report, which `mvn org.jacoco:jacoco-maven-plugin:report` or "
        "`jacococli report --xml` writes.",
    ),
    b"\x00cvm": ("Go's binary coverage data", "Convert it with `go tool covdata textfmt`."),
    b"\x00cwm": ("Go's binary coverage data", "Convert it with `go tool covdata textfmt`."),
    b"!coverage.py:": ("a data file of coverage.py 4", "Give what `coverage xml` writes."),
    b"PK\x03\x04": ("a zip archive", _UNPACK),
    b"\x1f\x8b": ("compressed with gzip, and is no whole recording", _UNPACK),
}


class _CoveragePyFile(msgspec.Struct):
    executed_lines: list[int]


class _IstanbulPosition(msgspec.Struct):
    line: int | None = None  # a source map may have none for it


class _IstanbulLocation(msgspec.Struct):
    start: _IstanbulPosition


class _IstanbulFunction(msgspec.Struct):
    name: str
    loc: _IstanbulLocation
    decl: _IstanbulLocation | None = None


class _IstanbulFile(msgspec.Struct):
    statements: dict[str, _IstanbulLocation] = msgspec.field(name="statementMap")
    functions: dict[str, _IstanbulFunction] = msgspec.field(name="fnMap")
    statement_counts: dict[str, float | None] = msgspec.field(name="s")
    function_counts: dict[str, float | None] = msgspec.field(name="f")


class _V8Range(msgspec.Struct, rename="camel"):
    start_offset: int
    end_offset: int
    count: int


class _V8Function(msgspec.Struct, rename="camel"):
    function_name: str
    ranges: list[_V8Range]  # the whole function, then its blocks that ran more or less often


class _V8Script(msgspec.Struct):
    url: str
    functions: list[_V8Function]


def read_coverage(content: bytes, name: str, decode: Callable[[bytes, str], str]) -> Coverage:
    """`decode` turns the content and name of a text file into its text."""
    for start, (kind, advice) in _OTHER_KINDS.items():
        if content.startswith(start):
            raise UserError(f"{name} is {kind}. {advice}")
    try:
        if content.startswith(SQLITE_SIGNATURE):
            format_, files = "coverage.py", _read_data_file(content)
        else:
            format_, files = _read_text(decode(content, name).lstrip())
    except CutOffError:
        raise UserError(
            f"{name} is cut off. Let the tool finish writing it, and copy it whole."
        ) from None
    except MergedError:
        raise UserError(
            f"{name} lacks some of the code that ran: of files with the same name in several "
            "sources, coverage.py wrote only one. Give the .coverage file, or what "
            "`coverage json` writes."
        ) from None
    except DamagedError as error:
        raise UserError(f"{name} is damaged: {error}. Have the tool write it again.") from None
    except NotCoverageError as error:
        raise UserError(f"{name} is {error}. {_SUPPORTED_FORMATS}") from None
    if format_ == "Go" and not files:
        raise UserError(
            f"{name} shows no code that ran. Go leaves the profile empty when a test panics: "
            "recover in the test, call t.Fail, and run it again."
        )
    if not any(file.ran for file in files):
        raise UserError(
            f"{name} shows no code that ran. Check that the tool measures the project's own "
            "source files, and run it again."
        )
    return Coverage(name, format_, files)


def _read_text(text: str) -> tuple[str, list[CoveredFile]]:
    if not text:
        raise NotCoverageError("empty")
    if re.search(r"(?i)<!doctype html|<html\b", text[:500]) and text.startswith("<"):
        raise NotCoverageError("an HTML page")
    if text.startswith("<"):
        return _read_xml(text)
    if text.startswith("{"):
        return _read_json(text)
    if text.startswith("mode:"):
        return "Go", _read_go(text)
    if re.search(r"(?m)^[ \t]*(TN|SF):", text[:2000]):
        return "LCOV", _read_lcov(text)
    raise NotCoverageError("not a coverage file")


def _read_data_file(content: bytes) -> list[CoveredFile]:
    from coverage.exceptions import CoverageException  # late, as few commands read such a file

    page_size, pages = int.from_bytes(content[16:18]), int.from_bytes(content[28:32])
    if len(content) < max(_SQLITE_HEADER_BYTES, page_size * pages):
        raise CutOffError
    with TemporaryDirectory() as folder:
        path = Path(folder, "coverage")
        path.write_bytes(content)
        try:
            _check_database(path)
            return _read_database(path)
        # SQLite lets any column hold any type, so damage also shows as a wrong type or value.
        except (sqlite3.Error, CoverageException, TypeError, ValueError) as error:
            reason = str(error).rpartition(f"{str(path)!r}: ")[2]
            raise DamagedError(f"its database cannot be read ({reason})") from None


def _check_database(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        entries = database.execute("SELECT type, name, sql FROM sqlite_master").fetchall()
        if "coverage_schema" not in (name for _, name, _ in entries):
            raise NotCoverageError("a database that coverage.py did not write")
        # A view or a virtual table would run the file's own SQL, which need never end.
        for type_, _, sql in entries:
            if type_ != "index" and not str(sql).upper().startswith("CREATE TABLE"):
                raise DamagedError("its database holds more than tables")
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise DamagedError("its database fails SQLite's check")


def _read_database(path: Path) -> list[CoveredFile]:
    from coverage import CoverageData

    data = CoverageData(path)
    data.read()
    files = []
    for name in sorted(data.measured_files()):
        if not isinstance(name, str):
            raise TypeError("a path is not text")
        spans = [(line, line) for line in sorted(map(int, data.lines(name) or ()))]
        # An arc to -N leaves the code that starts on line N.
        left = {int(-end) for _, end in data.arcs(name) or () if end < 0}
        files.append(CoveredFile(name, spans, [FunctionHit("", it, True) for it in sorted(left)]))
    return files


def _read_go(text: str) -> list[CoveredFile]:
    spans: dict[str, list[Span]] = {}
    for number, line in _numbered_lines(text):
        if block := _GO_BLOCK.fullmatch(line):
            ran = spans.setdefault(block[1], [])
            if float(block[4]) > 0:
                ran.append((int(block[2]), int(block[3])))
        elif not re.fullmatch(r"mode: *(set|count|atomic)", line):  # joined profiles repeat it
            raise _line_error(text, number, line)
    return [CoveredFile(path, ran) for path, ran in spans.items()]


def _read_lcov(text: str) -> list[CoveredFile]:
    files: list[CoveredFile] = []
    record: _LcovRecord | None = None
    for number, line in _numbered_lines(text):
        if line == "end_of_record":
            files += [record.file] if record else []
            record = None
        elif not (entry := _LCOV_ENTRY.fullmatch(line)):
            # Between records there may be comments, or a test runner's own output.
            if record and not line.startswith("#"):
                raise _line_error(text, number, line)
        elif entry[1] == "SF":
            if record:
                raise DamagedError(f"the record before line {number} has no end")
            record = _LcovRecord(entry[2].strip())
        elif entry[1] in _LCOV_VALUES:
            if not (record and (values := _LCOV_VALUES[entry[1]].fullmatch(entry[2]))):
                raise _line_error(text, number, line)
            record.add(entry[1], values)
    if record:
        raise CutOffError
    return files


class _LcovRecord:
    def __init__(self, path: str) -> None:
        self.file = CoveredFile(path)
        # Methods of two classes may share a name. Their counts then come in the same order.
        self._lines_by_name: defaultdict[str, list[int]] = defaultdict(list)
        self._line_by_index: dict[str, int] = {}

    def add(self, key: str, values: re.Match[str]) -> None:
        if key == "DA":
            self.file.listed.append(line := int(values[1]))
            if float(values[2]) > 0:
                self.file.spans.append((line, line))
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


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(with_line_feeds(text).split("\n"), 1):
        if stripped := line.strip():
            yield number, stripped


def _line_error(text: str, number: int, line: str) -> Exception:
    if number == with_line_feeds(text).count("\n") + 1:  # the tools end every line
        return CutOffError()
    return DamagedError(f"line {number} reads “{clipped(line, 60)}”")


def _read_json(text: str) -> tuple[str, list[CoveredFile]]:
    try:
        return _decode_json(text.encode(errors="replace"))
    except msgspec.DecodeError as error:
        if "truncated" in str(error):
            raise CutOffError from None
        raise DamagedError(str(error)) from None
    except RecursionError:
        raise DamagedError("it is nested too deeply") from None


def _decode_json(content: bytes | msgspec.Raw) -> tuple[str, list[CoveredFile]]:
    decode = msgspec.json.decode
    parts = decode(content, type=dict[str, msgspec.Raw])
    if "meta" in parts and "files" in parts:
        measured = decode(parts["files"], type=dict[str, _CoveragePyFile])
        return "coverage.py", [
            CoveredFile(path, [(line, line) for line in file.executed_lines])
            for path, file in measured.items()
        ]
    if "result" in parts and b'"scriptId"' in bytes(parts["result"]):
        return "V8", [_read_v8(script) for script in decode(parts["result"], type=list[_V8Script])]
    if "coverageMap" in parts:  # Jest's results
        return _decode_json(parts["coverageMap"])
    if not parts or b'"statementMap"' in bytes(content):
        files = decode(content, type=dict[str, _IstanbulFile])
        return "Istanbul", [_read_istanbul(path, file) for path, file in files.items()]
    if "total" in parts:
        raise NotCoverageError("a summary, which holds no lines")
    raise NotCoverageError("JSON that holds no coverage")


def _read_istanbul(path: str, file: _IstanbulFile) -> CoveredFile:
    # Only a statement's first line is sure to have run: an `if` spans both its branches.
    spans = [
        (line, line)
        for key, statement in file.statements.items()
        if (line := statement.start.line) and (file.statement_counts.get(key) or 0) > 0
    ]
    functions = [
        FunctionHit(function.name, line, (file.function_counts.get(key) or 0) > 0)
        for key, function in file.functions.items()
        if (line := (function.decl or function.loc).start.line)
    ]
    return CoveredFile(path, spans, functions)


def _read_v8(script: _V8Script) -> CoveredFile:
    ranges = [
        Range(it.start_offset, it.end_offset, it.count > 0, None if at else function.function_name)
        for function in script.functions
        for at, it in enumerate(function.ranges)
    ]
    return CoveredFile(script.url, ranges=ranges)


def _read_xml(text: str) -> tuple[str, list[CoveredFile]]:
    root = _parse_xml(text)
    if root.tag == "report":
        # A report of several modules has a group for each. That of one module has its name.
        return "JaCoCo", [
            file
            for module in (root, *root.iter("group"))
            for package in module.iterfind("package")
            for file in _read_jacoco(package, module.get("name", ""))
        ]
    if root.tag == "coverage" and root.find("project") is not None:
        raise NotCoverageError("a Clover report")
    if root.tag == "coverage":
        return "Cobertura", _read_cobertura(root)
    if root.tag in ("testsuite", "testsuites"):
        raise NotCoverageError("a report of test results, which holds no coverage")
    raise NotCoverageError("XML that holds no coverage")


def _parse_xml(text: str) -> "Element":
    """Expat fetches no DTD unless it is given a handler that does."""
    from xml.etree.ElementTree import TreeBuilder  # late, as few commands read such a file
    from xml.parsers import expat

    def refuse(*_: object) -> NoReturn:
        raise DamagedError("it declares XML entities, which no coverage tool does")

    builder = TreeBuilder()
    parser = expat.ParserCreate("utf-8")  # whatever it declares, it has been decoded
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text.encode(errors="replace"), False)
    except expat.ExpatError as error:
        raise DamagedError(str(error)) from None
    try:
        parser.Parse(b"", True)
    except expat.ExpatError:
        raise CutOffError from None
    return builder.close()


def _read_cobertura(root: "Element") -> list[CoveredFile]:
    sources = tuple({(it.text or "").strip(): 0 for it in root.iterfind("sources/source")})
    files: dict[tuple[str, int], CoveredFile] = {}
    seen: Counter[tuple[str, str | None]] = Counter()
    for class_ in root.iter("class"):
        path = _attribute(class_, "filename")
        roots = () if re.match(r"[/\\]|\w:", path) else sources
        if len(roots) == 1:
            path, roots = f"{roots[0]}/{path}" if roots[0] else path, ()
        # A file may hold several classes, but one that recurs is in another file of that name.
        seen[key := (path, class_.get("name"))] += 1
        file = files.setdefault((path, seen[key]), CoveredFile(path, roots=roots))
        for line in class_.iterfind("lines/line"):
            file.listed.append(number := _number(line, "number"))
            if _number(line, "hits") > 0:
                file.spans.append((number, number))
        for method in class_.iterfind("methods/method"):
            lines = method.findall("lines/line")
            if lines and not path.endswith(".py") and not _is_local_class(class_):
                first = min(_number(line, "number") for line in lines)
                ran = any(_number(line, "hits") > 0 for line in lines)
                file.functions.append(FunctionHit(method.get("name", ""), first, ran))
    # Older versions of coverage.py drop all but one file of a name, yet count them in the total.
    is_python = all(file.path.endswith(".py") for file in files.values())
    has_total = len(sources) > 1 and is_python and "lines-covered" in root.attrib
    if has_total and _number(root, "lines-covered") > sum(len(it.spans) for it in files.values()):
        raise MergedError
    return list(files.values())


def _read_jacoco(package: "Element", module: str) -> list[CoveredFile]:
    functions = defaultdict(list)
    for class_ in package.iterfind("class"):
        for method in class_.iterfind("method[@line]") if not _is_local_class(class_) else ():
            ran = any(_number(counter, "covered") > 0 for counter in method.iterfind("counter"))
            hit = FunctionHit(_attribute(method, "name"), _number(method, "line"), ran)
            functions[class_.get("sourcefilename")].append(hit)
    files = []
    for source in package.iterfind("sourcefile"):
        name = _attribute(source, "name")
        lines = [_number(it, "nr") for it in source.iterfind("line[@ci]") if _number(it, "ci") > 0]
        path = f"{_attribute(package, 'name')}/{name}".lstrip("/")
        spans = [(line, line) for line in lines]
        listed = [_number(it, "nr") for it in source.iterfind("line")]
        files.append(CoveredFile(path, spans, functions[name], listed=listed, module=module))
    return files


def _is_local_class(class_: "Element") -> bool:
    """As `Cart$1`, whose methods must not be taken for their namesakes in `Cart`."""
    return re.search(r"\$\d", class_.get("name", "")) is not None


def _attribute(element: "Element", name: str) -> str:
    if (value := element.get(name)) is None:
        raise DamagedError(f"a <{element.tag}> has no {name}")
    return value


def _number(element: "Element", name: str) -> int:
    value = _attribute(element, name)
    try:
        return int(float(value))
    except (ValueError, OverflowError):
        raise DamagedError(f"a <{element.tag}> has {name}=“{clipped(value, 30)}”") from None
