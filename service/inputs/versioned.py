"""Reads the JSON files that this program writes. Each names its format and its version."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgspec

from core.errors import UserError
from service.inputs.texts import decode_text

_Shape = TypeVar("_Shape")


class _Heading(msgspec.Struct):
    format: str = ""
    version: int = 0


def read_versioned(
    content: bytes,
    name: str,
    shape: type[_Shape],
    newest: tuple[str, int],
    what: str,
    advice: str,
    upgrades: Mapping[int, Callable[[Any], None]] | None = None,
) -> _Shape:
    """`newest` is the format and its latest version. Messages call such a file `what`.

    `upgrades` brings an older version's plain JSON up to date.
    """
    text, (format_, version) = decode_text(content, name), newest
    try:
        heading = msgspec.json.decode(text, type=_Heading)
        if heading.format != format_:
            raise UserError(f"{name} is not a {what}. {advice}")
        if heading.version > version:
            raise UserError(f"{name} is from a newer GraphLocator Explorer. Upgrade to open it.")
        read = msgspec.json.decode(text, type=shape)  # first, so that an upgrade can trust it
        if upgrade := (upgrades or {}).get(heading.version):
            upgrade(plain := msgspec.json.decode(text))
            read = msgspec.convert(plain, shape)
        return read
    except (msgspec.DecodeError, RecursionError, TypeError) as error:
        raise UserError(f"{name} is not a whole {what} ({error}). {advice}") from error
