"""Decodes, cleans and masks the text of an issue."""

import os
import unicodedata
from collections.abc import Iterable

from core.errors import UserError
from core.evidence.report.parser import without_terminal_codes
from core.exploration.commands import AddEvidence, AddRun
from core.recording.format import is_recording, read_recording
from core.redaction import redact_report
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


def mask_issue(
    issue: str, evidence: Iterable[AddEvidence] = (), *, is_visitors: bool = False
) -> str:
    """A visitor could test guesses at the host's secrets, so those are not looked for."""
    runs = (it for it in evidence if isinstance(it, AddRun) and is_recording(it.content))
    recordings = (read_recording(it.content, it.name) for it in runs)
    errors = (call.raised for it in recordings for call in it.calls if call.raised)
    return redact_report(without_terminal_codes(issue), {} if is_visitors else os.environ, errors)


def decode_issue(content: bytes, name: str, warn: Warn = to_standard_error) -> str:
    ISSUE_LIMIT.check(len(content), name)
    return clean_issue(decode_text(content, name, warn))
