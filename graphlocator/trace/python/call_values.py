"""Takes a call's values, without keeping any of the program's objects alive past the call."""

from __future__ import annotations

import gc

from .snapshots import EXCEPTION, WORD, Snapshotter, name_of
from .state import ASYNC_GENERATOR, GENERATOR
from .value_readers import reader_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .state import CallState, FunctionState

_MAX_YIELDS = 8


class NoValues:
    """For `--no-values`: keeps only the class of an exception."""

    def begin(self, call: CallState, function: FunctionState, frame: FrameType) -> None: ...

    def end(self, call: CallState, value: object) -> None: ...

    def suspend(self, call: CallState, function: FunctionState, value: object) -> None: ...

    def resume(self, call: CallState, frame: FrameType) -> None: ...

    def fail(self, call: CallState, error: BaseException | None) -> None:
        if error is not None:
            call.raised = self.of_error(error)

    def of_error(self, error: BaseException) -> object:
        return (EXCEPTION, name_of(type(error)), (), ())

    def of_message(self, message: str) -> object:
        return ""

    def forget(self) -> None: ...


class Values(NoValues):
    def __init__(self) -> None:
        self.snapshotter = Snapshotter(reader_for)

    def begin(self, call: CallState, function: FunctionState, frame: FrameType) -> None:
        if not function.parameters:
            return
        variables, take = frame.f_locals, self.snapshotter.take
        for name in function.parameters:
            if name in variables:
                value = variables[name]
                call.arguments[name] = snapshot = take(value, function.names)
                if type(snapshot) is tuple and snapshot[0] != WORD:
                    call.held[name] = value

    def end(self, call: CallState, value: object) -> None:
        call.returned = (self.snapshotter.take(value),)
        self._note_changes(call)

    def suspend(self, call: CallState, function: FunctionState, value: object) -> None:
        call.held = {name: id(it) for name, it in call.held.items()}
        if function.code.co_flags & ASYNC_GENERATOR and _is_wrapped(value):
            value = gc.get_referents(value)[0]
        elif not function.code.co_flags & GENERATOR:
            return
        call.yields += 1
        if call.yields <= _MAX_YIELDS:
            call.yielded += (self.snapshotter.take(value),)

    def resume(self, call: CallState, frame: FrameType) -> None:
        if call.held:
            now = frame.f_locals
            call.held = {it: now[it] for it, id_ in call.held.items() if id(now.get(it)) == id_}

    def fail(self, call: CallState, error: BaseException | None) -> None:
        super().fail(call, error)
        self._note_changes(call)

    def of_error(self, error: BaseException) -> object:
        return self.snapshotter.take(error)

    def of_message(self, message: str) -> object:
        return message

    def forget(self) -> None:
        self.snapshotter.shared.clear()

    def _note_changes(self, call: CallState) -> None:
        held, call.held = call.held, {}
        assert call.function is not None
        for name, value in held.items():
            after = self.snapshotter.take(value, call.function.names)
            if after != call.arguments[name]:
                call.changed = {**(call.changed or {}), name: after}


def _is_wrapped(value: object) -> bool:
    """Whether an async generator yielded it. Its `await` also suspends, with a bare value."""
    return name_of(type(value)) == "async_generator_wrapped_value"
