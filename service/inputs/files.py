"""Reads the files that people bring: size limits, text encodings, and our own versioned JSON."""

import codecs
import logging
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO, TypeVar

import msgspec

from core.errors import UserError
from core.sources.limits import format_size

Warn = Callable[[str], object]
to_standard_error: Warn = logging.getLogger(__name__).warning
_Shape = TypeVar("_Shape")


@dataclass(frozen=True)
class SizeLimit:
    """Refuses a file that is too large, where possible before it is read."""

    most: int  # in bytes
    refusal: str  # the error message, after the file's name

    def check(self, size: int, name: str) -> None:
        if size > self.most:
            raise UserError(f"{name} {self.refusal}")

    def read(self, stream: BinaryIO, name: str) -> bytes:
        """A pipe has no size, so it is read up to the limit."""
        if stream.seekable():
            start = stream.tell()
            self.check(stream.seek(0, os.SEEK_END) - start, name)
            stream.seek(start)
        content = stream.read(self.most + 1)
        self.check(len(content), name)
        return content


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


def size_limit(most: int, advice: str) -> SizeLimit:
    return SizeLimit(most, f"is larger than {format_size(most)}. {advice}")


def decode_text(content: bytes, name: str, warn: Warn = to_standard_error) -> str:
    """An encoding other than Unicode can only be guessed, so `warn` is told which it was."""
    from chardet import EncodingEra, detect  # late, as most commands read no such file

    # If it may also choose DOS, ISO and Mac code pages, chardet misreads Windows-1252 more often.
    found = detect(
        content,
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        prefer_superset=True,
    )
    encoding = found["encoding"] or "utf-8"  # chardet names none for a log full of colour codes
    is_guess = not content.isascii() and not encoding.lower().startswith("utf")
    if is_guess:
        _refuse_damaged_utf8(content, name)
    try:
        # This decoder leaves out a last character that `head -c` has cut in two.
        text = codecs.getincrementaldecoder(encoding)().decode(content).removeprefix("\ufeff")
    except UnicodeError:
        raise UserError(f"{name} is not text in a known encoding. Save it as UTF-8.") from None
    if "\0" in text:
        raise UserError(f"{name} is not text: it holds NUL bytes. Save it as plain text in UTF-8.")
    if is_guess:
        warn(
            f"{name} is not Unicode, and was read as {encoding}. "
            "If its letters look wrong, save it as UTF-8."
        )
    return text


def _refuse_damaged_utf8(content: bytes, name: str) -> None:
    """chardet rules UTF-8 out at one bad byte, and its confidence does not tell that it erred."""
    whole = re.sub(rb"\A[\x80-\xbf]{1,3}", b"", content)
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(whole)
    before, stray, _ = text.partition("\ufffd")
    if not stray:
        raise UserError(
            f"{name} seems to be UTF-8 that was cut inside its first or last character. "
            "Cut it by lines, or save it as UTF-8."
        )
    if 2 * text.count(stray) <= len(text) - len(text.encode("ascii", "ignore")):
        line = before.count("\n") + 1
        raise UserError(
            f"{name} seems to be UTF-8 with a stray byte in line {line:,}. "
            "Remove it, or save the file as UTF-8."
        )


def read_versioned(
    content: bytes,
    name: str,
    shape: type[_Shape],
    newest: tuple[str, int],
    what: str,
    advice: str,
) -> _Shape:
    """Reads a JSON file that this program wrote, which names its format and version.

    `newest` is the expected format and its latest version. Error messages call the file `what`.
    """

    def refuse_a_guess(_: str) -> None:
        raise UserError(f"{name} is not in Unicode, as a {what} is. {advice}")

    text, (format_, version) = decode_text(content, name, refuse_a_guess), newest
    if not text.strip():
        raise UserError(f"{name} is empty. {advice}")
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != format_:
            raise UserError(f"{name} is not a {what}. {advice}")
        if header.version > version:
            raise UserError(f"{name} is from a newer GraphLocator Explorer. Upgrade to open it.")
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError, TypeError) as error:
        raise UserError(f"{name} is not a whole {what} ({error}). {advice}") from error
