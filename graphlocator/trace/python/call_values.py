"""Takes a call's values, without keeping the program's objects alive longer than it does.

Its inputs are its arguments, and the closure variables and project globals that its code names.
They are read at its start, and again at its end to see what it changed. Other code runs while
a generator or a coroutine is suspended, so its inputs are also read on both sides of each such gap.
"""

from __future__ import annotations

import gc
import sys
from _weakref import ref

from .code_names import used_globals, used_names
from .frame_locals import release
from .identities import Identity
from .sampling import ValueBudget
from .snapshots import (
    EXCEPTION,
    FUNCTION,
    MODULE,
    TRACKED,
    WORD,
    Snapshotter,
    Walk,
    bases_of,
    members_of,
    name_of,
    weakref_offset_of,
)
from .state import ASYNC_GENERATOR, GENERATOR
from .value_readers.own_text import SafeClasses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from types import FrameType
    from typing import Any

    from .snapshots import Snapshot
    from .state import CallState, FunctionState

    Namespace = dict[str, Any]

_MAX_YIELDS, _MAX_DEEP_YIELDS = 8, 1_000
_MESSAGE_ROOM = 500
_RESULT_FACTOR = 3  # times the room of an input
_VARIABLES_SHARE = 5  # a variable has one part in so many of the room of an operand
_UNSET = object()
# A global is no data if its class comes from one of these modules, or has one of these names.
_NOT_DATA = {
    "typing", "typing_extensions", "logging", "__future__", "builtin_function_or_method",
    "cython_function_or_method", "_lru_cache_wrapper", "ufunc", "_ArrayFunctionDispatcher",
    "GenericAlias", "UnionType",
}  # fmt: skip
# The references to an argument that nobody else holds: the frame's, those of `f_locals` before
# 3.13, `held`, and two while they are counted. From 3.14 on, some of these are not counted.
_OWN_REFERENCES = 5 if sys.version_info < (3, 13) else 4 if sys.version_info < (3, 14) else 0
# By their ids, since comparing classes could run a metaclass's code.
_PLAIN_CONTAINERS = {*map(id, (list, tuple, dict))}
_PLAIN_ATOMS = {*map(id, (str, bytes, int, float))}
_MAX_SEARCHED = 50  # parts of an argument that the program has let go


class NoValues:
    """For `--no-values`: keeps only the class of an exception."""

    def __init__(self, safe_classes: dict[str, str]) -> None:
        self.budget = ValueBudget()
        self.safe_classes = SafeClasses(safe_classes)
        self.project_namespaces: set[int] = set()  # the addresses of its modules' globals

    def begin(self, call: CallState, function: FunctionState, frame: FrameType) -> None: ...

    def end(self, call: CallState, frame: FrameType, value: object) -> None: ...

    def suspend(self, call: CallState, frame: FrameType, value: object) -> None: ...

    def resume(self, call: CallState, frame: FrameType) -> None: ...

    def let_go(self, call: CallState) -> None: ...

    def fail(self, call: CallState, frame: FrameType, error: BaseException | None) -> None:
        if error is not None:
            call.raised = self.of_error(error)

    def of_error(self, error: BaseException) -> object:
        return (EXCEPTION, name_of(type(error)), (), ())

    def of_message(self, message: str) -> object:
        return ""

    def of_operands(self, frame: FrameType, values: Sequence[object]) -> list[Snapshot]:
        return []

    def of_variables(self, frame: FrameType) -> dict[str, Snapshot]:
        return {}

    def forked(self) -> None: ...


class Values(NoValues):
    def __init__(self, safe_classes: dict[str, str]) -> None:
        super().__init__(safe_classes)
        self.snapshotter = Snapshotter(self.safe_classes.reader_for, self.project_namespaces)
        self._identities = self.snapshotter.identities

    def begin(self, call: CallState, function: FunctionState, frame: FrameType) -> None:
        walk = Walk(self.snapshotter, function.names)
        room = self.budget.room_for(function, call.importing)
        if function.parameters or function.free_names:
            variables = frame.f_locals
            for name in function.parameters:
                if name in variables:
                    value = variables[name]
                    call.arguments[name] = snapshot = walk.take(value, room)
                    if type(snapshot) is tuple and snapshot[0] != WORD:
                        if weakref_offset_of(type(value)):
                            call.weakly_held[name] = ref(value)
                        else:
                            call.held[name] = value
            if function.free_names:
                call.cells = Identity(0, None)
            for name in function.free_names:
                if name in variables:
                    call.closure[name] = walk.take(variables[name], room, call.cells)
        for label, namespace, name in self._globals_of(function, frame):
            value = namespace.get(name, _UNSET)
            if value is _UNSET:
                call.unset += (label,)
            elif _is_data(value):
                snapshot = call.globals[label] = self._take_global(
                    walk, namespace, value, room // 2
                )
                function.globals_read.update(global_keys(namespace, name, snapshot))
        call.plan = walk.plan
        if self.budget.is_sparing and not (function.is_deep or function.watch or call.importing):
            call.is_unwatched = _is_watched(call)  # reading them again would double the cost
        self._pin(call, frame)
        self._settle(walk, call)

    def end(self, call: CallState, frame: FrameType, value: object) -> None:
        call.returned = (self._finish(call, frame, value),)

    def suspend(self, call: CallState, frame: FrameType, value: object) -> None:
        function = call.function
        assert function is not None
        if _is_watched(call):
            self._read_again(call, function, frame)
        self._unpin(call)
        call.held = {name: id(it) for name, it in call.held.items()}
        if function.code.co_flags & ASYNC_GENERATOR and _is_wrapped(value):
            value = gc.get_referents(value)[0]
        elif not function.code.co_flags & GENERATOR:
            return
        call.yields += 1
        if call.yields <= (_MAX_DEEP_YIELDS if function.is_deep else _MAX_YIELDS) or (
            call.yields == len(call.yielded) + 1 and self.budget.is_roomy(function, call.yields)
        ):
            walk = Walk(self.snapshotter, function.names)
            call.yielded += (walk.take(value, self.budget.room_for(function, call.importing)),)
            self._settle(walk, call)

    def resume(self, call: CallState, frame: FrameType) -> None:
        if call.held:
            now = frame.f_locals
            call.held = {it: now[it] for it, id_ in call.held.items() if id(now.get(it)) == id_}
        self._pin(call, frame)
        if not _is_watched(call):
            return
        assert call.function is not None
        call.resumptions += 1
        if not self.budget.may_watch(call.function, call.resumptions):
            call.is_unwatched = True
            return
        before = _inputs_now(call)
        self._read_again(call, call.function, frame)
        after = _inputs_now(call)
        for name in {**before, **after}:
            old, new = before.get(name, ()), after.get(name, ())
            if old != new:
                call.gaps += ((name, old, new),)

    def let_go(self, call: CallState) -> None:
        """Reads an argument for the last time once the program has dropped it, so that it ends."""
        for name in call.held:
            is_pinned = id(call.held[name]) in call.pinned
            # One reference is `held`'s, and one is made to count them.
            if sys.getrefcount(call.held[name]) <= 2 + is_pinned and _is_end_visible(
                call.held[name]
            ):
                break
        else:
            return
        assert call.function is not None
        assert call.frame is not None
        if not call.is_unwatched:
            self._read_again(call, call.function, call.frame)
        self._unpin(call)
        self._identities.forget(id(call.held[name]))
        del call.held[name]
        self._pin(call, call.frame)
        call.was_read = True
        release(call.frame)
        self.let_go(call)

    def fail(self, call: CallState, frame: FrameType, error: BaseException | None) -> None:
        raised = self._finish(call, frame, error)
        if error is not None:
            call.raised = raised

    def of_error(self, error: BaseException) -> object:
        return Walk(self.snapshotter, frozenset()).take(error, _MESSAGE_ROOM)

    def of_message(self, message: str) -> object:
        return message

    def of_operands(self, frame: FrameType, values: Sequence[object]) -> list[Snapshot]:
        return self._take_for_assertion(frame, values, self.budget.room_for_assertion())

    def of_variables(self, frame: FrameType) -> dict[str, Snapshot]:
        """All that a plain `assert` in this frame may have named, also as `config.RATE`."""
        code, local = frame.f_code, frame.f_locals
        own = (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
        found = {it: local[it] for it in own if it in local}
        for name in code.co_names:
            if name not in own and dict.__contains__(frame.f_globals, name):
                found[name] = dict.__getitem__(frame.f_globals, name)
        for name, value in list(found.items()):
            if type(value) is MODULE and id(vars(value)) in self.project_namespaces:
                members = vars(value)
                found.update({f"{name}.{it}": members[it] for it in code.co_names if it in members})
            elif issubclass(type(value), type):
                for label, members, it in self._class_attributes(name, value, code.co_names):
                    found[label] = members[it]
        data = {name: it for name, it in found.items() if _is_data(it)}
        room = self.budget.room_for_assertion() // _VARIABLES_SHARE
        return dict(zip(data, self._take_for_assertion(frame, list(data.values()), room)))

    def _take_for_assertion(
        self, frame: FrameType, values: Sequence[object], room: int
    ) -> list[Snapshot]:
        walk = Walk(self.snapshotter, used_names(frame.f_code))
        try:
            return [walk.take(it, room) for it in values]
        finally:
            walk.close()
            self.budget.spent_on_assertions += walk.spent

    def forked(self) -> None:
        self._identities.start_numbering()

    def _read_again(self, call: CallState, function: FunctionState, frame: FrameType) -> None:
        walk = Walk(self.snapshotter, function.names, call.plan)
        room = self.budget.room_for(function, call.importing)
        try:
            self._note_changes(walk, call, function, frame, room)
        finally:
            walk.close()
            self.budget.spend_watching(function, walk.spent, walk.objects)

    def _finish(self, call: CallState, frame: FrameType, outcome: object) -> Snapshot:
        """Notes what the call changed, and returns the snapshot of its result or exception."""
        function = call.function
        assert function is not None
        walk = Walk(self.snapshotter, function.names, call.plan)
        room = self.budget.room_for(function, call.importing)
        try:
            if not call.is_unwatched:
                self._note_changes(walk, call, function, frame, room)
            walk.earlier = None
            snapshot = walk.take(outcome, room * _RESULT_FACTOR)
        finally:
            self._settle(walk, call)
            self._unpin(call)
            held, call.held, call.weakly_held, call.plan = call.held, {}, {}, None
        variables = frame.f_locals if held else {}
        for name in held:
            value = held[name]
            if sys.getrefcount(value) <= _OWN_REFERENCES and variables.get(name) is value:
                self._identities.forget(id(value))
        return snapshot

    def _note_changes(
        self, walk: Walk, call: CallState, function: FunctionState, frame: FrameType, room: int
    ) -> None:
        # An argument that is gone, or out of reach since a suspension, stays as it was last read.
        held = {
            name: value
            for name in call.arguments
            if (
                value := call.weakly_held[name]()
                if name in call.weakly_held
                else call.held.get(name)
            )
            is not None
        }
        call.changed = {
            name: it
            for name, it in call.changed.items()
            if name in call.arguments and name not in held
        }
        call.deleted = ()
        for name, value in held.items():
            if (after := walk.take(value, room)) != call.arguments[name]:
                call.changed[name] = after
        if call.cells is not None:
            variables = frame.f_locals
            for name in function.free_names:
                if name in variables:
                    after = walk.take(variables[name], room, call.cells)
                    if after != call.closure.get(name, _UNSET):
                        call.changed[name] = after
                elif name in call.closure:
                    call.deleted += (name,)
        if not call.globals and not call.unset:
            return
        for label, namespace, name in self._globals_of(function, frame):
            value = namespace.get(name, _UNSET)
            if value is _UNSET:
                call.deleted += (label,) if label in call.globals else ()
            elif label in call.globals or (label in call.unset and _is_data(value)):
                after = self._take_global(walk, namespace, value, room)
                if after != call.globals.get(label, _UNSET):
                    call.changed[label] = after
                    if call.importing:
                        call.made += global_keys(namespace, name, after)

    def _globals_of(
        self, function: FunctionState, frame: FrameType
    ) -> Iterator[tuple[str, Namespace, str]]:
        """Each one's label, namespace and name. The project's modules and classes count too."""
        namespace = frame.f_globals
        if type(namespace) is not dict:
            return
        if function.global_names is None:
            named = {} if function.is_module else used_globals(function.code)
            function.global_names = {
                name: attributes
                for name, attributes in named.items()
                if name in namespace or name not in frame.f_builtins
            }
        for name, attributes in function.global_names.items():
            value: Any = namespace.get(name)
            if type(value) is not MODULE:
                yield name, namespace, name
                if attributes and issubclass(type(value), type):
                    yield from self._class_attributes(name, value, attributes)
                    if self.snapshotter.is_project_class(value):  # the call may add these
                        for it in attributes:
                            if not any(it in members_of(base) for base in bases_of(value)):
                                yield f"{name}.{it}", _namespace_of(value), it
            elif id(vars(value)) in self.project_namespaces:
                for it in attributes:
                    yield f"{name}.{it}", vars(value), it
                    if issubclass(type(inner := vars(value).get(it)), type):
                        yield from self._class_attributes(f"{name}.{it}", inner, function.names)

    def _class_attributes(
        self, label: str, kind: Any, names: Iterable[str]
    ) -> Iterator[tuple[str, Namespace, str]]:
        for name, base in self.snapshotter.class_data(kind, names).items():
            yield f"{label}.{name}", _namespace_of(base), name

    def _take_global(self, walk: Walk, namespace: Namespace, value: object, room: int) -> Snapshot:
        return walk.take(value, room, self._identities.of_namespace(namespace, walk.plan.walk))

    def _pin(self, call: CallState, frame: FrameType) -> None:
        held = [*call.held.values(), frame.f_globals] if call.globals else call.held.values()
        call.pinned = [id(it) for it in held if self._identities.pin(it)]

    def _unpin(self, call: CallState) -> None:
        while call.pinned:
            self._identities.pinned.pop(call.pinned.pop(), None)

    def _settle(self, walk: Walk, call: CallState) -> None:
        assert call.function is not None
        walk.close()
        self.budget.spend(call.function, call.importing, walk.spent, walk.objects)


def _is_watched(call: CallState) -> bool:
    """Whether it has inputs that may change, and they are still read."""
    inputs = call.held or call.weakly_held or call.cells or call.globals or call.unset
    return bool(inputs) and not call.is_unwatched


def _is_end_visible(value: object) -> bool:
    """Whether the program could notice its end, or that of a part which nothing else holds.

    Any other is held on, as after `args = list(args)`, to see what the call changes in its parts.
    """
    waiting = [value]
    for it in waiting:
        if id(type(it)) not in _PLAIN_CONTAINERS:
            return True
        if len(it) <= _MAX_SEARCHED and len(waiting) <= _MAX_SEARCHED:  # type: ignore[arg-type]
            # The references are the container's, the list's, `part` and the one to count them.
            waiting += [
                part
                for part in gc.get_referents(it)
                if id(type(part)) not in _PLAIN_ATOMS and sys.getrefcount(part) <= 4
            ]
    return False


def _inputs_now(call: CallState) -> dict[str, tuple[Snapshot, ...]]:
    """As they were last read. Each is in a tuple, since None is a snapshot too."""
    named = {**call.globals, **call.closure, **call.arguments, **call.changed}
    return {name: (it,) for name, it in named.items() if name not in call.deleted}


def global_keys(namespace: Namespace, name: str, snapshot: Snapshot = None) -> tuple[object, ...]:
    """What a global is recognised by: in its module, in one that imported it, or as an object."""
    return ((id(namespace), name), (name, id(namespace.get(name))), *identity_in(snapshot))


def identity_in(snapshot: Snapshot) -> tuple[int, ...]:
    return (snapshot[1],) if type(snapshot) is tuple and snapshot[0] == TRACKED else ()


def _namespace_of(kind: type) -> Namespace:
    """The dict behind its `__dict__`, which unlike that proxy keeps its address."""
    namespace: Namespace = gc.get_referents(members_of(kind))[0]
    return namespace


def _is_data(value: Any) -> bool:
    kind = type(value)
    if kind is FUNCTION:  # a decorated function is as plain as the one that it wraps
        is_made = value.__closure__ is not None or "<locals>" in value.__qualname__
        return is_made and "__wrapped__" not in vars(value)
    module = members_of(kind).get("__module__")
    return not (
        issubclass(kind, (type, MODULE))
        or name_of(kind) in _NOT_DATA
        or (type(module) is str and module in _NOT_DATA)
    )


def _is_wrapped(value: object) -> bool:
    """Whether an async generator yielded it. Its `await` also suspends, with a bare value."""
    return name_of(type(value)) == "async_generator_wrapped_value"
