"""Chooses how the values of a class are read.

To support another class, add a row to `READERS` at the end of the module of its subject, or add a
module to `_READERS` below. A row also serves the subclasses. Its key is the class's full name, or
its top package and its name, as in `pandas.DataFrame`, since libraries move their classes about.

No reader imports anything, changes the value or runs the program's code. A row is handed the
library's own class as `base`, and calls only that class's methods, so that a subclass's overrides
never run. If a reader raises, as on a version that it does not fit, the plain fields are read.
"""

from __future__ import annotations

from ..snapshots import (
    OPAQUE,
    FieldReader,
    bases_of,
    instance_reader,
    members_of,
    must_propagate,
    name_of,
)
from . import arrays, frames, models, queries, standard
from .shapes import full_name, is_from_signal_handler, package_of, with_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..snapshots import Reader, Snapshot, Walk

_READERS = {
    **standard.READERS,
    **arrays.READERS,
    **frames.READERS,
    **models.READERS,
    **queries.READERS,
}
# These read as their literal alone, without the name of the class.
_LITERALS = (str, bytes, int, float, complex, list, tuple, dict, set, frozenset)


def reader_for(kind: type) -> Reader:
    """Without a row in the tables, a class is read by its fields."""
    bases = bases_of(kind)
    names = [full_name(it) for it in bases]
    if any(kind is it for it in _LITERALS):
        return standard.CONTENT_READERS[names[0]](kind)
    if "enum.Enum" in names:  # before the tables, since a member may also be a date or a path
        return standard.enum_member(FieldReader(bases))
    contents = next(
        (
            standard.CONTENT_READERS[name](base)
            for base, name in zip(bases, names)
            if name in standard.CONTENT_READERS
        ),
        None,
    )
    plain = instance_reader(kind, contents)
    if contents is None and any("_sa_class_manager" in members_of(it) for it in bases):
        return _or_else(models.mapped_instance(kind), plain)  # these have no base in common
    for base, name in zip(bases, names):
        make = _READERS.get(name) or _READERS.get(f"{package_of(base)}.{name_of(base)}")
        if make is not None:
            read = make(base, FieldReader(bases))
            return _or_else(_with_added_fields(read, kind, base), plain)
    return standard.named_tuple(kind) or plain


def _or_else(read: Reader, plain: Reader) -> Reader:
    def read_either(walk: Walk, value: Any) -> Snapshot:
        try:
            return read(walk, value)
        except Exception as fault:
            # A library's own code may have raised it, which the program must not see either.
            is_overflow = type(fault) is RecursionError
            if must_propagate(fault) if is_overflow else is_from_signal_handler(fault):
                raise
        return (OPAQUE, plain(walk, value))

    return read_either


def _with_added_fields(read: Reader, kind: type, base: type) -> Reader:
    """A subclass of a class such as `Decimal` may have fields that the row knows nothing of."""
    package, known = package_of(base), {id(it) for it in bases_of(base)}
    added = [it for it in bases_of(kind) if id(it) not in known and package_of(it) != package]
    # Where the base itself has a `__dict__`, that is the row's to read.
    if not added or FieldReader(bases_of(base)).dictionary is not None:
        return read
    fields_of = FieldReader(tuple(added))
    fields_of.dictionary = FieldReader(bases_of(kind)).dictionary
    return lambda walk, it: with_fields(walk, it, read(walk, it), fields_of(it))
