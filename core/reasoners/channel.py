"""Asks a model until its reply can be used."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from core.errors import UserError
from core.reasoners.transcript import Exchange, Prompt, Transcript

Schema = dict[str, Any]


@dataclass(frozen=True)
class ReplySchema:
    """The shape of a reply, for models that can be held to one."""

    schema: Schema
    strict_schema: Schema  # also lists the ids that may be named, and bounds every length
    tools: list[Schema] = field(default_factory=list)


class Channel(Protocol):
    """A way to reach a model."""

    @property
    def name(self) -> str: ...

    @property
    def room(self) -> int:
        """The most tokens that a prompt may have."""

    def ask(self, prompt: Prompt, form: ReplySchema, transcript: Transcript) -> Exchange:
        """It tells the transcript of its progress, and of each call that it makes."""


class UnusableReplyError(Exception):
    """Its message goes back to the model, so it says what to correct."""


class ModelError(UserError):
    """The model's side failed. The draft is kept, so the work can be tried again."""


class NoUsableReplyError(ModelError):
    """Every attempt was refused."""


@dataclass
class ReplyNotes:
    """What the reader of a reply adds to the record."""

    mended: list[str] = field(default_factory=list)
    tool_calls: list[str] = field(default_factory=list)
