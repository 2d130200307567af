"""What calls to a model have used. A ledger keeps each one, whatever becomes of its step."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum

from core.cig.loop import DEFAULT_ITERATIONS
from core.text import counted, dollars


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0  # in US dollars; none when it is unknown
    estimated: bool = False  # the tokens, when the provider did not count them

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def price(self) -> float | None:
        """The cost, where it is known. Older releases stored 0 for some that were not."""
        return self.cost if self.cost or not self.tokens else None

    @property
    def words(self) -> str:
        cost = "price unknown" if self.price is None else f"cost {dollars(self.price)}"
        return f"{'about ' * self.estimated}{counted(self.tokens, 'token')}, {cost}"

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.price is None or other.price is None else self.price + other.price,
            self.estimated or other.estimated,
        )


class CallEnding(StrEnum):
    UNANSWERED = "unanswered"  # so far; it may be billed, so its prompt counts, as an estimate
    ANSWERED = "answered"
    UNBILLED = "unbilled"  # it was turned away, or never reached the provider


@dataclass(frozen=True)
class ModelCall:
    """One request. It is entered before it is sent, and again under the same id when it ends."""

    reasoner: str
    title: str
    usage: Usage
    ending: CallEnding = CallEnding.ANSWERED
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    made_at: datetime = field(default_factory=lambda: datetime.now(UTC))


RecordCall = Callable[[ModelCall], None]


def ignore_call(call: ModelCall) -> None:
    pass


def total_usage(calls: Iterable[ModelCall]) -> Usage:
    return sum((call.usage for call in calls), Usage())


def minimum_spent(calls: Iterable[ModelCall]) -> Usage:
    """For a budget, which one call of unknown price must not switch off."""
    usages = [call.usage for call in calls]
    return replace(sum(usages, Usage()), cost=sum(it.price or 0 for it in usages))


def spending_summary(calls: list[ModelCall]) -> str:
    """Dollars for the calls that have a price, and tokens for the others."""
    priced = total_usage(it for it in calls if it.usage.price is not None)
    unpriced = total_usage(it for it in calls if it.usage.price is None)
    money = "≈ " * priced.estimated + dollars(priced.cost)
    if not unpriced.tokens:
        return money
    tokens = "≈ " * unpriced.estimated + counted(unpriced.tokens, "token")
    return f"{money} + {tokens}" if priced.tokens else tokens


@dataclass(frozen=True)
class Limits:
    """A run stops once it has reached one, so its last iteration may pass a budget."""

    iterations: int = DEFAULT_ITERATIONS  # along the branch
    dollars: float = 1.0
    tokens: int = 200_000  # the only budget that holds when the price is unknown

    def reached(self, iterations: int, spent: Usage) -> str | None:
        if spent.cost and spent.cost >= self.dollars:
            return f"the budget of ${self.dollars:.2f}"
        if spent.tokens >= self.tokens:
            return f"the budget of {self.tokens:,} tokens"
        if iterations >= self.iterations:
            return f"the limit of {counted(self.iterations, 'iteration')}"
        return None

    def beyond(self, iterations: int) -> "Limits":
        """A run that starts at the limit goes on for as many more."""
        return replace(self, iterations=(iterations // self.iterations + 1) * self.iterations)
