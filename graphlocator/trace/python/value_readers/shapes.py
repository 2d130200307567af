"""What the readers share: the names of classes, and the common shapes of a snapshot."""

from __future__ import annotations

from ..snapshots import EXCEPTION, MORE, OBJECT, OPAQUE, WORD, error_field, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..snapshots import FieldReader, Reader, Snapshot, Walk

    # Makes a reader from the class that a row names, and a reader of the instance's fields.
    ReaderFactory = Callable[[Any, FieldReader], Reader]

NOT_LOADED = (WORD, "<not loaded>")
_HEAP_TYPE = 1 << 9  # the flag of a class that was made at run time

qualified_name: Callable[[type], str] = vars(type)["__qualname__"].__get__


def module_of(kind: type) -> str:
    try:
        module = vars(type)["__module__"].__get__(kind)
    except AttributeError:
        return ""
    # A class that is defined under `exec` may also give `builtins` as its module.
    is_heap_type = vars(type)["__flags__"].__get__(kind) & _HEAP_TYPE
    return "" if type(module) is not str or (module == "builtins" and is_heap_type) else module


def package_of(kind: type) -> str:
    return module_of(kind).partition(".")[0]


def full_name(kind: type) -> str:
    return f"{module_of(kind)}.{name_of(kind)}"


def get_slot(base: Any, name: str, value: object) -> Any:
    """What the descriptor of `base` gives, whatever a subclass has put in its place."""
    return getattr(base, name).__get__(value)


def own_dict(value: object) -> dict[str, Any]:
    """Of an object whose class is a library's own. It must not be changed."""
    fields: dict[str, Any] = object.__getattribute__(value, "__dict__")
    return fields


def is_from_signal_handler(error: BaseException) -> bool:
    """A handler, such as a timeout's, is given the frame that it interrupted as an argument."""
    entry = error_field(error, "__traceback__")
    while entry is not None and entry.tb_next is not None:
        interrupted, entry = entry.tb_frame, entry.tb_next
        for it in entry.tb_frame.f_locals.values():
            if any(given is interrupted for given in (it if type(it) is tuple else [it])):
                return True
    return False


def both_ends(length: int, most: int) -> list[int]:
    """The places of the items that an ITEMS snapshot of at most `most` items holds."""
    if length <= most:
        return list(range(length))
    return [*range(most - most // 3), *range(length - most // 3, length)]


def object_of(value: object, parts: dict[str, Snapshot]) -> Snapshot:
    return (OBJECT, name_of(type(value)), tuple(parts), tuple(parts.values()))


def unopened(value: object) -> Snapshot:
    return object_of(value, {MORE: None})


def with_parts(value: object, snapshot: Snapshot, parts: dict[str, Snapshot]) -> Snapshot:
    """The snapshot of `value` with further fields."""
    tag = snapshot[0] if type(snapshot) is tuple else None
    if tag == OPAQUE:
        return (OPAQUE, with_parts(value, snapshot[1], parts))
    if tag not in (OBJECT, EXCEPTION):
        return object_of(value, {"": snapshot, **parts})
    _, name, names, values = snapshot
    if names[-1:] == (MORE,):
        parts = {**parts, MORE: None if MORE in parts else values[-1]}
        names, values = names[:-1], values[:-1]
    return (tag, name, (*names, *parts), (*values, *parts.values()))


def with_fields(walk: Walk, value: object, snapshot: Snapshot, fields: dict[str, Any]) -> Snapshot:
    """Like `with_parts`, for fields that are not copied yet."""
    if not fields:
        return snapshot
    if not walk.may_open():
        return with_parts(value, snapshot, {MORE: len(fields)})
    return with_parts(value, snapshot, dict(zip(*walk.copy_fields(fields))))


def as_call(shown: Callable[[Any, Any, FieldReader], dict[str, Any]]) -> ReaderFactory:
    """Reads as `Name(…)`, with the arguments that `shown` gives. Digits mark positional ones."""

    def reader(base: Any, fields_of: FieldReader) -> Reader:
        def read(walk: Walk, value: Any) -> Snapshot:
            if walk.room < 0:
                return unopened(value)
            parts = shown(base, value, fields_of)
            names = tuple("" if it.isdigit() else it for it in parts)
            return (OBJECT, name_of(type(value)), names, walk.copy_parts([*parts.values()], names))

        return read

    return reader


def as_word(shown: Callable[[Any, Any, FieldReader], str]) -> ReaderFactory:
    """Reads as the text that `shown` gives. It is never masked, so it must hold no secret."""
    return lambda base, fields_of: lambda walk, it: (WORD, shown(base, it, fields_of))


def as_opaque(make: ReaderFactory) -> ReaderFactory:
    """For a reader that leaves some of the value's state out."""

    def reader(base: Any, fields_of: FieldReader) -> Reader:
        read = make(base, fields_of)
        return lambda walk, it: (OPAQUE, read(walk, it))

    return reader
