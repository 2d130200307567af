"""Reads what the commands are given."""

import os
import sys
from pathlib import Path

from core.cig.commands import AddRun
from core.errors import UserError
from core.sources.limits import size_in_words
from core.sources.naming import pasted_path
from service.exports import LARGEST_IMPORT

SOURCE_HELP = "A folder, a git URL, a .zip or .tar.gz, or pypi:NAME==VERSION."


def read(file: Path | str, most: int = -1) -> bytes:
    """Its first `most` bytes."""
    try:
        with pasted_path(str(file)).open("rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}). Check the path.") from error


def export_from(file: Path) -> bytes:
    path = pasted_path(str(file))
    # A pipe states no size, so that is only found out by reading.
    stated = os.path.getsize(path) if os.path.isfile(path) else 0
    if stated > LARGEST_IMPORT or len(content := read(file, LARGEST_IMPORT + 1)) > LARGEST_IMPORT:
        raise UserError(
            f"{file} is larger than {size_in_words(LARGEST_IMPORT)}, which is the limit for an "
            "import. Check that it is an exported exploration."
        )
    return content


def issue_from(given: str, *, with_comments: bool) -> str:
    from service.inputs.issues import LARGEST_ISSUE_FILE, decode_issue

    if given == "-":
        return decode_issue(sys.stdin.buffer.read(LARGEST_ISSUE_FILE + 1), "Standard input")
    if not os.path.exists(pasted_path(given)):
        from service.inputs.github import (  # its HTTP client is slow to import
            fetch_issue,
            reference_in,
        )

        if (reference := reference_in(given)) and reference.number is not None:
            return fetch_issue(reference, with_comments=with_comments)
        if "://" in given:
            raise UserError("That URL is not a GitHub issue's. Save the text, and give that file.")
    return decode_issue(read(given, LARGEST_ISSUE_FILE + 1), given)


def run_from(file: Path, *, passing: bool) -> AddRun:
    from service.exploring.runs import LARGEST_RUN

    return AddRun(pasted_path(str(file)).name, read(file, LARGEST_RUN + 1), passing)
