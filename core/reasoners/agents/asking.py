"""Asks a model until its reply can be used."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from core.errors import UserError
from core.reasoners.agents.budget import head
from core.reasoners.agents.templates import render
from core.reasoners.transcript import Exchange, Prompt, Transcript

ATTEMPTS = 3

Schema = dict[str, Any]
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Form:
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

    def ask(self, prompt: Prompt, form: Form, transcript: Transcript) -> Exchange:
        """It tells the transcript of its progress, and of each call that it makes."""


class UnusableReplyError(Exception):
    """Its message goes back to the model, so it says what to correct."""


class ModelError(UserError):
    """The model's side failed. The draft is kept, so the work can be tried again."""


class NoUsableReplyError(ModelError):
    """Every attempt was refused."""


@dataclass
class Remarks:
    """What the reader of a reply adds to the record."""

    mended: list[str] = field(default_factory=list)
    tool_calls: list[str] = field(default_factory=list)


def ask(
    channel: Channel,
    transcript: Transcript,
    prompt: Prompt,
    form: Form,
    read: Callable[[str, Remarks], _Result],
) -> _Result:
    asked, refused = prompt, list[Prompt]()
    for attempt in range(1, ATTEMPTS + 1):
        saved = transcript.saved(asked) or transcript.saved_by_older_release(asked, refused)
        exchange = saved or channel.ask(asked, form, transcript)
        remarks = Remarks()
        try:
            result = read(exchange.reply, remarks)
        except UnusableReplyError as error:
            fault = str(error)
            refused.append(exchange.prompt)
            transcript.record(replace(exchange, refused=fault))
            asked = _asking_again(prompt, exchange.reply, fault, attempt)
        else:
            mended, calls = tuple(remarks.mended), tuple(remarks.tool_calls)
            transcript.record(replace(exchange, mended=mended, tool_calls=calls))
            return result
    transcript.abandon_refused()
    advice = "Try again, or choose a more capable model."
    if exchange.is_cut_off:
        advice = "It ran out of tokens, thoughts included. Set a larger window, or change model."
    raise NoUsableReplyError(
        f"The model's reply could not be used, {ATTEMPTS} times over. It was last told: "
        f"“{fault}” {advice}"
    )


def _asking_again(prompt: Prompt, reply: str, fault: str, attempt: int) -> Prompt:
    again = render("again", attempt=attempt, reply=head(reply, 80), fault=head(fault, 140))
    question = f"{prompt.question}\n\n{again}"
    return replace(prompt, title=f"{prompt.title}, asked again", question=question)
