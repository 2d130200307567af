"""Reads what the commands are given."""

import os
import sys
from pathlib import Path

from core.errors import UserError
from core.exploration.commands import AddRun
from core.sources.naming import pasted_path
from service.exports import LARGEST_IMPORT
from service.inputs.limits import SizeLimit, larger_than

SOURCE_HELP = "A folder, a git URL, a .zip or .tar.gz, or pypi:NAME==VERSION."


def read(file: Path | str, limit: SizeLimit | None = None) -> bytes:
    try:
        with pasted_path(str(file)).open("rb") as stream:
            return limit.read(stream, str(file)) if limit else stream.read()
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}). Check the path.") from error


def export_from(file: Path) -> bytes:
    return read(file, larger_than(LARGEST_IMPORT, "Check that it is an exported exploration."))


def issue_from(given: str, *, with_comments: bool) -> str:
    from service.inputs.issues import ISSUE_LIMIT, decode_issue

    if given == "-":
        name = "Standard input"
        return decode_issue(ISSUE_LIMIT.read(sys.stdin.buffer, name), name)
    if not os.path.exists(pasted_path(given)):
        from service.inputs.github import (  # its HTTP client is slow to import
            fetch_issue,
            reference_in,
        )

        if (reference := reference_in(given)) and reference.number is not None:
            return fetch_issue(reference, with_comments=with_comments)
        if "://" in given:
            raise UserError("That URL is not a GitHub issue's. Save the text, and give that file.")
    return decode_issue(read(given, ISSUE_LIMIT), given)


def run_from(file: Path, *, passing: bool) -> AddRun:
    from service.exploring.runs import RUN_LIMIT

    return AddRun(pasted_path(str(file)).name, read(file, RUN_LIMIT), passing)
