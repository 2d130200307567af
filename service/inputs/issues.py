"""Decodes and cleans the text of an issue."""

import unicodedata

from core.errors import UserError
from core.evidence.report.parser import without_terminal_codes
from service.inputs.files import SizeLimit, Warn, decode_text, to_standard_error

LONGEST_ISSUE = 1_000_000
_TOO_LONG = f"longer than {LONGEST_ISSUE:,} characters. Keep the part that matters."
ISSUE_LIMIT = SizeLimit(4 * LONGEST_ISSUE + 4, f"is {_TOO_LONG}")  # 4 bytes a character, and a BOM
_CONTROL_CHARACTERS = dict.fromkeys([*range(9), *range(14, 28), *range(127, 133), *range(134, 160)])


def clean_issue(text: str) -> str:
    if len(text) > LONGEST_ISSUE:
        raise UserError(f"The issue is {_TOO_LONG}")
    # Invisible characters from terminals, web pages and macOS would stop names from matching.
    visible = without_terminal_codes(text).translate(_CONTROL_CHARACTERS)
    plain = unicodedata.normalize("NFC", visible).replace("\xa0", " ")
    issue = "\n".join(line.rstrip() for line in plain.lstrip("\ufeff").splitlines()).strip()
    if not issue:
        raise UserError("The issue is empty. Describe the problem, or paste the report.")
    return issue


def decode_issue(content: bytes, name: str, warn: Warn = to_standard_error) -> str:
    ISSUE_LIMIT.check(len(content), name)
    return clean_issue(decode_text(content, name, warn))
