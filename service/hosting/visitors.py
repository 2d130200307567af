"""A classroom's visitors: the workspace that the host gives each, and their logging out."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from core.cig.iteration import Reasoner
from core.progress import Progress, silent
from core.reasoners.agents.reasoner import Agents
from core.reasoners.llm.settings import ModelSettings
from service.hosting.budget import Budget, MeteredLlm
from service.hosting.classroom import Classroom, Model
from service.reasoner_choice import Choice, Preferences, ReasonerKind, connect
from service.repositories.classroom_list import OfferedRepositories
from service.workspace import Workspace, default_home, visitors_folder
from storage.files import write_whole

VISITORS_IN_MEMORY = 200
_LOGGED_OUT_FILE = "logged-out"


class _VisitorPreferences(Preferences):
    """The host chooses the model, and each call to it is charged to the budget."""

    def __init__(self, folder: Path, model: Model | None, budget: Budget) -> None:
        super().__init__(folder)
        self._settings = model.settings if model else ModelSettings()
        self._budget = budget

    def completed(self, choice: Choice) -> Choice:
        is_offered = choice.kind is not ReasonerKind.LLM or self._settings.model
        return replace(choice if is_offered else Choice(), settings=self._settings)

    def reasoner(self, choice: Choice) -> Reasoner:
        if choice.kind is ReasonerKind.LLM:
            return Agents(MeteredLlm(connect(self._settings), self._budget), choice.as_paper)
        return choice.reasoner()


class Host:
    def __init__(self, room: Classroom, progress: Progress = silent) -> None:
        self._own = Workspace()
        self.model = room.model
        self.repositories = OfferedRepositories(self._own.home, room.repositories, progress)
        tokens = room.model.token_budget if room.model else 0
        self.budget = Budget(self._own.home / "tokens-spent.txt", tokens)
        self._explorations = self._own.explorations
        self.workspace_of = lru_cache(VISITORS_IN_MEMORY)(self._workspace_of)

    def _workspace_of(self, visitor: str) -> Workspace:
        workspace = Workspace(self._own.home, visitor)
        workspace.repositories = self.repositories
        workspace.explorations = self._explorations.of_visitor(visitor)
        workspace.ledger = self._own.ledger
        workspace.preferences = _VisitorPreferences(workspace.own_folder, self.model, self.budget)
        return workspace


def log_out(visitor: str) -> None:
    """Recorded on the server, since a tab that is still open keeps its cookie."""
    write_whole(visitors_folder(default_home(), visitor) / _LOGGED_OUT_FILE, b"")


def has_logged_out(visitor: str) -> bool:
    return (visitors_folder(default_home(), visitor) / _LOGGED_OUT_FILE).exists()
