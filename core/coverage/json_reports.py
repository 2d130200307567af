"""Reads the JSON of coverage.py, Istanbul and V8."""

import msgspec

from core.coverage.model import (
    CoveredFile,
    CutOffError,
    DamagedError,
    FunctionHit,
    OtherKindError,
    Range,
)


class _PythonFile(msgspec.Struct):
    executed_lines: list[int]


class _Place(msgspec.Struct):
    line: int | None = None  # a source map may have none for it


class _Location(msgspec.Struct):
    start: _Place


class _IstanbulFunction(msgspec.Struct):
    name: str
    loc: _Location
    decl: _Location | None = None


class _IstanbulFile(msgspec.Struct):
    statements: dict[str, _Location] = msgspec.field(name="statementMap")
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


def read(text: str) -> tuple[str, list[CoveredFile]]:
    try:
        return _read(text.encode(errors="replace"))
    except msgspec.DecodeError as error:
        if "truncated" in str(error):
            raise CutOffError from None
        raise DamagedError(str(error)) from None
    except RecursionError:
        raise DamagedError("it is nested too deeply") from None


def _read(content: bytes | msgspec.Raw) -> tuple[str, list[CoveredFile]]:
    decode = msgspec.json.decode
    parts = decode(content, type=dict[str, msgspec.Raw])
    if "meta" in parts and "files" in parts:
        measured = decode(parts["files"], type=dict[str, _PythonFile])
        return "coverage.py", [
            CoveredFile(path, [(line, line) for line in file.executed_lines])
            for path, file in measured.items()
        ]
    if "result" in parts and b'"scriptId"' in bytes(parts["result"]):
        return "V8", [_v8(script) for script in decode(parts["result"], type=list[_V8Script])]
    if "coverageMap" in parts:  # Jest's results
        return _read(parts["coverageMap"])
    if not parts or b'"statementMap"' in bytes(content):
        files = decode(content, type=dict[str, _IstanbulFile])
        return "Istanbul", [_istanbul(path, file) for path, file in files.items()]
    if "total" in parts:
        raise OtherKindError("a summary, which holds no lines")
    raise OtherKindError("JSON that holds no coverage")


def _istanbul(path: str, file: _IstanbulFile) -> CoveredFile:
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


def _v8(script: _V8Script) -> CoveredFile:
    ranges = [
        Range(it.start_offset, it.end_offset, it.count > 0, None if at else function.function_name)
        for function in script.functions
        for at, it in enumerate(function.ranges)
    ]
    return CoveredFile(script.url, ranges=ranges)
