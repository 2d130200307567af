"""Getting an issue's text in."""

import re
import unicodedata

from charset_normalizer import from_bytes

from core.errors import UserError

LONGEST_ISSUE = 1_000_000
LARGEST_ISSUE_FILE = 4 * LONGEST_ISSUE + 4  # in bytes: the widest characters, and a BOM
_TOO_LONG = f"longer than {LONGEST_ISSUE:,} characters. Keep the part that matters."
_TERMINAL_CODE = re.compile(
    r"\x1b(\[[0-9;?]*[A-Za-z]|\][^\a\x1b\n]*(\a|\x1b\\))|[\0-\x08\x0e-\x1b\x7f]"
)
# No Western language has four accented letters in a row. Misread Chinese or Russian does.
_MISREAD = re.compile(r"([\xa1-\xff])(?!\1)[\xa1-\xff]{3}")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def clean_issue(text: str) -> str:
    if len(text) > LONGEST_ISSUE:
        raise UserError(f"The issue is {_TOO_LONG}")
    # What terminals, web pages and macOS add unseen would hide the names that it touches.
    plain = unicodedata.normalize("NFC", _TERMINAL_CODE.sub("", text)).replace("\xa0", " ")
    issue = "\n".join(line.rstrip() for line in plain.lstrip("\ufeff").splitlines()).strip()
    if not issue:
        raise UserError("The issue is empty. Describe the problem, or paste the report.")
    return issue


def decode_text(content: bytes, name: str) -> str:
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10)
    # By its own scores, a short "25 °C" in UTF-8 would be Windows-1252's "25 Â°C".
    best = next((it for it in readings if it.encoding == "utf_8"), readings.best())
    if best is None or (best.encoding == "cp1252" and _MISREAD.search(str(best))):
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if "\0" in str(best):
        raise UserError(f"{name} is not text: it holds NUL bytes. Save it as plain text in UTF-8.")
    return str(best)


def decode_issue(content: bytes, name: str) -> str:
    if len(content) > LARGEST_ISSUE_FILE:
        raise UserError(f"{name} is {_TOO_LONG}")
    return clean_issue(decode_text(content, name))
