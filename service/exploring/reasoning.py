"""Which reasoner takes the next step, and how far Run may go."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from core.cig.iteration import DEFAULT_ITERATIONS
from core.cig.proposal import Reasoner
from core.cig.transcript import Usage
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.offline.reasoner import OfflineReasoner

if TYPE_CHECKING:
    from core.reasoners.llm.channel import Llm


class ReasonerKind(StrEnum):
    OFFLINE = "offline"
    LLM = "llm"
    PASTE = "paste"


@dataclass(frozen=True)
class Limits:
    """A run stops once it has reached one, so its last step may pass a budget."""

    iterations: int = DEFAULT_ITERATIONS  # along the branch
    dollars: float = 1.0
    tokens: int = 200_000  # the only budget that holds when the price is unknown

    def reached(self, iterations: int, spent: Usage) -> str | None:
        if spent.cost and spent.cost >= self.dollars:
            return f"the budget of ${self.dollars:.2f}"
        if spent.tokens >= self.tokens:
            return f"the budget of {self.tokens:,} tokens"
        return f"the limit of {self.iterations} steps" if iterations >= self.iterations else None


@dataclass(frozen=True)
class Choice:
    kind: ReasonerKind = ReasonerKind.OFFLINE
    settings: ModelSettings = field(default_factory=ModelSettings)
    limits: Limits = field(default_factory=Limits)

    def reasoner(self) -> Reasoner:
        if self.kind is ReasonerKind.OFFLINE:
            return OfflineReasoner()
        # Imported late, so that an offline command starts sooner.
        from core.reasoners.agents.reasoner import Agents
        from core.reasoners.paste import Paste

        return Agents(Paste() if self.kind is ReasonerKind.PASTE else connect(self.settings))


def connect(settings: ModelSettings) -> "Llm":
    settings.check()
    from core.reasoners.llm.channel import Llm  # imports litellm, which nothing else needs

    return Llm(settings)
