"""Adds an object's own `repr` or `str` to its snapshot, for the classes that the project names.

This is the only place where the recorder runs the program's code. Python does not trace what a
tracer calls, so those calls are not recorded.
"""

from __future__ import annotations

import sys

from ..snapshots import bases_of, members_of
from . import reader_for
from .shapes import is_from_signal_handler, module_of, qualified_name, with_parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..snapshots import Reader, Snapshot, Walk

_HEADROOM = 60  # frames. Python 3.8 recovers from an overflow only 50 frames below the limit.


class SafeClasses:
    def __init__(self, methods: dict[str, str]) -> None:
        self._methods = methods  # `__repr__` or `__str__`, by the name of the class
        self.met = dict.fromkeys(methods, False)

    def reader_for(self, kind: type) -> Reader:
        read = reader_for(kind)
        names = [name for base in bases_of(kind) for name in self._methods if _is_named(base, name)]
        self.met.update(dict.fromkeys(names, True))
        # A name as wide as `object` must not flatten every list, or print the environment.
        is_left_alone = module_of(kind) in ("builtins", "os") and not issubclass(
            kind, BaseException
        )
        if not names or is_left_alone:
            return read
        method = self._methods[names[0]]  # of the nearest base
        owner = next(it for it in bases_of(kind) if method in members_of(it))
        if owner is object and not any(_has_own_repr(it) for it in bases_of(kind)):
            return read  # it would only give an address
        write = repr if method == "__repr__" else str

        def read_with_text(walk: Walk, value: Any) -> Snapshot:
            snapshot = read(walk, value)
            text = _text_of(write, value) if walk.room >= 0 else None
            if text is None:
                return snapshot
            return with_parts(value, snapshot, {f"{method}()": walk.copy_text(text)})

        return read_with_text


def _has_own_repr(kind: type) -> bool:
    return kind is not object and "__repr__" in members_of(kind)


def _is_named(kind: type, name: str) -> bool:
    """`shop.money.Money` also goes by `shop.Money`, as it may be imported, and by `Money`."""
    own = qualified_name(kind).rpartition("<locals>.")[2]
    if name == own:
        return True
    return name.endswith(f".{own}") and f"{module_of(kind)}.".startswith(name[: -len(own)])


def _text_of(write: Any, value: object) -> str | None:
    """None if it raises, as it often does while the object is half built."""
    if sys.version_info[:2] < (3, 10):
        _descend(_HEADROOM)
    try:
        return str.__str__(write(value))
    except BaseException as fault:
        if type(fault) is KeyboardInterrupt or is_from_signal_handler(fault):
            raise
        return None


def _descend(frames: int) -> None:
    """Raises RecursionError if the stack has no room for so many more frames."""
    if frames:
        _descend(frames - 1)
