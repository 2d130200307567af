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
    room: int = 16_000  # a prompt size that every chat accepts

    def ask(self, prompt: Prompt, reply_schema: ReplySchema, transcript: Transcript) -> Exchange:
        raise ReplyNeededError(prompt)


def read_pasted_reply(prompt: Prompt, reply: str, last: Exchange | None) -> Exchange:
    """Raises UserError for the person's own slips, which do not count as the model's attempts."""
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
    """Tells the person what to do next. The refusal itself is worded for the model."""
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
    """Whether the same reply can be genuine: the prompt is the same, or it added nothing."""
    if last.refused or last.prompt.text == prompt.text:
        return not last.refused
    with suppress(UnusableReplyError):
        turn = read_turn(last.reply, ReplyNotes(), may_call=True)
        return isinstance(turn, Findings) and not turn.sub_issues
    return False
