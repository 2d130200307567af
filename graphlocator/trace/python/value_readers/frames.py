"""Readers of pandas's frames, series, indexes and scalars, for pandas 2 and 3.

They go to the arrays beneath, since pandas's own accessors fill caches and call a subclass's code.
"""

from __future__ import annotations

import sys

from ..snapshots import ITEMS, MORE, OBJECT, OPAQUE, PAIRS, WORD, name_of
from .arrays import copy_cells, dtype_name, most_cells
from .shapes import (
    as_word,
    both_ends,
    full_name,
    get_slot,
    object_of,
    own_dict,
    package_of,
    unopened,
    with_fields,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..snapshots import FieldReader, Reader, Snapshot, Walk
    from .shapes import ReaderFactory

    Cells = tuple[Sequence[Snapshot], Snapshot]  # with their dtype

_NA, _NAT, _NAN = (WORD, "NA"), (WORD, "NaT"), (WORD, "nan")
_NAT_VALUE = -(1 << 63)
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_MIDNIGHT = " 00:00:00"
_MIN_ROWS = 6
_BOOKKEEPING = {"_mgr", "_flags", "_attrs", "_name", "_is_copy", "_item_cache", "_cacher", "_cache"}
# The labels say all there is to say of an index of these.
_PLAIN_INDEX_DTYPES = ((WORD, "int64"), (WORD, "str"), (WORD, "object"))
# pyarrow converts other types with Python code, which it may have to import.
_PLAIN_ARROW_TYPES = ("string", "large_string", "int", "uint", "float", "double", "bool")


class _UnknownArrayError(Exception):
    """Its cells cannot be read without running its code."""


def _pandas_name(value: object) -> str:
    """The name of its class, if that is one of pandas's own."""
    return name_of(type(value)) if package_of(type(value)) == "pandas" else ""


def _zone_name(zone: object) -> str | None:
    """None for a zone that may run the program's code."""
    if full_name(type(zone)) in ("datetime.timezone", "zoneinfo.ZoneInfo"):
        return str(zone)
    return name_of(type(zone)) if package_of(type(zone)) == "pytz" else None


def _time_text(count: int, unit: str, zone: object) -> str:
    """`count` is since 1970, in UTC. In a zone that is not known, the time is given in UTC too."""
    if count == _NAT_VALUE:
        return "NaT"
    times = sys.modules["_datetime"]  # tests that freeze the time patch `datetime`
    seconds, fraction = divmod(count * _NANOSECONDS[unit], 10**9)
    try:
        time = times.datetime(1970, 1, 1) + times.timedelta(seconds=seconds)
        if zone is not None:
            time = time.replace(tzinfo=times.timezone.utc)
            time = time.astimezone(zone) if _zone_name(zone) else time
    except OverflowError:  # beyond the year 9999
        return str(sys.modules["numpy"].datetime64(count, unit))
    text: str = time.isoformat(" ")
    return text[:19] + _fraction_text(fraction) + text[19:]


def _duration_text(count: int, unit: str) -> str:
    if count == _NAT_VALUE:
        return "NaT"
    seconds, fraction = divmod(count * _NANOSECONDS[unit], 10**9)
    days, seconds = divmod(seconds, 86_400)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{days} days {'+' if days < 0 else ''}{clock}{_fraction_text(fraction)}"


def _fraction_text(nanoseconds: int) -> str:
    if nanoseconds % 1000:
        return f".{nanoseconds:09}"
    return f".{nanoseconds // 1000:06}" if nanoseconds else ""


def _take(array: Any, places: list[int], row: int) -> Any:
    """An array with two axes holds several columns of a frame, each as a row."""
    if full_name(type(array)) != "numpy.ndarray":
        raise _UnknownArrayError
    return (array[row] if array.ndim == 2 else array)[places]


def _cells(walk: Walk, array: Any, places: list[int], row: int = 0) -> Cells:
    name = _pandas_name(array)
    if name == "Categorical":
        return _categorical_cells(walk, array, places)
    if name == "PeriodArray":
        return _period_cells(walk, array, _take(array._ndarray, places, row).tolist())
    if name == "IntervalArray":
        return _interval_cells(walk, own_dict(array), places)
    if name in ("IntegerArray", "FloatingArray", "BooleanArray"):
        data, mask = (_take(own_dict(array)[it], places, row) for it in ("_data", "_mask"))
        dtype = dtype_name(data.dtype).capitalize().replace("Uint", "UInt")
        cells = [_NA if is_na else it for it, is_na in zip(copy_cells(walk, data), mask.tolist())]
        return cells, (WORD, "boolean" if dtype == "Bool" else dtype)
    if name.startswith("Arrow"):
        return _arrow_cells(walk, own_dict(array), places)
    if name.startswith("StringArray"):
        return copy_cells(walk, _take(array._ndarray, places, row)), _string_dtype(array._dtype)[0]
    is_wrapper = name in ("DatetimeArray", "TimedeltaArray", "NumpyExtensionArray", "PandasArray")
    taken = _take(array._ndarray if is_wrapper else array, places, row)
    if taken.dtype.kind in "Mm":
        has_zone = is_wrapper and _pandas_name(array._dtype) == "DatetimeTZDtype"
        return _time_cells(walk, taken, own_dict(array._dtype)["_tz"] if has_zone else None)
    return copy_cells(walk, taken), (WORD, dtype_name(taken.dtype))


def _time_cells(walk: Walk, taken: Any, zone: object) -> Cells:
    name = dtype_name(taken.dtype)
    unit, counts = name[:-1].partition("[")[2], taken.view("i8").tolist()
    walk.spent += 2 * len(counts)
    if taken.dtype.kind == "m":
        return [(WORD, _duration_text(it, unit)) for it in counts], (WORD, name)
    cells = [(WORD, _time_text(it, unit, zone)) for it in counts]
    if zone is None:
        return cells, (WORD, name)
    dtype = (WORD, f"{name[:-1]}, {_zone_name(zone) or name_of(type(zone))}]")
    return cells, dtype if _zone_name(zone) else (OPAQUE, dtype)


def _period_cells(walk: Walk, array: Any, ordinals: list[int]) -> Cells:
    make, dtype = sys.modules["pandas"].Period._from_ordinal, array._dtype
    walk.spent += 2 * len(ordinals)
    try:
        periods = [make(it, own_dict(dtype)["_freq"]) for it in (0, *ordinals)]
    except TypeError:  # from pandas 3.1 on
        periods = [make(it, dtype) for it in (0, *ordinals)]
    return [(WORD, str(it)) for it in periods[1:]], (WORD, f"period[{periods[0].freqstr}]")


def _interval_cells(walk: Walk, fields: dict[str, Any], places: list[int]) -> Cells:
    (lefts, _), (rights, _) = (_cells(walk, fields[it], places) for it in ("_left", "_right"))
    closed = own_dict(fields["_dtype"])["_closed"]
    names = ("left", "right", "closed")
    cells = [(OBJECT, "Interval", names, (*it, closed)) for it in zip(lefts, rights)]
    return cells, (WORD, "interval")


def _categorical_cells(walk: Walk, array: Any, places: list[int]) -> Cells:
    codes, dtype = _take(array._ndarray, places, 0).tolist(), own_dict(array._dtype)
    categories = dtype["_categories"]
    labels = iter(_labels(walk, categories, [it for it in codes if it >= 0])[0])
    cells = [next(labels) if it >= 0 else _NAN for it in codes]
    count = _length(categories)
    listed = _labels(walk, categories, both_ends(count, max(len(places), 2 * _MIN_ROWS)))[0]
    parts: dict[str, Snapshot] = {"categories": (ITEMS, "[]", count, tuple(listed))}
    if dtype["_ordered"]:
        parts["ordered"] = (WORD, "True")
    return cells, (OBJECT, "category", tuple(parts), tuple(parts.values()))


def _string_dtype(dtype: object) -> tuple[Snapshot, Snapshot]:
    """Its name, and what stands for a missing text in it."""
    if type(own_dict(dtype).get("_na_value")) is float:
        return (WORD, "str"), _NAN
    return (WORD, "string"), _NA


def _arrow_cells(walk: Walk, fields: dict[str, Any], places: list[int]) -> Cells:
    chunks = fields["_pa_array"]
    kind = str(chunks.type)
    if kind.rstrip("0123456789") not in _PLAIN_ARROW_TYPES:
        raise _UnknownArrayError
    dtype, missing = (WORD, f"{kind}[pyarrow]"), _NA
    if _pandas_name(fields["_dtype"]) == "StringDtype":
        dtype, missing = _string_dtype(fields["_dtype"])
    cells = walk.copy_parts([chunks[at].as_py() for at in places])
    return [missing if it is None else it for it in cells], dtype


def _length(index: object) -> int:
    fields = own_dict(index)
    if "_range" in fields:
        return len(fields["_range"])
    return _array_length(next(iter(fields["_codes"])) if "_codes" in fields else fields["_data"])


def _array_length(array: Any) -> int:
    if not (_pandas_name(array) or full_name(type(array)) == "numpy.ndarray"):
        raise _UnknownArrayError
    if not _pandas_name(array):
        return len(array)
    fields = own_dict(array)
    held = [fields[it] for it in ("_data", "_pa_array", "_left") if it in fields]
    return len(held[0] if held else array._ndarray)


def _labels(walk: Walk, index: object, places: list[int]) -> Cells:
    fields = own_dict(index)
    if "_range" in fields:
        return [fields["_range"][at] for at in places], (WORD, "int64")
    if "_codes" not in fields:
        return _cells(walk, fields["_data"], places)
    levels, dtypes = [], []
    for level, codes in zip(fields["_levels"], fields["_codes"]):
        taken = _take(codes, places, 0).tolist()
        labels, dtype = _labels(walk, level, [it for it in taken if it >= 0])
        known = iter(_as_keys(labels, dtype))
        levels.append([next(known) if it >= 0 else _NAN for it in taken])
        dtypes.append(dtype)
    tuples = [(ITEMS, "()", len(it), it) for it in zip(*levels)]
    return tuples, (ITEMS, "()", len(dtypes), tuple(dtypes))


def _as_keys(labels: Sequence[Snapshot], dtype: Snapshot) -> list[Snapshot]:
    """Times are looked up by their text, as in `series['2024-02-03']`."""
    name = dtype[1] if dtype[0] == WORD else ""
    if not name.startswith(("datetime64", "timedelta64", "period")):
        return list(labels)
    texts = [it[1] for it in labels]
    are_dates = name.startswith("datetime64") and all(it.endswith(_MIDNIGHT) for it in texts)
    return [it[: -len(_MIDNIGHT)] for it in texts] if are_dates else texts


def _index_details(walk: Walk, index: object) -> dict[str, Snapshot]:
    """What it has besides its labels and their dtype."""
    fields = own_dict(index)
    if "_names" in fields:
        return {"names": walk.copy(list(fields["_names"]))}
    details = {} if fields.get("_name") is None else {"name": walk.copy(fields["_name"])}
    data = fields.get("_data")
    step = fields.get("_freq", own_dict(data).get("_freq") if _pandas_name(data) else None)
    if step is not None:
        details["freq"] = _frequency(step)
    return details


def _frequency(step: Any) -> Snapshot:
    """Its `freqstr` would be cached in it, so only its kind and its multiple are read."""
    if not _pandas_name(step):
        return (WORD, f"<{name_of(type(step))}>")
    snapshot = (WORD, f"{name_of(type(step))}({step.n})")
    is_fixed = _pandas_name(step) in ("Day", "Hour", "Minute", "Second", "MonthEnd", "MonthBegin")
    return snapshot if is_fixed else (OPAQUE, snapshot)


class _Axis:
    """The labels of some of the rows or columns."""

    def __init__(self, walk: Walk, index: object, places: list[int]) -> None:
        self.length, self.places = _length(index), places
        labels, dtype = _labels(walk, index, places)
        self.keys = tuple(_as_keys(labels, dtype))
        self.is_unique = len(set(self.keys)) == len(self.keys)
        details = _index_details(walk, index)
        # The index itself, where the labels beside the cells do not say all of it.
        self.index: Snapshot = None
        if details or dtype not in _PLAIN_INDEX_DTYPES or not self.is_unique:
            self.index = object_of(index, {"dtype": dtype, **details})

    def listed(self) -> Snapshot:
        """Its index with the labels in it, for where they cannot stand beside the cells."""
        _, name, names, values = self.index or (OBJECT, "Index", (), ())
        return (OBJECT, name, ("", *names), ((ITEMS, "[]", self.length, self.keys), *values))

    def label(self, cells: Sequence[Snapshot]) -> dict[str, Snapshot]:
        """The parts of a series with these cells. Where labels repeat, paths go by position."""
        if not self.is_unique:
            return {"iloc": (ITEMS, "[]", self.length, tuple(cells))}
        if self.keys == tuple(self.places):
            return {"": (ITEMS, "[]", self.length, tuple(cells))}
        return {"": (PAIRS, self.length, self.keys, tuple(cells))}


def _with_own_fields(walk: Walk, value: object, parts: Any, fields: dict[str, Any]) -> Snapshot:
    own = {name: it for name, it in fields.items() if name not in _BOOKKEEPING}
    if dict.__len__(fields["_attrs"]):
        own["attrs"] = fields["_attrs"]
    if not own_dict(fields["_flags"])["_allows_duplicate_labels"]:
        own["flags.allows_duplicate_labels"] = False
    return with_fields(walk, value, object_of(value, parts), own)


def _series(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        if not walk.may_open():
            return unopened(value)
        fields = fields_of(value)
        (index,), (block,) = fields["_mgr"].axes, fields["_mgr"].blocks
        length = _length(index)
        rows = _Axis(walk, index, both_ends(length, most_cells(walk, length)))
        try:
            cells, dtype = _cells(walk, block.values, rows.places)
            parts, is_labelled = rows.label(cells), rows.is_unique
        except _UnknownArrayError:
            dtype, is_labelled = (WORD, f"<{name_of(type(block.values))}>"), False
            parts = {"array": walk.copy(block.values)}
        if fields["_name"] is not None:
            parts["name"] = walk.copy(fields["_name"])
        parts["dtype"] = dtype
        if rows.index or not is_labelled:
            parts["index"] = rows.index if is_labelled else rows.listed()
        return _with_own_fields(walk, value, parts, fields)

    return read


def _choose_columns(walk: Walk, columns: object, most: int) -> list[int]:
    """Those at both ends, and those that the function names."""
    width = _length(columns)
    places = both_ends(width, most)
    if width > most and walk.used:
        spent, everywhere = walk.spent, list(range(width))
        labels = _labels(walk, columns, everywhere)[0]
        walk.spent = spent + width // 4
        named = [at for at, it in enumerate(labels) if type(it) is str and it in walk.used]
        if len(set(labels)) == width:
            return sorted({*places, *named})
    return places


def _frame(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        fields = fields_of(value)
        names, index = fields["_mgr"].axes
        length, width = _length(index), _length(names)
        shape = (WORD, f"({length}, {width})")
        if not walk.may_open():
            return object_of(value, {"shape": shape, MORE: None})
        most = most_cells(walk, max(length, 1) * max(width, 1))
        most_columns = max(most // max(min(length, _MIN_ROWS), 1), _MIN_ROWS)
        columns = _Axis(walk, names, _choose_columns(walk, names, most_columns))
        most_rows = max(most // max(len(columns.places), 1), _MIN_ROWS)
        rows = _Axis(walk, index, both_ends(length, most_rows))
        # The manager's own map from columns to blocks is built on first use, so it is not asked.
        homes = {
            at: (block.values, row)
            for block in fields["_mgr"].blocks
            for row, at in enumerate(block.mgr_locs)
        }
        series, dtypes, is_labelled = [], [], rows.is_unique and bool(width)
        for at in columns.places:
            array, row = homes[at]
            try:
                cells, dtype = _cells(walk, array, rows.places, row)
                held = rows.label(cells)
                series.append(held.get("") or (OBJECT, "Series", ("iloc",), (held["iloc"],)))
            except _UnknownArrayError:
                dtype, is_labelled = (WORD, f"<{name_of(type(array))}>"), False
                series.append((OBJECT, "Series", ("array",), (walk.copy(array),)))
            dtypes.append(dtype)
        parts: dict[str, Snapshot]
        if columns.is_unique:
            parts = {"": (PAIRS, width, columns.keys, tuple(series))}
            kinds: Snapshot = (PAIRS, width, columns.keys, tuple(dtypes))
        else:
            parts = {f"iloc[:, {at}]": it for at, it in zip(columns.places, series)}
            kinds = (ITEMS, "[]", width, tuple(dtypes))
        if len(rows.places) < length or len(columns.places) < width:
            parts["shape"] = shape
        if columns.index:
            parts["columns"] = columns.index if columns.is_unique else columns.listed()
        if rows.index or (length and not is_labelled):
            parts["index"] = rows.index if is_labelled else rows.listed()
        parts["dtypes"] = kinds
        return _with_own_fields(walk, value, parts, fields)

    return read


def _index(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        if not walk.may_open():
            return unopened(value)
        length = _length(value)
        labels, dtype = _labels(walk, value, both_ends(length, most_cells(walk, length)))
        parts = {"": (ITEMS, "[]", length, tuple(labels)), "dtype": dtype}
        snapshot = object_of(value, {**parts, **_index_details(walk, value)})
        return snapshot if _pandas_name(value) else (OPAQUE, snapshot)

    return read


def _extension_array(base: Any, fields_of: FieldReader) -> Reader:
    """One on its own, as `unique()` returns."""

    def read(walk: Walk, value: Any) -> Snapshot:
        if not walk.may_open():
            return unopened(value)
        length = _array_length(value)
        cells, dtype = _cells(walk, value, both_ends(length, most_cells(walk, length)))
        return object_of(value, {"": (ITEMS, "[]", length, tuple(cells)), "dtype": dtype})

    return read


def _timestamp(base: Any, fields_of: FieldReader) -> Reader:
    def read(walk: Walk, value: Any) -> Snapshot:
        count, unit, zone = (get_slot(base, it, value) for it in ("_value", "unit", "tzinfo"))
        text = f"{name_of(type(value))}('{_time_text(count, unit, zone)}'"
        if zone is None:
            return (WORD, f"{text})")
        word = (WORD, f"{text}, tz='{_zone_name(zone) or name_of(type(zone))}')")
        return word if _zone_name(zone) else (OPAQUE, word)

    return read


def _timedelta(base: Any, value: Any, fields_of: FieldReader) -> str:
    text = _duration_text(get_slot(base, "_value", value), get_slot(base, "unit", value))
    return f"{name_of(type(value))}('{text}')"


def _period(base: Any, value: Any, fields_of: FieldReader) -> str:
    if type(value) is not base:
        raise TypeError("A subclass may have replaced what `repr` calls.")
    return repr(value)


def _interval(base: Any, fields_of: FieldReader) -> Reader:
    names = ("left", "right", "closed")
    return lambda walk, it: object_of(
        it, dict(zip(names, walk.copy_parts([get_slot(base, name, it) for name in names])))
    )


READERS: dict[str, ReaderFactory] = {
    "pandas.DataFrame": _frame,
    "pandas.Series": _series,
    "pandas.Index": _index,
    "pandas.ExtensionArray": _extension_array,
    "pandas.Timestamp": _timestamp,
    "pandas.Timedelta": as_word(_timedelta),
    "pandas.Period": as_word(_period),
    "pandas.Interval": _interval,
    "pandas.NaTType": as_word(lambda base, it, _: "NaT"),
    "pandas.NAType": as_word(lambda base, it, _: "NA"),
}
