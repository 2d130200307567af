"""Reads what the commands are given."""

import os
import sys
from pathlib import Path

from core.errors import UserError

SOURCE_HELP = "A folder, a git URL, a .zip or .tar.gz, or pypi:NAME==VERSION."


def read(file: Path) -> bytes:
    try:
        return file.expanduser().read_bytes()
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}). Check the path.") from error


def issue_from(given: str, *, with_comments: bool) -> str:
    from service.issues import decode_issue

    if given == "-":
        return decode_issue(sys.stdin.buffer.read(), "Standard input")
    if not os.path.exists(given):
        from service.github import fetch_issue, reference_in  # its HTTP client is slow to import

        if (reference := reference_in(given)) and reference.number is not None:
            return fetch_issue(reference, with_comments=with_comments)
        if "://" in given:
            raise UserError("That URL is not a GitHub issue's. Save the text, and give that file.")
    return decode_issue(read(Path(given)), given)
