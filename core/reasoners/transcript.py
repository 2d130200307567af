"""The exact prompts that a model was sent, and its replies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

from core.cig.iteration import Reasoner
from core.progress import Progress, silent
from core.reasoners.spending import RecordCall, Usage, ignore_call


@dataclass(frozen=True)
class Prompt:
    """A prompt needs no earlier turns, so that it can be pasted into any chat."""

    title: str  # for people, such as "SearchAgent, turn 2"
    instructions: str
    # The instructions and the issue repeat in every prompt, so providers can cache them.
    issue: str
    question: str
    left_out: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n\n".join([self.instructions, self.issue, self.question])


@dataclass(frozen=True)
class Exchange:
    prompt: Prompt
    reply: str
    usage: Usage
    seconds: float = 0
    notes: tuple[str, ...] = ()  # about the call itself, such as a retry
    mended: tuple[str, ...] = ()
    tool_calls: tuple[str, ...] = ()
    refused: str | None = None  # why the reply could not be used
    abandoned: bool = False  # its attempt was given up, so it is not replayed
    is_cut_off: bool = False  # by the limit on a reply's tokens


def usage_of(exchanges: Iterable[Exchange]) -> Usage:
    return sum((exchange.usage for exchange in exchanges), Usage())


class ReplyNeededError(Exception):
    """A person must carry this prompt to a chat before the draft can go on."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt


@dataclass
class Transcript:
    """A draft's exchanges.

    After an interruption the agents send the same prompts again and get the saved replies, so
    nothing is paid for or pasted twice.
    """

    exchanges: list[Exchange] = field(default_factory=list)
    on_change: Callable[[tuple[Exchange, ...]], None] = lambda exchanges: None
    progress: Progress = silent
    record_call: RecordCall = ignore_call  # writes to the ledger, which outlives the draft

    def saved(self, prompt: Prompt) -> Exchange | None:
        usable = (x for x in self.exchanges if not x.abandoned and x.prompt.text == prompt.text)
        return next(usable, None)

    def reply_from_older_release(self, prompt: Prompt, besides: list[Prompt]) -> Exchange | None:
        """The saved reply to the same turn, from a release that worded its prompts differently."""
        usable = (x for x in self.exchanges if not x.abandoned and x.prompt not in besides)
        older = (x for x in usable if x.prompt.instructions != prompt.instructions)
        return next((x for x in older if x.prompt.title == prompt.title), None)

    def record(self, exchange: Exchange) -> None:
        """Adds the exchange, or replaces the saved one that has the same prompt."""
        earlier = self.saved(exchange.prompt)
        if earlier:
            self.exchanges[self.exchanges.index(earlier)] = exchange
        else:
            self.exchanges.append(exchange)
        if earlier != exchange:
            self.on_change(tuple(self.exchanges))

    def abandon_refused(self) -> None:
        self.exchanges = [replace(x, abandoned=True) if x.refused else x for x in self.exchanges]
        self.on_change(tuple(self.exchanges))


@runtime_checkable
class UsesModel(Protocol):
    """A reasoner whose exchanges with a model are to be kept."""

    def with_transcript(self, transcript: Transcript) -> Reasoner: ...
