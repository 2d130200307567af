"""What a coverage file says, whatever its format."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from core.rdfs.model import Span


class FunctionHit(NamedTuple):
    name: str  # as the tool has it, which may be made up, as `(anonymous_3)`
    line: int  # its first, or in Java its first statement's
    ran: bool

    @property
    def bare_name(self) -> str:
        """`size`, for `get size` and `Cart.prototype.size`."""
        return re.split(r"[ .:]", self.name)[-1]


class Range(NamedTuple):
    """A range of a script in UTF-16 units, as V8 counts. An inner one overrides an outer."""

    start: int
    end: int
    ran: bool
    function: str | None  # the name, if the range is a whole function or the script itself


@dataclass(frozen=True)
class CoveredFile:
    path: str  # as the measuring machine had it
    spans: list[Span] = field(default_factory=list)  # the lines that ran
    functions: list[FunctionHit] = field(default_factory=list)
    ranges: list[Range] = field(default_factory=list)  # V8 gives these alone
    # These tell files of one name apart.
    listed: list[int] = field(default_factory=list)  # the lines that were measured, run or not
    roots: tuple[str, ...] = ()  # the path starts from one of these, and nothing says which
    module: str = ""

    @property
    def ran(self) -> bool:
        return any(
            [self.spans, *(it.ran for it in self.functions), *(it.ran for it in self.ranges)]
        )


@dataclass(frozen=True)
class Coverage:
    name: str  # of the file that was read
    format: str
    files: list[CoveredFile]  # a path recurs if several runs or modules were joined


class CutOffError(Exception):
    """The content ends before its format says that it does."""


class MergedError(Exception):
    """coverage.py wrote only one of several files that have the same name."""


class DamagedError(Exception):
    """Its message says where."""


class NotCoverageError(Exception):
    """Its message says what the file is, as in "an HTML page"."""
