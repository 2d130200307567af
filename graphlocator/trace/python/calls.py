"""What the recorder remembers of functions, calls and tests."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

    from .snapshots import Snapshot

    Coverage = dict["Function", set[int]]

_OPTIMIZED, _VARARGS, _VARKEYWORDS = 0x1, 0x4, 0x8
GENERATOR, COROUTINE, ASYNC_GENERATOR = 0x20, 0x180, 0x200


class Function:
    def __init__(self, code: CodeType, path: str, in_script: bool) -> None:
        self.code = code  # held, so that its id stays its own
        self.path = path
        self.in_script = in_script
        self.is_module = code.co_name == "<module>"
        # A lambda, a comprehension or a class body is part of the call around it.
        self.inline = not self.is_module and (
            code.co_name.startswith("<") or not code.co_flags & _OPTIMIZED
        )
        self.resumable = bool(code.co_flags & (GENERATOR | COROUTINE | ASYNC_GENERATOR))
        self.parameters = _parameters(code)
        self.names = frozenset(code.co_names)  # of the attributes and globals that it uses
        self.recursive = False
        self.running: list[Call] = []
        self.suspended: dict[int, Call] = {}  # by the id of the frame, which must be free to die

        self.coverage: Coverage | None = None  # where its lines now count
        self.covered: set[int] = set()

        self.phase = -1
        self.kept = 0  # in that phase
        self.last_kept = 0
        self.due = 0  # until this tick its calls are dropped without a second look

        # For sys.monitoring: whether some of its events are off, and the lines since all were on.
        self.muted = True
        self.turns = 0
        # For sys.settrace: what follows the lines of its dropped calls.
        self.follower: object = None


def _parameters(code: CodeType) -> tuple[str, ...]:
    """In the order of the signature. The code lists `*args` after the keyword-only ones."""
    names, positional = code.co_varnames, code.co_argcount
    named = positional + code.co_kwonlyargcount
    starred = named + bool(code.co_flags & _VARARGS)
    last = starred + bool(code.co_flags & _VARKEYWORDS)
    return names[:positional] + names[named:starred] + names[positional:named] + names[starred:last]


class Test:
    """A test, or with no id all that runs outside tests."""

    def __init__(self, id_: str) -> None:
        self.id = id_
        self.outcome = "passed"
        self.message: Snapshot = ""
        self.coverage: Coverage = {}
        self.calls: list[Call] = []
        self.top = Call(None, None, self, 0)  # stands above its roots
        self.thinned = False
        self.ended = False


class Call:
    __slots__ = (
        "arguments", "changed", "drives", "error", "frame", "frame_id", "function", "held",
        "importing", "late", "left_out", "line", "lines", "outer", "parent", "process", "raised",
        "returned", "test", "throwing", "tick", "unwound", "yielded", "yields",
    )  # fmt: skip

    def __init__(self, function: Function | None, parent: Call | None, test: Test, tick: int):
        self.function = function
        self.parent = parent
        self.test = test
        self.tick = tick
        self.process = 0
        self.line: int | None = None
        self.lines: dict[int, int] = {}  # each with the tick of its last turn
        self.left_out: dict[Function, int] = {}  # each with the tick of its last start
        self.late = False  # it was under way, or over, when it was found worth keeping
        self.importing = False
        self.drives = False  # the script or a test, whose statements are the run's phases

        self.arguments: dict[str, Snapshot] = {}
        self.changed: dict[str, Snapshot] | None = None
        self.returned: tuple[Snapshot] | None = None
        self.yielded: tuple[Snapshot, ...] = ()
        self.yields = 0
        self.raised: Snapshot = None

        self.frame: FrameType | None = None  # only while it runs
        self.frame_id = 0
        self.outer: Call = self  # what its thread goes back to
        self.held: dict[str, object] = {}  # the arguments that can change, or their ids
        self.unwound: tuple[Call, ...] = ()  # its last children that raised
        self.error: BaseException | None = None
        self.throwing = False
