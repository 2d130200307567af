"""The app's last choice of reasoner."""

from dataclasses import replace
from pathlib import Path

import msgspec

from core.cig.proposal import Reasoner
from core.reasoners.llm.settings import ModelSettings
from service.exploring.reasoning import Choice
from storage.files import write_whole


class Preferences:
    """A key is remembered in memory only, for the place that it is for."""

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
        write_whole(self._file, msgspec.json.encode(public))
