"""Readers of numpy's arrays and scalars."""

from __future__ import annotations

from ..snapshots import ITEMS, MORE, OBJECT, OPAQUE, WORD, name_of
from .shapes import as_word, both_ends, get_slot, object_of, unopened, with_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..snapshots import FieldReader, Reader, Snapshot, Walk
    from .shapes import ReaderFactory

_SMALL = 64  # an array or a frame of so few cells is whole, if it is opened at all
_USUAL_DTYPES = ("float64", "int64", "bool")


def most_cells(walk: Walk, size: int) -> int:
    """How many cells of an array or a frame there is room for."""
    return _SMALL if size <= _SMALL and walk.room > 0 else walk.most_items(size)


def dtype_name(dtype: Any) -> str:
    """As `str` gives it, which would run numpy's Python code."""
    if dtype.kind in "SUV" or not dtype.isnative:
        return str(dtype.str).lstrip("<|")
    _, bracket, unit = str(dtype.str).partition("[")
    return name_of(dtype.type).rstrip("_") + bracket + unit


def copy_cells(walk: Walk, cells: Any) -> tuple[Snapshot, ...]:
    """Of a plain array with one axis."""
    if _has_no_python_form(cells.dtype):
        walk.spent += len(cells)
        return tuple([(WORD, str(it)) for it in cells])
    return walk.copy_parts(cells.tolist())


def _has_no_python_form(dtype: Any) -> bool:
    """Times in nanoseconds would become bare integers, and long floats stay what they are."""
    return dtype.char in "MmgG"


def _scalar(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        (cell,) = copy_cells(walk, base.__array__(value).reshape(1))
        snapshot = object_of(value, {"": cell})
        return (OPAQUE, snapshot) if get_slot(base, "dtype", value).names else snapshot

    return read


def _dtype(base: Any, value: Any, fields_of: FieldReader) -> str:
    return "<dtype of records>" if value.kind == "V" else f"dtype('{dtype_name(value)}')"


def _kept_lengths(shape: tuple[int, ...], most: int) -> list[int]:
    """How many items to keep along each axis. Short axes leave their room to the long ones."""
    kept = list(shape)
    for done, axis in enumerate(sorted(range(len(shape)), key=shape.__getitem__)):
        kept[axis] = min(shape[axis], max(1, int(most ** (1 / (len(shape) - done)))))
        most //= max(kept[axis], 1)
    return kept


def _rows(walk: Walk, array: Any, kept: list[int]) -> Snapshot:
    if not array.ndim:
        return copy_cells(walk, array.reshape(1))[0]
    length = len(array)
    places = both_ends(length, kept[0])
    if array.ndim > 1:
        return (ITEMS, "[]", length, tuple([_rows(walk, array[at], kept[1:]) for at in places]))
    return (ITEMS, "[]", length, copy_cells(walk, array[places] if length > kept[0] else array))


def _array(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        if walk.room < 0:
            return unopened(value)
        array = base.view(value, base)  # a plain view, on which no hook of a subclass runs
        name = "array" if type(value) is base else name_of(type(value))
        most, shape = most_cells(walk, array.size), (WORD, str(array.shape))
        if not most:
            return (OBJECT, name, ("shape", MORE), (shape, None))
        is_whole = 0 < array.size <= most
        kept = list(array.shape) if is_whole else _kept_lengths(array.shape, most)
        parts = {"": _rows(walk, array, kept)}
        if not is_whole:
            parts["shape"] = shape
        if dtype_name(array.dtype) not in _USUAL_DTYPES:
            parts["dtype"] = (WORD, dtype_name(array.dtype))
        if array.dtype.names:  # of the fields of its records, whose own types are left out
            parts["dtype"] = (OPAQUE, walk.copy(array.dtype.names))
        return (OBJECT, name, tuple(parts), tuple(parts.values()))

    return read


def _masked_array(base: Any, fields_of: FieldReader) -> Reader:
    """Without its mask, the cells that are masked would pass for valid."""
    read = _array(base.__base__, fields_of)

    def read_masked(walk: Walk, value: Any) -> Snapshot:
        fields = fields_of(value)
        shown = {"mask": fields["_mask"], "fill_value": fields["_fill_value"]}
        return (OPAQUE, with_fields(walk, value, read(walk, value), shown))

    return read_masked


READERS: dict[str, ReaderFactory] = {
    "numpy.ndarray": _array,
    "numpy.MaskedArray": _masked_array,
    "numpy.dtype": as_word(_dtype),
    "numpy.generic": _scalar,
}
