"""Which reasoner takes the next step, and how far Run may go."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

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


class Preferences:
    """The app's last choice. A key is remembered in memory only, for the place that it is for."""

    def __init__(self, home: Path) -> None:
        self._file = home / "preferences.json"
        self._keys: dict[str, str] = {}

    def load(self) -> Choice:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=Choice)
        except (FileNotFoundError, msgspec.DecodeError):
            return Choice()

    def completed(self, choice: Choice) -> Choice:
        key = self._keys.get(choice.settings.destination, "")
        return replace(choice, settings=replace(choice.settings, api_key=key))

    def reasoner(self, choice: Choice) -> Reasoner:
        return choice.reasoner()

    def remember_key(self, settings: ModelSettings, key: str) -> None:
        self._keys[settings.destination] = key.strip()

    def save(self, choice: Choice) -> None:
        # A malformed URL is not kept, as what makes it so may be a password.
        api_base = choice.settings.api_base if choice.settings.host else ""
        public = replace(choice, settings=replace(choice.settings, api_key="", api_base=api_base))
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.write_bytes(msgspec.json.encode(public))
