"""The host's token budget. A request is charged its maximum, and corrected when it ends."""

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

# An allowance for the tokens that a provider adds around the messages and tools.
_FRAMING_TOKENS = 1000


class Budget:
    """The total is in a file, so that a restart or a deleted exploration refunds nothing."""

    def __init__(self, file: Path, tokens: int) -> None:
        self._file, self._tokens = file, tokens
        self._reserved = 0  # the part of the total that running requests have reserved
        self._lock = RLock()

    @property
    def left(self) -> int:
        """The tokens left, ignoring what running requests have reserved."""
        with self._lock:
            return max(self._tokens - max(self._charged() - self._reserved, 0), 0)

    def charge(self, tokens: int) -> None:
        with self._lock:
            if tokens > self.left:
                raise ModelError(
                    "Too little of the host's budget is left for this step. "
                    "Switch to the offline or the paste reasoner."
                )
            if tokens > self.left - self._reserved:
                raise TransientError(
                    "Requests that are under way hold the rest of the host's budget. "
                    "Retry in a moment."
                )
            self._add(tokens)
            self._reserved += tokens

    def settle(self, charged: int, used: int) -> None:
        with self._lock:
            self._reserved -= charged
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


@cache  # warns only once, though every page reads the budget
def _warn_of_damage(file: Path) -> None:
    logging.getLogger(__name__).warning(
        "%s holds no whole number, so the budget counts as spent. Correct it, or delete it.", file
    )


@dataclass(frozen=True)
class MeteredLlm:
    """A model whose every request is charged to the budget."""

    llm: "LlmChannel"
    budget: Budget

    @property
    def name(self) -> str:
        return self.llm.name

    @property
    def room(self) -> int:
        return self.llm.room

    def ask(self, prompt: Prompt, form: ReplySchema, transcript: Transcript) -> Exchange:
        # The size in bytes is an upper bound, since no token is shorter than a byte.
        max_input = (
            len((prompt.text + json.dumps([form.tools, form.strict_schema])).encode())
            + _FRAMING_TOKENS
        )
        if max_input + self.llm.longest_reply > self.budget.left:
            self.llm.shorten_replies()
        charged: dict[str, int] = {}

        def record_call(call: ModelCall) -> None:
            if call.id in charged:
                self.budget.settle(maximum := charged.pop(call.id), self._used(call, maximum))
                transcript.record_call(call)
                return
            self.budget.charge(maximum := max_input + self.llm.longest_reply)
            try:
                transcript.record_call(call)
            except BaseException:  # the request will not be sent, so refund it
                self.budget.settle(maximum, 0)
                raise
            charged[call.id] = maximum

        return self.llm.ask(prompt, form, replace(transcript, record_call=record_call))

    def _used(self, call: ModelCall, maximum: int) -> int:
        if call.ending is CallEnding.UNANSWERED:
            return maximum
        if call.usage.estimated:  # hidden reasoning tokens cannot be counted from the reply
            return call.usage.input_tokens + self.llm.longest_reply
        return call.usage.tokens
