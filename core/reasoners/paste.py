"""The `paste` channel: a person carries each prompt to a chat, and its reply back."""

from contextlib import suppress
from dataclasses import dataclass

from core.errors import UserError
from core.reasoners.agents.replies import Findings, read_turn
from core.reasoners.agents.token_budget import count_tokens
from core.reasoners.channel import ReplyNotes, ReplySchema, UnusableReplyError
from core.reasoners.spending import Usage
from core.reasoners.transcript import Exchange, Prompt, ReplyNeededError, Transcript


@dataclass(frozen=True)
class PasteChannel:
    name: str = "paste"
    room: int = 16_000  # what any chat takes

    def ask(self, prompt: Prompt, form: ReplySchema, transcript: Transcript) -> Exchange:
        raise ReplyNeededError(prompt)


def read_pasted_reply(prompt: Prompt, reply: str, last: Exchange | None) -> Exchange:
    """These slips are the person's, so they do not count against the model's attempts."""
    if not reply.strip():
        raise UserError("The reply is empty. Paste what the chat answered.")
    if prompt.instructions[:80] in reply:
        raise UserError("That is the prompt itself. Send it to a chat, and paste the answer here.")
    if last and reply.split() == last.reply.split() and not _may_repeat(last, prompt):
        raise UserError(
            "That is the last reply again. This is a new prompt: send it to the chat, "
            "and paste the new answer."
        )
    return Exchange(
        prompt, reply, Usage(count_tokens(prompt.text), count_tokens(reply), None, estimated=True)
    )


def advice_on_refusal(refused: Exchange) -> str:
    """The fault is worded for the model. This is for the person."""
    if "{" not in refused.reply:
        return (
            "What you pasted has no JSON in it. Paste the chat's whole answer, with the part in "
            "{ braces }. If it had none, send it the prompt below."
        )
    return (
        f"The last reply could not be used. {refused.refused} Send the prompt below to the chat, "
        "and paste its whole answer."
    )


def _may_repeat(last: Exchange, prompt: Prompt) -> bool:
    """A chat may well answer the same prompt alike, or have nothing to add twice running."""
    if last.refused or last.prompt.text == prompt.text:
        return not last.refused
    with suppress(UnusableReplyError):
        turn = read_turn(last.reply, ReplyNotes(), may_call=True)
        return isinstance(turn, Findings) and not turn.sub_issues
    return False
