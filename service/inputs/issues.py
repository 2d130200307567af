"""Getting an issue's text in."""

import re
import unicodedata

from core.errors import UserError
from service.inputs.texts import decode_text

LONGEST_ISSUE = 1_000_000
LARGEST_ISSUE_FILE = 4 * LONGEST_ISSUE + 4  # in bytes: the widest characters, and a BOM
_TOO_LONG = f"longer than {LONGEST_ISSUE:,} characters. Keep the part that matters."
_TERMINAL_CODE = re.compile(
    r"\x1b(\[[0-9;?]*[A-Za-z]|\][^\a\x1b\n]*(\a|\x1b\\))|[\0-\x08\x0e-\x1b\x7f]"
)


def clean_issue(text: str) -> str:
    if len(text) > LONGEST_ISSUE:
        raise UserError(f"The issue is {_TOO_LONG}")
    # What terminals, web pages and macOS add unseen would hide the names that it touches.
    plain = unicodedata.normalize("NFC", _TERMINAL_CODE.sub("", text)).replace("\xa0", " ")
    issue = "\n".join(line.rstrip() for line in plain.lstrip("\ufeff").splitlines()).strip()
    if not issue:
        raise UserError("The issue is empty. Describe the problem, or paste the report.")
    return issue


def decode_issue(content: bytes, name: str) -> str:
    if len(content) > LARGEST_ISSUE_FILE:
        raise UserError(f"{name} is {_TOO_LONG}")
    return clean_issue(decode_text(content, name))
