"""The host's budget. A call is charged the most that it could cost before it is made."""

import json
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from core.cig.transcript import Exchange, Prompt
from core.progress import Progress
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
        """A negative charge is a refund."""
        with self._lock:
            if tokens > max(self.left, 0):
                raise ModelError(
                    "Too little of the host's budget is left for this step. "
                    "Switch to the offline or the paste reasoner."
                )
            write_whole(self._file, str(self._tokens - self.left + tokens).encode())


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

    def ask(self, prompt: Prompt, form: Form, progress: Progress) -> Exchange:
        # No token is shorter than a byte. A call that times out or is cancelled may be billed.
        sent = prompt.text + json.dumps([form.tools, form.strict_schema])
        most = len(sent.encode()) + _FRAMING + self.llm.longest_reply
        self.budget.charge(most)
        try:
            exchange = self.llm.ask(prompt, form, progress)
        except ModelError as error:
            self.budget.charge(-most if error.is_refusal else 0)
            raise
        if not exchange.usage.estimated:
            self.budget.charge(min(exchange.usage.tokens - most, 0))
        return exchange
