"""Reads zip and tar archives, with limits. A person's archive is read in place, not unpacked."""

import gzip
import lzma
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from bz2 import BZ2File
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from core.errors import UserError
from core.file_system import is_valid_path
from core.progress import Progress
from core.sources import limits
from core.sources.limits import format_size
from core.sources.source_files import (
    GITIGNORE,
    LINK,
    OUTSIDE,
    SPECIAL,
    IgnoreRules,
    LanguageOf,
    Problem,
    SourceFile,
    Tree,
    is_code,
    may_be_code,
    read_tree,
    size_limit,
    skipped_file,
    unread_code,
)

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZ": BZ2File,
    b"\xfd7": lzma.LZMAFile,
}
_ARCHIVE_ERRORS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, NotImplementedError, RecursionError),
)
_LONGEST_PATH, _DEEPEST_PATH = 4096, 100


@dataclass(frozen=True, slots=True)
class _Member:
    path: str
    size: int
    read: Callable[[], bytes]
    skip_reason: str | None = None
    largest: int = limits.LARGEST_FILE


def read_archive(file: Path, language_of: LanguageOf, progress: Progress) -> Tree:
    """Gives the same result as reading the folder that the archive would unpack to."""
    with _open_archive(file, str(file), language_of, progress) as (top, members):
        folders = {posixpath.dirname(path) for path in members}

        def gitignore(path: str) -> bytes:
            member = members.get(path)
            return member.read() if member and _is_readable(member) else b""

        ignores = IgnoreRules(lambda path: path in members or path in folders, gitignore)

        def found() -> Iterator[SourceFile | Problem]:
            for path, member in members.items():
                is_link = member.skip_reason == LINK
                is_source = may_be_code(path, language_of) if is_link else language_of(path)
                if member.skip_reason == OUTSIDE or (is_source and not ignores.hides(path)):
                    skip_reason = member.skip_reason
                    yield (
                        skipped_file(path, skip_reason)
                        if skip_reason
                        else SourceFile(path, member.size, member.read)
                    )
                elif not member.skip_reason and is_code(path) and not ignores.hides(path):
                    yield from unread_code(path)

        return read_tree(top or file.name.partition(".")[0], str(file), found(), language_of)


def unpack(file: Path, folder: Path, language_of: LanguageOf, progress: Progress) -> None:
    """Writes only ordinary files, so no later entry can pass through a link."""
    with _open_archive(file, file.name, language_of, progress) as (_, members):
        for done, (path, member) in enumerate(members.items()):
            if member.skip_reason or ".git" in path.lower().split("/") or not is_valid_path(path):
                continue
            progress(f"Unpacking {file.name}", done / len(members))
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            if _is_readable(member):
                (folder / path).write_bytes(member.read())
            elif language_of(path) or is_code(path):  # a placeholder, to be listed as too large
                with (folder / path).open("wb") as oversized:
                    oversized.truncate(member.largest + 1)


def _is_readable(member: _Member) -> bool:
    return not member.skip_reason and member.size <= member.largest


@contextmanager
def _open_archive(
    file: Path, name: str, language_of: LanguageOf, progress: Progress
) -> Iterator[tuple[str, dict[str, _Member]]]:
    """The one folder that holds everything, if there is one, and the members by path below it."""

    @contextmanager
    def explain_errors() -> Iterator[None]:
        try:
            yield
        except _ARCHIVE_ERRORS as error:
            raise UserError(
                f"{name} is damaged, or is no zip or tar archive that can be read ({error}). "
                "Download it again, or unpack it and give the folder."
            ) from error

    def read(member: _Member) -> bytes:
        with explain_errors():
            return member.read()

    with ExitStack() as stack:
        with explain_errors():
            stream = stack.enter_context(file.open("rb"))
            start = stream.peek(2)[:2]
            unpacked = _DECOMPRESSORS[start](stream) if start in _DECOMPRESSORS else stream
            listing = _zip_members(stream) if start == b"PK" else _tar_members(unpacked)
            sized = (it and replace(it, largest=size_limit(it.path, language_of)) for it in listing)
            members = list(_check_members(sized, name, file.stat().st_size, progress))
        paths = [it.path for it in members if it.skip_reason != OUTSIDE]
        tops = {path[: path.find("/") + 1] for path in paths}
        top = tops.pop() if len(tops) == 1 else ""
        below = {it.path.removeprefix(top): replace(it, read=partial(read, it)) for it in members}
        yield top.rstrip("/"), below


def _check_members(
    listing: Iterator[_Member | None], name: str, packed: int, progress: Progress
) -> Iterator[_Member]:
    def refusal(excess: str) -> UserError:
        return UserError(
            f"{name} unpacks to more than {excess}, which is the limit. If you trust it, "
            "unpack it yourself and give the folder."
        )

    total = kept = 0
    for count, member in enumerate(listing):
        if count >= limits.MOST_ARCHIVE_ENTRIES:
            raise refusal(f"{limits.MOST_ARCHIVE_ENTRIES:,} entries")
        if count % 500 == 0:
            progress("Reading the archive", None)
        if member is None:
            continue
        total += member.size
        kept += len(member.path) + (member.size if _is_readable(member) else 0)
        if total > limits.LARGEST_UNPACKED:
            raise refusal(format_size(limits.LARGEST_UNPACKED))
        if kept > max(limits.SMALL_ARCHIVE, limits.HIGHEST_COMPRESSION_RATIO * packed):
            raise refusal(f"{limits.HIGHEST_COMPRESSION_RATIO} times its size")
        path = posixpath.normpath(member.path.replace("\\", "/"))
        if len(path) > _LONGEST_PATH or path.count("/") > _DEEPEST_PATH:
            raise ValueError("a path is too long")
        if re.match(r"/|\w:|\.\.?(/|$)", path):
            yield replace(member, skip_reason=OUTSIDE)
        # This leaves out the metadata that macOS adds beside each file.
        elif not re.search(r"(^|/)(__MACOSX/|\._|\.DS_Store$)", path):
            is_needed_early = posixpath.basename(path) == GITIGNORE and _is_readable(member)
            read = partial(bytes, member.read()) if is_needed_early else member.read
            yield replace(member, path=path, read=read)


def _zip_members(stream: IO[bytes]) -> Iterator[_Member | None]:
    """Yields None for a folder, which only counts towards the limit on entries."""
    archive = zipfile.ZipFile(stream)

    def read(info: zipfile.ZipInfo) -> bytes:
        if info.flag_bits & 1:
            raise ValueError("it has a password")
        # zipfile inflates the other methods with no bound, whatever size the entry states.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is packed by another method than Deflate")
        with archive.open(info) as content:
            return content.read(info.file_size + 1)

    for info in archive.infolist():
        skip_reason = LINK if stat.S_ISLNK(info.external_attr >> 16) else None
        is_folder = info.filename.endswith(("/", "\\"))
        read_it = partial(read, info)
        yield (
            None if is_folder else _Member(_name_in_zip(info), info.file_size, read_it, skip_reason)
        )


def _name_in_zip(info: zipfile.ZipInfo) -> str:
    """zip and macOS write UTF-8 without the flag that says so, and zipfile then assumes CP437."""
    try:
        return info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def _tar_members(stream: IO[bytes]) -> Iterator[_Member | None]:
    archive = tarfile.TarFile(fileobj=cast(IO[bytes], _BoundedStream(stream)), encoding="utf-8")

    def read(offset: int, size: int) -> bytes:
        stream.seek(offset)
        return stream.read(size)

    while info := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]  # or all the headers stay in memory
        is_ordinary = info.isfile() and not info.issparse() and info.size >= 0
        skip_reason = LINK if info.issym() or info.islnk() else None if is_ordinary else SPECIAL
        read_it = partial(read, info.offset_data, info.size)
        yield None if info.isdir() else _Member(info.name, info.size, read_it, skip_reason)
    _BoundedStream(stream).read(limits.LARGEST_FILE)  # to the end, where the checksum is tested


class _BoundedStream:
    """Limits reads, as tarfile loads a long name or an extended header of any claimed size."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.tell = stream.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= limits.LARGEST_FILE:
            raise ValueError("a header is too long")
        return self._stream.read(size)

    def seek(self, position: int) -> int:
        # Each entry takes up to 2 kB more than its content.
        furthest = limits.LARGEST_UNPACKED + 2048 * limits.MOST_ARCHIVE_ENTRIES
        if position > furthest:
            raise ValueError("its headers are too long")
        return self._stream.seek(position)
