"""Getting an issue's text in."""

from charset_normalizer import from_bytes

from core.errors import UserError

LONGEST_ISSUE = 1_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def clean_issue(text: str) -> str:
    if len(text) > LONGEST_ISSUE:
        raise UserError(
            f"The issue is longer than {LONGEST_ISSUE:,} characters. Keep the part that matters."
        )
    issue = "\n".join(text.lstrip("\ufeff").splitlines()).strip()
    if not issue:
        raise UserError("The issue is empty. Describe the problem, or paste the report.")
    return issue


def decode_text(content: bytes, name: str) -> str:
    best = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10).best()
    if best is None or "\0" in str(best):
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(best)


def decode_issue(content: bytes, name: str) -> str:
    return clean_issue(decode_text(content, name))
