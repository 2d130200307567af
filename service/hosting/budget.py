"""The host's budget. Each request is charged the most that it could use, and settled as it ends."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from core.cig.spending import Ending, ModelCall
from core.cig.transcript import Exchange, Prompt, Transcript
from core.reasoners.agents.asking import Form, ModelError
from storage.files import write_whole

if TYPE_CHECKING:
    from core.reasoners.llm.channel import Llm

# What a provider adds around the messages and tools.
_FRAMING = 1000


class Budget:
    """Kept in a file, so that neither a restart nor deleting an exploration gives any back."""

    def __init__(self, file: Path, tokens: int) -> None:
        self._file, self._tokens = file, tokens
        self._lock = Lock()

    @property
    def left(self) -> int:
        return self._tokens - (int(self._file.read_text()) if self._file.exists() else 0)

    def charge(self, tokens: int) -> None:
        with self._lock:
            if tokens > self.left:
                raise ModelError(
                    "Too little of the host's budget is left for this step. "
                    "Switch to the offline or the paste reasoner."
                )
            self._add(tokens)

    def settle(self, charged: int, used: int) -> None:
        with self._lock:
            self._add(used - charged)

    def _add(self, tokens: int) -> None:
        spent = max(self._tokens - self.left + tokens, 0)  # the host may have deleted the file
        write_whole(self._file, str(spent).encode())


@dataclass(frozen=True)
class Metered:
    llm: "Llm"
    budget: Budget

    @property
    def name(self) -> str:
        return self.llm.name

    @property
    def room(self) -> int:
        return self.llm.room

    def ask(self, prompt: Prompt, form: Form, transcript: Transcript) -> Exchange:
        # No token is shorter than a byte.
        sent = len((prompt.text + json.dumps([form.tools, form.strict_schema])).encode()) + _FRAMING
        if sent + self.llm.longest_reply > self.budget.left:
            self.llm.shorten_replies()
        charged: dict[str, int] = {}

        def enter(call: ModelCall) -> None:
            if call.ending is Ending.UNANSWERED:
                self.budget.charge(most := sent + self.llm.longest_reply)
                charged[call.id] = most
            elif call.usage.estimated:  # its thoughts are not in the reply
                self.budget.settle(
                    charged[call.id], call.usage.input_tokens + self.llm.longest_reply
                )
            else:
                self.budget.settle(charged[call.id], call.usage.tokens)
            transcript.enter_call(call)

        return self.llm.ask(prompt, form, replace(transcript, enter_call=enter))
