"""The `paste` channel: a person carries each prompt to a chat, and its reply back."""

from dataclasses import dataclass

from core.cig.transcript import Exchange, Prompt, ReplyNeededError, Usage
from core.errors import UserError
from core.progress import Progress
from core.reasoners.agents.asking import Form
from core.reasoners.agents.budget import tokens


@dataclass(frozen=True)
class Paste:
    name: str = "paste"
    room: int = 16_000  # what any chat takes

    def ask(self, prompt: Prompt, form: Form, progress: Progress) -> Exchange:
        raise ReplyNeededError(prompt)


def pasted(prompt: Prompt, reply: str) -> Exchange:
    """These slips are the person's, so they do not count against the model's attempts."""
    if not reply.strip():
        raise UserError("The reply is empty. Paste what the chat answered.")
    if prompt.instructions[:80] in reply:
        raise UserError("That is the prompt itself. Send it to a chat, and paste the answer here.")
    return Exchange(prompt, reply, Usage(tokens(prompt.text), tokens(reply), None, estimated=True))
