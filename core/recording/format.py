"""The recording that `graphlocator trace` writes, and how one from any source is read and checked.

The file is this JSON, gzipped. Fields are only ever added. Files, functions, calls and tests refer
to each other by their index in the recording's lists. A call has each of its values
twice: as a short text, and as a tree in `values`. Version 1 has the texts alone.
"""

import ast
import re
import warnings
import zlib
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from core.errors import UserError
from core.recording.values import LONGEST_PATH, PartChange, Value, ValueTable, find_table_problem
from core.text import clipped

FORMAT = "graphlocator-recording"
VERSION = 2
NOT_KEPT = -1  # in place of a call's index
_MAX_NAMED = 3

Lines = dict[int, list[int]]  # by file

MAX_BYTES = 256 * 2**20  # bytes, unpacked
_MAX_CALLS = 500_000  # ten times what `trace` writes
_MAX_OBJECTS = 5_000_000  # of JSON. `{}` is a value, and takes fifty times its size in memory.
_GZIP = b"\x1f\x8b"
_HEAD_BYTES = 4096
_OPENING = re.compile(rb'\s*\{\s*"format"\s*:\s*"%b"' % FORMAT.encode())
# Someone who takes a secret out of one may save it with its keys in another order.
_REORDERED = re.compile(
    rb'\s*\{\s*"(calls|command|exit_status|has_values|import_lines|limits|values)"'
)


class RecordedFile(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str  # as the recording machine had it, with forward slashes
    digest: str = ""  # `digest_of` the text that ran, in UTF-8 with line feeds
    text: str | None = None  # only for the script that was run, which may be in no repository


class RecordedFunction(msgspec.Struct, frozen=True, omit_defaults=True):
    file: int
    name: str  # qualified where the interpreter tells, as `Cart.total` or `f.<locals>.g`
    line: int  # its first line, counting decorators
    names: tuple[str, ...] = ()  # the attributes, keys and globals that its code names
    deep: bool = False  # `--deep` named it
    # It stands for SQL that the function at that line sent, such as `SELECT from orders`.
    query: bool = False


class Assertion(msgspec.Struct, frozen=True, omit_defaults=True):
    """One that failed a test or the script. Of `a and b`, the sides are those of what failed."""

    line: int
    source: str = ""  # the whole statement
    # What should have held between the sides, such as `==` or `not in`. With one side it is empty
    # or `not`. Some of unittest's methods have words, such as `matches`.
    operator: str = ""
    left: int | None = None  # its place in the values, if it is known
    right: int | None = None
    left_source: str = ""
    right_source: str = ""
    constants: tuple[str, ...] = ()  # those of the two that are variables last set to a constant


class LineStep(msgspec.Struct, frozen=True, omit_defaults=True):
    """One run of a line of a watched call, with the local variables as that left them."""

    line: int  # 0 for how the call found them, when it began or was resumed
    turn: int = 1  # which run of that line it was
    assigned: dict[str, int] = {}  # those that now name another value
    changed: dict[str, int] = {}  # those whose value changed inside
    deleted: tuple[str, ...] = ()
    # If any, it stands for runs of lines that were not read one by one: how often each has run.
    skipped: dict[int, int] = {}

    def with_values(self, moved: Callable[[str, int], int]) -> "LineStep":
        assigned, changed = (
            {name: moved(name, it) for name, it in named.items()}
            for named in (self.assigned, self.changed)
        )
        return msgspec.structs.replace(self, assigned=assigned, changed=changed)


class Call(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One call, both in a recording and in a stored `Run`.

    A recording lists calls in the order in which they began, so a parent comes first. In a `Run`,
    line numbers are the repository's, and `test` is not set.
    """

    function: int
    parent: int | None = None  # the nearest recorded call above it
    line: int | None = None  # of the parent, from which it was called
    arguments: dict[str, str] = {}  # as they came in
    returned: str | None = None  # none if it raised, never ended, or values were left out
    yielded: list[str] = []  # the first few, and then `… 12 more` if there were
    raised: str | None = None  # as `ValueError: message`
    changed: dict[str, str] = {}  # the arguments that read differently afterwards
    lines: list[int] = []  # its own lines that ran, ordered by when each last ran
    repeats: int = 1  # how many identical calls it stands for
    left_out: list[int] = []  # the functions of the calls beneath it that were not kept
    # The calls that compiled or exec'ed code which ran beneath it, with no kept call between. Such
    # code is not recorded. They may come before or after it, and may be NOT_KEPT. Of a query,
    # they are the calls that built it.
    generated_by: list[int] = []
    test: int | None = None
    # It was kept only once it was under way. Its arguments are as they were then, without those
    # that it reassigns. `lines` and `changed` start there, and `left_out` may name too many.
    late: bool = False
    # How it ended, if with neither a result nor a failure: `normally`, of a script, or such as
    # `by os._exit(0)`, or by an exception that was only thrown into it.
    ended: str | None = None
    at_import: bool = False  # it ran during an import, and made a global that another call names
    # The trees, by their place in the recording's values. Inputs are as they came in.
    inputs: dict[str, int] = {}  # the arguments
    closure: dict[str, int] = {}  # the closure variables that its code names
    globals: dict[str, int] = {}  # the project's globals that its code names
    result: int | None = None
    yields: list[int] = []
    error: int | None = None
    changes: list[PartChange] = []  # of its inputs
    partial: bool = False  # it may have yielded or changed more than those show
    # Some changes are left out: it was suspended and other code ran, or it is of a large suite.
    changes_cut: bool = False
    assertion: Assertion | None = None  # that failed in its own code
    steps: list[LineStep] = []  # only if its local variables were asked for

    @property
    def values(self) -> list[int]:
        """The roots of all its trees."""
        named = (*self.inputs.values(), *self.closure.values(), *self.globals.values())
        changed = (it for change in self.changes for it in (change.before, change.after))
        sides = (self.assertion.left, self.assertion.right) if self.assertion else ()
        local = (it for step in self.steps for it in (step.assigned | step.changed).values())
        found = (*named, self.result, *self.yields, self.error, *changed, *sides, *local)
        return [it for it in found if it is not None]

    def content_key(self, table: ValueTable) -> Hashable:
        """The same for calls whose kept values are the same. They are equal only if whole."""
        return (
            (self.function, self.ended, self.late, self.partial),
            (*self.inputs, None, *self.closure, None, *self.globals),
            (self.result is None, self.error is None, len(self.yields)),
            tuple([(it.path, it.before is None, it.after is None) for it in self.changes]),
            self.assertion and (self.assertion.line, self.assertion.left is None),
            tuple(map(table.content_key, self.values)),
        )

    def is_whole(self, table: ValueTable) -> bool:
        """Whether all that it was given and all that it did is known."""
        return not (self.late or self.partial) and all(map(table.is_whole, self.values))

    def with_values(self, places: Mapping[int, int]) -> "Call":
        """For another table, in which its values have those places."""

        def moved(value: int | None) -> int | None:
            return None if value is None else places[value]

        return msgspec.structs.replace(
            self,
            inputs={name: places[it] for name, it in self.inputs.items()},
            closure={name: places[it] for name, it in self.closure.items()},
            globals={name: places[it] for name, it in self.globals.items()},
            result=moved(self.result),
            yields=[places[it] for it in self.yields],
            error=moved(self.error),
            changes=[PartChange(it.path, moved(it.before), moved(it.after)) for it in self.changes],
            steps=[it.with_values(lambda _, value: places[value]) for it in self.steps],
            assertion=self.assertion
            and msgspec.structs.replace(
                self.assertion, left=moved(self.assertion.left), right=moved(self.assertion.right)
            ),
        )


class RecordedTest(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    outcome: Literal["passed", "failed", "skipped"]
    message: str = ""  # why it failed, or why it failed the command although it passed
    lines: Lines = {}
    # It failed, but not the command: it was expected to fail, or passed when it was run again.
    is_tolerated: bool = False
    failed_subtest: int = 0  # the number of the first that failed, counted from 1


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
    calls: list[Call]
    tests: list[RecordedTest]
    lines: Lines  # that ran outside both tests and imports
    import_lines: Lines  # that ran while a module was imported
    limits: list[str]  # a sentence for each limit that was reached, and for edits during the run
    values: list[Value] = []


class _Header(msgspec.Struct):
    format: str
    version: int


def parse_expression(source: str) -> ast.expr | None:
    """For a side of an assertion. None if it is empty, or if masking has spoiled it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of an unknown escape
            return ast.parse(f"({source}\n)", mode="eval").body if source else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def is_literal(source: str) -> bool:
    node = parse_expression(source)
    return node is not None and not any(isinstance(it, ast.Name) for it in ast.walk(node))


def remark_about(names: Collection[str], one: str, many: str) -> list[str]:
    """A list of one sentence that names these files or functions, or an empty list if none."""
    shown = ", ".join(clipped(name, 100) for name in sorted(names)[:_MAX_NAMED])
    if len(names) > 1:
        return [f"{len(names):,} {many}: {shown}{', …' if len(names) > _MAX_NAMED else '.'}"]
    return [f"{shown} {one}."] if names else []


def may_be_replaced(file: Path) -> bool:
    """Whether a recording may be written there: it is new, empty, or an earlier recording."""
    if not file.is_file():
        return True
    try:
        with file.open("rb") as stream:
            content = stream.read(_HEAD_BYTES)
    except OSError:
        return False
    return not content or _OPENING.match(_head(content)) is not None


def is_recording(content: bytes) -> bool:
    """Looks only at the beginning, so that a truncated recording still counts as one."""
    head = _head(content)
    is_named = head.lstrip().startswith(b"{") and f'"{FORMAT}"'.encode() in head
    return is_named or _REORDERED.match(head) is not None


def read_recording(content: bytes, name: str) -> Recording:
    text = _decompress(content, name) if content.startswith(_GZIP) else content
    if is_too_large(text):
        raise _too_large_error(name)
    foreign = UserError(f"{name} is not a recording. Make one with `graphlocator trace`.")
    try:
        header = msgspec.json.decode(text, type=_Header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise (
            _damaged_error(name, "it is cut off or garbled") if is_recording(text) else foreign
        ) from error
    if header.format != FORMAT:
        raise foreign
    if header.version > VERSION:
        raise UserError(f"{name} was recorded by a newer GraphLocator. Upgrade to read it.")
    try:
        recording = msgspec.json.decode(text, type=Recording)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _damaged_error(name, str(error)) from error
    if len(recording.calls) > _MAX_CALLS:
        raise _too_large_error(name)
    if flaw := _find_flaw(recording):
        raise _damaged_error(name, flaw)
    return recording


def is_too_large(text: bytes) -> bool:
    """Judges the JSON before it is decoded, which could take all memory."""
    if len(text) <= MAX_BYTES // 16:
        return False
    has_too_many = text.count(b'"function"') > _MAX_CALLS or text.count(b"{") > _MAX_OBJECTS
    return has_too_many or len(text) > MAX_BYTES


def _head(content: bytes) -> bytes:
    if not content.startswith(_GZIP):
        return content[:_HEAD_BYTES]
    try:
        return zlib.decompressobj(wbits=31).decompress(content[:_HEAD_BYTES], _HEAD_BYTES)
    except zlib.error:
        return b""


def _decompress(content: bytes, name: str) -> bytes:
    stream = zlib.decompressobj(wbits=31)
    try:
        text = stream.decompress(content, MAX_BYTES + 1)
    except zlib.error as error:
        raise _damaged_error(name, "it cannot be unpacked") from error
    if not stream.eof and len(text) <= MAX_BYTES:
        raise UserError(f"{name} is cut off. Copy it again, or record the run again.")
    return text


def _find_flaw(recording: Recording) -> str | None:
    def within(indexes: Iterable[int | None], count: int) -> bool:
        return all(it is None or 0 <= it < count for it in indexes)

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
    if not all(it.parent is None or 0 <= it.parent < index for index, it in enumerate(calls)):
        return "a call's parent does not come before it"
    if not all(NOT_KEPT <= maker < len(calls) for it in calls for maker in it.generated_by):
        return "generated code names a call that is not there"
    if any(it.repeats < 1 for it in calls):
        return "a call stands for fewer than one"
    problem = find_values_problem(calls, recording.values)
    return problem and f"it {problem}"


def find_values_problem(calls: Collection[Call], values: Sequence[Value]) -> str | None:
    if any(len(it.path) > LONGEST_PATH for call in calls for it in call.changes):
        return "has a change whose path is too long"
    if not all(0 <= it < len(values) for call in calls for it in call.values):
        return "has a call that names a value which is not there"
    return find_table_problem(values)


def _damaged_error(name: str, flaw: str) -> UserError:
    return UserError(f"{name} is damaged: {flaw}. Record the run again.")


def _too_large_error(name: str) -> UserError:
    return UserError(
        f"{name} is too large for a recording. Record a smaller run, such as one test."
    )
