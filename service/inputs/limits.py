"""Refuses a file that is too large, by its size and before it is read."""

import os
from dataclasses import dataclass
from typing import BinaryIO

from core.errors import UserError
from core.sources.limits import size_in_words


@dataclass(frozen=True)
class SizeLimit:
    most: int  # in bytes
    refusal: str  # what is said after the file's name

    def check(self, size: int, name: str) -> None:
        if size > self.most:
            raise UserError(f"{name} {self.refusal}")

    def read(self, stream: BinaryIO, name: str) -> bytes:
        """A pipe states no size, so it is read up to the limit."""
        if stream.seekable():
            start = stream.tell()
            self.check(stream.seek(0, os.SEEK_END) - start, name)
            stream.seek(start)
        content = stream.read(self.most + 1)
        self.check(len(content), name)
        return content


def larger_than(most: int, advice: str) -> SizeLimit:
    return SizeLimit(most, f"is larger than {size_in_words(most)}. {advice}")
