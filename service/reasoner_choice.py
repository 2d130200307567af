"""Which reasoner takes the next iteration and how far Run may go, and the app's saved choice."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from core.cig.iteration import Reasoner
from core.reasoners.llm.settings import KeyLending, ModelSettings
from core.reasoners.offline.reasoner import OfflineReasoner
from core.reasoners.spending import Limits
from storage.files import write_whole

if TYPE_CHECKING:
    from core.reasoners.llm.channel import LlmChannel

_Loan = tuple[str, str | None]  # a place, and the variable that holds the key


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
        from core.reasoners.paste import PasteChannel

        channel = PasteChannel() if self.kind is ReasonerKind.PASTE else connect(self.settings)
        return Agents(channel, self.as_paper)


def connect(settings: ModelSettings) -> "LlmChannel":
    settings.check()
    from core.reasoners.llm.channel import LlmChannel  # imports litellm, which nothing else needs

    return LlmChannel(settings)


class Preferences:
    """Keys, and permission to send one, are held in memory only, each for one server or provider.

    A refusal is saved, since the model and the base URL are, and a restart must not undo it.
    """

    def __init__(self, home: Path) -> None:
        self._file = home / "preferences.json"
        self._keys: dict[str, str] = {}  # by place, the last one typed last
        self._lent: set[_Loan] = set()
        self._refusals = home / "withheld-keys.json"

    def load(self) -> Choice:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=Choice)
        except (FileNotFoundError, msgspec.DecodeError):
            return Choice()

    def completed(self, choice: Choice) -> Choice:
        settings = replace(choice.settings, api_key=self._keys.get(choice.settings.place, ""))
        loan, lending = (settings.place, settings.lendable_key), KeyLending.IF_NAMED
        if loan in self._refused():
            lending = KeyLending.NEVER
        elif loan in self._lent and not settings.named_provider:
            lending = KeyLending.ALWAYS
        return replace(choice, settings=replace(settings, lending=lending))

    def reasoner(self, choice: Choice) -> Reasoner:
        return choice.reasoner()

    def remember_key(self, settings: ModelSettings, key: str) -> None:
        self._keys.pop(settings.place, None)
        if key.strip():
            self._keys[settings.place] = key.strip()

    def place_of_other_key(self, settings: ModelSettings) -> str | None:
        """Where the last typed key is for, if this place has none."""
        return None if settings.place in self._keys else next(reversed(self._keys), None)

    def copy_key(self, place: str, settings: ModelSettings) -> None:
        self.remember_key(settings, self._keys.get(place, ""))

    def lend_key(self, settings: ModelSettings, is_lent: bool) -> None:
        loan = (settings.place, settings.lendable_key)
        if is_lent and not settings.named_provider:
            self._lent.add(loan)
        elif not is_lent:
            self._lent.discard(loan)
        refused = self._refused() - {loan} if is_lent else self._refused() | {loan}
        write_whole(self._refusals, msgspec.json.encode(refused))

    def save(self, choice: Choice) -> None:
        public = choice.settings.without_key()
        write_whole(self._file, msgspec.json.encode(replace(choice, settings=public)))

    def _refused(self) -> set[_Loan]:
        try:
            return msgspec.json.decode(self._refusals.read_bytes(), type=set[_Loan])
        except (FileNotFoundError, msgspec.DecodeError):
            return set()
