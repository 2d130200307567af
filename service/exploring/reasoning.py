"""Which reasoner takes the next iteration, and how far Run may go."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from core.cig.iteration import Reasoner
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.offline.reasoner import OfflineReasoner
from core.reasoners.spending import Limits

if TYPE_CHECKING:
    from core.reasoners.llm.channel import Llm


class ReasonerKind(StrEnum):
    OFFLINE = "offline"
    LLM = "llm"
    PASTE = "paste"


@dataclass(frozen=True)
class Choice:
    kind: ReasonerKind = ReasonerKind.OFFLINE
    settings: ModelSettings = field(default_factory=ModelSettings)
    limits: Limits = field(default_factory=Limits)
    as_paper: bool = False  # the two agents follow the paper's method to the letter

    def reasoner(self) -> Reasoner:
        if self.kind is ReasonerKind.OFFLINE:
            return OfflineReasoner()
        # Imported late, so that an offline command starts sooner.
        from core.reasoners.agents.reasoner import Agents
        from core.reasoners.paste import Paste

        channel = Paste() if self.kind is ReasonerKind.PASTE else connect(self.settings)
        return Agents(channel, self.as_paper)


def connect(settings: ModelSettings) -> "Llm":
    settings.check()
    from core.reasoners.llm.channel import Llm  # imports litellm, which nothing else needs

    return Llm(settings)
