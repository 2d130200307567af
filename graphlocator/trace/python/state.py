"""The recorder's working state for each function, test and call, while the program runs.

A tick is a reading of the recorder's clock, which counts events and not time.
"""

from __future__ import annotations

import _thread

from .code_names import possible_keys, used_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any, Protocol, TypedDict

    from .identities import Identity
    from .snapshots import Plan, Snapshot

    Coverage = dict["FunctionState", set[int]]
    # An input that other code changed while a call was suspended: its name, and how it read before
    # and after. Each side is empty if there was no such variable.
    Gap = tuple[str, tuple[Snapshot, ...], tuple[Snapshot, ...]]

    # Where a process was started, or given a job: the name by which that process will ask for the
    # place, the time, the tick, the call and its line.
    Start = tuple[str, float, int, "CallState", "int | None"]

    class Watch(Protocol):
        """Follows a function's calls line by line."""

        def enter(self, call: CallState, frame: FrameType) -> None: ...
        def line(self, call: CallState, frame: FrameType) -> None: ...
        def leave(self, call: CallState, frame: FrameType) -> None: ...
        def steps_of(self, call: CallState) -> list[Any]: ...

    class PartAssertion(TypedDict, total=False):
        """What is kept of a failed assertion."""

        line: int
        at_exit: bool  # it failed on leaving a `with`, as `pytest.raises` does
        method: tuple[str, list[Snapshot]]  # of unittest, with its operands
        # Of an `assert` that pytest has rewritten:
        joined: list[int]  # how many operands of each `and` and `or` it evaluated
        compared: tuple[int, list[Snapshot]]  # the place in a chain of comparisons, and its sides
        shown: list[Snapshot]  # the last value in its message
        # Of a plain `assert`:
        variables: dict[str, Snapshot]
        tick: int
        ticks: dict[int, int]  # at which each line of its call had last run
        dropped: dict[str, int]  # by a callee's name, the tick of its last call that was not kept


OPTIMIZED, _VARARGS, _VARKEYWORDS = 0x1, 0x4, 0x8
GENERATOR, COROUTINE, ASYNC_GENERATOR = 0x20, 0x180, 0x200
RESUMABLE = GENERATOR | COROUTINE | ASYNC_GENERATOR


class FunctionState:
    def __init__(self, code: CodeType, path: str, in_script: bool, is_deep: bool) -> None:
        self.code = code  # referenced here, so that its id is not reused
        self.path = path
        self.in_script = in_script
        self.is_query = False
        self.is_module = code.co_name == "<module>"
        # A lambda, a comprehension or a class body is part of the call around it.
        self.inline = not self.is_module and (
            code.co_name.startswith("<") or not code.co_flags & OPTIMIZED
        )
        self.writes_text = code.co_name in ("__repr__", "__str__")
        self.resumable = bool(code.co_flags & RESUMABLE)
        self.parameters = _parameters(code)
        self.free_names = tuple(it for it in code.co_freevars if it != "__class__")
        self.shares_cells = shares_cells(code)
        self.is_deep = is_deep and not self.inline  # `--deep` names it
        has_values = not (self.inline or self.is_module)
        self.keys = possible_keys(code) if has_values else frozenset()
        self.code_names = used_names(code)
        self.names = self.code_names | self.keys  # the parts of values that are read first
        self.global_names: dict[str, list[str]] | None = None  # once a call of it is kept
        self.globals_read: set[object] = set()  # as `global_keys` gives them
        self.watch: Watch | None = None  # if its local variables are asked for
        self.recursive = False
        self.running: list[CallState] = []
        self.suspended: dict[int, CallState] = {}  # by frame id, not to keep the frame alive

        self.coverage: Coverage | None = None  # where its lines now count
        self.covered: set[int] = set()
        self.ever_covered: set[int] = set()  # in any test

        self.phase = -1
        self.kept = 0  # in that phase
        self.all_kept = 0  # in the whole run
        self.last_kept = 0
        self.kept_at_import = 0
        self.room_spent = 0
        self.room_spent_watching = 0
        self.due = 0  # until this tick, its calls are dropped on the fast path

        # For sys.monitoring: whether some of its events are off, and how many lines have run
        # since they were all switched on.
        self.muted = True
        self.line_events = 0
        self.followed = 0  # the tick of the only call that has run since then, if one has
        # For sys.settrace: the trace function for the lines of its dropped calls.
        self.dropped_call_tracer: object = None


class TestState:
    """One test. With an empty id, it is a shared fixture, a pool's job, or all else that runs."""

    def __init__(self, id_: str) -> None:
        self.id = id_
        self.outcome = "passed"
        self.message: Snapshot = ""
        self.coverage: Coverage = {}
        self.calls: list[CallState] = []
        self.top = CallState(None, None, self, 0)  # the placeholder parent of its root calls
        self.thinned = False
        self.ended = False
        self.failed_subtest = 0  # the number of the first, counted from 1
        self.is_fixture = False
        self.fixtures: list[TestState] = []  # the shared ones that it used
        self.starts: list[Start] = []
        self.origins: list[str] = []  # the names of the starts that may have led to it, best first
        self.began_at = self.ended_at = 0.0  # by `system.now`, which all processes share


class CallState:
    __slots__ = (
        "arguments", "assertion", "cells", "changed", "closure", "delegates", "deleted", "error",
        "frame", "frame_id", "function", "gaps", "generated_by", "globals", "held", "importing",
        "in_report", "is_direct", "is_driver", "is_unwatched", "late", "left_at", "left_out",
        "line", "lines", "made", "outer", "parent", "passed_on", "pinned", "plan", "process",
        "raised", "resumptions", "returned", "test", "throwing", "thrown", "tick", "unset",
        "unwound", "was_read", "was_resumed", "weakly_held", "yielded", "yields",
    )  # fmt: skip

    def __init__(
        self, function: FunctionState | None, parent: CallState | None, test: TestState, tick: int
    ):
        self.function = function
        self.parent = parent
        self.test = test
        self.tick = tick
        self.process = 0
        self.line: int | None = None
        self.lines: dict[int, int] = {}  # each with the tick at which it last ran
        self.left_out: dict[FunctionState, int] = {}  # each with the tick of its last start
        # The makers of generated code that ran beneath it, each with the tick of its last start.
        self.generated_by: dict[CallState | None, int] = {}
        self.late = False  # it was under way, or over, when it was found worth keeping
        self.importing = False
        self.in_report = False  # it only serves to write a failure's message, and is not saved
        self.is_direct = False  # its parent's own code called it, and received its result
        self.is_driver = False  # the script or a test, whose statements start new phases

        self.arguments: dict[str, Snapshot] = {}
        self.closure: dict[str, Snapshot] = {}
        self.globals: dict[str, Snapshot] = {}
        self.unset: tuple[str, ...] = ()  # the globals that it names, which did not exist yet
        self.changed: dict[str, Snapshot] = {}  # the inputs that read differently at its end
        self.deleted: tuple[str, ...] = ()
        self.made: tuple[object, ...] = ()  # at import, the `global_keys` of what it made
        self.returned: tuple[Snapshot] | None = None
        self.yielded: tuple[Snapshot, ...] = ()
        self.yields = 0
        self.raised: Snapshot = None
        self.assertion: PartAssertion | None = None  # that failed in it, and was not caught

        self.frame: FrameType | None = None  # only while it runs
        self.frame_id = 0
        self.left_at = 0.0  # the time at which it last ran, if a process was started beneath it
        self.outer: CallState | Elsewhere = self  # its thread's current call once it has ended
        # Its arguments that may change: those that can have a weak reference, and the others.
        self.weakly_held: dict[str, Callable[[], object]] = {}
        self.held: dict[str, object] = {}  # their ids while it is suspended
        self.was_read = False  # for sys.settrace: its `f_locals`, since its last event
        self.pinned: list[int] = []  # the addresses that it has pinned for `Identities`
        self.cells: Identity | None = None  # stands for what holds its closure variables
        self.plan: Plan | None = None
        self.unwound: tuple[CallState, ...] = ()  # its last children that raised
        self.error: BaseException | None = None
        self.throwing = False

        # Of a generator or a coroutine:
        self.resumptions = 0
        self.gaps: tuple[Gap, ...] = ()
        self.is_unwatched = False  # its inputs are no longer read, so `changed` stays as it is
        self.delegates = False  # it was last suspended in `yield from` or `await`
        self.was_resumed = False  # for sys.settrace: it has had no event since
        self.thrown: tuple[BaseException, list[int]] | None = None  # into it, while it runs
        # The address and the class's name of a thrown exception that came out again unchanged.
        self.passed_on: tuple[int, str] | None = None


class Elsewhere:
    """Stands for the current call while that is not the innermost kept one of the running stack.

    A tracer's fast path notes dropped calls in `left_out`. That is the caller's own if a hook will
    tell when the caller changes. Otherwise it is empty, so that each call looks its caller up.
    """

    __slots__ = ("left_out",)
    frame = None

    def __init__(self, left_out: dict[FunctionState, int]) -> None:
        self.left_out = left_out


UNKNOWN = Elsewhere({})


class ThreadState(_thread._local):
    def __init__(self) -> None:
        self.call: CallState | Elsewhere = UNKNOWN  # the innermost kept call of the running stack
        self.line: int | None = None  # of the current call, if that is on another stack


def shares_cells(code: CodeType) -> bool:
    """Whether other code can assign some of its variables while it runs."""
    cells = code.co_freevars + code.co_cellvars
    return bool(cells and cells != ("__class__",) and code.co_flags & OPTIMIZED)


def _parameters(code: CodeType) -> tuple[str, ...]:
    """In the order of the signature. The code lists `*args` after the keyword-only ones."""
    names, positional = code.co_varnames, code.co_argcount
    named = positional + code.co_kwonlyargcount
    starred = named + bool(code.co_flags & _VARARGS)
    last = starred + bool(code.co_flags & _VARKEYWORDS)
    return names[:positional] + names[named:starred] + names[positional:named] + names[starred:last]
