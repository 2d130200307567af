"""Reads the text files that people bring."""

import codecs
import logging
from collections.abc import Callable

from core.errors import UserError

Warn = Callable[[str], object]
to_standard_error: Warn = logging.getLogger(__name__).warning


def decode_text(content: bytes, name: str, warn: Warn = to_standard_error) -> str:
    """An encoding other than Unicode can only be guessed, so `warn` is told which it was."""
    from chardet import EncodingEra, detect  # late, as most commands read no such file

    # Allowed the code pages of DOS, ISO and the Mac, chardet misreads more of Windows-1252.
    found = detect(
        content,
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        prefer_superset=True,
    )
    encoding = found["encoding"] or "utf-8"  # chardet names none for a log full of colour codes
    try:
        # This decoder leaves out a last character that `head -c` has cut in two.
        text = codecs.getincrementaldecoder(encoding)().decode(content).removeprefix("\ufeff")
    except UnicodeError:
        raise UserError(f"{name} is not text in a known encoding. Save it as UTF-8.") from None
    if "\0" in text:
        raise UserError(f"{name} is not text: it holds NUL bytes. Save it as plain text in UTF-8.")
    if not text.isascii() and not encoding.lower().startswith("utf"):
        warn(
            f"{name} is not Unicode, and was read as {encoding}. "
            "If its letters look wrong, save it as UTF-8."
        )
    return text
