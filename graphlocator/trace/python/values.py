"""Takes a call's values, without keeping any of the program's objects alive past the call."""

from __future__ import annotations

import gc

from .calls import ASYNC_GENERATOR, GENERATOR
from .snapshots import EXCEPTION, WORD, Camera, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .calls import Call, Function

_YIELDS = 8


class NoValues:
    def begin(self, call: Call, function: Function, frame: FrameType) -> None: ...

    def end(self, call: Call, value: object) -> None: ...

    def suspend(self, call: Call, function: Function, value: object) -> None: ...

    def resume(self, call: Call, frame: FrameType) -> None: ...

    def fail(self, call: Call, error: BaseException | None) -> None:
        if error is not None:
            call.raised = self.of_error(error)

    def of_error(self, error: BaseException) -> object:
        return (EXCEPTION, name_of(type(error)), (), ())

    def of_message(self, message: str) -> object:
        return ""

    def forget(self) -> None: ...


class Values(NoValues):
    def __init__(self) -> None:
        self.camera = Camera()

    def begin(self, call: Call, function: Function, frame: FrameType) -> None:
        if not function.parameters:
            return
        variables, take = frame.f_locals, self.camera.take
        for name in function.parameters:
            if name in variables:
                value = variables[name]
                call.arguments[name] = snapshot = take(value, function.names)
                if type(snapshot) is tuple and snapshot[0] != WORD:
                    call.held[name] = value

    def end(self, call: Call, value: object) -> None:
        call.returned = (self.camera.take(value),)
        self._compare(call)

    def suspend(self, call: Call, function: Function, value: object) -> None:
        call.held = {name: id(it) for name, it in call.held.items()}
        if function.code.co_flags & ASYNC_GENERATOR and _is_wrapped(value):
            value = gc.get_referents(value)[0]
        elif not function.code.co_flags & GENERATOR:
            return
        call.yields += 1
        if call.yields <= _YIELDS:
            call.yielded += (self.camera.take(value),)

    def resume(self, call: Call, frame: FrameType) -> None:
        if call.held:
            now = frame.f_locals
            call.held = {it: now[it] for it, id_ in call.held.items() if id(now.get(it)) == id_}

    def fail(self, call: Call, error: BaseException | None) -> None:
        super().fail(call, error)
        self._compare(call)

    def of_error(self, error: BaseException) -> object:
        return self.camera.take(error)

    def of_message(self, message: str) -> object:
        return message

    def forget(self) -> None:
        self.camera.shared.clear()

    def _compare(self, call: Call) -> None:
        held, call.held = call.held, {}
        assert call.function is not None
        for name, value in held.items():
            after = self.camera.take(value, call.function.names)
            if after != call.arguments[name]:
                call.changed = {**(call.changed or {}), name: after}


def _is_wrapped(value: object) -> bool:
    """What an async generator yields, as against what its `await` passes up to the event loop."""
    return name_of(type(value)) == "async_generator_wrapped_value"
