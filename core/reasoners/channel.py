"""Asks a model until its reply can be used."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from core.errors import UserError
from core.reasoners.agents.prompt_writer import _render_template
from core.reasoners.agents.token_budget import keep_start
from core.reasoners.transcript import Exchange, Prompt, Transcript

MAX_ATTEMPTS = 3

Schema = dict[str, Any]
_Result = TypeVar("_Result")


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


def ask_until_usable(
    channel: Channel,
    transcript: Transcript,
    prompt: Prompt,
    form: ReplySchema,
    read: Callable[[str, ReplyNotes], _Result],
) -> _Result:
    asked, refused = prompt, list[Prompt]()
    for attempt in range(1, MAX_ATTEMPTS + 1):
        saved = transcript.saved(asked) or transcript.reply_from_older_release(asked, refused)
        exchange = saved or channel.ask(asked, form, transcript)
        remarks = ReplyNotes()
        try:
            result = read(exchange.reply, remarks)
        except UnusableReplyError as error:
            fault = str(error)
            refused.append(exchange.prompt)
            transcript.record(replace(exchange, refused=fault))
            asked = _retry_prompt(prompt, exchange.reply, fault, attempt)
        else:
            mended, calls = tuple(remarks.mended), tuple(remarks.tool_calls)
            transcript.record(replace(exchange, mended=mended, tool_calls=calls))
            return result
    transcript.abandon_refused()
    advice = "Try again, or choose a more capable model."
    if exchange.is_cut_off:
        advice = "It ran out of tokens, thoughts included. Set a larger window, or change model."
    raise NoUsableReplyError(
        f"The model's reply could not be used, {MAX_ATTEMPTS} times over. It was last told: "
        f"“{fault}” {advice}"
    )


def _retry_prompt(prompt: Prompt, reply: str, fault: str, attempt: int) -> Prompt:
    again = _render_template(
        "again", attempt=attempt, reply=keep_start(reply, 80), fault=keep_start(fault, 140)
    )
    question = f"{prompt.question}\n\n{again}"
    return replace(prompt, title=f"{prompt.title}, asked again", question=question)
