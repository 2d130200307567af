"""A recording, as `graphlocator trace` writes it: this JSON, gzipped. Fields are only added.

Things name each other by their place in the recording's lists. Values are short texts.
"""

from collections.abc import Collection
from typing import Literal

import msgspec

from core.text import clipped

FORMAT = "graphlocator-recording"
VERSION = 1
MOST_NAMED = 3

Lines = dict[int, list[int]]  # by file


class RecordedFile(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str  # as the recording machine had it, with forward slashes
    digest: str = ""  # `digest_of` the text that ran, in UTF-8 with line feeds
    text: str | None = None  # only of the script that was run, which no repository need have


class RecordedFunction(msgspec.Struct, frozen=True):
    file: int
    name: str  # qualified where the interpreter tells, as `Cart.total` or `f.<locals>.g`
    line: int  # its first, which is its first decorator's


class RecordedCall(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Calls are listed in the order in which they began, so a parent comes first."""

    function: int
    parent: int | None = None  # the nearest recorded call above it
    line: int | None = None  # of the parent, from which it was called
    arguments: dict[str, str] = {}  # as they came in
    returned: str | None = None  # none if it raised, never ended, or values were left out
    yielded: list[str] = []  # the first few, and then `… 12 more` if there were
    raised: str | None = None  # as `ValueError: message`
    changed: dict[str, str] = {}  # the arguments that read differently afterwards
    lines: list[int] = []  # its own that ran, in the order of their last turn
    repeats: int = 1  # how many calls that read the same it stands for
    left_out: list[int] = []  # the functions of the calls beneath it that were not kept
    test: int | None = None
    # It was kept only once it was under way. Its arguments are as they read then, less those that
    # it assigns to; `lines` and `changed` start there; and `left_out` may name too many.
    late: bool = False
    # How it ended, if with neither a result nor a failure: `normally`, of a script, or such as
    # `by os._exit(0)`.
    ended: str | None = None


class RecordedTest(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    outcome: Literal["passed", "failed", "skipped"]
    message: str = ""  # why it failed
    lines: Lines = {}


class Recording(msgspec.Struct, frozen=True):
    format: str
    version: int
    command: list[str]
    exit_status: int
    python: str
    root: str  # the working directory
    has_values: bool
    files: list[RecordedFile]
    functions: list[RecordedFunction]  # all that ran, in imports and passing tests too
    calls: list[RecordedCall]
    tests: list[RecordedTest]
    lines: Lines  # that ran outside both tests and imports
    import_lines: Lines  # that ran while a module was imported
    limits: list[str]  # a sentence for each limit that was reached, and for edits during the run


def said_of(names: Collection[str], one: str, many: str) -> list[str]:
    """The remark on a run that names these files or functions, if there are any."""
    shown = ", ".join(clipped(name, 100) for name in sorted(names)[:MOST_NAMED])
    if len(names) > 1:
        return [f"{len(names):,} {many}: {shown}{', …' if len(names) > MOST_NAMED else '.'}"]
    return [f"{shown} {one}."] if names else []
