"""The interface through which the agents reach a model. `llm/` and `paste.py` implement it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from core.errors import UserError
from core.reasoners.transcript import Exchange, Prompt, Transcript

Schema = dict[str, Any]


@dataclass(frozen=True)
class ReplySchema:
    """The shape that a reply must have, for models that can be constrained to a schema."""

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

    def ask(self, prompt: Prompt, reply_schema: ReplySchema, transcript: Transcript) -> Exchange:
        """Sends the prompt. Reports its progress and each request that it makes to `transcript`."""


class UnusableReplyError(Exception):
    """A reply cannot be used. The message goes back to the model, so it says what to correct."""


class ModelError(UserError):
    """The model or its provider failed. The draft is kept, so the step can be tried again."""


class NoUsableReplyError(ModelError):
    """Every attempt gave an unusable reply."""


@dataclass
class ReplyNotes:
    """What was repaired and which tools were run while reading a reply, for the transcript."""

    mended: list[str] = field(default_factory=list)
    tool_calls: list[str] = field(default_factory=list)
