"""Reads a dataset's file into records, whichever format it is in."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from core.errors import UserError
from core.evaluation.patches import patch_lines
from core.text import clipped
from service.evaluation.results import FORMAT
from service.inputs.files import Warn, decode_text, to_standard_error

PATCH_FIELDS = ("patch", "fix_patch")
SHAPES = "Give JSON Lines, JSON, CSV or Parquet, with problem_statement, patch and source or repo."
_LONGEST_CELL = 2**31 - 1  # the csv module's own limit is less than many a patch

Record = dict[str, Any]


def records(content: bytes, name: str, warn: Warn = to_standard_error) -> Iterator[Record | str]:
    """Each row's fields, or what is wrong with it. The content tells the format, not the name."""
    if content.startswith(b"PAR1"):
        return _parquet_records(content, name)
    text = patch_lines(decode_text(content, name, warn)).rstrip()
    # A Markdown fence or comments may stand around it. Their lines stay, for the line numbers.
    text = re.sub(r"\A(\s*(```|//|# ).*)+|\n```\Z", lambda it: "\n" * it[0].count("\n"), text)
    read = _json_records if text.lstrip()[:1] in ("[", "{") else _csv_records
    return read(text, name)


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
            header = [*map(field_name, named)]
            if len(header) > 1 and any(field in header for field in PATCH_FIELDS):
                for cells in _rows(stream, delimiter, name):
                    if any(cell.strip() for cell in cells[len(header) :]):
                        yield "It has more cells than the header. Check its quotes."
                    elif any(map(str.strip, cells)) and [*map(field_name, cells)] != header:
                        yield dict(zip(header, cells, strict=False))
                return
    if text:
        raise UserError(f"{name} has no column called patch or fix_patch. {SHAPES}")


def _rows(stream: io.StringIO, delimiter: str, name: str) -> Iterator[list[str]]:
    # The reader asks for a line past the last only if a quote is open, or once it is done.
    lines = chain(stream, iter(stream.close, None))
    for cells in csv.reader(lines, delimiter=delimiter):
        if stream.closed:
            raise UserError(
                f"{name} is cut off inside a quoted cell, in the row that begins "
                f"“{clipped(cells[0], 40)}”. Copy it whole, or close that quote."
            )
        yield cells


def field_name(spelled: str) -> str:
    return re.sub(r"[\s-]+", "_", spelled.strip().lower())
