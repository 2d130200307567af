"""The host's budget. Each request is charged the most that it could use, and settled as it ends."""

import json
import logging
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING

from core.reasoners.channel import ModelError, ReplySchema
from core.reasoners.llm.retries import TransientError
from core.reasoners.spending import CallEnding, ModelCall
from core.reasoners.transcript import Exchange, Prompt, Transcript
from storage.files import write_whole

if TYPE_CHECKING:
    from core.reasoners.llm.channel import LlmChannel

# What a provider adds around the messages and tools.
_FRAMING_TOKENS = 1000


class Budget:
    """Kept in a file, so that neither a restart nor deleting an exploration gives any back."""

    def __init__(self, file: Path, tokens: int) -> None:
        self._file, self._tokens = file, tokens
        self._held = 0  # of the file's total, by requests that are under way
        self._lock = RLock()

    @property
    def left(self) -> int:
        """Apart from the requests that are under way."""
        with self._lock:
            return max(self._tokens - max(self._charged() - self._held, 0), 0)

    def charge(self, tokens: int) -> None:
        with self._lock:
            if tokens > self.left:
                raise ModelError(
                    "Too little of the host's budget is left for this step. "
                    "Switch to the offline or the paste reasoner."
                )
            if tokens > self.left - self._held:
                raise TransientError(
                    "Requests that are under way hold the rest of the host's budget. "
                    "Retry in a moment."
                )
            self._add(tokens)
            self._held += tokens

    def settle(self, charged: int, used: int) -> None:
        with self._lock:
            self._held -= charged
            self._add(used - charged)

    def _charged(self) -> int:
        try:
            return max(int(self._file.read_bytes().strip() or 0), 0)
        except FileNotFoundError:
            return 0
        except ValueError:
            _warn_of_damage(self._file)
            return self._tokens

    def _add(self, tokens: int) -> None:
        total = max(self._charged() + tokens, 0)  # the host may have deleted the file
        write_whole(self._file, str(total).encode())


@cache  # once, though every page shows what is left
def _warn_of_damage(file: Path) -> None:
    logging.getLogger(__name__).warning(
        "%s holds no whole number, so the budget counts as spent. Correct it, or delete it.", file
    )


@dataclass(frozen=True)
class MeteredLlm:
    llm: "LlmChannel"
    budget: Budget

    @property
    def name(self) -> str:
        return self.llm.name

    @property
    def room(self) -> int:
        return self.llm.room

    def ask(self, prompt: Prompt, form: ReplySchema, transcript: Transcript) -> Exchange:
        # No token is shorter than a byte.
        sent = (
            len((prompt.text + json.dumps([form.tools, form.strict_schema])).encode())
            + _FRAMING_TOKENS
        )
        if sent + self.llm.longest_reply > self.budget.left:
            self.llm.shorten_replies()
        charged: dict[str, int] = {}

        def enter(call: ModelCall) -> None:
            if call.id in charged:
                self.budget.settle(most := charged.pop(call.id), self._used(call, most))
                transcript.record_call(call)
                return
            self.budget.charge(most := sent + self.llm.longest_reply)
            try:
                transcript.record_call(call)
            except BaseException:  # so it is never sent
                self.budget.settle(most, 0)
                raise
            charged[call.id] = most

        return self.llm.ask(prompt, form, replace(transcript, record_call=enter))

    def _used(self, call: ModelCall, most: int) -> int:
        if call.ending is CallEnding.UNANSWERED:
            return most
        if call.usage.estimated:  # its thoughts are not in the reply
            return call.usage.input_tokens + self.llm.longest_reply
        return call.usage.tokens
