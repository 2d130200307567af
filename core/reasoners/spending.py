"""The tokens and cost of calls to a model, and the limits on them.

A ledger keeps every call, even if its step fails or is discarded.
"""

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
    estimated: bool = False  # the provider did not count the tokens

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def price(self) -> float | None:
        """The cost, or None if it is unknown. Older releases stored some unknown costs as 0."""
        return self.cost if self.cost or not self.tokens else None

    @property
    def words(self) -> str:
        cost = "price unknown" if self.price is None else f"cost {dollars(self.price)}"
        return f"{'about ' if self.estimated else ''}{counted(self.tokens, 'token')}, {cost}"

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.price is None or other.price is None else self.price + other.price,
            self.estimated or other.estimated,
        )


class CallEnding(StrEnum):
    # No reply has come yet. It may be billed, so an estimate of its prompt is counted.
    UNANSWERED = "unanswered"
    ANSWERED = "answered"
    UNBILLED = "unbilled"  # it was rejected, or never reached the provider


@dataclass(frozen=True)
class ModelCall:
    """One request. It is recorded before it is sent, and again under the same id when it ends."""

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
    """Counts an unknown price as 0, so that one such call does not disable the dollar budget."""
    usages = [call.usage for call in calls]
    return replace(sum(usages, Usage()), cost=sum(it.price or 0 for it in usages))


def spending_summary(calls: list[ModelCall]) -> str:
    """Dollars for the calls that have a price, and tokens for the others."""
    priced = total_usage(it for it in calls if it.usage.price is not None)
    unpriced = total_usage(it for it in calls if it.usage.price is None)
    money = ("≈ " if priced.estimated else "") + dollars(priced.cost)
    if not unpriced.tokens:
        return money
    tokens = ("≈ " if unpriced.estimated else "") + counted(unpriced.tokens, "token")
    return f"{money} + {tokens}" if priced.tokens else tokens


@dataclass(frozen=True)
class Limits:
    """When a run stops. They are checked between iterations, so the last may exceed a budget."""

    iterations: int = DEFAULT_ITERATIONS  # along the branch
    dollars: float = 1.0
    tokens: int = 200_000  # the only budget that holds when the price is unknown

    def reached(self, iterations: int, spent: Usage) -> str | None:
        """Describes the limit that has been reached, if any."""
        if spent.cost and spent.cost >= self.dollars:
            return f"the budget of ${self.dollars:.2f}"
        if spent.tokens >= self.tokens:
            return f"the budget of {self.tokens:,} tokens"
        if iterations >= self.iterations:
            return f"the limit of {counted(self.iterations, 'iteration')}"
        return None

    def beyond(self, iterations: int) -> "Limits":
        """The limits for a run that starts after `iterations`: at the limit, as many again."""
        return replace(self, iterations=(iterations // self.iterations + 1) * self.iterations)
