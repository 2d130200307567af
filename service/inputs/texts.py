"""Reads the text files that people bring."""

import re

from core.errors import UserError

# No Western language has four accented letters in a row. Misread Chinese or Russian does.
_MISREAD = re.compile(r"([\xa1-\xff])(?!\1)[\xa1-\xff]{3}")


def decode_text(content: bytes, name: str) -> str:
    from ftfy import badness, guess_bytes  # late, as most commands read no such file

    text, encoding = guess_bytes(content)
    if "\0" in text:
        raise UserError(f"{name} is not text: it holds NUL bytes. Save it as plain text in UTF-8.")
    if not encoding.startswith("utf") and (badness.is_bad(text) or _MISREAD.search(text)):
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return text.removeprefix("\ufeff")
