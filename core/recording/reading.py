"""Reads a recording, which may come from anywhere, and checks that it holds together."""

import re
import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from core.errors import UserError
from core.recording.format import FORMAT, VERSION, Recording

LARGEST = 256 * 2**20  # bytes, unpacked
MOST_CALLS = 500_000  # ten times what `trace` writes
_GZIP = b"\x1f\x8b"
_HEAD = 4096
_OPENING = re.compile(rb'\s*\{\s*"format"\s*:\s*"%b"' % FORMAT.encode())
# Someone who takes a secret out of one may save it with its keys in another order.
_REORDERED = re.compile(rb'\s*\{\s*"(calls|command|exit_status|has_values|import_lines|limits)"')


class _Header(msgspec.Struct):
    format: str
    version: int


def _head(content: bytes) -> bytes:
    if not content.startswith(_GZIP):
        return content[:_HEAD]
    try:
        return zlib.decompressobj(wbits=31).decompress(content[:_HEAD], _HEAD)
    except zlib.error:
        return b""


def may_be_replaced(file: Path) -> bool:
    """Whether a recording may be written there: it is new, empty, or an earlier recording."""
    if not file.is_file():
        return True
    try:
        with file.open("rb") as stream:
            content = stream.read(_HEAD)
    except OSError:
        return False
    return not content or _OPENING.match(_head(content)) is not None


def is_recording(content: bytes) -> bool:
    """By its beginning alone, so that one that is cut off still gets a recording's errors."""
    head = _head(content)
    is_named = head.lstrip().startswith(b"{") and f'"{FORMAT}"'.encode() in head
    return is_named or _REORDERED.match(head) is not None


def read_recording(content: bytes, name: str) -> Recording:
    text = _unpacked(content, name) if content.startswith(_GZIP) else content
    if len(text) > LARGEST:
        raise _too_large(name)
    foreign = UserError(f"{name} is not a recording. Make one with `graphlocator trace`.")
    try:
        header = msgspec.json.decode(text, type=_Header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise (
            _damaged(name, "it is cut off or garbled") if is_recording(text) else foreign
        ) from error
    if header.format != FORMAT:
        raise foreign
    if header.version > VERSION:
        raise UserError(f"{name} was recorded by a newer GraphLocator. Upgrade to read it.")
    try:
        if len(text) > LARGEST // 16 and text.count(b'"function"') > MOST_CALLS:
            raise _too_large(name)
        recording = msgspec.json.decode(text, type=Recording)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _damaged(name, str(error)) from error
    if len(recording.calls) > MOST_CALLS:
        raise _too_large(name)
    if fault := _fault_in(recording):
        raise _damaged(name, fault)
    return recording


def _unpacked(content: bytes, name: str) -> bytes:
    stream = zlib.decompressobj(wbits=31)
    try:
        text = stream.decompress(content, LARGEST + 1)
    except zlib.error as error:
        raise _damaged(name, "it cannot be unpacked") from error
    if not stream.eof and len(text) <= LARGEST:
        raise UserError(f"{name} is cut off. Copy it again, or record the run again.")
    return text


def _fault_in(recording: Recording) -> str | None:
    def within(places: Iterable[int | None], count: int) -> bool:
        return all(it is None or 0 <= it < count for it in places)

    calls, files = recording.calls, len(recording.files)
    covered = [recording.lines, recording.import_lines, *(it.lines for it in recording.tests)]
    if not within((it.file for it in recording.functions), files):
        return "a function names a file that is not there"
    if not within((file for lines in covered for file in lines), files):
        return "lines name a file that is not there"
    named = (function for it in calls for function in (it.function, *it.left_out))
    if not within(named, len(recording.functions)):
        return "a call names a function that is not there"
    if not within((it.test for it in calls), len(recording.tests)):
        return "a call names a test that is not there"
    if not all(it.parent is None or 0 <= it.parent < place for place, it in enumerate(calls)):
        return "a call's parent does not come before it"
    if any(it.repeats < 1 for it in calls):
        return "a call stands for fewer than one"
    return None


def _damaged(name: str, fault: str) -> UserError:
    return UserError(f"{name} is damaged: {fault}. Record the run again.")


def _too_large(name: str) -> UserError:
    return UserError(
        f"{name} is too large for a recording. Record a smaller run, such as one test."
    )
