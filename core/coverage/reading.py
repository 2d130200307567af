"""Tells a coverage file's format from its content, and says what is wrong with a bad one."""

import re
from collections.abc import Callable

from core.coverage import data_file, json_reports, text_reports, xml_reports
from core.coverage.model import (
    Coverage,
    CoveredFile,
    CutOffError,
    DamagedError,
    OtherKindError,
)
from core.errors import UserError

_FORMATS = (
    "Give a .coverage file, or a report as LCOV, Cobertura or JaCoCo XML, a Go cover profile, "
    "or the JSON of coverage.py, Istanbul or V8."
)
_UNPACK = "Unpack it, and give the coverage file inside."
# By their first bytes: what the file is, and what to do.
_OTHER_KINDS = {
    b"\x01\xc0\xc0": (
        "JaCoCo's binary data, which holds no lines",
        "Give its XML report, which `mvn jacoco:report` or `jacococli report --xml` writes.",
    ),
    b"\x00cvm": ("Go's binary coverage data", "Convert it with `go tool covdata textfmt`."),
    b"\x00cwm": ("Go's binary coverage data", "Convert it with `go tool covdata textfmt`."),
    b"!coverage.py:": ("a data file of coverage.py 4", "Give what `coverage xml` writes."),
    b"PK\x03\x04": ("a zip archive", _UNPACK),
    b"\x1f\x8b": ("compressed with gzip, and is no whole recording", _UNPACK),
}


def read_coverage(content: bytes, name: str, decode: Callable[[bytes, str], str]) -> Coverage:
    """`decode` turns the content and name of a text file into its text."""
    for start, (kind, advice) in _OTHER_KINDS.items():
        if content.startswith(start):
            raise UserError(f"{name} is {kind}. {advice}")
    try:
        if content.startswith(data_file.SIGNATURE):
            format_, files = "coverage.py", data_file.read(content)
        else:
            format_, files = _read_text(decode(content, name).lstrip())
    except CutOffError:
        raise UserError(
            f"{name} is cut off. Let the tool finish writing it, and copy it whole."
        ) from None
    except DamagedError as error:
        raise UserError(f"{name} is damaged: {error}. Have the tool write it again.") from None
    except OtherKindError as error:
        raise UserError(f"{name} is {error}. {_FORMATS}") from None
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
        raise OtherKindError("empty")
    if re.search(r"(?i)<!doctype html|<html\b", text[:500]) and text.startswith("<"):
        raise OtherKindError("an HTML page")
    if text.startswith("<"):
        return xml_reports.read(text)
    if text.startswith("{"):
        return json_reports.read(text)
    if text.startswith("mode:"):
        return "Go", text_reports.read_go(text)
    if re.search(r"(?m)^[ \t]*(TN|SF):", text[:2000]):
        return "LCOV", text_reports.read_lcov(text)
    raise OtherKindError("not a coverage file")
