"""Reads numpy's arrays and scalars, through the methods of numpy's own classes."""

from __future__ import annotations

from .snapshots import CLOSED, DEEPEST, ITEMS, OBJECT, WORD, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .library import Fields
    from .snapshots import Reader, Shot, Snapshot

_WHOLE_ARRAY = 64  # elements
_ROW = 6


def scalar_reader(base: Any, fields_of: Fields) -> Reader:
    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        return (OBJECT, name_of(type(value)), ("",), (shot.of(base.item(value), DEEPEST),))

    return read


def array_reader(base: Any, fields_of: Fields) -> Reader:
    def rows(shot: Shot, array: Any, most: int) -> Snapshot:
        if not array.ndim:
            return shot.of(base.item(array), DEEPEST)
        length = len(array)
        places = [*range(length)] if length <= most else [*range(most - most // 3)]
        places += range(length - most // 3, length) if length > most else ()
        inner = most if array.size <= _WHOLE_ARRAY or array.ndim < 3 else 3
        return (ITEMS, "[]", length, tuple(rows(shot, array[it, ...], inner) for it in places))

    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        array = base.view(value, base)  # a plain view, past a subclass's hooks
        name = "array" if type(value) is base else name_of(type(value))
        small = array.size <= _WHOLE_ARRAY and array.ndim <= 5
        if depth > DEEPEST or array.ndim > 5 or (not small and depth > 1):
            return (CLOSED, f"{name}(shape={array.shape})")
        parts = {"": rows(shot, array, _WHOLE_ARRAY if small else _ROW)}
        if not small or not array.size:
            parts["shape"] = (WORD, str(array.shape))
        if array.dtype.char not in "dl?U":
            parts["dtype"] = (WORD, array.dtype.str.lstrip("<|="))
        if type(value) is not base and depth < 2:
            fields = fields_of(value)
            parts.update(zip(fields, shot.each(fields.values(), depth + 1)))
        return (OBJECT, name, tuple(parts), tuple(parts.values()))

    return read
