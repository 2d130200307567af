"""Reads the local variables of one function's kept calls after each line, when asked to.

It has a snapshotter and a budget of its own, so that the rest of the recording stays as it is.
"""

from __future__ import annotations

from . import system
from .snapshots import EXCEPTION, ITEMS, OBJECT, OPAQUE, PAIRS, TRACKED, Snapshotter, Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .call_values import NoValues
    from .snapshots import Snapshot
    from .state import CallState, FunctionState

    # The fields of `core.recording.format.LineStep`, in their order.
    Step = tuple[
        int, int, dict[str, Snapshot], dict[str, Snapshot], tuple[str, ...], dict[int, int]
    ]

_MOST_TURNS = 20  # of one line. What the later ones do is read at once, when they are over.
_MAX_LOAD = 30_000_000  # of room, after which no further call is watched
_ROOM = 600  # for each variable


class _Reading:
    """Of one call."""

    def __init__(self, function: FunctionState) -> None:
        self.function = function
        self.steps: list[Step] = []
        self.variables: dict[str, tuple[int, Snapshot]] = {}  # with the address of each value
        self.turns: dict[int, int] = {}
        self.line = 0  # that is running, unless this run of it is skipped
        self.skipped: dict[int, int] = {}


class LocalsWatch:
    def __init__(self, wanted: dict[str, Any], values: NoValues) -> None:
        """`wanted` has the function's name, its file's name, and the id of the test, if any."""
        self._name, self._file, self._test = wanted["name"], wanted["file"], wanted["test"]
        self._most_steps: int = wanted["most_steps"]  # of one call
        self._snapshotter = Snapshotter(values.safe_classes.reader_for, values.project_namespaces)
        self._readings: dict[CallState, _Reading] = {}
        self._load = 0

    def wants(self, function: FunctionState) -> bool:
        # A cell's code does not name its notebook.
        is_in_file = self._file.endswith(".ipynb") or system.file_name(function.path) == self._file
        return bool(is_in_file and function.code.co_name == self._name)

    def steps_of(self, call: CallState) -> list[Step]:
        return self._readings[call].steps if call in self._readings else []

    def enter(self, call: CallState, frame: FrameType) -> None:
        """The call starts, resumes, or is kept once it is under way."""
        assert call.function is not None
        reading, is_under_way = self._readings.get(call), True
        if reading is None:
            if self._test not in ("", call.test.id) or self._load > _MAX_LOAD:
                return
            reading = self._readings[call] = _Reading(call.function)
            is_under_way = call.late
        if len(reading.steps) < self._most_steps:
            self._read(reading, frame)
            if is_under_way:
                self._begin(reading, frame, reading.turns.get(frame.f_lineno, 1))

    def line(self, call: CallState, frame: FrameType) -> None:
        reading = self._readings.get(call)
        if reading is not None and len(reading.steps) < self._most_steps:
            self._begin(reading, frame, reading.turns.get(frame.f_lineno, 0) + 1)

    def leave(self, call: CallState, frame: FrameType) -> None:
        reading = self._readings.get(call)
        if reading is not None and (reading.line or reading.skipped):
            self._read(reading, frame)

    def _begin(self, reading: _Reading, frame: FrameType, turn: int) -> None:
        line, is_read = frame.f_lineno, turn <= _MOST_TURNS
        if not line:  # an instruction that the compiler added
            return
        if reading.line or (is_read and reading.skipped):
            self._read(reading, frame)
        reading.turns[line] = turn
        if is_read:
            reading.line = line
        else:
            reading.skipped[line] = turn

    def _read(self, reading: _Reading, frame: FrameType) -> None:
        """Ends a step, with all that differs since the one before."""
        code, local, before = reading.function.code, frame.f_locals, reading.variables
        walk = Walk(self._snapshotter, reading.function.names)
        try:
            now = {
                name: (id(local[name]), _without_identities(walk.take(local[name], _ROOM)))
                for name in (*code.co_varnames, *code.co_cellvars, *reading.function.free_names)
                if name in local and name.isidentifier()  # unlike those that pytest adds
            }
        finally:
            walk.close()
            self._load += walk.spent + len(before)
        assigned: dict[str, Snapshot] = {}
        changed: dict[str, Snapshot] = {}
        for name, (address, snapshot) in now.items():
            if name not in before or snapshot != before[name][1]:
                is_same_object = name in before and address == before[name][0]
                (changed if is_same_object else assigned)[name] = snapshot
        deleted = tuple([it for it in before if it not in now])
        line = reading.line or next(iter(reading.skipped), 0)
        turn = reading.turns.get(line, 1)
        reading.steps.append((line, turn, assigned, changed, deleted, reading.skipped))
        reading.variables, reading.line, reading.skipped = now, 0, {}


def _without_identities(it: Snapshot) -> Snapshot:
    """A list or a dict may get a new identity at each reading, which would look like a change."""
    if type(it) is not tuple:
        return it
    tag = it[0]
    if tag == TRACKED:
        return _without_identities(it[2])
    if tag == OPAQUE:
        return (tag, _without_identities(it[1]))
    if tag == PAIRS:
        return (*it[:2], *[tuple(map(_without_identities, parts)) for parts in it[2:]])
    if tag in (ITEMS, OBJECT, EXCEPTION):
        return (*it[:3], tuple(map(_without_identities, it[3])))
    return it
