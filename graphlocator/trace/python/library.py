"""Reads the values of the standard library, none of which it imports.

Each reader is made from the library's own class, so that a subclass's overrides never run.
"""

from __future__ import annotations

import gc
import sys

from .arrays import array_reader, scalar_reader
from .snapshots import CLOSED, DEEPEST, MOST_ITEMS, OBJECT, WORD, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .snapshots import Reader, Shot, Snapshot

    Fields = Callable[[object], dict[str, Any]]


def _get(base: Any, name: str, value: object) -> Any:
    return vars(base)[name].__get__(value)


def enum_member(fields_of: Fields) -> Reader:
    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        fields, name = fields_of(value), name_of(type(value))
        if type(fields.get("_name_")) is str:
            return (WORD, f"{name}.{fields['_name_']}")
        return (OBJECT, name, ("",), (shot.of(fields.get("_value_"), DEEPEST),))

    return read


def _call(shown: Callable[[Any, Any, Fields], dict[str, Any]]) -> Callable[[Any, Fields], Reader]:
    """Reads as `Name(…)`, with the arguments that `shown` picks. A number stands for no name."""

    def reader(base: Any, fields_of: Fields) -> Reader:
        def read(shot: Shot, value: Any, depth: int) -> Snapshot:
            if depth > DEEPEST:
                return (CLOSED, f"{name_of(type(value))}(…)")
            parts = shown(base, value, fields_of)
            names = tuple("" if it.isdigit() else it for it in parts)
            return (OBJECT, name_of(type(value)), names, shot.each(parts.values(), depth + 1))

        return read

    return reader


def _word(shown: Callable[[Any, Any, Fields], str]) -> Callable[[Any, Fields], Reader]:
    return lambda base, fields_of: lambda shot, it, depth: (WORD, shown(base, it, fields_of))


def _moment(base: Any, value: Any, fields_of: Fields) -> str:
    def parts(*names: str) -> tuple[int, ...]:
        return tuple(getattr(base, it).__get__(value) for it in names)

    shown = []
    if hasattr(base, "year"):
        # Few people can judge a date without its day of the week.
        day = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")[base.weekday(value)]
        shown.append("{} {:04}-{:02}-{:02}".format(day, *parts("year", "month", "day")))
    if hasattr(base, "hour"):
        clock = "{:02}:{:02}:{:02}.{:06}".format(*parts("hour", "minute", "second", "microsecond"))
        shown.append(clock.replace(".000000", ""))
        zone = _get(base, "tzinfo", value)
        if zone is not None:  # any other zone's offset is worked out by code
            kind = name_of(type(zone))
            is_plain = type(zone) is sys.modules["datetime"].timezone or type(zone) is getattr(
                sys.modules.get("_zoneinfo"), "ZoneInfo", None
            )
            shown.append(str(zone) if is_plain else kind)
    return f"{name_of(type(value))}({' '.join(shown)})"


def _path(base: Any, value: Any, fields_of: Fields) -> dict[str, Any]:
    fields = fields_of(value)
    parts = [it for it in fields.get("_raw_paths") or fields.get("_parts", ()) if type(it) is str]
    joined = ""
    for part in parts:
        is_new = part.startswith("/") or not joined
        joined = part if is_new else joined.rstrip("/\\") + "/" + part
    return {"0": joined or "."}


def _pattern(base: Any, value: Any, fields_of: Fields) -> dict[str, Any]:
    flags = value.flags & ~32  # all text patterns have re.UNICODE
    return {"0": value.pattern, **({"flags": flags} if flags else {})}


def _match(base: Any, value: Any, fields_of: Fields) -> dict[str, Any]:
    if type(value.string) is not str and type(value.string) is not bytes:
        if issubclass(type(value.string), str):
            return {"0": str.__getitem__(value.string, slice(*value.span())), "span": value.span()}
        return {"span": value.span()}
    named = {name: it for name, it in value.groupdict().items() if it is not None}
    groups = named if value.re.groupindex else value.groups()
    return {"0": value.group(), "span": value.span(), **({"groups": groups} if groups else {})}


def _element(base: Any, value: Any, fields_of: Fields) -> dict[str, Any]:
    parts = {
        "0": _get(base, "tag", value),
        "attrib": dict(base.items(value)) or None,
        "text": _get(base, "text", value),
        "children": base.__getitem__(value, slice(None)) or None,
        "tail": _get(base, "tail", value),
    }
    return {name: it for name, it in parts.items() if it is not None}


def _element_reader(base: Any, fields_of: Fields) -> Reader:
    """Markup is judged by its text, so children do not use up depth until there are many."""
    if type(vars(base).get("tag")) is not type(vars(type)["__name__"]):  # the one in pure Python
        return _call(lambda base, it, fields_of: fields_of(it))(base, fields_of)

    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        parts = _element(base, value, fields_of)
        shot.room -= 1
        if shot.room < 0 and depth > 1:
            return (CLOSED, "Element(…)")
        names = tuple("" if it == "0" else it for it in parts)
        return (OBJECT, "Element", names, shot.each(parts.values(), 1 if depth < 3 else DEEPEST))

    return read


def _buffer(base: Any, value: Any, fields_of: Fields) -> dict[str, Any]:
    return {"0": base.getvalue(value), "position": base.tell(value)}


def _file(base: Any, value: Any, fields_of: Fields) -> dict[str, Any]:
    inner = [it for it in gc.get_referents(value) if name_of(type(it)).startswith("Buffered")]
    raws = [it for one in (value, *inner) for it in gc.get_referents(one)]
    files = [it for it in raws if type(it) is sys.modules["_io"].FileIO]
    return {"0": files[0].name} if files else {}


def _view(base: Any) -> Reader:
    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        items = [it for it, _ in zip(base.__iter__(value), range(MOST_ITEMS[0] + 1))]
        whole = len(items) <= MOST_ITEMS[0]
        return shot.of(items, depth) if whole else (CLOSED, f"[… {base.__len__(value)} items]")

    return read


def _ordered(base: Any) -> Reader:
    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        # Its own order is found by hashing the keys, which may be the program's code.
        view = dict.items(value)
        is_plain = len(view) <= MOST_ITEMS[0] and all(
            type(key) is str or type(key) is int for key, _ in view
        )
        if is_plain:
            view = {it: dict.__getitem__(value, it) for it in base.__iter__(value)}.items()
        return shot.pairs(view, depth)

    return read


def _error(base: Any) -> Reader:
    def read(shot: Shot, value: Any, depth: int) -> Snapshot:
        arguments = _get(BaseException, "args", value)
        if issubclass(type(value), OSError) and _get(OSError, "filename", value) is not None:
            arguments += (_get(OSError, "filename", value),)
        return shot.items("()", tuple, arguments, depth)

    return read


def _module(base: Any, value: Any, fields_of: Fields) -> str:
    name = fields_of(value).get("__name__")
    return f"<module {name}>" if type(name) is str else "<module>"


def _uuid(base: Any, value: Any, fields_of: Fields) -> dict[str, Any]:
    return {"0": int.__format__(fields_of(value)["int"], "032x")}


_PATH = _call(_path)
WHOLE: dict[str, Callable[[Any, Fields], Reader]] = {
    "builtins.module": _word(_module),
    "builtins.slice": _call(lambda base, it, _: {"0": it.start, "1": it.stop, "2": it.step}),
    "builtins.mappingproxy": _call(lambda base, it, _: {"0": gc.get_referents(it)[0]}),
    "datetime.date": _word(_moment),
    "datetime.datetime": _word(_moment),
    "datetime.time": _word(_moment),
    "datetime.timedelta": _word(lambda base, it, _: f"timedelta({base.__str__(it)})"),
    "datetime.timezone": _word(lambda base, it, _: f"timezone({base.__str__(it)})"),
    "decimal.Decimal": _word(lambda base, it, _: f"Decimal('{base.__str__(it)[:200]}')"),
    "fractions.Fraction": _call(
        lambda base, it, fields: {"0": fields(it)["_numerator"], "1": fields(it)["_denominator"]}
    ),
    "functools.partial": _call(
        lambda base, it, _: {name: _get(base, name, it) for name in ("func", "args", "keywords")}
    ),
    "pathlib.PurePath": _PATH,
    "pathlib._local.PurePath": _PATH,
    "re.Pattern": _call(_pattern),
    "re.Match": _call(_match),
    "uuid.UUID": _call(_uuid),
    "_io.StringIO": _call(_buffer),
    "_io.BytesIO": _call(_buffer),
    "_io.TextIOWrapper": _call(_file),
    "_io.BufferedReader": _call(_file),
    "_io.BufferedWriter": _call(_file),
    "xml.etree.ElementTree.Element": _element_reader,
    "numpy.ndarray": array_reader,
    "numpy.generic": scalar_reader,
    # The environment is where secrets live, under any name.
    "os._Environ": _word(lambda base, it, _: "<os.environ>"),
}
# What an instance holds besides its fields.
CONTENTS: dict[str, Callable[[Any], Reader]] = {
    "builtins.BaseException": _error,
    "builtins.dict_keys": _view,
    "builtins.dict_values": _view,
    "builtins.dict_items": _view,
    "collections.OrderedDict": _ordered,
    "collections.deque": lambda base: lambda shot, it, depth: shot.items("[]", base, it, depth),
}
