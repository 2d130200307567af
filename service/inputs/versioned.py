"""Reads the JSON files that this program writes. Each names its format and its version."""

from typing import TypeVar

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
) -> _Shape:
    """`newest` is the format and its latest version. Messages call such a file `what`."""

    def refuse_a_guess(_: str) -> None:
        raise UserError(f"{name} is not in Unicode, as a {what} is. {advice}")

    text, (format_, version) = decode_text(content, name, refuse_a_guess), newest
    if not text.strip():
        raise UserError(f"{name} is empty. {advice}")
    try:
        heading = msgspec.json.decode(text, type=_Heading)
        if heading.format != format_:
            raise UserError(f"{name} is not a {what}. {advice}")
        if heading.version > version:
            raise UserError(f"{name} is from a newer GraphLocator Explorer. Upgrade to open it.")
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError, TypeError) as error:
        raise UserError(f"{name} is not a whole {what} ({error}). {advice}") from error
