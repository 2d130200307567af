"""Reads a dataset of issues with their fixes, in the shapes of SWE-bench and Multi-SWE-bench.

The file may be JSON Lines, JSON, CSV or Parquet. A folder of clones may replace the network.
"""

import ast
import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from core.errors import UserError
from core.evaluation.patches import normalize_line_ends
from core.sources.addresses import (
    ARCHIVE_SUFFIXES,
    PYPI,
    is_url,
    parse_path,
    parse_remote,
    without_credentials,
)
from core.text import clipped, listed
from service.evaluation.results import FORMAT
from service.inputs.files import Warn, decode_text, to_standard_error
from service.inputs.issues import clean_issue, mask_issue
from service.repositories.demos import DEMO, demos

_PATCH_FIELDS = ("patch", "fix_patch")
_FORMAT_ADVICE = (
    "Give JSON Lines, JSON, CSV or Parquet, with problem_statement, patch and source or repo."
)
_LONGEST_CELL = 2**31 - 1  # the csv module's own limit is less than many a patch

Record = dict[str, Any]


@dataclass(frozen=True)
class Row:
    id: str
    source: str = ""
    rev: str | None = None
    issue: str = ""
    patch: str = ""
    flaw: str | None = None  # why it cannot be run. It then counts as a miss.

    def without_login(self) -> "Row":
        return replace(self, source=without_credentials(self.source))


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: list[Row]


def demo_dataset() -> Dataset:
    bundled = [demo for demo in demos() if demo.is_bundled]
    rows = [Row(it.name, it.source, None, clean_issue(it.issue), it.fix) for it in bundled]
    return Dataset("The demos, built to be hard", rows)


def read_dataset(
    content: bytes, name: str, folder: Path | None = None, warn: Warn = to_standard_error
) -> Dataset:
    """A relative source is looked for in `folder` first, then in the working directory."""
    rows, seen = [], Counter[str]()
    for number, record in enumerate(read_records(content, name, warn), 1):
        row = _parse_row(record, f"row {number}", folder or Path())
        seen[row.id] += 1
        rows.append(replace(row, id=f"{row.id} ({seen[row.id]})") if seen[row.id] > 1 else row)
    if not rows:
        raise UserError(f"{name} holds no issues. {_FORMAT_ADVICE}")
    if all(row.flaw for row in rows):
        raise UserError(f"No row of {name} can be run. In {rows[0].id}: {rows[0].flaw}")
    return Dataset(name, rows)


def read_records(
    content: bytes, name: str, warn: Warn = to_standard_error
) -> Iterator[Record | str]:
    """Each row's fields, or what is wrong with it. The content tells the format, not the name."""
    if content.startswith(b"PAR1"):
        return _parquet_records(content, name)
    text = normalize_line_ends(decode_text(content, name, warn)).rstrip()
    # Blanks out a Markdown fence or comments around the data, keeping the line numbers.
    text = re.sub(r"\A(\s*(```|//|# ).*)+|\n```\Z", lambda it: "\n" * it[0].count("\n"), text)
    read = _json_records if text.lstrip()[:1] in ("[", "{") else _csv_records
    return read(text, name)


def find_clone(source: str, clones: str) -> str:
    """Finds a URL's clone in a folder of clones. Any other source is returned as it is."""
    if (remote := parse_remote(source)) is None:
        return source
    owner, name = re.split(r"[/:]", remote.url.removesuffix("/.git"))[-2], remote.name
    for folder in (f"{owner}__{name}", f"{owner}/{name}", name):
        for clone in (os.path.join(clones, folder), os.path.join(clones, f"{folder}.git")):
            if any(os.path.exists(os.path.join(clone, mark)) for mark in (".git", "HEAD")):
                return clone
    raise UserError(f"{clones} has no clone of {owner}/{name}. Add it as {owner}__{name}.")


def clones_folder(typed: str) -> str | None:
    """Checks the folder, and makes it absolute because workers run in another folder."""
    if not typed.strip():
        return None
    if not os.path.isdir(folder := os.path.abspath(parse_path(typed))):
        raise UserError(f"There is no folder of clones at {folder}. Check the path.")
    return folder


def _parquet_records(content: bytes, name: str) -> Iterator[Record]:
    from pyarrow import ArrowException, parquet  # slow to import

    try:
        yield from parquet.ParquetFile(io.BytesIO(content)).read().to_pylist()
    except (ArrowException, OSError) as error:
        raise UserError(f"{name} is not a whole Parquet file. Download it again.") from error


def _json_records(text: str, name: str) -> Iterator[Record | str]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        # Not splitlines(): a JSON string may hold U+2028 as it is.
        lines = [_json_line(it, n) for n, it in enumerate(text.split("\n"), 1) if it.strip()]
        if text.lstrip()[0] == "[" or all(isinstance(line, str) for line in lines):
            raise UserError(f"{name} is not valid JSON ({error}). Mend it there.") from error
        yield from lines
        return
    if isinstance(whole, dict):
        if whole.get("format") == FORMAT:
            raise UserError(f"{name} holds results, not issues. Give the dataset itself.")
        if all(isinstance(it, dict) for it in whole.values()):  # rows by their ids
            whole = [{"instance_id": id_} | record for id_, record in whole.items()]
        else:
            whole = [whole]
    yield from (it if isinstance(it, dict) else "It is not a JSON object." for it in whole)


def _json_line(line: str, number: int) -> Record | str:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and error.msg.startswith("Unterminated"):
            return f"Line {number} is not valid JSON (it is cut off inside a text)."
        cause = str(error).replace("line 1 ", "").partition(" (char")[0]
        return f"Line {number} is not valid JSON ({cause})."
    return record if isinstance(record, dict) else f"Line {number} is not a JSON object."


def _csv_records(text: str, name: str) -> Iterator[Record | str]:
    csv.field_size_limit(_LONGEST_CELL)
    # Patches are full of commas and semicolons, so only the header can tell the delimiter.
    stream = io.StringIO(text, newline="")  # a row may end in CR, whatever ends a cell's lines
    for first in stream:
        for delimiter in ",;\t|":
            named = next(csv.reader([first], delimiter=delimiter))
            header = [*map(_field_name, named)]
            if len(header) > 1 and any(field in header for field in _PATCH_FIELDS):
                for cells in _csv_rows(stream, delimiter, name):
                    if any(cell.strip() for cell in cells[len(header) :]):
                        yield "It has more cells than the header. Check its quotes."
                    elif any(map(str.strip, cells)) and [*map(_field_name, cells)] != header:
                        yield dict(zip(header, cells, strict=False))
                return
    if text:
        raise UserError(f"{name} has no column called patch or fix_patch. {_FORMAT_ADVICE}")


def _csv_rows(stream: io.StringIO, delimiter: str, name: str) -> Iterator[list[str]]:
    # The reader asks for a line past the last only if a quote is open, or once it is done.
    lines = chain(stream, iter(stream.close, None))
    for cells in csv.reader(lines, delimiter=delimiter):
        if stream.closed:
            raise UserError(
                f"{name} is cut off inside a quoted cell, in the row that begins "
                f"“{clipped(cells[0], 40)}”. Copy it whole, or close that quote."
            )
        yield cells


def _field_name(spelled: str) -> str:
    return re.sub(r"[\s-]+", "_", spelled.strip().lower())


def _parse_row(record: Record | str, unnamed: str, folder: Path) -> Row:
    if isinstance(record, str):
        return Row(unnamed, flaw=record)
    fields = {_field_name(name): value for name, value in record.items()}

    def text(*names: str) -> str:
        return next(filter(None, (_cell_text(fields.get(name)).strip() for name in names)), "")

    repo = "/".join(filter(None, [text("org"), text("repo")]))
    numbered = f"{repo.replace('/', '__')}-{text('number')}" if text("number") else unnamed
    id_ = " ".join(text("instance_id", "id").split()) or numbered
    base = _parse_cell(fields.get("base"))
    sha = _cell_text(base.get("sha")).strip() if isinstance(base, dict) else ""
    rev = text("rev", "base_commit", "base.sha") or sha
    # Multi-SWE-bench's own title and body are the pull request's, which give the fix away.
    issue = text("problem_statement") or _join_issues(_parse_cell(fields.get("resolved_issues")))
    patch = text(*_PATCH_FIELDS)
    if source := text("source"):
        # A release or an archive has no commits, whatever commit the row was first written for.
        has_no_commits = source.lower().startswith((PYPI, DEMO)) or source.lower().endswith(
            ARCHIVE_SUFFIXES
        )
        rev = "" if has_no_commits else rev
    needed = {
        "problem_statement": issue,
        "patch": patch,
        "source or repo": source or repo,
        "base_commit": source or rev or not repo,
    }
    if lacking := [f"no {name}" for name, value in needed.items() if not value]:
        return Row(id_, flaw=f"It has {listed(lacking)}.")
    try:
        return Row(
            id_,
            _resolve_source(source, repo, folder),
            rev or None,
            mask_issue(clean_issue(issue)),
            patch + "\n",
        )
    except UserError as error:
        return Row(id_, flaw=str(error))


def _resolve_source(source: str, repo: str, folder: Path) -> str:
    if not source and re.fullmatch(r"\w[\w.-]*/[\w.-]+", repo):
        return f"https://github.com/{repo}"
    typed = source or repo
    if is_url(typed) or re.match(r"\w{2,}:", typed):
        return typed
    # Workers run in another folder.
    path = parse_path(typed)
    return os.path.abspath(folder / path if os.path.exists(folder / path) else path)


def _join_issues(issues: object) -> str:
    reports = [it for it in issues if isinstance(it, dict)] if isinstance(issues, list) else []
    return "\n\n".join(
        f"{_cell_text(it.get('title'))}\n{_cell_text(it.get('body'))}" for it in reports
    ).strip()


def _parse_cell(value: object) -> object:
    """A table's cell holds a list or an object as JSON, or as pandas prints it."""
    if isinstance(value, str):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
    return value


def _cell_text(value: object) -> str:
    text = str(value) if isinstance(value, str | int) else ""
    return normalize_line_ends(text).encode(errors="replace").decode()  # replaces lone surrogates
