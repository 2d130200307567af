"""The classroom's settings: its file of repositories and a model, and its passphrase."""

import os
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec

from core.errors import UserError
from core.reasoners.llm.settings import ModelSettings
from service.inputs.files import decode_text

FILE_VARIABLE = "GRAPHLOCATOR_CLASSROOM"
PASSPHRASE_VARIABLE = "GRAPHLOCATOR_PASSPHRASE"
MIN_PASSPHRASE_LENGTH = 12


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    token_budget: Annotated[int, msgspec.Meta(gt=0)]  # for all visitors together
    api_base: str = ""
    window: int | None = None

    @property
    def settings(self) -> ModelSettings:
        return ModelSettings(self.name, self.api_base, self.window, is_hosts=True)


class Classroom(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    repositories: tuple[str, ...] = ()
    model: Model | None = None


@cache
def classroom() -> Classroom | None:
    """The classroom's settings, or None outside hosted mode."""
    file = os.environ.get(FILE_VARIABLE)
    return read_classroom(Path(file)) if file else None


def read_classroom(file: Path) -> Classroom:
    try:
        room = msgspec.toml.decode(decode_text(file.read_bytes(), str(file)), type=Classroom)
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}). Check the path.") from error
    except msgspec.DecodeError as error:
        raise UserError(
            f"{file} is not a classroom file ({error}). Correct it; "
            "a path with backslashes needs single quotes."
        ) from error
    if room.model:
        room.model.settings.check()
    return room


def passphrase() -> str:
    chosen = os.environ.get(PASSPHRASE_VARIABLE, "").strip()
    if len(chosen) < MIN_PASSPHRASE_LENGTH:
        raise UserError(
            f"Hosted mode needs a login. Set {PASSPHRASE_VARIABLE} to a passphrase of at least "
            f"{MIN_PASSPHRASE_LENGTH} characters."
        )
    return chosen
