"""Reads the text files that people bring."""

import codecs
import re

from core.errors import UserError

# No Western language has four accented letters in a row. Misread Chinese or Russian does.
_MISREAD = re.compile(r"([\xa1-\xff])(?!\1)[\xa1-\xff]{3}")
_END_OF_A_CHARACTER = re.compile(rb"[\x80-\xbf]{0,3}")
# In UTF-8 they begin accented letters, punctuation and emoji. As Â, Ã, â and ð they end few texts.
_USUAL_LEADS = (b"\xc2", b"\xc3", b"\xe2", b"\xf0")


def decode_text(content: bytes, name: str) -> str:
    """A character that `head -c` or `tail -c` has cut in two is left out."""
    try:
        text, is_misread = _unicode(content), False
    except UnicodeError:
        text, is_misread = _guessed(content)
    if "\0" in text:
        raise UserError(f"{name} is not text: it holds NUL bytes. Save it as plain text in UTF-8.")
    if is_misread:
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return text.removeprefix("\ufeff")


def _unicode(content: bytes) -> str:
    # These decoders hold an unfinished character back, and wait for more.
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return codecs.getincrementaldecoder("utf-16")("replace").decode(content)
    whole = _END_OF_A_CHARACTER.sub(b"", content[:3], 1) + content[3:]
    text = codecs.getincrementaldecoder("utf-8")().decode(whole)
    if text.isascii() and len(content) - len(text) == 1 and not content.endswith(_USUAL_LEADS):
        raise UnicodeError("one byte alone is likelier a letter of Windows-1252")
    return text


def _guessed(content: bytes) -> tuple[str, bool]:
    from ftfy import badness, guess_bytes  # late, as few files need it

    text, encoding = guess_bytes(content)
    is_bad = not encoding.startswith("utf") and (badness.is_bad(text) or _MISREAD.search(text))
    return text, bool(is_bad)
